"""The values that pass between measuring, inference and the records."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from evalreport.inference.resampling import Resamples
from evalreport.metrics import Metric
from evalreport.results import Scheme
from evalreport.sample import Values
from evalreport.tallies.ranking import Ranking


@dataclass(frozen=True)
class Quantity:
    """A metric, or its value for the class in this position."""

    metric: Metric
    class_: int | None = None


@dataclass(frozen=True)
class Measured:
    """One model's value of a quantity, with what an interval could be built from."""

    value: float | None
    note: str | None = None
    # The value in each resample; NaN where it is undefined.
    draws: Values | None = None
    trials: float | None = None
    ranking: Ranking | None = None


def measured(stack: Values, why_undefined: Callable[[], str], note: str | None = None) -> Measured:
    """From an exact value followed by its resamples."""
    if np.isnan(stack[0]):
        return Measured(None, why_undefined())
    if np.isinf(stack[0]):
        return Measured(None, "the value is too large to compute")
    return Measured(float(stack[0]), note, stack[1:] if len(stack) > 1 else None)


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class Difference:
    """Model minus baseline. For a metric that is best at zero, of the absolute values."""

    value: float | None
    low: float | None = None
    high: float | None = None
    test: str | None = None
    statistic: float | None = None
    p_value: float | None = None
    note: str | None = None


@dataclass(frozen=True)
class Design:
    """How one dataset's uncertainty is judged."""

    scheme: Scheme
    confidence: float
    # None turns intervals and tests off.
    resamples: Resamples | None
    # Why a model can't give a metric, if it can't.
    lacking: Callable[[Metric, str], str | None]
    # Test rows per training row, where each split has its own predictions.
    test_train_ratio: float | None = None


class Assessment(Protocol):
    """Every model's estimates on some rows, and the means to compare any two."""

    @property
    def rows(self) -> int: ...

    @property
    def estimates(self) -> Mapping[str, Mapping[Quantity, Estimate]]: ...

    def compare(self, quantity: Quantity, model: str, baseline: str) -> Difference: ...


def joined(*notes: str | None) -> str | None:
    return "; ".join(dict.fromkeys(note for note in notes if note)) or None
