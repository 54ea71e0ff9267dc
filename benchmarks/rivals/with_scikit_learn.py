"""The same values from a bootstrap loop. Prints the seconds that one resample takes."""

import sys
import time
from pathlib import Path

import numpy as np
from joined import MODELS, joined
from sklearn import metrics


def eight_metrics(y: np.ndarray, p: np.ndarray) -> list[float]:
    of_scores = (metrics.average_precision_score, metrics.roc_auc_score, metrics.log_loss)
    of_labels = (metrics.f1_score, metrics.precision_score, metrics.recall_score, metrics.accuracy_score)
    break_even = y[np.argsort(-p)[: y.sum()]].mean()
    return [break_even, *(score(y, p) for score in of_scores), *(score(y, p >= 0.5) for score in of_labels)]


table, resamples, rng = joined(Path(sys.argv[1])), int(sys.argv[2]), np.random.default_rng(0)
start = time.perf_counter()
for _ in range(resamples):
    drawn = table.iloc[rng.integers(len(table), size=len(table))]
    for rows in (drawn, *(part for _, part in drawn.groupby("region"))):
        for model in MODELS:
            eight_metrics(rows.y.to_numpy(), rows[model].to_numpy())
print((time.perf_counter() - start) / resamples)
