"""Columns that look as if they were meant for another class. They get a warning; nothing is flipped."""

import numpy as np

from evalreport.inputs.findings import quoted
from evalreport.inputs.labels import Matcher
from evalreport.sample import INVALID, Predictions
from evalreport.spec.model import Model

# Below this many rows, labels and scores can disagree by chance.
_ENOUGH_ROWS = 20


def binary_suspicion(model: Model, predictions: Predictions, classes: tuple[str, ...]) -> str | None:
    column, ranked = model.probability or model.score, predictions.ranked
    negative, positive = map(quoted, classes)
    if column is None or ranked is None:
        return None
    if isinstance(column, str) and _named_after(column, classes) == 0:
        return f"{quoted(column)} is named after {negative}, but is read as that of the positive class, {positive}."
    for_negative, for_positive = (
        (ranked[predictions.predicted == code] for code in (0, 1)) if model.predicted else ([], [])
    )
    if len(ranked) < _ENOUGH_ROWS or not len(for_negative) or not len(for_positive):
        return None
    overlap = np.max(for_negative) > np.min(for_positive) and np.max(for_positive) > np.min(for_negative)
    if model.probability and overlap and ranked.min() >= 0.5:
        return "no probability is below 0.5. If each is the predicted class's, name it under `predicted_probability`."
    if np.mean(for_positive) < np.mean(for_negative):
        return f"its values are lower where it predicts {positive}, so they may be those of {negative}."
    return None


def _named_after(column: str, classes: tuple[str, ...]) -> int:
    """The class that a column's name is or ends in, as `Good`, `.pred_Good` and `p0` do."""
    match = Matcher(classes)
    if len(column) == 2 and column[0] in "pP":
        return match(column[1])
    prefix, _, rest = column.lstrip(".").partition("_")
    return match(rest) if prefix.lower() in ("p", "pred", "prob", "proba", "probability") else match(column)


def multiclass_suspicion(model: Model, predictions: Predictions, classes: tuple[str, ...]) -> str | None:
    ranked, predicted = predictions.ranked, predictions.predicted
    if model.predicted is None or ranked is None or predicted is None:
        return None
    rows = np.flatnonzero(predicted != INVALID)
    overruled = ranked[rows, predicted[rows]] < ranked.max(axis=1)[rows]
    if len(rows) < _ENOUGH_ROWS or overruled.mean() < 0.25:
        return None
    return (
        f"in {overruled.mean():.0%} of rows the predicted class is not the highest scored, so columns may be swapped."
    )
