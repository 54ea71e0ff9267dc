"""A model's probabilities and scores, which every kind of classification reads alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from evalreport.errors import Problem, Refusal
from evalreport.inputs.columns.class_columns import check_strays, class_columns
from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.inputs.findings import quoted
from evalreport.sample import Values
from evalreport.spec.model import Columns, Model, is_by_class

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

    def threshold(self, model: Model) -> float | dict[str, float] | None:
        """What makes the labels; None where the model gives its own, or nothing does."""
        if model.predicted is not None or self.deciding is None:
            return None
        return DEFAULT_THRESHOLD if model.threshold is None and self.probability is not None else model.threshold


def read_ranked(reader: OutputReader, model: Model, columns_of: Callable[[Columns], list[str]]) -> RankedColumns:
    score_names = [] if model.score is None else columns_of(model.score)
    names = [] if model.probability is None else columns_of(model.probability)
    probability = reader.probabilities(names) if names else None
    return RankedColumns(probability, reader.numbers(score_names) if score_names else None, names or score_names)


def with_lists_spread(reader: OutputReader, model: Model) -> Model:
    """The model with a map to one column for each class wherever it names a column of lists."""
    given = {key: columns for key in ("probability", "score") if (columns := getattr(model, key)) is not None}
    return model.model_copy(update={key: reader.by_class(columns) for key, columns in given.items()})


def every_class(reader: OutputReader, columns: Columns, mind_strays: bool) -> list[str]:
    if not is_by_class(columns):
        message = (
            f"Column {quoted(str(columns))} has one number a row, but a {reader.spec.task} task needs one per class."
        )
        remedy = 'Give a pattern such as "p_{class}", a map from class to column, or a column of lists.'
        raise Refusal(Problem(message, remedy, reader.table.name))
    found = class_columns(reader.table, columns, reader.classes, reader.classes)
    if mind_strays and not reader.spec.classes:
        check_strays(reader.table, columns, found, reader.classes, reader.findings)
    return found.names
