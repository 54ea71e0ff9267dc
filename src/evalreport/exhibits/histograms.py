"""Equal-width bins."""

import numpy as np

from evalreport.results import Histogram
from evalreport.sample import Codes, Values


def even_edges(low: float, high: float, bins: int) -> Values:
    """From low to high, widened where the two are too close to cut apart."""
    if high / 2 - low / 2 <= 5e-10 * max(abs(low), abs(high)):  # Halves, as the whole span may overflow.
        margin = max(abs(low) * 1e-3, 0.5)
        low, high = low - margin, high + margin
    shares = np.linspace(0, 1, bins + 1)
    return low * (1 - shares) + high * shares


def bin_of(values: Values, edges: Values) -> Codes:
    return np.searchsorted(edges[1:-1], values, "right")


def histogram_of(values: Values, bins: int) -> Histogram:
    edges = even_edges(values.min(), values.max(), bins)
    return Histogram(edges=edges.tolist(), counts=np.bincount(bin_of(values, edges), minlength=bins).tolist())
