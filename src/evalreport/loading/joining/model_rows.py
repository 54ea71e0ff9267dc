"""One model's table as predictions for the dataset's lines."""

from dataclasses import dataclass, replace

import numpy as np

from evalreport.inputs.columns.lists import is_list
from evalreport.inputs.columns.prediction_columns import LabelCounts, OutputReader
from evalreport.inputs.columns.relabelling import relabelled
from evalreport.inputs.columns.text import Crossing, cell
from evalreport.inputs.findings import DROP_REMEDY, Findings, quoted
from evalreport.inputs.table import Table
from evalreport.loading.joining.matching import Joined, Pairing
from evalreport.loading.ledger import Ledger
from evalreport.loading.truth import Truth
from evalreport.loading.wanted_columns import prediction_columns
from evalreport.messages import phrase
from evalreport.sample import Codes, Mask, Outline, Predictions, Sample, not_none
from evalreport.schemes import scheme_of
from evalreport.sparse_flags import differences_by_row
from evalreport.spec.model import Dataset, LabelOptions, Model, Spec
from evalreport.tasks import task_of

# A copy of a numeric target may have been through float32.
_COPY_TOLERANCE = 1e-6


@dataclass(frozen=True)
class ModelRows:
    """A model's predictions by split and then by row. Its table is not kept: only one is in memory at a time."""

    file: str
    lines: Codes
    splits: Crossing
    predictions: Predictions
    # The lines whose prediction is blank.
    blank: Mask
    counts: LabelCounts
    paired_by: Pairing
    unmatched: int
    unlabelled: Sample | None = None


def with_named_splits(spec: Spec, joined: Joined, truth: Truth, ledger: Ledger, findings: Findings) -> Joined:
    """Without the lines whose split is blank."""
    blank = np.array([not all(name) for name in joined.splits.values], bool)[joined.splits.codes]
    if not blank.any():
        return joined
    own = joined.paired_by != "same_file" and any(column in joined.table for column in spec.validation.split)
    # Outside k-fold, a row to which the dataset gives no split was never tested, and nothing is missing.
    if own or scheme_of(spec).tests_each_row_once:
        rows = truth.selection.rows_of(joined.lines)
        if spec.missing.predictions != "drop":
            table = joined.table if own else truth.selection.table.take(joined.lines)
            message = f"The split ({', '.join(map(quoted, spec.validation.split))}) is blank."
            findings.refuse_rows(table, blank & ledger.kept[rows], lambda _: message, DROP_REMEDY)
        ledger.leave_out(rows[blank], phrase("have a blank split"), dropped=True)
    return joined.take(~blank)


def read_model(
    spec: Spec,
    name: str,
    model: str,
    outline: Outline,
    joined: Joined,
    truth: Truth,
    ledger: Ledger,
    findings: Findings,
) -> ModelRows:
    dataset, columns, classes = spec.datasets[name], spec.models[model], outline.classes
    if joined.paired_by != "same_file":
        _check_copied_target(spec, name, columns, classes, joined, truth, findings)
    elif prediction_columns(columns, joined.table, classes) & set(map(joined.table.spelling, dataset.target_columns)):
        findings.notice(
            "target_as_prediction",
            phrase("The predictions of {model} are read from the target's own column.", model=model),
            model,
        )
    reader = OutputReader(spec, with_own_labels(spec, joined.table, columns, dataset, classes), outline, findings)
    target = None if truth.target is None else truth.target[joined.lines]
    # With no target yet, the classes may be unknown, and no prediction is needed.
    reading = task_of(spec).reading
    is_blind = reading.labels is not None and dataset.target is not None and not classes
    predictions = Predictions() if is_blind else reading.predictions(reader, columns, dataset, target)
    if names := spec.measured_columns:
        measured = dict(zip(names, reader.bounded_numbers(names).T, strict=True))
        predictions = replace(predictions, columns={**predictions.columns, **measured})
    dropped = truth.selection.rows_of(joined.lines[reader.dropped])
    ledger.leave_out(dropped, phrase("have a blank prediction from {model}", model=model), dropped=True)
    return ModelRows(
        joined.table.name,
        joined.lines,
        joined.splits,
        predictions,
        reader.dropped,
        reader.counts,
        joined.paired_by,
        len(joined.unmatched),
    )


def with_own_labels(spec: Spec, table: Table, model: Model, dataset: Dataset, classes: tuple[str, ...]) -> Table:
    if model.extract is None and not model.map:
        return table
    names = prediction_columns(Model(predicted=model.predicted), table, classes)
    return relabelled(table, names, model, dataset.label_separator, task_of(spec).label_sets)


def _check_copied_target(
    spec: Spec, name: str, model: Model, classes: tuple[str, ...], joined: Joined, truth: Truth, findings: Findings
) -> None:
    """Where a model's file repeats the target, a difference shows that rows were paired wrongly."""
    dataset, table = spec.datasets[name], joined.table
    columns, used = dataset.target_columns, prediction_columns(model, table, classes)
    if truth.target is None or any(column not in table or table.spelling(column) in used for column in columns):
        return

    def differences(options: LabelOptions) -> Mask:
        own = relabelled(table, columns, options, dataset.label_separator, task_of(spec).label_sets)
        copy = task_of(spec).reading.targets(own, dataset, classes, Findings(name, quiet=True))
        target = not_none(truth.target)[joined.lines]
        if task_of(spec).label_sets:
            return np.asarray((differences_by_row(copy.values, target) > 0) & ~copy.blank)
        return np.asarray(~np.isclose(copy.values, target, rtol=_COPY_TOLERANCE, atol=0) & ~copy.blank)

    # The copy may be written as the dataset's labels are, or as the model's.
    differs = differences(dataset)
    if differs.any() and (model.map or model.extract):
        differs = min(differs, differences(model), key=np.count_nonzero)
    theirs = truth.selection.table.take(joined.lines)

    def describe(line: int) -> str:
        column = next((c for c in columns if _shown(table, c, line) != _shown(theirs, c, line)), columns[0])
        file, at = theirs.places([line])[0]
        return (
            f"Column {quoted(table.spelling(column))} holds {_shown(table, column, line)}, but the target of this row "
            f"is {_shown(theirs, column, line)} ({file}{f', line {at}' if at else ''})."
        )

    remedy = "The rows are paired wrongly, or one file is out of date. If the column holds something else, rename it."
    findings.refuse_rows(table, differs, describe, remedy)


def _shown(table: Table, column: str, line: int) -> str:
    values = table.take(np.array([line]))[column]
    return str(values[0].as_py()) if is_list(values) else quoted(cell(table, column, line))
