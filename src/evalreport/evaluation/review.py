"""Everything that is found on one dataset."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

import numpy as np

from evalreport.evaluation.bases import other_bases
from evalreport.evaluation.cautions import cautions
from evalreport.evaluation.description import describe, slice_sizes
from evalreport.evaluation.preparation import (
    check_fit,
    cut_into_folds,
    cuts_folds,
    design_of,
    is_per_split,
)
from evalreport.evaluation.records import Place, against_baseline, comparison, metric_records
from evalreport.evaluation.sanity import sanity_checks
from evalreport.exhibits import EXHIBITS
from evalreport.exhibits.subject import Subject
from evalreport.gates import Scope, check_gates, history_notices, vanished_slices
from evalreport.history import Entry
from evalreport.inference.estimates import Assessment, Design, Quantity
from evalreport.inference.fixed import assess_fixed
from evalreport.inference.per_split import assess_splits, pool
from evalreport.inference.verdicts import best_first, with_verdicts
from evalreport.metrics import Metric, resolve
from evalreport.opened import Opened
from evalreport.progress import Progress
from evalreport.results import Comparison, GateRecord, Record, SliceSize, Verdict
from evalreport.spec.metric_choice import gated_metrics, gives
from evalreport.spec.model import Spec
from evalreport.tallies.rows import Rows, in_slice, where

_MOST_CLASSES_COMPARED = 100


@dataclass(frozen=True)
class _Review:
    """What is the same for a dataset and for each of its slices."""

    spec: Spec
    metrics: Sequence[Metric]
    past: Sequence[Entry]
    name: str
    opened: Opened
    design: Design

    @property
    def place(self) -> Place:
        return Place(self.name, self.opened.rows.outline.classes)

    @property
    def headline(self) -> list[Quantity]:
        return [Quantity(metric) for metric in self.metrics]


@dataclass(frozen=True)
class _Found:
    records: list[Record]
    # Not yet adjusted, as that takes the whole family.
    comparisons: list[Comparison]
    gates: list[GateRecord]


def review_dataset(
    spec: Spec, metrics: Sequence[Metric], past: Sequence[Entry], progress: Progress, name: str, opened: Opened
) -> list[Record]:
    check_fit(spec, name, opened.rows, metrics)
    review = _Review(spec, metrics, past, name, opened, design_of(spec, name, opened))
    rows, sizes = opened.rows, slice_sizes(opened.rows)
    split_rows = _split_rows(spec, rows)
    slices = [
        partial(_in_slice, review, slicing, value, size)
        for slicing, values in enumerate(sizes)
        for value, size in enumerate(values)
    ]
    found = _gathered(partial(_overall, review, split_rows), slices, partial(progress, f"Evaluating {name}"))

    named = {metric.name: metric for each in metrics for metric in (each, each.bare)}
    comparisons = with_verdicts([c for part in found for c in part.comparisons], named, review.design.confidence)
    summary = describe(name, opened, review.design, split_rows, list(chain.from_iterable(sizes)))
    gates = [gate for part in found for gate in part.gates]
    for size in vanished_slices(spec, name, summary.slices, past[-1:]):
        empty = where(rows, lambda sample: np.zeros(len(sample), bool))
        assess = partial(assess_fixed, empty, review.design)
        scope = Scope(name, size, rows.outline.classes, {"rows": 0}, empty, lambda quantity: assess([quantity]))  # noqa: B023
        gates += check_gates(spec, scope, past)
    gates.sort(key=lambda gate: gate.position)
    records = [record for part in found for record in part.records]
    return [
        summary,
        *records,
        *comparisons,
        *gates,
        *opened.files,
        *opened.notices,
        *history_notices(spec, name, gates, summary.slices, past),
        *sanity_checks(spec, name, rows, [*metrics, *gated_metrics(spec, name)]),
        *cautions(summary, rows, records, comparisons),
    ]


def _gathered(
    overall: Callable[[], _Found], slices: Sequence[Callable[[], _Found]], progress: Callable[[int, int], None]
) -> list[_Found]:
    """Slices run on a second thread, as NumPy and a cluster both work outside the interpreter's lock."""
    beside, steps = ThreadPoolExecutor(1), 1 + len(slices)
    try:
        waiting = [beside.submit(job) for job in slices]
        progress(0, steps)
        found = [overall()]
        for future in waiting:
            progress(len(found), steps)
            found.append(future.result())
        progress(steps, steps)
        return found
    finally:
        beside.shutdown(cancel_futures=True)


