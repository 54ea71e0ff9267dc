"""Tallies for a spec's own measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evalreport.label_matching import is_number, meaning
from evalreport.sample import INVALID, Mask, Need, Sample, Values, not_none
from evalreport.tallies.labels import is_correct
from evalreport.tallies.residuals import ErrorSizes, count_sizes
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Counted, Entries, counted
from evalreport.tallies.units import Units


@dataclass(frozen=True)
class Summed:
    needs: ClassVar[Need] = "nothing"
    rows: Values
    total: Values


def _summed(rows: Rows, values: Callable[[Sample], Values], units: Units | None) -> Counted[Summed]:
    return counted(
        rows,
        lambda sample: [Entries(0), Entries(1, values(sample))],
        2,
        units,
        lambda cells: Summed(cells[..., 0], cells[..., 1]),
    )


@dataclass(frozen=True)
class ColumnSum:
    column: str

    def count(self, rows: Rows, model: str, units: Units | None) -> Counted[Summed]:
        return _summed(rows, lambda sample: sample.predictions[model].columns[self.column], units)


@dataclass(frozen=True)
class ColumnLevels:
    column: str
    share: float

    def count(self, rows: Rows, model: str, units: Units | None) -> Counted[ErrorSizes]:
        return count_sizes(rows, lambda sample: sample.predictions[model].columns[self.column], self.share, units)


@dataclass(frozen=True)
class CostSum:
    # Of a false alarm, a true negative, a miss and a true positive: a number, or a column of the dataset.
    amounts: tuple[float | str, ...]

    def count(self, rows: Rows, model: str, units: Units | None) -> Counted[Summed]:
        return _summed(rows, lambda sample: self.of_rows(sample, is_correct(sample, model)), units)

    def of_rows(self, sample: Sample, is_right: Mask) -> Values:
        amounts: list[Any] = [sample.costs[each] if isinstance(each, str) else each for each in self.amounts]
        return np.asarray(np.choose(2 * not_none(sample.target) + is_right, amounts), np.float64)


@dataclass(frozen=True)
class Call:
    """A user's function, which needs the rows themselves and so has no tally."""

    needs: ClassVar[Need] = "nothing"
    # None until it has been imported.
    function: Callable[..., Any] | None
    takes: str

    def arguments(self, sample: Sample, model: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """As scikit-learn has them: 0 and 1 in a binary task, else the classes' names, with columns sorted by them."""
        outline, target = sample.outline, not_none(sample.target)
        given = not_none(getattr(sample.predictions[model], self.takes))
        if outline.label_sets:
            return np.asarray(target, int), np.asarray(given, int) if self.takes == "predicted" else given
        if outline.has_positive and self.takes == "predicted":
            return target, np.where(given == INVALID, 1 - target, given)
        if outline.has_positive or not outline.classes:
            return target, given
        names = _as_labels(outline.classes)
        if self.takes != "predicted":
            return names[target], given[:, np.argsort(names[:-1])]
        return names[target], given if sample.predictions[model].clusters else names[given]


def _as_labels(classes: Sequence[str]) -> NDArray[Any]:
    """Numbers if all are. The last entry is no class, and stands for an invalid label."""
    if not all(map(is_number, classes)):
        return np.array([*classes, "(invalid)"])
    numbers = [float(meaning(name)) for name in classes]
    return np.array([*numbers, min(numbers) - 1], int if all(map(float.is_integer, numbers)) else float)
