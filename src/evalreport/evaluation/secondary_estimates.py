"""The values beside the headline figure: per run, per split, pooled, apparent and .632."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalreport.evaluation.records import Place, metric_record, metric_records
from evalreport.inference.estimates import Assessment, Design, Quantity
from evalreport.inference.fixed import FixedAssessment, assess_fixed
from evalreport.inference.optimism import corrected_estimates
from evalreport.inference.per_split import SplitAssessment, assess_each_split, pool
from evalreport.intervals.evidence import Estimate
from evalreport.results import Record
from evalreport.tallies.rows import Rows


def secondary_estimates(
    place: Place,
    overall: Assessment,
    design: Design,
    quantities: Sequence[Quantity],
    split_rows: Rows | None,
    apparent: Rows | None,
) -> Iterator[Record]:
    plain = replace(design, resamples=None)
    if isinstance(overall, FixedAssessment):
        yield from _by_run(place, overall, quantities)
    if isinstance(overall, SplitAssessment):
        yield from _by_split(place, overall.source, overall.splits, quantities)
        pooled = assess_fixed(pool(overall.source), plain, quantities)
        yield from metric_records(replace(place, basis="pooled"), pooled, quantities)
        if apparent is not None:
            yield from _corrected(place, assess_fixed(apparent, plain, quantities), pooled)
    elif split_rows is not None:
        yield from _by_split(place, split_rows, assess_each_split(split_rows, plain, quantities), quantities)


def _by_run(place: Place, overall: FixedAssessment, quantities: Sequence[Quantity]) -> Iterator[Record]:
    for model, names in overall.source.outline.runs:
        for quantity in quantities:
            runs = overall.measured[model][quantity].runs
            for name, value in zip(names, runs.values.tolist(), strict=True) if runs else ():
                yield metric_record(
                    replace(place, basis="run", split=name), model, quantity, Estimate(value), overall.rows
                )


def _by_split(
    place: Place, rows: Rows, splits: Sequence[FixedAssessment], quantities: Sequence[Quantity]
) -> Iterator[Record]:
    for name, split in zip(rows.outline.split_names, splits, strict=True):
        yield from metric_records(replace(place, basis="split", split=name), split, quantities)


def _corrected(place: Place, apparent: FixedAssessment, pooled: FixedAssessment) -> Iterator[Record]:
    for model, estimates in apparent.estimates.items():
        for quantity, estimate in estimates.items():
            out_of_bag = pooled.estimates[model][quantity]
            for basis, found in corrected_estimates(
                quantity.metric, model, apparent.source, estimate, out_of_bag
            ).items():
                yield metric_record(replace(place, basis=basis), model, quantity, found, apparent.rows)
