"""Warnings of predictions or metrics that are most likely not what the user meant, whatever the spec reports."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from evalreport.inference.runs import run_name
from evalreport.inputs.findings import listed
from evalreport.messages import Message, phrase
from evalreport.metrics.agreement import accuracy
from evalreport.metrics.losses import top_k_accuracy
from evalreport.metrics.named import Metric
from evalreport.metrics.regression import rmse
from evalreport.metrics.scores import precision_at_k, recall_at_k, roc_auc
from evalreport.preflight.metric_choice import gives
from evalreport.results import Notice
from evalreport.sample import Need, Outline, Sample, not_none
from evalreport.spec.model import Spec
from evalreport.tallies.labels import Labels
from evalreport.tallies.ranking import Scores
from evalreport.tallies.residuals import errors_of
from evalreport.tallies.rows import Rows, effective_rows
from evalreport.tallies.table import Entries, tabulate

# Standard errors by which a model must trail guessing. Every model of every run is checked, so it is strict.
_CLEARLY = 2.5


def sanity_checks(spec: Spec, dataset: str, rows: Rows, metrics: Sequence[Metric]) -> Iterator[Notice]:
    """`metrics` are those reported or gated. Guessing is judged by accuracy, ROC AUC or errors, where those apply."""
    for model in rows.outline.models:
        for code, message in _about_model(rows, model, gives(spec, model), metrics):
            yield Notice(
                code=code,
                message=message.given(model=run_name(rows.outline, model)),
                dataset=dataset,
                model=model,
                urgent=code == "below_chance",
            )
    for code, message in _about_metrics(rows.outline, metrics):
        yield Notice(code=code, message=message, dataset=dataset)


def _about_model(rows: Rows, model: str, given: set[Need], metrics: Sequence[Metric]) -> Iterator[tuple[str, Message]]:
    if rows.outline.task in rmse.tasks and "labels" in given and _trails_the_mean(rows, model):
        message = phrase("{model} predicts worse than guessing the targets' mean would. Check its column and its unit.")
        yield "below_chance", message
    if rows.outline.task not in accuracy.tasks:
        return
    labels = Labels.count(rows, model, None).exact if "labels" in given else None
    if "ranking" in given and _ranks_backwards(rows, model):
        message = phrase(
            "{model} ranks rows worse than guessing would. Check that the scores are those of the positive class, "
            "and that the target is the right column."
        )
        yield "below_chance", message
    elif labels and _labels_backwards(labels, effective_rows(rows)):
        message = phrase(
            "{model} labels rows worse than guessing would. Check that it names the classes as the target does."
        )
        yield "below_chance", message
    if "probability" in given and not rows.reduce(partial(_fractional_probabilities, model=model)):
        message = phrase(
            "Every probability of {model} is 0 or 1, so its curves have one point and its log loss means little. "
            "If they are labels, name the column under `predicted`."
        )
        yield "hard_probabilities", message
    absent = np.flatnonzero((labels.actual == 0) & labels.averaged & (labels.predicted > 0)).tolist() if labels else []
    if absent and any(metric.average for metric in metrics):
        message = phrase(
            "{model} predicts {classes}, which no row has. Macro and weighted averages leave such a class out, and "
            "micro averages count its false positives."
        )
        yield "predicted_absent_class", message.given(classes=listed([rows.outline.classes[at] for at in absent], 3))


def _about_metrics(outline: Outline, metrics: Sequence[Metric]) -> Iterator[tuple[str, Message]]:
    for metric in dict.fromkeys(metrics):
        if metric.declared is top_k_accuracy and len(outline.classes) <= (metric.number or 0):
            message = phrase("There are only {n} classes, so {metric} is 1 for any model.")
            yield "top_k_trivial", message.given(n=len(outline.classes), metric=metric.name)
        if metric.declared in (precision_at_k, recall_at_k) and outline.grouped:
            message = phrase("{metric} takes the best-scored rows of the whole dataset, not of each `group` or query.")
            yield "at_k_not_per_group", message.given(metric=metric.name)


def _fractional_probabilities(sample: Sample, model: str) -> int:
    probability = not_none(sample.predictions[model].probability)
    return int(((probability > 0) & (probability < 1)).any())


def _ranks_backwards(rows: Rows, model: str) -> bool:
    """By the Mann-Whitney test. With more classes, on all (row, class) pairs."""
    ranking = rows.ranking(Scores(model))
    if not (ranking.positives > 0 and ranking.negatives > 0):
        return False
    shortfall = 0.5 - float(np.asarray(roc_auc.compute(ranking)))
    if shortfall <= 0:
        return False
    share = float(ranking.positives / (ranking.positives + ranking.negatives))
    pairs = effective_rows(rows) * (1 if rows.outline.has_positive else len(rows.outline.classes))
    return shortfall * math.sqrt(12 * pairs * share * (1 - share)) > _CLEARLY


def _labels_backwards(labels: Labels, rows: float) -> bool:
    """Whether fewer labels are found than the same predictions would find if shuffled."""
    actual, predicted = labels.actual / labels.total, labels.predicted / labels.total
    by_chance = float(actual @ predicted)
    variance = float((actual * predicted * (1 - actual) * (1 - predicted)).sum())
    if not labels.multilabel:
        variance = by_chance + by_chance**2 - float((actual * predicted) @ (actual + predicted))
    shortfall = by_chance - float(labels.tp.sum() / labels.total)
    return variance > 1e-12 and shortfall * math.sqrt(rows / variance) > _CLEARLY


def _trails_the_mean(rows: Rows, model: str) -> bool:
    weight, summed = tabulate(rows, lambda sample: [Entries(0), Entries(1, sample.target)], 2, None)[0]

    def entries(sample: Sample) -> list[Entries]:
        # Compared row by row, so that one wild prediction among good ones is not taken for a wrong column.
        excess = np.abs(errors_of(sample, model)) - np.abs(not_none(sample.target) - summed / weight)
        return [Entries(0, excess), Entries(1, excess**2)]

    mean, square = tabulate(rows, entries, 2, None)[0] / weight
    return bool(mean > 0 and mean**2 * effective_rows(rows) > _CLEARLY**2 * square)
