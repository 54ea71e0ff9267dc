"""An interval for a sum of deviations' sizes. Noise alone makes such a sum positive, so percentiles never reach 0."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalreport.intervals.bootstrap import BOOTSTRAPPED, bootstrap_spread
from evalreport.intervals.distributions import critical
from evalreport.intervals.evidence import Estimate, Sampling, widened
from evalreport.sample import Values

# A deviation of more standard errors than this has its sign for sure.
_CLEAR = 3.0


@dataclass(frozen=True)
class Terms:
    # The signed terms, shape (1 + resamples, terms), the sample's own first.
    stack: Values
    # Each term's variance in a sample of one row, if its true value is 0.
    least_variance: Values


@dataclass(frozen=True)
class SumOfSizes:
    # Both from the metric's tally, as Terms holds them.
    terms: Callable[[Any], Values]
    least_variance: Callable[[Any], Values]

    def estimate(self, value: float, draws: Values, tally: Terms, sampling: Sampling) -> Estimate:
        spread = widened(bootstrap_spread(draws, sampling.groups), sampling, None)
        if sampling.support is None or math.isnan(spread.error):
            return BOOTSTRAPPED.estimate(value, draws, tally, sampling)
        terms, noise = tally.stack[0], tally.stack[1:][np.isfinite(draws)] - tally.stack[0]
        # A bin in which nothing happened does not vary over resamples, though it would over samples.
        least = tally.least_variance / sampling.support("rows").rows
        noise += np.sqrt(np.maximum(least - noise.var(axis=0), 0)) * np.random.default_rng(0).normal(size=noise.shape)
        signed = noise * np.where(terms < 0, -1, 1)
        excess = np.where(np.abs(terms) > _CLEAR * noise.std(axis=0), signed, np.abs(noise)).sum(axis=1)
        reach = critical(sampling.confidence, spread.degrees)
        # What groups and runs add to the resamples' variance.
        more = max(0.0, spread.error**2 - float(np.nanvar(draws, ddof=1)))
        low = value - float(excess.mean()) - reach * math.sqrt(excess.var() + more)
        return Estimate(
            value, low, value + reach * math.sqrt(signed.sum(axis=1).var() + more), "bootstrap", spread.note
        )
