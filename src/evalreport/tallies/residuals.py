"""Tallies of a regression model's errors, predicted minus actual."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evalreport.sample import Need, Sample, Values, not_none
from evalreport.tallies.coarse import LEVELS, kept_levels
from evalreport.tallies.locating import locate
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Counted, Entries, counted, tabulate, zero_if_roundoff
from evalreport.tallies.units import Units


def errors_of(sample: Sample, model: str) -> Values:
    return np.asarray(not_none(sample.predictions[model].predicted) - not_none(sample.target))


@dataclass(frozen=True)
class Errors:
    needs: ClassVar[Need] = "labels"
    total: Values
    signed: Values
    absolute: Values
    squared: Values
    relative: Values
    zero_targets: Values
    absolute_targets: Values
    # Measured from the targets' mean, so that large values with a small spread lose no digits.
    targets: Values
    squared_targets: Values
    predictions: Values
    squared_predictions: Values

    @property
    def target_spread(self) -> Values:
        """The targets' sum of squared deviations; exactly 0 where they are all equal."""
        return zero_if_roundoff(self.squared_targets - self.targets**2 / self.total, 100 * self.squared_targets)

    @classmethod
    def count(cls, rows: Rows, model: str, units: Units | None) -> Counted["Errors"]:
        weight, summed = tabulate(rows, lambda sample: [Entries(0), Entries(1, sample.target)], 2, None)[0]
        centre = summed / weight

        def entries(sample: Sample) -> Iterator[Entries]:
            target, error = not_none(sample.target), errors_of(sample, model)
            size, zero = np.abs(error), target == 0
            yield Entries(0)
            yield Entries(1, error)
            yield Entries(2, size)
            yield Entries(3, error**2)
            yield Entries(4, size / np.where(zero, 1, np.abs(target)))
            yield Entries(5, rows=np.flatnonzero(zero))
            yield Entries(6, np.abs(target))
            for cell, values in ((7, target), (9, not_none(sample.predictions[model].predicted))):
                yield Entries(cell, values - centre)
                yield Entries(cell + 1, (values - centre) ** 2)

        return counted(rows, entries, 11, units, lambda cells: cls(*np.moveaxis(cells, -1, 0)))


@dataclass(frozen=True)
class ErrorSizes:
    """Rows at each absolute error, or at each value of a measure's column, smallest first."""

    needs: ClassVar[Need] = "labels"
    sizes: Values
    rows: Values

    @classmethod
    def count(cls, rows: Rows, model: str, units: Units | None) -> Counted["ErrorSizes"]:
        return count_sizes(rows, lambda sample: np.abs(errors_of(sample, model)), 0.5, units)

    def quantile(self, share: float) -> Values:
        """As NumPy's `averaged_inverted_cdf`, with a weight of 2 as a repeated row."""
        running = np.cumsum(self.rows, axis=-1)
        total = running[..., -1:]
        # The two differ only where exactly that share of the weight lies below a gap.
        ends = (np.clip(share + slack, 0, 1 - 1e-12) for slack in (-1e-12, 1e-12))
        lower, upper = ((running > end * total).argmax(axis=-1) for end in ends)
        return np.where(total[..., 0] > 0, (self.sizes[lower] + self.sizes[upper]) / 2, np.nan)


def count_sizes(
    rows: Rows, values: Callable[[Sample], Values], share: float, units: Units | None
) -> Counted[ErrorSizes]:
    """Resamples merge levels, but keep them fine around the quantile at this share."""
    sample = rows.all_at_once("A quantile")
    sizes, level = np.unique(values(sample), return_inverse=True)
    exact = ErrorSizes(sizes, np.bincount(level, sample.weight).astype(np.float64))
    if units is None:
        return Counted(exact)
    running = np.cumsum(exact.rows)
    ends = kept_levels([running], LEVELS, focus=int(np.searchsorted(running, running[-1] * share)))
    starts = sizes[np.concatenate([[0], ends[:-1] + 1])]
    table = tabulate(rows, lambda part: [Entries(locate(values(part), starts))], len(ends), units)
    return Counted(exact, table, lambda cells: ErrorSizes((starts + sizes[ends]) / 2, cells))


@dataclass(frozen=True)
class LargestError:
    needs: ClassVar[Need] = "labels"
    size: Values

    @classmethod
    def count(cls, rows: Rows, model: str, units: Units | None) -> Counted["LargestError"]:
        largest = rows.reduce(lambda sample: float(np.abs(errors_of(sample, model)).max(initial=0)), max)
        return Counted(cls(np.asarray(largest)))
