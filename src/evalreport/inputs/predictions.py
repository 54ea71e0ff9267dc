"""A model's columns as `Predictions`, task by task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.inputs.arrays import any_in_row
from evalreport.inputs.class_columns import check_strays, check_sums, class_columns, is_by_class
from evalreport.inputs.findings import quoted
from evalreport.inputs.labels import Matcher, meaning, naturally
from evalreport.inputs.numbers import refuse_huge
from evalreport.inputs.outputs import OutputReader
from evalreport.sample import INVALID, NOISE, Predictions, Values, given
from evalreport.spec.model import Columns, Dataset, Model

DEFAULT_THRESHOLD = 0.5
Target = NDArray[Any] | None


@dataclass(frozen=True)
class _Ranked:
    """A model's probabilities and scores, rows by columns."""

    probability: Values | None
    score: Values | None
    # The columns of those that labels are made from: the probabilities, where there are both.
    names: list[str]

    @property
    def deciding(self) -> Values | None:
        return self.score if self.probability is None else self.probability

    def threshold(self, model: Model) -> float | None:
        """What makes the labels; None where the model gives its own, or nothing does."""
        if model.predicted is not None or self.deciding is None:
            return None
        return DEFAULT_THRESHOLD if model.threshold is None and self.probability is not None else model.threshold


def binary_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    def positive_column(columns: Columns) -> list[str]:
        if not is_by_class(columns):
            return [str(columns)]
        return class_columns(reader.table, columns, reader.classes, reader.classes[1:]).names

    ranked = _read_ranked(reader, model, positive_column)
    predicted, threshold = (
        None if model.predicted is None else reader.class_codes(str(model.predicted)),
        ranked.threshold(model),
    )
    if threshold is not None:
        predicted = reader.at_least(given(ranked.deciding), ranked.names, threshold)[:, 0].astype(np.int32)
    probability, score = (None if values is None else values[:, 0] for values in (ranked.probability, ranked.score))
    if model.predicted_probability is not None:
        probability = _of_positive(reader, model.predicted_probability, given(predicted))
    return Predictions(predicted, probability, score, threshold)


def multiclass_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    ranked = _read_ranked(
        reader, model, lambda columns: _every_class(reader, columns, columns is not model.probability)
    )
    if model.probability is not None:
        found = class_columns(reader.table, model.probability, reader.classes, reader.classes)
        check_sums(reader.table, given(ranked.probability), found, reader.findings)
    if model.predicted is not None:
        return Predictions(reader.class_codes(str(model.predicted)), ranked.probability, ranked.score)
    return Predictions(given(ranked.deciding).argmax(axis=1).astype(np.int32), ranked.probability, ranked.score)


def multilabel_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    def columns_of(columns: Columns) -> list[str]:
        return _every_class(reader, columns, isinstance(dataset.target, str))

    ranked, predicted, invalid = _read_ranked(reader, model, columns_of), None, None
    if (threshold := ranked.threshold(model)) is not None:
        predicted = reader.at_least(given(ranked.deciding), ranked.names, threshold)
    elif model.predicted is not None and is_by_class(model.predicted):
        flags, blank = reader.flags(columns_of(model.predicted))
        predicted, invalid = np.where(blank, ~given(target), flags), any_in_row(blank)
    elif model.predicted is not None:
        predicted, invalid = reader.label_lists(str(model.predicted), dataset.label_separator)
    return Predictions(predicted, ranked.probability, ranked.score, threshold, invalid=invalid)


def regression_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    name = str(model.predicted)
    predicted = reader.numbers([name])[:, 0]
    refuse_huge(reader.table, name, predicted, reader.findings)
    return Predictions(predicted)


def clustering_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    labels, noise = reader.labels(str(model.predicted)), reader.spec.noise
    present = {value: _cluster_name(value) for value in labels.counts() if value}
    is_noise = Matcher([] if noise is None else [noise])
    clusters = naturally({name for value, name in present.items() if is_noise(value) == INVALID})
    code_of = {name: code for code, name in enumerate(clusters)}
    return Predictions(
        labels.map(lambda value: code_of.get(present.get(value, ""), NOISE), np.int32), clusters=clusters
    )


def _cluster_name(label: str) -> str:
    """1.0 is the cluster 1."""
    whole = label.rstrip("0").removesuffix(".")
    return whole if "." in label and "." not in whole and meaning(whole) == meaning(label) else label


def _read_ranked(reader: OutputReader, model: Model, columns_of: Callable[[Columns], list[str]]) -> _Ranked:
    score_names = [] if model.score is None else columns_of(model.score)
    names = [] if model.probability is None else columns_of(model.probability)
    probability = reader.probabilities(names) if names else None
    return _Ranked(probability, reader.numbers(score_names) if score_names else None, names or score_names)


def _every_class(reader: OutputReader, columns: Columns, mind_strays: bool) -> list[str]:
    found = class_columns(reader.table, columns, reader.classes, reader.classes)
    if mind_strays and not reader.spec.classes:
        check_strays(reader.table, columns, found, reader.classes, reader.findings)
    return found.names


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
