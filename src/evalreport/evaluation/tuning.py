"""Choosing each model's threshold on one dataset, and applying it to all."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.errors import Refusal
from evalreport.inference.measuring_labels import value_of_labels
from evalreport.metrics import Metric
from evalreport.preflight.metric_choice import metric_named
from evalreport.sample import Predictions, Sample, Values, each_part, not_none
from evalreport.sections.curves.thresholds import file_thresholds
from evalreport.sections.curves.tracing import drawable
from evalreport.spec.model import Spec
from evalreport.tallies.decisions import reaches
from evalreport.tallies.labels import Labels
from evalreport.tallies.measures import CostSum
from evalreport.tallies.ranking import Ranking, Scores, level_of
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Entries, tabulate


def tuned_thresholds(spec: Spec, rows: Rows) -> dict[str, float]:
    """In the files' own units. Of equally good thresholds, the strictest."""
    assert spec.tune is not None
    metric, found = metric_named(spec, spec.tune.metric), {}
    for model in filter(spec.is_tuned, spec.models):
        if not rows.reduce(len) or not drawable(ranking := rows.ranking(Scores(model))):
            message = f"No threshold can be tuned on {spec.tuning_dataset!r}, which lacks rows of one class."
            raise Refusal(spec.origin.problem(("tune",), message, "Tune on a dataset that has both."))
        costs = metric.source
        merits = _savings(costs, rows, model, ranking) if isinstance(costs, CostSum) else _merits(metric, ranking)
        if np.isnan(merits := merits * (-1 if isinstance(costs, CostSum) and metric.better == "higher" else 1)).all():
            message = f"No threshold of {model!r} meets {metric.name} on {spec.tuning_dataset!r}."
            raise Refusal(spec.origin.problem(("tune",), message, "Loosen the limit, or give it a `threshold`."))
        best = np.nanmax(merits)
        level = np.argmax(merits >= best - 1e-12 * abs(best))
        ((found[model], _),) = file_thresholds(rows, model, ranking.thresholds[[level]])
    return found


def _savings(costs: CostSum, rows: Rows, model: str, r: Ranking) -> Values:
    """Of each level as the threshold, against flagging no row."""

    def entries(sample: Sample) -> list[Entries]:
        positive = np.asarray(sample.target == 1)
        level = level_of(not_none(sample.predictions[model].ranked), r.thresholds)
        return [Entries(level, np.subtract(costs.of_rows(sample, ~positive), costs.of_rows(sample, positive)))]

    return np.cumsum(tabulate(rows, entries, len(r.pos), None)[0])


def _merits(metric: Metric, r: Ranking) -> Values:
    """Of each level as the threshold."""
    if metric.declared.threshold_merit:
        return metric.declared.threshold_merit(r, metric.number or 0.0)
    tn, fn = r.negatives - r.fp, r.positives - r.tp
    right, alarms, misses = (np.column_stack(cells) for cells in ((tn, r.tp), (fn, r.fp), (r.fp, fn)))
    total, wrong = np.full(len(tn), r.flagged[-1]), r.fp + fn
    labels = Labels(right, alarms, misses, total, tn + r.tp, 0 * total, wrong, wrong, False, np.ones(2, bool))
    with np.errstate(all="ignore"):
        return value_of_labels(metric, labels) * (1 if metric.better == "higher" else -1)


def with_thresholds(rows: Rows, thresholds: Mapping[str, float]) -> Rows:
    def cut(model: str, given: Predictions) -> Predictions:
        if model not in thresholds:
            return given
        flagged = reaches(given.values, thresholds[model]) != given.flags_below
        return replace(given, predicted=flagged.astype(np.int32), threshold=thresholds[model])

    def change(sample: Sample) -> Sample:
        return replace(sample, predictions={model: cut(model, given) for model, given in sample.predictions.items()})

    return rows.map(partial(each_part, change=change))
