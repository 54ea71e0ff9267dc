"""Tallies of predicted quantiles, and of errors relative to the size of the numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evalreport.sample import Need, Sample, Values, not_none
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Counted, Entries, counted
from evalreport.tallies.units import Units


@dataclass(frozen=True)
class QuantileLosses:
    needs: ClassVar[Need] = "quantiles"
    total: Values
    pinball: Values
    # Rows within the outermost pair of quantiles, and rows that have no pair.
    covered: Values
    unpaired: Values

    @classmethod
    def count(cls, rows: Rows, model: str, units: Units | None) -> Counted["QuantileLosses"]:
        def entries(sample: Sample) -> Iterator[Entries]:
            given = sample.predictions[model]
            above, shares = (
                not_none(sample.target)[:, None] - not_none(given.quantiles),
                np.array(given.quantile_shares),
            )
            yield Entries(0)
            yield Entries(1, np.maximum(shares * above, (shares - 1) * above).mean(axis=1))
            yield (
                Entries(2, rows=np.flatnonzero((above[:, 0] >= 0) & (above[:, -1] <= 0)))
                if len(shares) > 1
                else Entries(3)
            )

        return counted(rows, entries, 4, units, lambda cells: cls(*np.moveaxis(cells, -1, 0)))


@dataclass(frozen=True)
class RelativeErrors:
    needs: ClassVar[Need] = "labels"
    total: Values
    symmetric: Values
    squared_log: Values
    # Rows with a value of −1 or less, which has no ln(1 + x).
    without_log: Values

    @classmethod
    def count(cls, rows: Rows, model: str, units: Units | None) -> Counted["RelativeErrors"]:
        def entries(sample: Sample) -> Iterator[Entries]:
            target, predicted = not_none(sample.target), not_none(sample.predictions[model].predicted)
            size, too_low = np.abs(target) + np.abs(predicted), np.minimum(target, predicted) <= -1
            yield Entries(0)
            yield Entries(1, 2 * np.abs(predicted - target) / np.where(size, size, 1))
            yield Entries(2, np.where(too_low, 0, (np.log1p(predicted) - np.log1p(target)) ** 2))
            yield Entries(3, rows=np.flatnonzero(too_low))

        return counted(rows, entries, 4, units, lambda cells: cls(*np.moveaxis(cells, -1, 0)))
