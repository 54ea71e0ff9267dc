"""A model's probabilities and scores, which every kind of classification reads alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from evalreport.inputs.columns.class_columns import check_strays, class_columns
from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.sample import Values
from evalreport.spec.model import Columns, Model

DEFAULT_THRESHOLD = 0.5
Target = NDArray[Any] | None


@dataclass(frozen=True)
class RankedColumns:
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


def read_ranked(reader: OutputReader, model: Model, columns_of: Callable[[Columns], list[str]]) -> RankedColumns:
    score_names = [] if model.score is None else columns_of(model.score)
    names = [] if model.probability is None else columns_of(model.probability)
    probability = reader.probabilities(names) if names else None
    return RankedColumns(probability, reader.numbers(score_names) if score_names else None, names or score_names)


def every_class(reader: OutputReader, columns: Columns, mind_strays: bool) -> list[str]:
    found = class_columns(reader.table, columns, reader.classes, reader.classes)
    if mind_strays and not reader.spec.classes:
        check_strays(reader.table, columns, found, reader.classes, reader.findings)
    return found.names
