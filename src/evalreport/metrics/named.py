"""A metric as a spec names it: a declaration, with its average and its number."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from evalreport.messages import Message, phrase
from evalreport.metrics.averages import FORMULAS, LABELS, MEANINGS, Average
from evalreport.metrics.declaration import Declaration
from evalreport.results import Better, Definition, merit_of
from evalreport.sample import Need, Values
from evalreport.tallies.labels import Confusion
from evalreport.tallies.ranking import Ranking
from evalreport.tallies.table import Source


@dataclass(frozen=True)
class Metric:
    declared: Declaration
    average: Average | None = None
    number: float | None = None
    task: str | None = field(default=None, compare=False)
    # The share of targets that every model's outermost quantiles should cover, if they agree on it.
    nominal: float | None = field(default=None, compare=False)
    # The spec's own names for metrics.
    labels: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        suffix = f"_{self.average}" if self.average else ""
        return self.declared.name + suffix + ("" if self.number is None else f"({shortest(self.number)})")

    @property
    def label(self) -> Message:
        if self.name in self.labels:
            return phrase("{text}", text=self.labels[self.name])
        if self.average:
            return LABELS[self.average].given(metric=self.bare.label)
        return _message(self.declared.label).given(**({} if self.number is None else {"number": shortest(self.number)}))

    @property
    def needs(self) -> Need:
        need: Need = self.declared.needs or self.declared.of.needs
        return need

    @property
    def source(self) -> Source:
        counter = self.declared.counter
        return counter(self.number or 0.0) if counter else cast(Source, self.declared.of)

    @property
    def better(self) -> Better:
        return "neither" if self.declared.ideal is None and self.nominal is None else self.declared.better

    @property
    def ideal(self) -> float:
        return (self.nominal or 0.0) if self.declared.ideal is None else self.declared.ideal

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        return self.declared.bounds_by_task.get(self.task or "", self.declared.bounds)

    @property
    def bare(self) -> "Metric":
        """Without the average: the metric of a single class."""
        return replace(self, average=None)

    def __call__(self, tally: Any) -> Values:
        arguments = () if self.number is None else (self.number,)
        return np.asarray(self.declared.compute(tally, *arguments), np.float64)

    def why_undefined(self, tally: Any) -> Message:
        reason = self.declared.undefined
        return reason if isinstance(reason, Message) else reason(tally)

    def merit(self, value: float) -> float:
        return merit_of(self.better, value, self.ideal)

    def definition(self) -> Definition:
        meaning, formula = _message(self.declared.meaning), _message(self.declared.formula)
        return Definition(
            name=self.name,
            label=self.label,
            meaning=MEANINGS[self.average].given(meaning=meaning) if self.average else meaning,
            formula=FORMULAS[self.average].given(formula=formula) if self.average else formula,
            better=self.better,
            bounds=self.bounds,
            ideal=self.ideal,
        )


def _message(text: str) -> Message:
    return text if isinstance(text, Message) else phrase(text)


def of_one_class(declared: Declaration) -> bool:
    """Whether it sets one class against the rest, and so takes an average where there are more classes."""
    return declared.of in (Confusion, Ranking)


def shortest(number: float) -> str:
    return np.format_float_positional(number, trim="-")
