"""Warnings where too little data lies behind the intervals for them to keep their promise."""

from collections.abc import Iterator, Sequence

from evalreport.messages import Message, phrase, plural, series, slice_name
from evalreport.results import Comparison, DatasetSummary, MetricRecord, Notice, Record, SliceSize
from evalreport.tallies.rows import Rows, effective_rows

FEW_IN_CLASS = 100
# Adjusted intervals hold from five rows of a class. Tests between scores of unlike shapes need about this many.
FEW_IF_ADJUSTED = 20
FEW_GROUPS = 30
FEW_ROWS = 100
# Slices are often small, so they are warned of only below this, and only where a verdict rests on them.
FEW_IN_SLICE = 30
# A ROC AUC's interval rests on the misranked share of the rarer class: its rows times the distance from 1.
FEW_MISRANKED = 10

_NARROW = phrase("{few} With so few, intervals run narrow and verdicts are less sure than they look.")


def cautions(
    summary: DatasetSummary,
    rows: Rows,
    records: Sequence[Record],
    comparisons: Sequence[Comparison],
    adjusted: bool,
    of_queries: bool,
) -> Iterator[Notice]:
    """With `adjusted`, every reported metric has an adjusted interval. With `of_queries`, each row is a query."""
    found = list(_one_class(summary))
    if summary.resampled:
        found += [(code, _NARROW.given(few=few)) for code, few in _uneven(summary, rows)]
        if adjusted:
            sentence = phrase("{few} With so few, a verdict is less sure than its p-value says.")
            sentence = sentence if comparisons else phrase("{few} With so few, the intervals are rough.")
            small = [
                *_few_in_class(summary, FEW_IF_ADJUSTED),
                *_thin_slices(summary, comparisons, FEW_IF_ADJUSTED, of_queries),
            ]
        else:
            sentence = _NARROW
            small = [
                *(list(_few_in_class(summary, FEW_IN_CLASS)) or _few_rows(summary, of_queries)),
                *_thin_slices(summary, comparisons, FEW_IN_SLICE, of_queries),
            ]
            found += _near_perfect(summary, records)
        found += [(code, sentence.given(few=few)) for code, few in small]
    return (Notice(code=code, message=message, dataset=summary.name) for code, message in found)


def _one_class(summary: DatasetSummary) -> Iterator[tuple[str, Message]]:
    if summary.positive is not None and 0 in summary.class_rows:
        only = summary.classes[1 - summary.class_rows.index(0)]
        yield (
            "one_class",
            phrase("Every row is in the class {name}, so metrics that need both classes are undefined.", name=only),
        )


def _few_in_class(summary: DatasetSummary, least: int) -> Iterator[tuple[str, Message]]:
    rare = [pair for pair in zip(summary.class_rows, summary.classes, strict=True) if 0 < pair[0] < least]
    if rare:
        count, name = min(rare)
        few = plural(count, "The class {name} has only {n} row", "The class {name} has only {n} rows", name=name)
        others = plural(
            len(rare) - 1,
            "{few}, and one more class has under {least}.",
            "{few}, and {n} more classes have under {least}.",
        )
        yield "few_in_class", (others if len(rare) > 1 else phrase("{few}.")).given(few=few, least=least)


def _few_rows(summary: DatasetSummary, of_queries: bool) -> Iterator[tuple[str, Message]]:
    if (count := summary.rows.evaluated) < FEW_ROWS:
        rows = plural(count, "The figures rest on only {n} row.", "The figures rest on only {n} rows.")
        queries = plural(count, "The figures rest on only {n} query.", "The figures rest on only {n} queries.")
        yield "few_rows", queries if of_queries else rows


def _uneven(summary: DatasetSummary, rows: Rows) -> Iterator[tuple[str, Message]]:
    if summary.groups is not None and summary.groups < FEW_GROUPS:
        yield (
            "few_groups",
            plural(summary.groups, "The rows fall into only {n} group.", "The rows fall into only {n} groups."),
        )
    if summary.weighted and (effective := round(effective_rows(rows))) < min(FEW_ROWS, summary.rows.evaluated / 2):
        yield (
            "uneven_weights",
            plural(
                effective,
                "The weights are so uneven that they amount to {n} row.",
                "The weights are so uneven that they amount to {n} rows.",
            ),
        )


def _thin_slices(
    summary: DatasetSummary, comparisons: Sequence[Comparison], least: int, of_queries: bool
) -> Iterator[tuple[str, Message]]:
    decided = {slice_name(c.slice) for c in comparisons if c.slice and c.verdict != "inconclusive"}
    if thin := [
        slice_name(size.slice) for size in summary.slices if _fewest(size) < least and slice_name(size.slice) in decided
    ]:
        few = phrase("Verdicts in the slice {slices} rest on under {n} rows.")
        if of_queries:
            few = phrase("Verdicts in the slice {slices} rest on under {n} queries.")
        elif summary.positive is not None:
            few = phrase("Verdicts in the slice {slices} rest on under {n} rows of one class.")
        yield "thin_slices", few.given(slices=series(thin, 1), n=least)


def _near_perfect(summary: DatasetSummary, records: Sequence[Record]) -> Iterator[tuple[str, Message]]:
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
        message = phrase("ROC AUC rests on few misranked rows for {models}, so its intervals may run narrow.")
        yield "few_misranked", message.given(models=series(models, 2))


def _fewest(size: SliceSize) -> int:
    return size.rows if size.positives is None else min(size.positives, size.rows - size.positives)
