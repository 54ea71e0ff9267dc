"""A user's function, called on the rows and on each resample of them."""

import math
import numbers
from collections.abc import Sequence

import numpy as np

from evalreport.inference.estimates import Quantity
from evalreport.inference.resampling import Resamples
from evalreport.intervals.evidence import Measured
from evalreport.messages import Message, phrase
from evalreport.metrics import Metric
from evalreport.sample import Codes, Sample
from evalreport.tallies.rows import Rows


def measure_calls(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    sample = rows.all_at_once("A measure's `function`")
    return {quantity: called(quantity.metric, sample, model, resamples) for quantity in quantities}


def called(metric: Metric, sample: Sample, model: str, resamples: Resamples | None) -> Measured:
    call = metric.declared.call
    assert call is not None
    function, (y_true, y_pred) = call.function, call.arguments(sample, model)
    assert function is not None

    def on(rows: Codes) -> float | Message:
        # Indexing copies, so a function that changes its arguments harms nothing.
        weights = {} if sample.weight is None else {"sample_weight": sample.weight[rows]}
        try:
            value = function(y_true[rows], y_pred[rows], **weights)
        except (Exception, SystemExit) as error:
            return phrase("the function raised {error}", error=repr(error)[:200])
        value = value.item() if isinstance(value, np.ndarray | np.generic) and value.ndim == 0 else value
        if isinstance(value, numbers.Real) and math.isfinite(value):
            return float(value)
        return phrase("the function returned {value}, which is no number", value=repr(value)[:60])

    rows = np.arange(len(sample))
    if isinstance(value := on(rows), Message):
        return Measured(None, value)
    if resamples is None:
        return Measured(value)
    draws, unit = np.full(len(resamples), np.nan), resamples.units.of(sample)
    for at, times in enumerate(resamples.times_drawn.T):
        resamples.progress(f"Resampling {metric.name} of {model}", at, len(resamples))
        if not isinstance(drawn := on(np.repeat(rows, times[unit])), Message):
            draws[at] = drawn
    return Measured(value, draws=draws)
