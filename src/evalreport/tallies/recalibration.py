"""Logistic regressions of the truth on logit(p).

The fit is exact. A resample takes one Newton step from it, which needs only sums over rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from evalreport.sample import Need, Sample, Values, not_none
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Counted, Entries, counted, tabulate
from evalreport.tallies.units import Units

_EPSILON = float(np.finfo(np.float64).eps)
_MOST_STEPS = 60
_CELLS = 7


@dataclass(frozen=True)
class FittedSlope:
    needs: ClassVar[Need] = "probability"
    fits_slope: ClassVar[bool] = True
    intercept: Values
    slope: Values
    # Rows with a probability of 0 or 1, which has no logit.
    clipped: Values

    @classmethod
    def count(cls, rows: Rows, model: str, units: Units | None) -> Counted["FittedSlope"]:
        line = _fit(rows, model, cls.fits_slope)

        def read(cells: Values) -> FittedSlope:
            intercept, slope = np.moveaxis(line + _newton_step(cells, cls.fits_slope), -1, 0)
            return cls(intercept, slope, cells[..., 6])

        return counted(rows, partial(_sums, model, line), _CELLS, units, read)


class FittedIntercept(FittedSlope):
    """With the slope held at 1."""

    fits_slope: ClassVar[bool] = False


def _sums(model: str, line: Values, sample: Sample) -> Iterator[Entries]:
    """The likelihood's two derivatives, its three second derivatives, the loss, and the clipped rows."""
    given, y = not_none(sample.predictions[model].probability), not_none(sample.target)
    p = given.clip(_EPSILON, 1 - _EPSILON)
    x = np.log(p) - np.log1p(-p)
    logit = line[0] + line[1] * x
    fitted = 1 / (1 + np.exp(-logit))
    miss, variance = y - fitted, fitted * (1 - fitted)
    for cell, amount in enumerate((miss, miss * x, variance, variance * x, variance * x * x)):
        yield Entries(cell, amount)
    yield Entries(5, np.logaddexp(0, logit) - y * logit)
    yield Entries(6, rows=np.flatnonzero(p != given), weighted=False)


def _newton_step(cells: Values, fits_slope: bool) -> Values:
    miss, miss_x, variance, variance_x, variance_xx = np.moveaxis(cells[..., :5], -1, 0)
    spread = variance_xx - variance_x**2 / variance
    slope = (miss_x - miss * variance_x / variance) / np.where(spread > 1e-11 * variance_xx, spread, np.nan)
    slope = slope if fits_slope else np.zeros_like(slope)
    return np.stack([(miss - slope * variance_x) / variance, slope], axis=-1)


def _fit(rows: Rows, model: str, fits_slope: bool) -> Values:
    """The intercept and slope. NaN if they never settle, as when the probabilities part the classes perfectly."""
    if not rows.reduce(lambda sample: np.bincount(not_none(sample.target), minlength=2)).all():
        return np.full(2, np.nan)
    line, step, best = np.array([0.0, 0.0 if fits_slope else 1.0]), np.zeros(2), np.inf
    first = 0.0
    for _ in range(_MOST_STEPS):
        (cells,) = tabulate(rows, partial(_sums, model, line + step), _CELLS, None)
        if cells[5] > best * (1 + 1e-12):
            step /= 2
            continue
        line, best, step = line + step, cells[5], _newton_step(cells, fits_slope)
        # Where the classes are parted, the fitted rows lose their variance as the slope grows without end.
        first = first or cells[4]
        if not np.isfinite(step).all() or (fits_slope and cells[4] < 1e-9 * first):
            break
        if np.abs(step).max() < 1e-7 * (1 + np.abs(line).max()):
            return np.asarray(line + step)
        step *= min(1, (5 + np.abs(line).max()) / np.abs(step).max())
    return np.full(2, np.nan)
