"""Thresholds as they are printed: with few digits, yet flagging the very rows that the exact ones flag."""

from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from evalreport.sample import Sample, Values
from evalreport.tallies.ranking import Scores
from evalreport.tallies.rows import Rows

_FEWEST_DIGITS = 3
# A score of no more digits than this is printed as it is.
_SHORT = 6


def printable_thresholds(rows: Rows, scores: Scores, thresholds: Values) -> list[float]:
    """For observed scores, in any order."""
    edges, place = np.unique(thresholds, return_inverse=True)

    def highest_below(sample: Sample) -> Values:
        score, found = next(scores.batches(sample)).score, np.full(len(edges) + 1, -np.inf)
        np.maximum.at(found, np.searchsorted(edges, score, "right"), score)
        return found

    below = rows.reduce(highest_below, lambda first, second: np.maximum(first, second))
    return [_shortest(float(edges[at]), float(below[at])) for at in place]


def _shortest(threshold: float, next_lower: float) -> float:
    """It stays in the upper half of the gap, so that it flags the same rows when a float32 column rounds it."""
    exact = Decimal(repr(threshold))
    if len(exact.normalize().as_tuple().digits) <= _SHORT:
        return threshold
    candidates = (float(Context(digits, ROUND_FLOOR).plus(exact)) for digits in range(_FEWEST_DIGITS, 17))
    return next((short for short in candidates if short > next_lower / 2 + threshold / 2), threshold)
