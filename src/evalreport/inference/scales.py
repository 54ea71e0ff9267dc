"""A metric's scale: what is compared, where its values are rounded, and its bounds."""

import math
from dataclasses import replace

import numpy as np

from evalreport.intervals.evidence import Estimate
from evalreport.metrics import Metric
from evalreport.sample import Values


def compared(metric: Metric, values: Values | float) -> Values:
    """What a difference between models is taken of."""
    return np.abs(values - metric.ideal) if "nearer" in metric.better else np.asarray(values)


def size_of(metric: Metric, *values: float) -> float:
    """The magnitude at which rounding happens: 1 for a metric on a fixed scale, whatever its value."""
    return max(*map(abs, values), 0.0 if metric.declared.bounds[1] is None else 1.0)


def within_bounds(metric: Metric, estimate: Estimate) -> Estimate:
    lowest, highest = metric.bounds

    def clip(number: float | None) -> float | None:
        if number is None:
            return None
        return min(max(number, -math.inf if lowest is None else lowest), math.inf if highest is None else highest)

    return replace(estimate, value=clip(estimate.value), low=clip(estimate.low), high=clip(estimate.high))
