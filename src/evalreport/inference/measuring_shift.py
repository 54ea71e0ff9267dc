"""PSI: a dataset against the reference."""

from collections.abc import Sequence

import numpy as np

from evalreport.inference.estimates import Quantity
from evalreport.inference.resampling import Resamples, bucket_resamples
from evalreport.intervals.evidence import Measured, measured
from evalreport.messages import phrase
from evalreport.metrics.declaration import NO_ROWS
from evalreport.sample import Values
from evalreport.tallies.rows import Rows, without_rows
from evalreport.tallies.shift import Shift, count_in_bins, shares_of


def measure_shift(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    """The reference is a sample too, so it is resampled as well. `resamples` must draw buckets."""
    (quantity,), reference = quantities, without_rows(rows, model).reference
    if reference is None:
        return {quantity: Measured(None, phrase("the reference has no rows to compare with"))}
    if rows.outline.is_reference:
        return {quantity: Measured(0.0, phrase("this is the reference"))}

    def shares(table: Values, row_weight: float, drawn: Resamples | None) -> Values:
        return shares_of(np.vstack([table.sum(axis=0), *(drawn.tallies(table) if drawn else ())]), row_weight)

    seed = resamples.units.seed if resamples else 0
    apart = bucket_resamples(len(resamples), seed + 1) if resamples else None
    own = shares(*count_in_bins(rows, model, reference.edges, seed), resamples)
    shift = Shift(own, shares(reference.table, reference.row_weight, apart))
    return {quantity: measured(quantity.metric(shift), lambda: NO_ROWS)}
