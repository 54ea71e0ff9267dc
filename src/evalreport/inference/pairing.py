"""Counts that set two models' predictions side by side, row by row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.metrics import Metric
from evalreport.sample import Codes, Predictions, Sample, given
from evalreport.tallies.labels import is_correct
from evalreport.tallies.rows import Rows


def discordant(rows: Rows, metric: Metric, model: str, baseline: str) -> tuple[int, int]:
    """The rows that only the model gets right, and those that only the baseline does."""
    deciding = metric.declared.mcnemar

    def count(sample: Sample) -> Codes:
        first, second = is_correct(sample, model), is_correct(sample, baseline)
        counts = True if deciding == "all" else sample.target == (deciding == "positives")
        return np.array([np.count_nonzero(first & ~second & counts), np.count_nonzero(second & ~first & counts)])

    only_model, only_baseline = rows.reduce(count)
    return int(only_model), int(only_baseline)


def identical(rows: Rows, metric: Metric, model: str, baseline: str) -> bool:
    """Whether the two predict the same, as far as the metric can see."""
    need = metric.needs

    def seen(predictions: Predictions) -> NDArray[Any]:
        if need == "ranking":
            return np.unique(given(predictions.ranked), return_inverse=True)[1]
        return given(predictions.predicted if need == "labels" else getattr(predictions, need))

    def differs(sample: Sample) -> int:
        return not np.array_equal(seen(sample.predictions[model]), seen(sample.predictions[baseline]))

    return rows.reduce(differs) == 0
