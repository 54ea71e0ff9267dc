"""Metrics of ranked scores. Classes are counted one at a time, since each one's table is large."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalreport.inference.class_values import COUNTED_AS_ZERO, about_classes, classes_by_metric
from evalreport.inference.estimates import Quantity
from evalreport.inference.resampling import Resamples, stacks
from evalreport.intervals.evidence import Measured, measured
from evalreport.messages import Message, joined_notes, phrase
from evalreport.metrics import Metric
from evalreport.metrics.averages import class_weights, over_classes
from evalreport.sample import Values
from evalreport.tallies.class_pairs import MOST_CLASSES, count_class_pairs
from evalreport.tallies.coarse import count_ranking
from evalreport.tallies.ranking import Ranking, Scores
from evalreport.tallies.rows import Rows


@dataclass(frozen=True)
class _Ranked:
    """Stacks (the exact value, then each resample's) from one ranking."""

    values: dict[Metric, Values]
    positives: Values
    negatives: Values
    why_undefined: dict[Metric, Message]

    def measured(self, metric: Metric) -> Measured:
        return measured(self.values[metric], lambda: self.why_undefined[metric])


def measure_rankings(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    found: dict[Quantity, Measured] = {}
    overall = [quantity.metric for quantity in quantities if quantity.class_ is None]
    if unaveraged := [metric for metric in overall if metric.average in (None, "micro")]:
        ranking = rows.ranking(Scores(model)).compact()
        ranked = _rank(rows, Scores(model), ranking, unaveraged, resamples)
        # A fresh Ranking, without the running totals that were cached on the way.
        tally = replace(ranking)
        for metric in unaveraged:
            found[Quantity(metric)] = replace(ranked.measured(metric), tally=None if metric.average else tally)

    averaged = [metric for metric in overall if metric not in unaveraged]
    per_class = classes_by_metric(quantities)
    bare = list(dict.fromkeys([*per_class, *(metric.bare for metric in averaged)]))
    wanted = range(len(rows.outline.classes)) if averaged else sorted(set().union(*per_class.values()))
    by_class = {}
    for class_ in wanted:
        scores = Scores(model, class_)
        by_class[class_] = _rank(rows, scores, rows.ranking(scores).compact(), bare, resamples)
    for metric, classes in per_class.items():
        found |= {Quantity(metric, class_): by_class[class_].measured(metric) for class_ in classes}
    chosen = np.flatnonzero(rows.outline.averaged).tolist()
    for metric in averaged:
        found[Quantity(metric)] = _average(
            metric, [by_class[at] for at in chosen], [rows.outline.classes[at] for at in chosen]
        )
    return found


def _rank(rows: Rows, scores: Scores, exact: Ranking, metrics: list[Metric], resamples: Resamples | None) -> _Ranked:
    # A metric that hinges on one level gets levels of its own, so asking for it changes no other interval.
    by_focus: dict[int | None, list[Metric]] = defaultdict(list)
    for metric in metrics:
        hinge = metric.declared.hinge
        by_focus[int(hinge(exact, metric.number or 0.0)) if hinge else None].append(metric)
    values: dict[Metric, Values] = {}
    for focus, batch in by_focus.items():
        counted = count_ranking(rows, scores, exact, resamples.units if resamples else None, focus)
        positives, negatives, *found = stacks(
            counted, [lambda r: r.pos.sum(axis=-1), lambda r: r.neg.sum(axis=-1), *batch], resamples
        )
        values |= zip(batch, found, strict=True)
    return _Ranked(values, positives, negatives, {metric: metric.why_undefined(exact) for metric in metrics})


def _average(metric: Metric, by_class: list[_Ranked], names: Sequence[str]) -> Measured:
    assert metric.average is not None
    values = np.stack([ranked.values[metric.bare] for ranked in by_class], axis=-1)
    positives = np.stack([ranked.positives for ranked in by_class], axis=-1)
    negatives = np.stack([ranked.negatives for ranked in by_class], axis=-1)
    # Against the whole sample's counts, because sums of weights can leave a residue where a resample has no row.
    included = (positives > 1e-12 * positives[0]) & (negatives > 1e-12 * negatives[0])
    note = joined_notes(
        about_classes(~included[0], names, phrase("leaves out {classes}, with no positive or no negative row")),
        about_classes(included[0] & np.isnan(values[0]), names, COUNTED_AS_ZERO),
    )
    stack = over_classes(values, class_weights(metric.average, positives, included))
    return measured(stack, lambda: phrase("no class has both positive and negative rows"), note)


def measure_class_pairs(
    rows: Rows, model: str, quantities: Sequence[Quantity], resamples: Resamples | None
) -> dict[Quantity, Measured]:
    (quantity,) = quantities
    metric, names = quantity.metric, rows.outline.classes
    if len(names) > MOST_CLASSES:
        return {quantity: Measured(None, phrase("computed for at most {n} classes; use roc_auc_macro", n=MOST_CLASSES))}
    units = resamples.units if resamples else None
    values = np.stack(
        [stacks(count_class_pairs(rows, model, own, units), [metric], resamples)[0] for own in range(len(names))],
        axis=-1,
    )
    note = about_classes(np.isnan(values[0]), names, phrase("leaves out {classes}, with no rows"))
    return {quantity: measured(over_classes(values, ~np.isnan(values)), partial(metric.why_undefined, None), note)}
