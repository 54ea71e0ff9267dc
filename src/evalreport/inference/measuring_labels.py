"""Metrics of predicted labels: overall, per class and averaged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.inference.class_values import COUNTED_AS_ZERO, about_classes, classes_by_metric
from evalreport.inference.estimates import Quantity
from evalreport.inference.resampling import Resamples, stacks
from evalreport.intervals.evidence import Measured, measured
from evalreport.messages import joined_notes, phrase
from evalreport.metrics import Metric
from evalreport.metrics.averages import class_weights, over_classes
from evalreport.metrics.declaration import NO_ROWS
from evalreport.sample import Codes, Values
from evalreport.tallies.labels import Confusion, Labels, LabelSets
from evalreport.tallies.rows import Rows

# Keeping every class's value in every resample takes memory in proportion to this.
_MOST_CLASS_DRAWS = 2_000_000
_POSITIVE = 1


def measure_labels(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    counted = Labels.count(rows, model, resamples.units if resamples else None)
    overall = [quantity.metric for quantity in quantities if quantity.class_ is None]
    found = {
        Quantity(metric): _overall(metric, stack, counted.exact, rows.outline.classes)
        for metric, stack in zip(
            overall, stacks(counted, [partial(value_of_labels, metric) for metric in overall], resamples), strict=True
        )
    }
    per_class = classes_by_metric(quantities)
    too_many = resamples and len(resamples) * max(map(len, per_class.values()), default=0) > _MOST_CLASS_DRAWS
    note = phrase("there are too many classes to give each an interval") if too_many else None
    formulas = [partial(_class_values, metric, np.array(classes)) for metric, classes in per_class.items()]
    if formulas:
        class_stacks = stacks(counted, formulas, None if too_many else resamples)
        for (metric, classes), stack in zip(per_class.items(), class_stacks, strict=True):
            why = partial(metric.why_undefined, counted.exact)
            found |= {Quantity(metric, class_): measured(stack[:, i], why, note) for i, class_ in enumerate(classes)}
    return found


def _own_tally(metric: Metric, labels: Labels) -> Labels | Confusion:
    """What an unaveraged metric is a formula over: a metric of one class is then about the positive one."""
    return labels.confusion.of_class(_POSITIVE) if metric.declared.of is Confusion else labels


def value_of_labels(metric: Metric, labels: Labels) -> Values:
    if metric.average is None:
        return metric(_own_tally(metric, labels))
    if metric.average == "micro":
        return metric(labels.confusion.pooled(labels.averaged))
    return over_classes(metric(labels.confusion), class_weights(metric.average, labels.actual, labels.in_macro))


def _class_values(metric: Metric, classes: Codes, labels: Labels) -> Values:
    return metric(labels.confusion.of_class(classes))


def _overall(metric: Metric, stack: Values, labels: Labels, names: Sequence[str]) -> Measured:
    if metric.average is None:
        tally = _own_tally(metric, labels)
        return replace(measured(stack, partial(metric.why_undefined, tally)), tally=tally)
    if metric.average == "micro":
        return measured(stack, partial(metric.why_undefined, labels))
    occurs = labels.in_macro
    undefined = np.isnan(metric(labels.confusion)) & occurs
    note = joined_notes(
        about_classes(undefined, names, COUNTED_AS_ZERO),
        about_classes(
            ~occurs & labels.averaged & (labels.predicted > 0),
            names,
            phrase("leaves out {classes}, predicted but not in the targets"),
        ),
    )
    return measured(stack, lambda: metric.why_undefined(labels) if occurs.any() else phrase("no row has a label"), note)


def measure_label_sets(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    counted = LabelSets.count(rows, model, resamples.units if resamples else None)
    kinds = counted.exact.kinds
    both_empty = kinds.tp + kinds.fp + kinds.fn == 0
    by_kind = [np.where(np.isnan(value := q.metric(kinds)) & both_empty, 1.0, value) for q in quantities]
    formulas = [partial(_mean_over_rows, values) for values in by_kind]
    return {
        quantity: measured(
            stack,
            lambda: NO_ROWS,
            phrase("undefined for some rows, and counted as 0") if np.isnan(values).any() else None,
        )
        for quantity, values, stack in zip(quantities, by_kind, stacks(counted, formulas, resamples), strict=True)
    }


def _mean_over_rows(by_kind: Values, sets: LabelSets) -> Values:
    return over_classes(by_kind, sets.rows)
