"""The tally behind one-against-one ROC AUC: for one class's score, every class's rows at each level."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evalreport.sample import Need, Sample, Values, not_none
from evalreport.tallies.coarse import kept_levels
from evalreport.tallies.ranking import Scores, level_of
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Counted, Entries, counted
from evalreport.tallies.units import Units

MOST_CLASSES = 50
_RESAMPLED_LEVELS = 256


@dataclass(frozen=True)
class ClassPairs:
    needs: ClassVar[Need] = "ranking"
    own: int
    # Classes by levels of the own class's score, highest first.
    counts: Values


def count_class_pairs(rows: Rows, model: str, own: int, units: Units | None) -> Counted[ClassPairs]:
    scores = Scores(model, own)
    ranking = rows.ranking(scores).compact()
    classes = len(rows.outline.classes)

    def count(thresholds: Values, by: Units | None) -> Counted[ClassPairs]:
        def entries(sample: Sample) -> list[Entries]:
            level = level_of(next(scores.batches(sample)).score, thresholds)
            return [Entries(not_none(sample.target).astype(np.intp) * len(thresholds) + level)]

        def read(cells: Values) -> ClassPairs:
            return ClassPairs(own, cells.reshape(*cells.shape[:-1], classes, len(thresholds)))

        return counted(rows, entries, classes * len(thresholds), by, read)

    exact = count(ranking.thresholds, None)
    if units is None:
        return exact
    coarse = count(ranking.thresholds[kept_levels([ranking.flagged, ranking.tp], _RESAMPLED_LEVELS)], units)
    return Counted(exact.exact, coarse.table, coarse.read)
