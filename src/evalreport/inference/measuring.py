"""Counting each kind of tally once per model, and applying every formula that is declared over it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evalreport.inference.estimates import Quantity
from evalreport.inference.measuring_calls import measure_calls
from evalreport.inference.measuring_labels import measure_label_sets, measure_labels
from evalreport.inference.measuring_scores import measure_class_pairs, measure_rankings
from evalreport.inference.measuring_shift import measure_shift
from evalreport.inference.resampling import Resamples, stacks
from evalreport.intervals.deviations import SumOfSizes, Terms
from evalreport.intervals.evidence import Measured, measured
from evalreport.tallies.class_pairs import ClassPairs
from evalreport.tallies.labels import Confusion, Labels
from evalreport.tallies.measures import Call
from evalreport.tallies.ranking import Ranking
from evalreport.tallies.rows import Rows
from evalreport.tallies.shift import Shift

Measurer = Callable[[Rows, str, Sequence[Quantity], Resamples | None], dict[Quantity, Measured]]

_MEASURERS: dict[type[Any], Measurer] = {
    Labels: measure_labels,
    Confusion: measure_labels,
    Ranking: measure_rankings,
    ClassPairs: measure_class_pairs,
    Shift: measure_shift,
    Call: measure_calls,
}


def measure(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    """The rows must not be empty, and the model must have what the metrics need."""
    batches: dict[object, list[Quantity]] = defaultdict(list)
    for quantity in quantities:
        batches[_measurer(quantity) or quantity.metric.source].append(quantity)
    found: dict[Quantity, Measured] = {}
    # Overflow and 0/0 become nulls with notes, so NumPy need not warn of them.
    with np.errstate(all="ignore"):
        for batch in batches.values():
            found |= (_measurer(batch[0]) or _measure_plain)(rows, model, batch, resamples)
    return found


def _measurer(quantity: Quantity) -> Measurer | None:
    return measure_label_sets if quantity.metric.average == "samples" else _MEASURERS.get(quantity.metric.declared.of)


def _measure_plain(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    metrics = [quantity.metric for quantity in quantities]
    counted = metrics[0].source.count(rows, model, resamples.units if resamples else None)
    found = {}
    for metric, stack in zip(metrics, stacks(counted, metrics, resamples), strict=True):
        one = replace(measured(stack, partial(metric.why_undefined, counted.exact)), tally=counted.exact)
        remark = metric.declared.remark
        if isinstance(method := metric.declared.interval, SumOfSizes):
            (terms,) = stacks(counted, [method.terms], resamples)
            one = replace(one, tally=Terms(terms, method.least_variance(counted.exact)))
        found[Quantity(metric)] = replace(one, note=one.note or remark(counted.exact)) if remark else one
    return found
