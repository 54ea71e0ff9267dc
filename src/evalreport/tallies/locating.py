"""Finding many scores among sorted edges. A plain binary search, in random order, would be most of a run's time."""

import numpy as np

from evalreport.sample import Codes, Values

_FEW_SCORES = 10_000
_FEW_EDGES = 4096
_STRIPS = 2**15


def locate(scores: Values, edges: Values) -> Codes:
    """The last of the rising edges that each score reaches. None lies below the first."""
    if len(scores) > _FEW_SCORES and len(edges) > _FEW_EDGES:
        return _in_sorted_order(scores, edges)
    if len(scores) > _FEW_SCORES and 1e-300 < float(edges[-1]) - float(edges[0]) < 1e300:
        return _by_strips(scores, edges)
    return np.searchsorted(edges, scores, "right") - 1


def _in_sorted_order(scores: Values, edges: Values) -> Codes:
    order = _nearly_sorted(scores)
    found = np.empty(len(scores), np.intp)
    found[order] = np.searchsorted(edges, scores[order], "right") - 1
    return found


def _nearly_sorted(scores: Values) -> Codes:
    """An order that keeps like scores together, in a third of the time of `argsort`.

    Each score's position replaces its last bits, and so travels with it through a plain sort.
    """
    position_bits = np.uint64(2 ** len(scores).bit_length() - 1)
    tagged = np.asarray(scores, np.float64).view(np.uint64) & ~position_bits
    tagged |= np.arange(len(scores), dtype=np.uint64)
    tagged.sort()
    tagged &= position_bits
    return tagged.view(np.int64)


def _by_strips(scores: Values, edges: Values) -> Codes:
    """Cut the range into equal strips. Only a score that shares its strip with an edge needs a search."""

    def strip_of(values: Values) -> Codes:
        offsets: Values = np.minimum(values, edges[-1])
        offsets -= edges[0]
        offsets *= _STRIPS / (edges[-1] - edges[0])
        return offsets.astype(np.intp)

    edges_in = np.bincount(strip_of(edges), minlength=_STRIPS + 1)
    found: Codes = np.where(edges_in == 0, np.cumsum(edges_in) - 1, -1)[strip_of(scores)]
    unsure = np.flatnonzero(found < 0)
    found[unsure] = np.searchsorted(edges, scores[unsure], "right") - 1
    return found
