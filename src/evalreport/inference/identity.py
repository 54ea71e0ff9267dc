"""Whether two models are the same."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.metrics import Metric
from evalreport.sample import Predictions, Sample, not_none
from evalreport.sparse_flags import true_cells
from evalreport.tallies.rows import Rows


def identical(rows: Rows, metric: Metric, model: str, baseline: str) -> bool:
    """Whether the two predict the same, as far as the metric can see."""
    # Read here: the functions below travel to a cluster's workers, and `rows` can't.
    need, label_sets = metric.needs, rows.outline.label_sets

    def seen(predictions: Predictions) -> NDArray[Any]:
        if need == "nothing":
            return np.zeros(0)
        if need == "ranking":
            return np.unique(not_none(predictions.ranked), return_inverse=True)[1]
        if need == "labels" and label_sets:
            return true_cells(not_none(predictions.predicted))
        return not_none(predictions.predicted if need == "labels" else getattr(predictions, need))

    def differs(sample: Sample) -> int:
        first, second = ([seen(run) for run in sample.predictions[name].runs] for name in (model, baseline))
        return len(first) != len(second) or not all(map(np.array_equal, first, second))

    return rows.reduce(differs) == 0
