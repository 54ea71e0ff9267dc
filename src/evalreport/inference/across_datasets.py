"""Ranking models over several datasets, after Demšar (2006)."""

import math
from collections.abc import Sequence

import numpy as np

from evalreport.intervals.distributions import two_sided_p
from evalreport.messages import phrase
from evalreport.metrics import Metric
from evalreport.results import MetricRecord, Ranking
from evalreport.sample import Values

FEWEST_DATASETS = 3


def rank_models(metric: Metric, records: Sequence[MetricRecord], confidence: float) -> Ranking | None:
    """`records` are the metric's headline values. None with too few models or datasets."""
    values = {(r.dataset, r.model): metric.merit(r.value) for r in records if r.value is not None}
    datasets = list(dict.fromkeys(record.dataset for record in records))
    models = list(dict.fromkeys(model for _, model in values))
    complete = [dataset for dataset in datasets if all((dataset, model) in values for model in models)]
    if metric.better == "neither" or len(models) < 2 or len(complete) < FEWEST_DATASETS:
        return None
    merits = np.array([[values[dataset, model] for model in models] for dataset in complete])
    ranks = np.array([_mean_ranks(row) for row in -_rounded(merits)])
    statistic, p_value = _wilcoxon(merits) if len(models) == 2 else _friedman(ranks)
    left_out = len(datasets) - len(complete)
    return Ranking(
        metric=metric.name,
        mean_ranks=dict(zip(models, ranks.mean(axis=0).tolist(), strict=True)),
        test="wilcoxon" if len(models) == 2 else "friedman",
        statistic=statistic,
        p_value=p_value,
        critical_difference=_nemenyi(len(complete), len(models), confidence) if len(models) > 2 else None,
        datasets=len(complete),
        note=phrase("leaves out {n} of {total} datasets, where a value is undefined", n=left_out, total=len(datasets))
        if left_out
        else None,
    )


def _rounded(values: Values) -> Values:
    """Values that differ only by rounding in their sums are ties."""
    return np.array([float(f"{value:.11e}") for value in values.ravel()]).reshape(values.shape)


def _friedman(ranks: Values) -> tuple[float | None, float]:
    from scipy.special import chdtrc

    models = ranks.shape[1]
    centred = ranks - (models + 1) / 2
    if not centred.any():
        return None, 1.0
    # Dividing by the ranks' actual spread is the correction for ties.
    statistic = float((models - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    return statistic, float(chdtrc(models - 1, statistic))


def _wilcoxon(merits: Values) -> tuple[float | None, float]:
    """`merits` has shape (datasets, 2). A tied dataset keeps its rank, which is split between the two models."""
    first, second = _rounded(merits).T
    gaps = np.where(first == second, 0, _rounded(merits[:, 0] - merits[:, 1]))
    if not gaps.any():
        return None, 1.0
    ranks = _mean_ranks(np.abs(gaps))
    won, lost = ranks[gaps > 0].sum(), ranks[gaps < 0].sum()
    statistic = float(min(won, lost) + ranks[gaps == 0].sum() / 2)
    # Exact where SciPy's `wilcoxon` is, so that the two agree.
    untied = gaps.all() and len(set(ranks)) == len(ranks)
    if len(gaps) <= (50 if untied else 13):
        return statistic, min(1.0, 2 * _chance_of_rank_sum(ranks[gaps != 0], min(won, lost)))
    return statistic, two_sided_p(float(won - lost) / math.sqrt(ranks @ ranks))


def _chance_of_rank_sum(ranks: Values, most: float) -> float:
    """The chance that ranks picked by a coin sum to at most this. Doubled, every mean rank is a whole number."""
    chances = np.ones(1)
    for rank in np.rint(2 * ranks).astype(int):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return float(chances[: round(2 * most) + 1].sum())


def _mean_ranks(values: Values) -> Values:
    """From 1 for the lowest; ties share the mean of their places."""
    _, level, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[level], np.float64)


def _nemenyi(datasets: int, models: int, confidence: float) -> float:
    from scipy import stats

    reach = float(stats.studentized_range.ppf(confidence, models, np.inf)) / math.sqrt(2)
    return reach * math.sqrt(models * (models + 1) / (6 * datasets))
