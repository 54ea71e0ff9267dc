"""Everything that is found on one dataset."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, count

from evalreport.evaluation.bases import other_bases
from evalreport.evaluation.cautions import cautions
from evalreport.evaluation.description import describe, slice_sizes
from evalreport.evaluation.preparation import (
    check_fit,
    cut_into_folds,
    cuts_folds,
    design_of,
    is_per_split,
    without_weightless,
)
from evalreport.evaluation.records import Place, against_baseline, comparison, metric_records
from evalreport.exhibits import EXHIBITS
from evalreport.exhibits.subject import Subject
from evalreport.gates import Scope, check_gates
from evalreport.history import Entry
from evalreport.inference.estimates import Assessment, Design, Quantity
from evalreport.inference.fixed import assess_fixed
from evalreport.inference.per_split import assess_splits, pool
from evalreport.inference.verdicts import best_first, with_verdicts
from evalreport.metrics import Metric
from evalreport.opened import Opened
from evalreport.progress import Progress
from evalreport.results import Record, Verdict
from evalreport.spec.metric_choice import gives
from evalreport.spec.model import Spec
from evalreport.tallies.rows import Rows, in_slice

_MOST_CLASSES_COMPARED = 100


def review_dataset(
    spec: Spec, metrics: Sequence[Metric], past: Sequence[Entry], progress: Progress, name: str, opened: Opened
) -> list[Record]:
    check_fit(spec, name, opened.rows, metrics)
    opened = without_weightless(opened)
    rows, baseline = opened.rows, spec.baseline_model
    classes, sizes = rows.outline.classes, slice_sizes(rows)
    steps, done = 2 + sum(map(len, sizes)), count()

    def step() -> None:
        progress(f"Evaluating {name}", next(done), steps)

    step()
    design, place = design_of(spec, name, opened), Place(name, classes)
    headline = [Quantity(metric) for metric in metrics]
    bare = dict.fromkeys(metric.bare for metric in metrics if metric.average)
    per_class = [Quantity(metric, class_) for metric in bare for class_ in range(len(classes))]
    overall = _assess(rows, design, [*headline, *per_class])
    values = list(metric_records(place, overall, [*headline, *per_class]))

    primary = headline[0]
    standing = best_first(primary.metric, {model: found[primary].value for model, found in overall.estimates.items()})
    leader, runner_up = [*standing, None, None][:2]
    compared = [*headline, *per_class] if len(classes) <= _MOST_CLASSES_COMPARED else headline
    comparisons = against_baseline(place, overall, compared, baseline)
    if leader and runner_up and baseline not in (leader, runner_up):
        comparisons.append(comparison(place, overall, primary, leader, runner_up))
    counts = {"rows": overall.rows, "dropped_rows": opened.account.dropped}
    gates = list(check_gates(spec, Scope(name, None, classes, counts, _on_demand(rows, design, overall)), past))
    step()

    for slicing, slices in enumerate(sizes):
        for value, size in enumerate(slices):
            sliced, there = in_slice(rows, slicing, value), replace(place, slice=size.slice)
            assessment = _assess(sliced, design, headline)
            values += metric_records(there, assessment, headline)
            comparisons += against_baseline(there, assessment, headline, baseline)
            scope = Scope(name, size, classes, {"rows": size.rows}, _on_demand(sliced, design, assessment))
            gates += check_gates(spec, scope, past)
            step()

    split_rows = rows if is_per_split(rows) else None
    if cuts_folds(spec, rows):
        split_rows = cut_into_folds(spec, rows.whole("`scheme: kfold` on fixed predictions"))
    subject = Subject(
        dataset=name,
        rows=pool(rows) if is_per_split(rows) else rows,
        split_rows=split_rows,
        gives={model: frozenset(gives(spec, model)) for model in spec.models},
        standing=standing,
        baseline=baseline,
        metrics=metrics,
        resamples=None if is_per_split(rows) else design.resamples,
        confidence=design.confidence,
    )
    beside = [
        *other_bases(place, overall, design, headline, split_rows, opened.apparent),
        *EXHIBITS[spec.task](subject),
    ]
    summary = describe(name, opened, design, split_rows, list(chain.from_iterable(sizes)))
    comparisons = with_verdicts(comparisons, {metric.name: metric for metric in (*metrics, *bare)}, design.confidence)
    step()
    return [
        summary,
        Verdict(dataset=name, metric=primary.metric.name, leader=leader, runner_up=runner_up),
        *values,
        *comparisons,
        *(record for _, record in sorted(gates, key=lambda numbered: numbered[0])),
        *beside,
        *opened.files,
        *opened.notices,
        *cautions(summary, rows, comparisons),
    ]


def _assess(rows: Rows, design: Design, quantities: Sequence[Quantity]) -> Assessment:
    return (assess_splits if is_per_split(rows) else assess_fixed)(rows, design, quantities)


def _on_demand(rows: Rows, design: Design, reported: Assessment) -> Callable[[Quantity], Assessment]:
    """A gate's quantity is assessed apart from the reported ones, unless it is among them."""
    apart = cache(partial(_assess, rows, design))
    known = next(iter(reported.estimates.values()))
    return lambda quantity: reported if quantity in known else apart((quantity,))
