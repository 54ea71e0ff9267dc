"""What the reader of a report should know about how its inputs were read."""

from collections.abc import Mapping

import numpy as np

from evalreport.errors import Problem
from evalreport.inputs.files.wanted import PLACEHOLDER
from evalreport.inputs.findings import Findings, counted, listed, quoted
from evalreport.inputs.labels import Matcher
from evalreport.inputs.outputs import LabelCounts
from evalreport.results import RowAccount
from evalreport.sample import INVALID, Predictions, Sample
from evalreport.spec.model import Model, Spec

# Below this many rows, labels and scores can disagree by chance.
_ENOUGH_ROWS = 20


def review_account(account: RowAccount, findings: Findings) -> None:
    if dropped := [entry for entry in account.left_out if entry.dropped]:
        total = sum(entry.rows for entry in dropped)
        reasons = "; ".join(f"{entry.rows:,} that {entry.reason}" for entry in dropped)
        message = (
            f"{total:,} of {account.read:,} rows {'was' if total == 1 else 'were'} dropped for every model: {reasons}."
        )
        findings.notice("dropped_rows", message)
    for model, count in account.unmatched.items():
        lost = counted(count, f"prediction of {model} was", f"predictions of {model} were")
        findings.notice("unmatched_predictions", f"{lost} dropped, for ids that the dataset does not have.", model)
    if account.paired_by == "position":
        message = "There is no id, so predictions were paired with targets by their position in the files."
        findings.notice("paired_by_position", message)


def review_labels(labels: Mapping[str, tuple[str, LabelCounts]], classes: tuple[str, ...], findings: Findings) -> None:
    for model, (file, counts) in labels.items():
        commonest = [label for label, _ in counts.invalid.most_common()]
        if commonest and not counts.valid:
            message = f"No prediction of {quoted(model)} is a class: it has {listed(commonest, 5)}, and the classes are {listed(classes)}."
            findings.problems.append(Problem(message, "Save the classes' own names, and check `predicted`.", file))
        elif commonest:
            labels_are = counted(
                counts.invalid.total(), f"label that {model} predicted is", f"labels that {model} predicted are"
            )
            findings.notice(
                "invalid_predictions", f"{labels_are} no class, and counted as wrong: {listed(commonest, 5)}.", model
            )
        if counts.missing:
            lost = counted(counts.missing, f"prediction of {model} is", f"predictions of {model} are")
            findings.notice("missing_predictions", f"{lost} missing, and counted as wrong.", model)


def review_columns(spec: Spec, sample: Sample, findings: Findings) -> None:
    """Say where a model's columns look as if they were meant for another class. Nothing is flipped."""
    for name, predictions in sample.predictions.items():
        suspect = {"binary": _binary_suspicion, "multiclass": _multiclass_suspicion}.get(spec.task)
        if suspect and (suspicion := suspect(spec.models[name], predictions, sample.outline.classes)):
            findings.notice("suspect_columns", f"Check the columns of {name}: {suspicion}", name)


def _binary_suspicion(model: Model, predictions: Predictions, classes: tuple[str, ...]) -> str | None:
    column, ranked, positive = model.probability or model.score, predictions.ranked, quoted(classes[1])
    if column is None or ranked is None:
        return None
    if isinstance(column, str) and PLACEHOLDER not in column and _named_after(column, classes) == 0:
        return f"{quoted(column)} is named after {quoted(classes[0])}, but is read as that of the positive class, {positive}."
    if model.predicted is None or len(ranked) < _ENOUGH_ROWS:
        return None
    for_negative, for_positive = (ranked[predictions.predicted == code] for code in (0, 1))
    if not len(for_negative) or not len(for_positive):
        return None
    if (
        model.probability
        and ranked.min() >= 0.5
        and for_negative.max() > for_positive.min() < for_positive.max() > for_negative.min()
    ):
        return "no probability is below 0.5. If each is the predicted class's, name it under `predicted_probability`."
    if np.median(for_positive) < np.median(for_negative):
        return f"its values are lower where it predicts {positive}, so they may be the other class's."
    return None


def _named_after(column: str, classes: tuple[str, ...]) -> int:
    """The class that a column's name is or ends in, as `Good`, `.pred_Good` and `p0` do."""
    match = Matcher(classes)
    if len(column) == 2 and column[0] in "pP":
        return match(column[1])
    prefix, _, rest = column.lstrip(".").partition("_")
    return match(rest) if prefix.lower() in ("p", "pred", "prob", "proba", "probability") else match(column)


def _multiclass_suspicion(model: Model, predictions: Predictions, classes: tuple[str, ...]) -> str | None:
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