def _split_rows(spec: Spec, rows: Rows) -> Rows | None:
    if cuts_folds(spec, rows):
        return cut_into_folds(spec, rows.whole("`scheme: kfold` on fixed predictions"))
    return rows if is_per_split(rows) else None


def _overall(review: _Review, split_rows: Rows | None) -> _Found:
    spec, opened, design, place, headline = review.spec, review.opened, review.design, review.place, review.headline
    rows, baseline, primary = opened.rows, spec.baseline_model, headline[0]
    bare = dict.fromkeys(metric.bare for metric in review.metrics if metric.average)
    quantities = [*headline, *(Quantity(metric, class_) for metric in bare for class_ in range(len(place.classes)))]
    overall = _assess(rows, design, quantities)

    standing = best_first(primary.metric, {model: found[primary].value for model, found in overall.estimates.items()})
    leader, runner_up = [*standing, None, None][:2]
    compared = quantities if len(place.classes) <= _MOST_CLASSES_COMPARED else headline
    comparisons = against_baseline(place, overall, compared, baseline)
    if leader and runner_up and baseline not in (leader, runner_up):
        comparisons.append(comparison(place, overall, primary, leader, runner_up))

    subject = Subject(
        dataset=review.name,
        rows=pool(rows) if is_per_split(rows) else rows,
        split_rows=split_rows,
        gives={model: frozenset(gives(spec, model)) for model in spec.models},
        standing=standing,
        baseline=baseline,
        metrics=review.metrics,
        resamples=None if is_per_split(rows) else design.resamples,
        confidence=design.confidence,
    )
    records = [
        Verdict(dataset=review.name, metric=primary.metric.name, leader=leader, runner_up=runner_up),
        *metric_records(place, overall, quantities),
        *_invalid_rates(review),
        *other_bases(place, overall, design, headline, split_rows, opened.apparent),
        *EXHIBITS[spec.task](subject),
    ]
    counts = {"rows": overall.rows, "dropped_rows": opened.account.dropped}
    scope = Scope(review.name, None, place.classes, counts, rows, _on_demand(rows, design, overall))
    return _Found(records, comparisons, list(check_gates(spec, scope, review.past)))


def _invalid_rates(review: _Review) -> Iterator[Record]:
    """Recorded unasked where some prediction is no class."""
    if any(notice.code == "invalid_predictions" for notice in review.opened.notices):
        rate = Quantity(resolve("invalid_rate", review.spec.task))
        if rate not in review.headline:
            yield from metric_records(review.place, _assess(review.opened.rows, review.design, [rate]), [rate])


def _in_slice(review: _Review, slicing: int, value: int, size: SliceSize) -> _Found:
    rows, place = in_slice(review.opened.rows, slicing, value), replace(review.place, slice=size.slice)
    assessment = _assess(rows, review.design, review.headline)
    scope = Scope(
        review.name, size, place.classes, {"rows": size.rows}, rows, _on_demand(rows, review.design, assessment)
    )
    return _Found(
        list(metric_records(place, assessment, review.headline)),
        against_baseline(place, assessment, review.headline, review.spec.baseline_model),
        list(check_gates(review.spec, scope, review.past)),
    )


def _assess(rows: Rows, design: Design, quantities: Sequence[Quantity]) -> Assessment:
    return (assess_splits if is_per_split(rows) else assess_fixed)(rows, design, quantities)


def _on_demand(rows: Rows, design: Design, reported: Assessment) -> Callable[[Quantity], Assessment]:
    """A gate's quantity is assessed apart from the reported ones, unless it is among them."""
    apart = cache(partial(_assess, rows, design))
    known = next(iter(reported.estimates.values()))
    return lambda quantity: reported if quantity in known else apart((quantity,))
