"""A model's values in the bins of a reference dataset."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from evalreport.sample import Need, ReferenceBins, Sample, Values, with_unlabelled
from evalreport.tallies.quantiles import quantiles, row_weight
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Entries, tabulate
from evalreport.tallies.units import Units


@dataclass(frozen=True)
class Shift:
    """Shares of the rows, with the bins on the last axis."""

    needs: ClassVar[Need] = "values"
    shares: Values
    reference_shares: Values


def reference_bins(rows: Rows, model: str) -> ReferenceBins | None:
    rows = rows.map(partial(with_unlabelled, model))
    if not rows.reduce(len):
        return None
    edges = np.unique(quantiles(rows, lambda sample: sample.predictions[model].values, np.arange(1, 10) / 10))
    return ReferenceBins(edges, *count_in_bins(rows, model, edges, 0))


def count_in_bins(rows: Rows, model: str, edges: Values, seed: int) -> tuple[Values, float]:
    """Weighted rows with shape (buckets, bins), and the weight of one row."""

    def entries(sample: Sample) -> list[Entries]:
        return [Entries(np.searchsorted(edges, sample.predictions[model].values, "right"))]

    return tabulate(rows, entries, len(edges) + 1, Units(None, seed)), row_weight(rows)


def shares_of(counts: Values, row_weight: float) -> Values:
    """An empty bin counts half a row, so that its logarithm is finite. NaN where a resample drew no row."""
    total = counts.sum(axis=-1, keepdims=True)
    return np.asarray(np.where(counts > 0, counts, row_weight / 2) / np.where(total > 0, total, np.nan))
