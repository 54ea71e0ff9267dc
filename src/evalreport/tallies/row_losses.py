"""How badly a model does on each row."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from evalreport.sample import Need, Outline, Sample, Values, not_none
from evalreport.tallies.labels import is_correct
from evalreport.tallies.losses import probability_of_truth
from evalreport.tallies.ranking import Scores, exact_ranking, level_of

Loss = Literal["log_loss", "misranking", "error", "absolute_error"]
# One row that was given next to no chance must not make a finding by itself.
_LEAST_PROBABILITY = 1e-4


def loss_for(outline: Outline, gives: Collection[Need]) -> Loss | None:
    """The most telling loss that these columns allow."""
    if not outline.classes:
        return "absolute_error" if "labels" in gives else None
    if "probability" in gives:
        return "log_loss"
    if "ranking" in gives and outline.has_positive:
        return "misranking"
    return "error" if "labels" in gives else None


def row_losses(sample: Sample, model: str, loss: Loss) -> Values:
    """The mean over the model's runs. For "misranking" the sample must be the whole dataset."""
    runs = (replace(sample, predictions={model: run}) for run in sample.predictions[model].runs)
    return np.asarray(np.mean([_of_one_run(run, model, loss) for run in runs], axis=0))


def _of_one_run(sample: Sample, model: str, loss: Loss) -> Values:
    given, target = sample.predictions[model], not_none(sample.target)
    if loss == "absolute_error":
        return np.asarray(np.abs(given.predicted - target))
    if loss == "error":
        return np.asarray(1.0 - is_correct(sample, model))
    if loss == "log_loss":
        losses = -np.log(np.maximum(probability_of_truth(not_none(given.probability), target), _LEAST_PROBABILITY))
        return np.asarray(losses if losses.ndim == 1 else losses.mean(axis=1))
    r = exact_ranking(sample, Scores(model))
    # The share of the other class that the row is ordered wrongly against.
    wrong = np.stack([1 - (r.tp - r.pos / 2) / (r.positives or 1), (r.fp - r.neg / 2) / (r.negatives or 1)])
    return np.asarray(wrong[target, level_of(not_none(given.ranked), r.thresholds)])
