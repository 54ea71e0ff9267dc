"""Multilabel classification: each row has any number of labels."""

import numpy as np

from evalreport.errors import Refusal
from evalreport.estimators.fitting import Outputs, Prepared, Training, classified
from evalreport.inputs.arrays import any_in_row
from evalreport.inputs.columns.class_names import several_classes
from evalreport.inputs.columns.label_lists import read_flags, read_label_lists
from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.inputs.columns.ranked_columns import (
    DEFAULT_THRESHOLD,
    RankedColumns,
    Target,
    every_class,
    read_ranked,
    with_lists_spread,
)
from evalreport.inputs.columns.targets import Targets, no_class
from evalreport.inputs.columns.text import Labels
from evalreport.inputs.findings import Findings, listed
from evalreport.inputs.table import Table
from evalreport.label_matching import Matcher
from evalreport.messages import phrase
from evalreport.metrics.averages import Average
from evalreport.metrics.catalog import TaskMetrics
from evalreport.metrics.declaration import Declaration
from evalreport.metrics.one_class import jaccard
from evalreport.sample import INVALID, Predictions, not_none
from evalreport.spec.model import Columns, Dataset, Model, Spec, is_by_class
from evalreport.tallies.labels import Confusion
from evalreport.tasks.task import CLASSIFYING_KEYS, Reading, Task, check_targets, never


def multilabel_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    def columns_of(columns: Columns) -> list[str]:
        return every_class(reader, columns, isinstance(dataset.target, str))

    ranked, predicted, invalid = read_ranked(reader, with_lists_spread(reader, model), columns_of), None, None
    if (threshold := ranked.threshold(model)) is not None:
        predicted = reader.at_least(not_none(ranked.deciding), ranked.names, _for_each_label(reader, threshold, ranked))
    elif model.predicted is not None and is_by_class(model.predicted):
        flags, blank = reader.flags(columns_of(model.predicted))
        predicted, invalid = np.where(blank, ~not_none(target), flags), any_in_row(blank)
    elif model.predicted is not None:
        predicted, invalid = reader.label_lists(str(model.predicted), dataset.label_separator)
    return Predictions(predicted, ranked.probability, ranked.score, invalid=invalid)


def _for_each_label(reader: OutputReader, threshold: float | dict[str, float], ranked: RankedColumns) -> list[float]:
    if not isinstance(threshold, dict):
        return [threshold] * len(reader.classes)
    match = Matcher(reader.classes)
    by_code = {match(label): value for label, value in threshold.items()}
    lacking = [label for code, label in enumerate(reader.classes) if code not in by_code]
    if INVALID in by_code or (lacking and ranked.probability is None):
        message = f"`threshold` is given for {listed(list(threshold))}, but the labels are {listed(reader.classes)}."
        raise Refusal(reader.spec.origin.problem(("models",), message, "Give one for each label."))
    if lacking:
        note = phrase("A `threshold` leaves out {labels}, for which it is 0.5.", labels=listed(lacking, 3))
        reader.findings.notice("default_threshold", note)
    return [by_code.get(code, DEFAULT_THRESHOLD) for code in range(len(reader.classes))]


def set_targets(table: Table, dataset: Dataset, classes: tuple[str, ...], findings: Findings) -> Targets:
    name = dataset.target
    if not isinstance(name, str):
        flags, blank = read_flags(table, sorted(dataset.target_columns, key=Matcher(classes)), findings)
        return Targets(flags, any_in_row(blank))
    lists = read_label_lists(table, name, dataset.label_separator, classes, findings)
    matrix, unknown = lists.matrix(classes)
    findings.refuse_rows(
        table,
        lists.rows_with(unknown),
        lambda row: no_class(table, name, lists.first_in(row, unknown), classes),
        "Correct it, or add it to `classes`.",
    )
    return Targets(matrix, np.zeros(len(table), bool))


def _fit(data: Prepared) -> Outputs:
    """One estimator for each label."""
    each = [classified(data, column.astype(np.intp), np.arange(2)) for column in data.target.T]
    return {
        key: np.column_stack([one[key] if key == "predicted" else one[key][:, 1] for one in each])
        for key in each[0]
        if all(key in one for one in each)
    }


def _listed_labels(spec: Spec, table: Table, dataset: Dataset, findings: Findings) -> Labels:
    return read_label_lists(table, str(dataset.target), dataset.label_separator, spec.classes, findings).labels


def _averages(declared: Declaration) -> tuple[Average, ...]:
    if declared is jaccard:
        return "samples", "macro", "micro", "weighted"
    return ("macro", "micro", "weighted", "samples") if declared.of is Confusion else ("macro", "micro", "weighted")


MULTILABEL = Task(
    name="multilabel",
    label=phrase("Multilabel classification"),
    keys=CLASSIFYING_KEYS | {"label_separator", "threshold", "average_over"},
    check=check_targets,
    metrics=TaskMetrics(
        "multilabel",
        ("f1_micro", "f1_macro", "jaccard_samples", "hamming_loss", "accuracy", "roc_auc_macro"),
        _averages,
    ),
    reading=Reading(_listed_labels, never, several_classes, set_targets, multilabel_predictions, suspicion=None),
    training=Training(("classifier",), "predict", _fit),
    has_positive=False,
    label_sets=True,
    compares_rows=False,
)
