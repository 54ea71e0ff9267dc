"""A binary model's notable thresholds, and printing them with few digits that still flag the very same rows."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from evalreport.metrics.named import Metric
from evalreport.metrics.one_class import cost
from evalreport.sample import Sample, Values
from evalreport.sections.curves.tracing import break_even_level
from evalreport.tallies.ranking import Ranking, Scores
from evalreport.tallies.rows import Rows

_FEWEST_DIGITS = 3
# A score of no more digits than this is printed as it is.
_SHORT = 6


def given_threshold(rows: Rows, model: str) -> float | None:
    return rows.reduce(lambda sample: sample.predictions[model].threshold, lambda first, _: first)


def operating_levels(r: Ranking, metrics: Sequence[Metric]) -> Iterator[tuple[str, float | None, int]]:
    """Each rule, the cost of a miss if it has one, and its best level; -1 where flagging nothing is best."""
    yield "bep", None, break_even_level(r)
    yield "best_f1", None, int((r.tp / (r.flagged + r.positives)).argmax())
    yield "youden", None, int((r.tp * r.negatives - r.fp * r.positives).argmax())
    for metric in metrics:
        if metric.declared is cost and metric.number:
            saving = metric.number * r.tp - r.fp
            yield "cost", metric.number, int(saving.argmax()) if saving.max() >= 0 else -1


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
