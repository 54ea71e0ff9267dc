"""What a dataset holds, and what about that should temper trust in its intervals."""

from collections.abc import Iterator

import numpy as np

from evalreport.evaluation.preparation import is_per_split, tested_share
from evalreport.inference.estimates import Design
from evalreport.inference.per_split import repeats_of, split_names
from evalreport.opened import Opened
from evalreport.results import DatasetSummary, Notice, Slice, SliceSize
from evalreport.sample import Codes, Outline, Sample, Values, given
from evalreport.tallies.rows import Rows, once_each

FEW_IN_CLASS = 100
FEW_GROUPS = 30
FEW_ROWS = 100


def slice_sizes(rows: Rows) -> list[list[SliceSize]]:
    """For each slicing, the size of each of its slices."""
    outline = rows.outline
    return [
        [
            SliceSize(slice=name, rows=count, positives=positives if outline.task == "binary" else None)
            for name, count, positives in zip(_slices(outline, index), *_slice_counts(rows, index), strict=True)
        ]
        for index in range(len(outline.slicings))
    ]


def _slices(outline: Outline, index: int) -> list[Slice]:
    slicing = outline.slicings[index]
    return [dict(zip(slicing.columns, value, strict=True)) for value in slicing.values]


def _slice_counts(rows: Rows, index: int) -> list[list[int]]:
    def count(sample: Sample) -> Codes:
        sample = once_each(sample)
        codes, values = sample.slices[index], len(sample.outline.slicings[index].values)
        positive = codes[given(sample.target) == 1] if sample.outline.task == "binary" else codes[:0]
        return np.stack([np.bincount(codes, minlength=values), np.bincount(positive, minlength=values)])

    return list(rows.reduce(count).tolist())


def describe(
    name: str, opened: Opened, design: Design, split_rows: Rows | None, slices: list[SliceSize]
) -> DatasetSummary:
    rows, outline, resamples = opened.rows, opened.rows.outline, design.resamples
    groups = rows.groups() if outline.grouped else None
    return DatasetSummary(
        name=name,
        rows=opened.account,
        fingerprint=opened.fingerprint,
        classes=list(outline.classes),
        class_rows=rows.reduce(_class_rows).tolist() if outline.classes else [],
        positive=outline.classes[1] if outline.task == "binary" else None,
        weighted=outline.weighted,
        groups=groups,
        slices=slices,
        per_split=is_per_split(rows),
        splits=split_names(split_rows.outline) if split_rows else [],
        repeats=repeats_of(outline) or 1,
        tested_share=tested_share(opened) if is_per_split(rows) else None,
        resampled=resamples and ("buckets" if resamples.units.keys is None else "groups" if groups else "rows"),
        roc_auc_error_bound=opened.roc_auc_error_bound(),
    )


def _class_rows(sample: Sample) -> Codes:
    target = given(once_each(sample).target)
    return np.asarray(
        target.sum(axis=0) if target.ndim == 2 else np.bincount(target, None, len(sample.outline.classes))
    )


def cautions(summary: DatasetSummary, rows: Rows) -> Iterator[Notice]:
    """Warnings where too little data lies behind the intervals for them to keep their promise."""
    if summary.resampled is None:
        return
    narrow = "intervals run narrow and verdicts are less sure than they look."

    def notice(code: str, facts: str) -> Notice:
        return Notice(code=code, message=f"{facts}, {narrow}", dataset=summary.name)

    present = [(count, name) for count, name in zip(summary.class_rows, summary.classes, strict=True) if count]
    rare = [entry for entry in present if entry[0] < FEW_IN_CLASS]
    if summary.positive is not None and len(present) < 2:
        message = f"Every row is in the class {present[0][1]}, so metrics that need both classes are undefined."
        yield Notice(code="one_class", message=message, dataset=summary.name)
    if rare:
        count, name = min(rare)
        others = f", and {len(rare):,} classes have under {FEW_IN_CLASS}" if len(rare) > 1 else ""
        yield notice("few_in_class", f"The class {name} has only {_counted(count, 'row')}{others}. With so few")
    elif summary.rows.evaluated < FEW_ROWS:
        yield notice("few_rows", f"With only {_counted(summary.rows.evaluated, 'row')}")
    if summary.groups is not None and summary.groups < FEW_GROUPS:
        yield notice("few_groups", f"With only {_counted(summary.groups, 'group')}")
    if summary.weighted and (effective := _effective_rows(rows)) < min(FEW_ROWS, summary.rows.evaluated / 2):
        yield notice(
            "uneven_weights", f"The weights are so uneven that they amount to {effective:.0f} rows. With so few"
        )


def _effective_rows(rows: Rows) -> float:
    """Kish's effective sample size."""

    def sums(sample: Sample) -> Values:
        weight = given(once_each(sample).weight)
        return np.array([weight.sum(), weight @ weight])

    total, squares = rows.reduce(sums)
    return float(total**2 / squares)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
