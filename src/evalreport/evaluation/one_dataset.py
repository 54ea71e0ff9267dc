"""Everything that is found on one dataset."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

import numpy as np

from evalreport.evaluation.blocks import block_cautions, in_blocks
from evalreport.evaluation.cautions import cautions
from evalreport.evaluation.description import describe, slice_sizes
from evalreport.evaluation.preparation import check_fit, design_of, is_per_split, resamples_of, rows_by_split
from evalreport.evaluation.records import Place, against_baseline, comparison, metric_records
from evalreport.evaluation.reference import Reference
from evalreport.evaluation.sanity import sanity_checks
from evalreport.evaluation.secondary_estimates import secondary_estimates
from evalreport.gates.checking import Scope, check_gates
from evalreport.gates.no_harm import HarmTest, judged_for_harm
from evalreport.gates.thin_slices import vanished_notices, vanished_slices
from evalreport.history import Entry
from evalreport.inference.estimates import Assessment, Design, Quantity
from evalreport.inference.fixed import FixedAssessment, assess_fixed
from evalreport.inference.per_split import pool
from evalreport.inference.verdicts import best_first, with_verdicts
from evalreport.intervals.bootstrap import Bootstrap
from evalreport.loading.dataset import LoadedDataset
from evalreport.messages import phrase
from evalreport.metrics.named import Metric
from evalreport.preflight.metric_choice import gated_metrics, gives, metric_named
from evalreport.progress import Progress
from evalreport.results import Comparison, Gap, GateRecord, Notice, Record, SliceSize, Verdict
from evalreport.schemes import scheme_of
from evalreport.sections import SECTIONS
from evalreport.sections.section import Subject
from evalreport.spec.model import Spec
from evalreport.tallies.rows import Rows, in_slice, where

_MOST_CLASSES_COMPARED = 100


@dataclass(frozen=True)
class _Job:
    """What is the same for a dataset and for each of its slices."""

    spec: Spec
    metrics: Sequence[Metric]
    past: Sequence[Entry]
    name: str
    loaded: LoadedDataset
    design: Design
    reference: Reference | None
    progress: Progress

    @property
    def place(self) -> Place:
        return Place(self.name, self.loaded.rows.outline.classes)

    @property
    def headline(self) -> list[Quantity]:
        return [Quantity(metric) for metric in self.metrics]

    @property
    def has_adjusted_intervals(self) -> bool:
        percentiles = any(isinstance(metric.declared.interval, Bootstrap) for metric in self.metrics)
        rows = self.loaded.rows
        return (
            self.design.adjusted
            and bool(rows.outline.classes)
            and not (percentiles or (is_per_split(rows) and not scheme_of(self.spec).follows_time))
        )

    def assess(self, rows: Rows, quantities: Sequence[Quantity]) -> Assessment:
        return (scheme_of(self.spec).assess if is_per_split(rows) else assess_fixed)(rows, self.design, quantities)

    def gates(
        self, rows: Rows, size: SliceSize | None, reported: Assessment, gaps: Sequence[Gap] = ()
    ) -> Iterator[Record]:
        """A gate's quantity is assessed apart from the reported ones, unless it is among them."""
        known = next(iter(reported.estimates.values()))

        @cache
        def assess(quantity: Quantity, models: tuple[str, ...]) -> Assessment:
            if quantity in known:
                return reported
            # Over splits, one model's undefined value changes the method for all.
            if is_per_split(rows):
                return self.assess(rows, [quantity])
            return assess_fixed(rows, self.design, [quantity], models)

        account = self.loaded.account
        labelled = account.labelled / (account.labelled + account.unlabelled)
        counts = {"rows": reported.rows, "dropped_rows": account.dropped, "labelled_share": labelled}
        return check_gates(self.spec, Scope(self.name, size, rows, counts, assess, gaps), self.past)


def evaluate_dataset(
    spec: Spec,
    metrics: Sequence[Metric],
    past: Sequence[Entry],
    reference: Reference | None,
    progress: Progress,
    name: str,
    loaded: LoadedDataset,
) -> list[Record]:
    loaded = replace(loaded, rows=reference.attached(name, loaded.rows)) if reference else loaded
    check_fit(spec, name, loaded.rows, metrics)
    split_rows, rows = rows_by_split(spec, loaded.rows), in_blocks(spec, name, loaded.rows)
    loaded, sizes = replace(loaded, rows=rows), slice_sizes(rows)
    job = _Job(spec, metrics, past, name, loaded, design_of(spec, name, loaded, progress), reference, progress)
    slices = [
        partial(_in_slice, job, slicing, value, size)
        for slicing, values in enumerate(sizes)
        for value, size in enumerate(values)
    ]
    found = _gathered(partial(_overall, job, split_rows), slices, partial(progress, f"Evaluating {name}"))
    summary = describe(spec, name, loaded, job.design, split_rows, list(chain.from_iterable(sizes)))
    for size in vanished_slices(spec, name, summary.slices, past[-1:]):
        no_rows = where(rows, lambda sample: np.zeros(len(sample), bool))
        found += job.gates(no_rows, size, job.assess(no_rows, []))
    found += judged_for_harm([r for r in found if isinstance(r, HarmTest)], job.design.confidence)
    named = {metric.name: metric for each in metrics for metric in (each, each.bare)}
    comparisons = with_verdicts([r for r in found if isinstance(r, Comparison)], named, job.design.confidence)
    return [
        summary,
        *(record for record in found if not isinstance(record, Comparison | GateRecord | HarmTest | Notice)),
        *comparisons,
        *sorted((record for record in found if isinstance(record, GateRecord)), key=lambda gate: gate.position),
        *loaded.files,
        *dict.fromkeys(record for record in found if isinstance(record, Notice)),
        *loaded.notices,
        *vanished_notices(spec, name, summary.slices, past),
        *_tuned_on_test(spec, name),
        *block_cautions(spec, summary, rows),
        *(sanity_checks(spec, name, rows, [*metrics, *gated_metrics(spec, name)]) if summary.rows.evaluated else ()),
        *(
            cautions(summary, rows, found, comparisons, job.has_adjusted_intervals, bool(spec.datasets[name].query))
            if summary.role == "test" and summary.rows.evaluated
            else ()
        ),
    ]


