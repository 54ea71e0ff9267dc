"""Multiclass classification: each row is in one of several classes."""

from collections.abc import Iterator, Mapping

import numpy as np

from evalreport.estimators.fitting import Training, fit_classifier
from evalreport.inputs.columns.class_columns import check_sums, class_columns
from evalreport.inputs.columns.class_names import several_classes
from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.inputs.columns.ranked_columns import Target, every_class, read_ranked, with_lists_spread
from evalreport.inputs.columns.swapped_columns import ENOUGH_ROWS, Evidence
from evalreport.inputs.columns.targets import class_targets
from evalreport.label_matching import is_number
from evalreport.messages import Message, phrase
from evalreport.metrics.catalog import TaskMetrics
from evalreport.sample import Predictions, not_none
from evalreport.spec.faults import Fault, shown
from evalreport.spec.model import Dataset, Model, Spec
from evalreport.tasks.task import CLASSIFYING_KEYS, Reading, Task, built_in_metrics, check_targets, single_labels


def multiclass_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    model = with_lists_spread(reader, model)
    ranked = read_ranked(reader, model, lambda columns: every_class(reader, columns, columns is not model.probability))
    if model.probability is not None:
        found = class_columns(reader.table, model.probability, reader.classes, reader.classes)
        check_sums(reader.table, not_none(ranked.probability), found, reader.findings)
    if model.predicted is not None:
        return Predictions(reader.class_codes(str(model.predicted)), ranked.probability, ranked.score)
    return Predictions(not_none(ranked.deciding).argmax(axis=1).astype(np.int32), ranked.probability, ranked.score)


def multiclass_suspicion(model: Model, evidence: Evidence, classes: tuple[str, ...]) -> Message | None:
    if evidence.labelled < ENOUGH_ROWS or (share := evidence.overruled / evidence.labelled) < 0.25:
        return None
    return phrase(
        "in {share} of rows the predicted class is not the highest scored, so columns may be swapped.",
        share=f"{share:.0%}",
    )


def _check(spec: Spec) -> Iterator[Fault]:
    yield from check_targets(spec)
    if spec.classes and len(spec.classes) == 1:
        yield Fault(("classes",), f"`classes` lists only {shown(spec.classes[0])}.", "List them all, as in [a, b, c].")


def _may_lack_a_grade(spec: Spec, targets: Mapping[str, int]) -> bool:
    """Whether the classes are numbers whose order a metric needs."""
    ordinal = any(metric.declared.needs_order for metric in built_in_metrics(spec, MULTICLASS.metrics))
    return ordinal and spec.invalid is None and all(map(is_number, targets))


MULTICLASS = Task(
    name="multiclass",
    label=phrase("Multiclass classification"),
    keys=CLASSIFYING_KEYS | {"average_over"},
    check=_check,
    metrics=TaskMetrics(
        "multiclass",
        ("f1_macro", "accuracy", "precision_macro", "recall_macro", "kappa", "roc_auc_macro", "log_loss"),
        lambda declared: ("macro", "micro", "weighted"),
    ),
    reading=Reading(
        labels=single_labels,
        needs_predicted_labels=_may_lack_a_grade,
        classes=several_classes,
        targets=class_targets,
        predictions=multiclass_predictions,
        suspicion=multiclass_suspicion,
    ),
    training=Training(("classifier",), "predict", fit_classifier),
    has_positive=False,
    label_sets=False,
    compares_rows=False,
)
