"""Score levels by unit, merged to a number that resampling can afford whatever the rows."""

from collections.abc import Iterator

import numpy as np

from evalreport.sample import Codes, Sample, Values
from evalreport.tallies.ranking import Ranking, Scores, level_of
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Counted, Entries, tabulate
from evalreport.tallies.units import Units

LEVELS = 1024
# Every bucket reaches most levels, so their table is dense and each level costs more.
BUCKET_LEVELS = 512


def count_ranking(
    rows: Rows, scores: Scores, exact: Ranking, units: Units | None, focus: int | None = None
) -> Counted[Ranking]:
    """`focus` is a level that the metric hinges on, around which levels stay fine."""
    if units is None:
        return Counted(exact)
    most = BUCKET_LEVELS if units.keys is None else LEVELS
    return count_merged(rows, scores, exact, units, kept_levels([exact.flagged, exact.tp], most, focus))


def count_merged(rows: Rows, scores: Scores, exact: Ranking, units: Units, kept: Codes) -> Counted[Ranking]:
    thresholds = exact.thresholds[kept]
    levels = len(thresholds)

    def entries(sample: Sample) -> Iterator[Entries]:
        for batch in scores.batches(sample):
            yield Entries(level_of(batch.score, thresholds) + levels * batch.positive, rows=batch.rows)

    def read(cells: Values) -> Ranking:
        return Ranking(thresholds, cells[..., levels:], cells[..., :levels])

    return Counted(exact, tabulate(rows, entries, 2 * levels, units), read)


def kept_levels(running_totals: list[Values], most: int, focus: int | None = None) -> Codes:
    """About `most` levels, shared between the quantiles of each running total, always with the last."""
    count = len(running_totals[0])
    if count <= most:
        return np.arange(count)
    shares = np.linspace(0, 1, most // len(running_totals) + 1)[1:]
    kept = [np.searchsorted(total, shares * total[-1]) for total in running_totals]
    if focus is not None:
        # Widening steps resolve the metric at whatever distance its cut moves between resamples.
        steps = np.geomspace(1, count, 96).astype(np.intp)
        kept += [focus - steps, np.array([focus]), focus + steps]
    return np.unique(np.clip(np.concatenate([*kept, [count - 1]]), 0, count - 1))
