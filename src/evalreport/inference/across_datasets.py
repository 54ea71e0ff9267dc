"""Ranking models over several datasets, after Demšar (2006)."""

import math
from collections.abc import Sequence

import numpy as np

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
    if len(models) < 2 or len(complete) < FEWEST_DATASETS:
        return None
    from scipy import stats

    merits = np.array([[values[dataset, model] for model in models] for dataset in complete])
    ranks = stats.rankdata(-_rounded(merits), axis=1)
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
        note=f"leaves out {left_out} of {len(datasets)} datasets, where a value is undefined" if left_out else None,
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
    from scipy import stats

    first, second = _rounded(merits).T
    gaps = np.where(first == second, 0, _rounded(merits[:, 0] - merits[:, 1]))
    if not gaps.any():
        return None, 1.0
    found = stats.wilcoxon(gaps)
    return float(found.statistic), float(found.pvalue)


def _nemenyi(datasets: int, models: int, confidence: float) -> float:
    from scipy import stats

    reach = float(stats.studentized_range.ppf(confidence, models, np.inf)) / math.sqrt(2)
    return reach * math.sqrt(models * (models + 1) / (6 * datasets))
