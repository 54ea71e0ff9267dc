"""Binary classification: two classes, one of them positive."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.errors import Refusal
from evalreport.estimators.fitting import Training, fit_classifier
from evalreport.inputs.columns.class_columns import class_columns
from evalreport.inputs.columns.class_names import binary_classes
from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.inputs.columns.ranked_columns import Target, read_ranked, with_lists_spread
from evalreport.inputs.columns.swapped_columns import ENOUGH_ROWS, Evidence
from evalreport.inputs.columns.targets import class_targets
from evalreport.inputs.findings import listed, quoted
from evalreport.label_matching import Matcher, spellings
from evalreport.messages import Message, phrase
from evalreport.metrics.catalog import TaskMetrics
from evalreport.sample import INVALID, Predictions, Values, not_none
from evalreport.spec.faults import Fault
from evalreport.spec.model import Columns, Dataset, Model, Spec, is_by_class
from evalreport.tasks.task import CLASSIFYING_KEYS, Reading, Task, check_targets, single_labels


def binary_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    def positive_column(columns: Columns) -> list[str]:
        if not is_by_class(columns):
            return [str(columns)]
        return class_columns(reader.table, columns, reader.classes, reader.classes[1:]).names

    ranked, points_down = (
        read_ranked(reader, with_lists_spread(reader, model), positive_column),
        _points_down(reader, model),
    )
    predicted = None if model.predicted is None else reader.class_codes(str(model.predicted))
    threshold, flags_below = (
        ranked.threshold(model),
        points_down and not (model.probability or model.predicted_probability),
    )
    assert not isinstance(threshold, dict)
    if threshold is not None:
        reached = reader.at_least(not_none(ranked.deciding), ranked.names, [threshold])[:, 0]
        predicted = (reached != flags_below).astype(np.int32)
    probability, score = (None if values is None else values[:, 0] for values in (ranked.probability, ranked.score))
    score = -not_none(score) if points_down else score
    if model.predicted_probability is not None:
        probability = _of_positive(reader, model.predicted_probability, not_none(predicted))
    return Predictions(predicted, probability, score, threshold, flags_below=flags_below)


def _points_down(reader: OutputReader, model: Model) -> bool:
    """Whether high scores point to the negative class."""
    if model.higher_means is None:
        return False
    if (code := Matcher(reader.classes)(model.higher_means)) == INVALID:
        message = f"`higher_means` is {quoted(model.higher_means)}, but the classes are {listed(reader.classes)}."
        raise Refusal(reader.spec.origin.problem(("models",), message, "Name one of them."))
    return code == 0


def _of_positive(reader: OutputReader, name: str, predicted: NDArray[Any]) -> Values:
    """The positive class's probability, from that of the predicted class."""
    stated = reader.probabilities([name])[:, 0]
    if not reader.findings.problems:
        reader.findings.refuse_rows(
            reader.table,
            (predicted == INVALID) & ~reader.dropped,
            lambda _: (
                f"The predicted label is no class, so nothing says whose probability column {quoted(name)} holds."
            ),
            "Correct the label, or give the positive class's probability under `probability`.",
        )
    # Rounded, so that 1 - 0.7 ties with 0.3 as it would in a file of the positive class's probabilities.
    return np.where(predicted == 1, stated, np.round(1 - stated, 15))


def binary_suspicion(model: Model, evidence: Evidence, classes: tuple[str, ...]) -> Message | None:
    column = model.probability or model.score
    negative, positive = map(quoted, classes)
    if column is None:
        return None
    if isinstance(column, str) and model.higher_means is None and named_after(column, classes) == 0:
        return phrase(
            "{column} is named after {negative}, but is read as that of the positive class, {positive}.",
            column=quoted(column),
            negative=negative,
            positive=positive,
        )
    every, for_negative, for_positive = evidence.spans
    if every.rows < ENOUGH_ROWS or not for_negative.rows or not for_positive.rows:
        return None
    overlap = for_negative.high > for_positive.low and for_positive.high > for_negative.low
    if model.probability and overlap and every.low >= 0.5:
        return phrase(
            "no probability is below 0.5. If each is the predicted class's, name it under `predicted_probability`."
        )
    if for_positive.total / for_positive.rows < for_negative.total / for_negative.rows:
        return phrase(
            "its values are lower where it predicts {positive}, so they may be those of {negative}.",
            positive=positive,
            negative=negative,
        )
    return None


def named_after(column: str, classes: tuple[str, ...]) -> int:
    """The class that a column's name is or ends in, as `Good`, `.pred_Good` and `p0` do."""
    match = Matcher(classes)
    if len(column) == 2 and column[0] in "pP":
        return match(column[1])
    prefix, _, rest = column.lstrip(".").partition("_")
    return match(rest) if prefix.lower() in ("p", "pred", "prob", "proba", "probability") else match(column)


def _check(spec: Spec) -> Iterator[Fault]:
    yield from check_targets(spec)
    if spec.classes and len(spec.classes) != 2:
        remedy = "List two, or set `task: multiclass`."
        yield Fault(("classes",), f"A binary task has two classes, but `classes` lists {len(spec.classes)}.", remedy)


BINARY = Task(
    name="binary",
    label=phrase("Binary classification"),
    keys=CLASSIFYING_KEYS
    | {"positive", "predicted_probability", "threshold", "higher_means", "min_positives", "tune", "fairness", "costs"},
    check=_check,
    metrics=TaskMetrics(
        "binary", ("average_precision", "roc_auc", "bep", "f1", "precision", "recall", "accuracy", "log_loss"), None
    ),
    reading=Reading(
        labels=single_labels,
        needs_predicted_labels=lambda spec, targets: len(spellings(targets)) <= 1,
        classes=binary_classes,
        targets=class_targets,
        predictions=binary_predictions,
        suspicion=binary_suspicion,
    ),
    training=Training(("classifier",), "predict", fit_classifier),
    has_positive=True,
    label_sets=False,
    compares_rows=False,
)
