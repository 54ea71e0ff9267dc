"""DeLong's variance of ROC AUC, from each row's placement: the share of the other class that it is ordered
correctly against."""

import math

import numpy as np

from evalreport.inference.intervals import Spread
from evalreport.sample import Sample, Values, given
from evalreport.tallies.ranking import Ranking, level_of
from evalreport.tallies.rows import Rows


def auc_spread(ranking: Ranking, auc: float) -> Spread:
    of_negatives, of_positives = _placements(ranking)
    return _spread(ranking.neg @ (of_negatives - auc) ** 2, ranking.pos @ (of_positives - auc) ** 2, ranking)


def difference_spread(rows: Rows, model: tuple[str, Ranking], baseline: tuple[str, Ranking], gap: float) -> Spread:
    lookups = [(name, ranking.thresholds, _placements(ranking)) for name, ranking in (model, baseline)]

    def squared_deviations(sample: Sample) -> Values:
        kind = given(sample.target)
        first, second = (
            placements[kind, level_of(given(sample.predictions[name].ranked), thresholds)]
            for name, thresholds, placements in lookups
        )
        return np.bincount(kind, (first - second - gap) ** 2, minlength=2).astype(np.float64)

    negatives, positives = rows.reduce(squared_deviations)
    return _spread(negatives, positives, model[1])


def _placements(r: Ranking) -> Values:
    """Of a negative, then of a positive, at each level."""
    tp, fp = np.cumsum(r.pos), np.cumsum(r.neg)
    return np.stack([(tp - r.pos / 2) / tp[-1], 1 - (fp - r.neg / 2) / fp[-1]])


def _spread(of_negatives: Values | float, of_positives: Values | float, ranking: Ranking) -> Spread:
    negatives, positives = ranking.neg.sum(), ranking.pos.sum()
    if min(negatives, positives) < 2:
        return Spread(math.nan)
    return Spread(math.sqrt(of_negatives / negatives / (negatives - 1) + of_positives / positives / (positives - 1)))