def _tuned_on_test(spec: Spec, name: str) -> Iterator[Notice]:
    if spec.tuning_dataset == name and spec.datasets[name].role == "test" and any(map(spec.is_tuned, spec.models)):
        message = phrase(
            "The thresholds were tuned on these test rows, so metrics of labels look better here than they will on new "
            "rows, and their intervals do not allow for that."
        )
        yield Notice(code="tuned_on_test", message=message, dataset=name, urgent=True)


def _gathered(
    overall: Callable[[], list[Record]],
    slices: Sequence[Callable[[], list[Record]]],
    progress: Callable[[int, int], None],
) -> list[Record]:
    """Slices run on a second thread, as NumPy and a cluster both work outside the interpreter's lock."""
    beside, steps = ThreadPoolExecutor(1), 1 + len(slices)
    try:
        waiting = [beside.submit(job) for job in slices]
        progress(0, steps)
        found = overall()
        for done, future in enumerate(waiting, 1):
            progress(done, steps)
            found += future.result()
        progress(steps, steps)
        return found
    finally:
        beside.shutdown(cancel_futures=True)


def _overall(job: _Job, split_rows: Rows | None) -> list[Record]:
    spec, design, place, headline = job.spec, job.design, job.place, job.headline
    rows, baseline, primary = job.loaded.rows, spec.baseline_model, headline[0]
    bare = dict.fromkeys(metric.bare for metric in job.metrics if metric.average)
    quantities = [*headline, *(Quantity(metric, class_) for metric in bare for class_ in range(len(place.classes)))]
    overall = job.assess(rows, quantities)
    standing = best_first(primary.metric, {model: found[primary].value for model, found in overall.estimates.items()})
    leader, runner_up = [*standing, None, None][:2]
    compared = quantities if len(place.classes) <= _MOST_CLASSES_COMPARED else headline
    comparisons = against_baseline(place, overall, compared, baseline)
    if leader and runner_up and baseline not in (leader, runner_up):
        comparisons.append(comparison(place, overall, primary, leader, runner_up))
    subject = Subject(
        spec=spec,
        dataset=job.name,
        assessment=overall,
        rows=pool(rows) if is_per_split(rows) else rows,
        split_rows=split_rows,
        gives={model: frozenset(gives(spec, model)) for model in spec.models},
        standing=standing,
        metrics=job.metrics,
        other_metrics=[*gated_metrics(spec), *([metric_named(spec, spec.tune.metric)] if spec.tune else [])],
        resamples=design.resamples if isinstance(overall, FixedAssessment) else None,
        design=design,
        cells=job.loaded.cells,
    )
    sections = (each for each in SECTIONS.values() if each.tasks is None or spec.task in each.tasks)
    wanted = [section for section in sections if overall.rows or section.without_targets]
    computed = [record for section in wanted if section.compute for record in section.compute(subject)]
    verdict = Verdict(dataset=job.name, metric=primary.metric.name, leader=leader, runner_up=runner_up)
    return [
        *([verdict] if spec.datasets[job.name].role == "test" else []),
        *metric_records(place, overall, quantities),
        *_invalid_rates(job),
        *secondary_estimates(place, overall, design, headline, split_rows, job.loaded.apparent),
        *comparisons,
        *computed,
        *job.gates(rows, None, overall, [record for record in computed if isinstance(record, Gap)]),
    ]


def _invalid_rates(job: _Job) -> Iterator[Record]:
    """Recorded unasked where some prediction is no class."""
    if any(notice.code == "invalid_predictions" for notice in job.loaded.notices):
        rate = Quantity(metric_named(job.spec, "invalid_rate"))
        if rate not in job.headline:
            yield from metric_records(job.place, job.assess(job.loaded.rows, [rate]), [rate])


def _in_slice(job: _Job, slicing: int, value: int, size: SliceSize) -> list[Record]:
    rows, place = in_slice(job.loaded.rows, slicing, value), replace(job.place, slice=size.slice)
    if job.reference:
        rows = job.reference.attached(job.name, rows, size)
    if rows.outline.blocked:
        # A period lies within one or two of the dataset's blocks, so each slice has blocks of its own.
        rows = in_blocks(job.spec, job.name, rows)
        job = replace(job, design=replace(job.design, resamples=resamples_of(job.spec, rows, job.progress)))
    assessment = job.assess(rows, job.headline)
    return [
        *metric_records(place, assessment, job.headline),
        *against_baseline(place, assessment, job.headline, job.spec.baseline_model),
        *job.gates(rows, size, assessment),
    ]
