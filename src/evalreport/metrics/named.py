"""A metric as a spec names it: a declaration, with its average and its number."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalreport.metrics.averages import MEANINGS, Average
from evalreport.metrics.declaration import Declaration
from evalreport.results import Definition, Task
from evalreport.sample import Values
from evalreport.tallies.labels import Confusion
from evalreport.tallies.ranking import Ranking
from evalreport.tallies.table import Need

_AVERAGE_LABELS: dict[Average, str] = {
    "macro": "macro",
    "micro": "micro",
    "weighted": "weighted",
    "samples": "per-row",
}


@dataclass(frozen=True)
class Metric:
    declared: Declaration
    average: Average | None = None
    number: float | None = None
    task: Task | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        suffix = f"_{self.average}" if self.average else ""
        return self.declared.name + suffix + ("" if self.number is None else f"({shortest(self.number)})")

    @property
    def label(self) -> str:
        label = self.declared.label.format("" if self.number is None else shortest(self.number))
        return f"{_AVERAGE_LABELS[self.average]} {label}" if self.average else label

    @property
    def needs(self) -> Need:
        need: Need = self.declared.of.needs
        return need

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        lowest, highest = self.declared.bounds
        return lowest, highest if self.task == "multiclass" else self.declared.binary_highest or highest

    @property
    def bare(self) -> "Metric":
        """Without the average: the metric of a single class."""
        return replace(self, average=None)

    def __call__(self, tally: Any) -> Values:
        arguments = () if self.number is None else (self.number,)
        return np.asarray(self.declared.compute(tally, *arguments), np.float64)

    def why_undefined(self, tally: Any) -> str:
        reason = self.declared.undefined
        return reason if isinstance(reason, str) else reason(tally)

    def merit(self, value: float) -> float:
        """The value turned so that more is better, for ordering models."""
        return {"higher": value, "lower": -value, "nearer_zero": -abs(value)}[self.declared.better]

    def definition(self) -> Definition:
        declared = self.declared
        return Definition(
            name=self.name,
            label=self.label,
            meaning=f"{declared.meaning} {MEANINGS[self.average]}" if self.average else declared.meaning,
            formula=declared.formula,
            better=declared.better,
            bounds=self.bounds,
        )


def of_one_class(declared: Declaration) -> bool:
    """Whether it sets one class against the rest, and so takes an average where there are more classes."""
    return declared.of in (Confusion, Ranking)


def shortest(number: float) -> str:
    return np.format_float_positional(number, trim="-")
