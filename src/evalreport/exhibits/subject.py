"""What the exhibits are drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.inference.resampling import Resamples
from evalreport.metrics import Metric
from evalreport.sample import Codes, Sample
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Need
from evalreport.tallies.units import scramble

MOST_POINTS = 2000


@dataclass(frozen=True)
class Subject:
    dataset: str
    # Pooled, where each split has its own predictions.
    rows: Rows
    # The same rows with their splits, if there are any; also folds cut from fixed predictions.
    split_rows: Rows | None
    gives: Mapping[str, frozenset[Need]]
    # The models on the primary metric, best first.
    standing: Sequence[str]
    baseline: str
    metrics: Sequence[Metric]
    # For bands; None where no interval on fixed predictions applies.
    resamples: Resamples | None
    confidence: float

    def models_with(self, need: Need) -> list[str]:
        return [model for model, given in self.gives.items() if need in given]


def unnamed_sample(sample: Sample) -> Codes:
    """Up to MOST_POINTS rows, in an order that tells nothing of the file's."""
    return np.argsort(scramble(sample.row_key), kind="stable")[:MOST_POINTS]
