"""Warnings where too little data lies behind the intervals for them to keep their promise."""

from collections.abc import Iterator, Sequence

from evalreport.inputs.findings import counted
from evalreport.results import Comparison, DatasetSummary, MetricRecord, Notice, Record, SliceSize
from evalreport.tallies.rows import Rows, effective_rows

FEW_IN_CLASS = 100
FEW_GROUPS = 30
FEW_ROWS = 100
# Slices are often small, so they are warned of only below this, and only where a verdict rests on them.
FEW_IN_SLICE = 30
# A ROC AUC's interval rests on the misranked share of the rarer class: its rows times the distance from 1.
FEW_MISRANKED = 10

_NARROW = "With so few, intervals run narrow and verdicts are less sure than they look."


def cautions(
    summary: DatasetSummary, rows: Rows, records: Sequence[Record], comparisons: Sequence[Comparison]
) -> Iterator[Notice]:
    found = list(_one_class(summary))
    if summary.resampled:
        found += [*_too_few(summary, rows, comparisons), *_near_perfect(summary, records)]
    return (Notice(code=code, message=message, dataset=summary.name) for code, message in found)


def _one_class(summary: DatasetSummary) -> Iterator[tuple[str, str]]:
    if summary.positive is not None and 0 in summary.class_rows:
        only = summary.classes[1 - summary.class_rows.index(0)]
        yield "one_class", f"Every row is in the class {only}, so metrics that need both classes are undefined."


def _too_few(summary: DatasetSummary, rows: Rows, comparisons: Sequence[Comparison]) -> Iterator[tuple[str, str]]:
    evaluated = summary.rows.evaluated
    rare = [pair for pair in zip(summary.class_rows, summary.classes, strict=True) if 0 < pair[0] < FEW_IN_CLASS]
    if rare:
        count, name = min(rare)
        more = "one more class has" if len(rare) == 2 else f"{len(rare) - 1:,} more classes have"
        others = f", and {more} under {FEW_IN_CLASS}" if len(rare) > 1 else ""
        yield "few_in_class", f"The class {name} has only {counted(count, 'row', 'rows')}{others}. {_NARROW}"
    elif evaluated < FEW_ROWS:
        yield "few_rows", f"The figures rest on only {counted(evaluated, 'row', 'rows')}. {_NARROW}"
    if summary.groups is not None and summary.groups < FEW_GROUPS:
        yield "few_groups", f"The rows fall into only {counted(summary.groups, 'group', 'groups')}. {_NARROW}"
    if summary.weighted and (effective := round(effective_rows(rows))) < min(FEW_ROWS, evaluated / 2):
        yield (
            "uneven_weights",
            f"The weights are so uneven that they amount to {counted(effective, 'row', 'rows')}. {_NARROW}",
        )
    decided = {_named(c.slice) for c in comparisons if c.slice and c.verdict != "inconclusive"}
    if thin := [name for size in summary.slices if _is_thin(size) and (name := _named(size.slice)) in decided]:
        where = thin[0] + (f" and {len(thin) - 1:,} more" if len(thin) > 1 else "")
        of = "rows" if summary.positive is None else "rows of one class"
        yield "thin_slices", f"Verdicts in the slice {where} rest on under {FEW_IN_SLICE} {of}. {_NARROW}"


def _near_perfect(summary: DatasetSummary, records: Sequence[Record]) -> Iterator[tuple[str, str]]:
    if summary.positive is None or (rarer := min(summary.class_rows)) < FEW_IN_CLASS:
        return
    models = [
        record.model
        for record in records
        if isinstance(record, MetricRecord)
        and (record.metric, record.basis, record.slice) == ("roc_auc", "overall", None)
        and record.method in ("delong", "bootstrap")
        and record.value is not None
        and record.low is not None
        and rarer * min(record.value, 1 - record.value) < FEW_MISRANKED
    ]
    if models:
        whose = " and ".join(models) if len(models) <= 2 else f"{models[0]} and {len(models) - 1} more models"
        yield "few_misranked", f"ROC AUC rests on few misranked rows for {whose}, so its intervals may run narrow."


def _is_thin(size: SliceSize) -> bool:
    return (size.rows if size.positives is None else min(size.positives, size.rows - size.positives)) < FEW_IN_SLICE


def _named(slice_: dict[str, str]) -> str:
    return ", ".join(f"{column}: {value}" for column, value in slice_.items())
