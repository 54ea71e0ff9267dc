"""What interval methods and tests work from and give, and the steps that they share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from evalreport.intervals.distributions import critical, two_sided_p
from evalreport.messages import Message, phrase
from evalreport.sample import Values
from evalreport.tallies.rows import Rows


@dataclass(frozen=True)
class Measured:
    """One model's value of a quantity, with what an interval could be built from."""

    value: float | None
    note: Message | None = None
    # The value in each resample; NaN where it is undefined.
    draws: Values | None = None
    # What the formula was applied to. None for an average over classes, and for one class's own value.
    tally: Any = None


def measured(stack: Values, why_undefined: Callable[[], Message], note: Message | None = None) -> Measured:
    """From an exact value followed by its resamples."""
    if np.isnan(stack[0]):
        return Measured(None, why_undefined())
    if np.isinf(stack[0]):
        return Measured(None, phrase("the value is too large to compute"))
    return Measured(float(stack[0]), note, stack[1:] if len(stack) > 1 else None)


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    note: Message | None = None


@dataclass(frozen=True)
class Difference:
    """Model minus baseline. For a metric that is best at zero, of the absolute values."""

    value: float | None
    low: float | None = None
    high: float | None = None
    test: str | None = None
    statistic: float | None = None
    p_value: float | None = None
    note: Message | None = None


@dataclass(frozen=True)
class Sampling:
    """How the rows behind a value were come by."""

    rows: Rows
    confidence: float
    # How many groups the rows are in, if they are grouped.
    groups: int | None
    # Whether closed formulas hold: there are no weights or groups, and the scheme does not set them aside.
    independent: bool
    # The magnitude at which the metric's values are rounded.
    size: float


@dataclass(frozen=True)
class Pair:
    """A model and the baseline on the same rows."""

    names: tuple[str, str]
    tallies: tuple[Any, Any]
    difference: float
    # The difference in each resample.
    draws: Values


class IntervalMethod(Protocol):
    def estimate(self, value: float, draws: Values, tally: Any, sampling: Sampling) -> Estimate: ...


class PairedTest(Protocol):
    def compare(self, pair: Pair, sampling: Sampling) -> Difference: ...


@dataclass(frozen=True)
class NoInterval:
    """For a metric that gets neither an interval nor a test."""

    reason: Message

    def estimate(self, value: float, draws: Values, tally: Any, sampling: Sampling) -> Estimate:
        return Estimate(value, note=self.reason)


@dataclass(frozen=True)
class Words:
    """A method in a report: its name in a table, and what Methods says of its interval and of its test."""

    label: Message
    interval: Message | None
    test: Message | None


@dataclass(frozen=True)
class Spread:
    """A standard error, with Student's degrees of freedom where it rests on few observations."""

    error: float
    degrees: float | None = None
    # Why the error is NaN, or what was left out to get it.
    note: Message | None = None

    def obstacle(self, size: float) -> Message | None:
        """Why it can't be used: it is undefined, or no more than rounding leaves on numbers of this size."""
        if math.isfinite(self.error) and self.error > 1e-12 * abs(size) + 1e-300:
            return None
        return (math.isnan(self.error) and self.note) or phrase("the standard error is zero or undefined")


def no_interval(reason: Message) -> Message:
    return phrase("no interval: {reason}", reason=reason)


def symmetric(value: float, spread: Spread, size: float, confidence: float, method: str) -> Estimate:
    if obstacle := spread.obstacle(size):
        return Estimate(value, note=no_interval(obstacle))
    reach = critical(confidence, spread.degrees) * spread.error
    return Estimate(value, value - reach, value + reach, method, spread.note)


def tested(difference: float, spread: Spread, size: float, confidence: float, test: str) -> Difference:
    if obstacle := spread.obstacle(size):
        return Difference(difference, test=test, note=phrase("no test: {reason}", reason=obstacle))
    around, statistic = symmetric(difference, spread, size, confidence, test), difference / spread.error
    p_value = two_sided_p(statistic, spread.degrees)
    return Difference(difference, around.low, around.high, test, statistic, p_value, spread.note)
