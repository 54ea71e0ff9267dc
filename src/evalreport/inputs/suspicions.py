"""Columns that look as if they were meant for another class. They get a warning; nothing is flipped."""

from dataclasses import dataclass

import numpy as np

from evalreport.inputs.findings import quoted
from evalreport.inputs.labels import Matcher
from evalreport.sample import INVALID, Predictions, Values
from evalreport.spec.model import Model

# Below this many rows, labels and scores can disagree by chance.
_ENOUGH_ROWS = 20


@dataclass(frozen=True)
class _Span:
    """Some scores."""

    rows: int = 0
    total: float = 0
    low: float = np.inf
    high: float = -np.inf

    @classmethod
    def of(cls, scores: Values) -> "_Span":
        return cls(len(scores), scores.sum(), scores.min(initial=np.inf), scores.max(initial=-np.inf))

    def __add__(self, other: "_Span") -> "_Span":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return _Span(self.rows + other.rows, self.total + other.total, low, high)


@dataclass(frozen=True)
class Evidence:
    """How a model's own labels go with its scores. That of a dataset's parts adds up."""

    # Binary: the scores of all rows, then of those predicted negative, and positive.
    spans: tuple[_Span, ...] = (_Span(),) * 3
    # Multiclass: the rows with a valid label, and those where another class scored higher.
    labelled: int = 0
    overruled: int = 0

    def __add__(self, other: "Evidence") -> "Evidence":
        spans = tuple(mine + theirs for mine, theirs in zip(self.spans, other.spans, strict=True))
        return Evidence(spans, self.labelled + other.labelled, self.overruled + other.overruled)


def evidence_of(model: Model, predictions: Predictions) -> Evidence:
    ranked, predicted = predictions.ranked, predictions.predicted
    if model.predicted is None or ranked is None or predicted is None or predicted.ndim > 1:
        return Evidence()
    if ranked.ndim == 1:
        return Evidence(tuple(map(_Span.of, (ranked, ranked[predicted == 0], ranked[predicted == 1]))))
    rows = np.flatnonzero(predicted != INVALID)
    overruled = ranked[rows, predicted[rows]] < ranked.max(axis=1)[rows]
    return Evidence(labelled=len(rows), overruled=int(overruled.sum()))


def binary_suspicion(model: Model, evidence: Evidence, classes: tuple[str, ...]) -> str | None:
    column = model.probability or model.score
    negative, positive = map(quoted, classes)
    if column is None:
        return None
    if isinstance(column, str) and named_after(column, classes) == 0:
        return f"{quoted(column)} is named after {negative}, but is read as that of the positive class, {positive}."
    every, for_negative, for_positive = evidence.spans
    if every.rows < _ENOUGH_ROWS or not for_negative.rows or not for_positive.rows:
        return None
    overlap = for_negative.high > for_positive.low and for_positive.high > for_negative.low
    if model.probability and overlap and every.low >= 0.5:
        return "no probability is below 0.5. If each is the predicted class's, name it under `predicted_probability`."
    if for_positive.total / for_positive.rows < for_negative.total / for_negative.rows:
        return f"its values are lower where it predicts {positive}, so they may be those of {negative}."
    return None


def named_after(column: str, classes: tuple[str, ...]) -> int:
    """The class that a column's name is or ends in, as `Good`, `.pred_Good` and `p0` do."""
    match = Matcher(classes)
    if len(column) == 2 and column[0] in "pP":
        return match(column[1])
    prefix, _, rest = column.lstrip(".").partition("_")
    return match(rest) if prefix.lower() in ("p", "pred", "prob", "proba", "probability") else match(column)


def multiclass_suspicion(model: Model, evidence: Evidence, classes: tuple[str, ...]) -> str | None:
    if evidence.labelled < _ENOUGH_ROWS or (share := evidence.overruled / evidence.labelled) < 0.25:
        return None
    return f"in {share:.0%} of rows the predicted class is not the highest scored, so columns may be swapped."
