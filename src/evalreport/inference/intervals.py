"""Intervals around one value, and tests of a difference given its standard error."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalreport.inference.distributions import critical, two_sided_p
from evalreport.inference.estimates import Difference, Estimate, joined
from evalreport.metrics import Metric
from evalreport.sample import Values

_MOST_UNDEFINED = 0.05
_NO_ERROR = "the standard error is zero or undefined"


@dataclass(frozen=True)
class Spread:
    """A standard error, with Student's degrees of freedom where it rests on few observations."""

    error: float
    degrees: float | None = None

    def usable(self, size: float) -> bool:
        """False if it is undefined, or no more than rounding leaves on numbers of this size."""
        return math.isfinite(self.error) and self.error > 1e-12 * abs(size) + 1e-300


def compared(metric: Metric, values: Values | float) -> Values:
    """What a difference between models is taken of."""
    return np.abs(values) if metric.declared.better == "nearer_zero" else np.asarray(values)


def size_of(metric: Metric, *values: float) -> float:
    """The magnitude at which rounding happens: 1 for a metric on a fixed scale, whatever its value."""
    return max(*map(abs, values), 0.0 if metric.declared.bounds[1] is None else 1.0)


def within_bounds(metric: Metric, estimate: Estimate) -> Estimate:
    lowest, highest = metric.bounds

    def clip(number: float | None) -> float | None:
        if number is None:
            return None
        return min(max(number, -math.inf if lowest is None else lowest), math.inf if highest is None else highest)

    return Estimate(clip(estimate.value), clip(estimate.low), clip(estimate.high), estimate.method, estimate.note)


def wilson(share: float, trials: float, confidence: float) -> Estimate:
    pull = critical(confidence) ** 2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, 0.0 if share == 0 else centre - reach, 1.0 if share == 1 else centre + reach, "wilson")


def symmetric(value: float, spread: Spread, size: float, confidence: float, method: str) -> Estimate:
    if not spread.usable(size):
        return Estimate(value, note=f"no interval: {_NO_ERROR}")
    reach = critical(confidence, spread.degrees) * spread.error
    return Estimate(value, value - reach, value + reach, method)


def bootstrap_spread(draws: Values, groups: int | None) -> tuple[Spread | None, str | None]:
    """The standard error over the resamples, None if too many are undefined, and a note that counts those."""
    defined = draws[np.isfinite(draws)]
    undefined = len(draws) - len(defined)
    note = f"undefined in {undefined:,} of {len(draws):,} resamples" if undefined else None
    if undefined > _MOST_UNDEFINED * len(draws):
        return None, note
    if len(defined) < 2 or groups == 1:
        return Spread(math.nan), note
    error = float(defined.std(ddof=1))
    return Spread(error * math.sqrt(groups / (groups - 1)), groups - 1) if groups else Spread(error), note


def central_range(values: Values, confidence: float) -> tuple[float, float]:
    low, high = np.quantile(values[np.isfinite(values)], [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


def group_stretch(groups: int | None, confidence: float) -> float:
    """How much wider than the resamples' range an interval must be, with so few groups to draw from."""
    return math.sqrt(groups / (groups - 1)) * critical(confidence, groups - 1) / critical(confidence) if groups else 1.0


def percentile(value: float, draws: Values, groups: int | None, size: float, confidence: float) -> Estimate:
    spread, note = bootstrap_spread(draws, groups)
    if spread is None:
        return Estimate(value, note=f"no interval: {note}")
    if not spread.usable(size):
        return Estimate(value, note=f"no interval: {_NO_ERROR}")
    low, high = central_range(draws, confidence)
    if not low - 1e-12 * size <= value <= high + 1e-12 * size:
        # Repeated rows move some metrics as a whole: macro averages over tiny classes, calibration error.
        offset = value - float(np.median(draws[np.isfinite(draws)]))
        low, high = low + offset, high + offset
        note = joined(note, "resampling shifts this metric here, so the interval is centred on the estimate")
    if groups:
        low, high = (value + (end - value) * group_stretch(groups, confidence) for end in (low, high))
    return Estimate(value, min(low, value), max(high, value), "bootstrap", note)


def tested(difference: float, spread: Spread, size: float, confidence: float, test: str) -> Difference:
    if not spread.usable(size):
        return Difference(difference, test=test, note=f"no test: {_NO_ERROR}")
    around = symmetric(difference, spread, size, confidence, test)
    statistic = difference / spread.error
    return Difference(difference, around.low, around.high, test, statistic, two_sided_p(statistic, spread.degrees))


def paired_bootstrap(
    difference: float, draws: Values, groups: int | None, size: float, confidence: float
) -> Difference:
    spread, note = bootstrap_spread(draws, groups)
    if spread is None:
        return Difference(difference, test="bootstrap", note=f"no test: {note}")
    found = tested(difference, spread, size, confidence, "bootstrap")
    return replace(found, note=joined(found.note, note))
