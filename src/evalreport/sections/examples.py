"""Single rows that models get wrong. This is the only section whose records name a row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from evalreport.messages import phrase
from evalreport.results import Record, WrongRows, records_of
from evalreport.sample import INVALID, Codes, Mask, Sample, Values, not_none
from evalreport.sections.section import Section, Subject
from evalreport.sparse_flags import true_cells
from evalreport.tallies.labels import is_correct
from evalreport.tallies.row_losses import loss_for, row_losses

Kind = Literal["errors", "false_alarms", "misses", "confusions", "broken"]
_LONGEST_CELL = 300
_CONFUSIONS = 3


class Example(Record):
    dataset: str
    model: str
    # The list that it is in. `broken` rows are those where the model is wrong and the baseline right.
    kind: Kind
    id: str
    actual: str
    predicted: str
    # Binary: the positive class's probability or score; multiclass: the highest; regression: the error.
    value: float | None
    # The columns of `examples.show`. Long text is cut, and then ends in "…".
    cells: dict[str, str]


def _compute(subject: Subject) -> Iterator[Record]:
    if (asked := subject.spec.examples) is None or not subject.is_tested:
        return
    sample, baseline = subject.rows.all_at_once("`examples`"), subject.spec.baseline_model
    # Like every count, the lists are of the first run.
    sample = replace(
        sample, predictions={name: replace(own, later_runs=()) for name, own in sample.predictions.items()}
    )
    badness = {
        model: _badness(subject, sample, model)
        for model in subject.gives
        if loss_for(sample.outline, subject.gives[model])
    }
    wrong = {model: _is_wrong(sample, model) for model in badness}
    for model, sizes in badness.items():
        order = np.lexsort((sample.row_key, -sizes))
        lists = dict(_lists(sample, model, _distinct(sample, order[wrong[model][order]]), asked.top))
        if model != baseline and {model, baseline} <= set(subject.models_with("labels")):
            lists["broken"] = _broken(subject, sample, model, wrong[model] & ~wrong[baseline])[: asked.top]
        for kind, rows in lists.items():
            for id_, actual, predicted, value, *cells in zip(*_columns(subject, sample, model, rows), strict=True):
                cut = [cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…" for cell in cells]
                yield Example(
                    dataset=subject.dataset,
                    model=model,
                    kind=kind,
                    id=id_,
                    actual=actual,
                    predicted=predicted,
                    value=value,
                    cells=dict(zip(asked.show, cut, strict=True)),
                )
        if "errors" in subject.spec.report.formats and "labels" in subject.gives[model]:
            rows = order[wrong[model][order]]
            splits = (
                [sample.outline.split_names[at] for at in sample.split[rows]]
                if sample.split is not None
                else [""] * len(rows)
            )
            columns = [splits, *_columns(subject, sample, model, rows)]
            yield WrongRows.model_construct(dataset=subject.dataset, model=model, shown=asked.show, columns=columns)


def _badness(subject: Subject, sample: Sample, model: str) -> Values:
    given = sample.predictions[model]
    if sample.outline.has_positive and given.ranked is not None:
        return np.where(not_none(sample.target), -given.ranked, given.ranked)
    if given.ranked is not None and not sample.outline.label_sets:
        return np.asarray(given.ranked.max(axis=1))
    return row_losses(sample, model, loss_for(sample.outline, subject.gives[model]) or "error")


def _is_wrong(sample: Sample, model: str) -> Mask:
    """Without labels, any row may be listed."""
    return np.ones(len(sample), bool) if sample.predictions[model].predicted is None else ~is_correct(sample, model)


def _lists(sample: Sample, model: str, worst_first: Codes, top: int) -> Iterator[tuple[Kind, Codes]]:
    target, outline = not_none(sample.target)[worst_first], sample.outline
    if outline.has_positive:
        alarms, misses = worst_first[target == 0], worst_first[target == 1]
        yield "misses", (misses := misses[: max(top - top // 2, top - len(alarms))])
        yield "false_alarms", alarms[: top - len(misses)]
        return
    yield "errors", worst_first[:top]
    if outline.classes and not outline.label_sets and len(worst_first):
        pair = (
            target.astype(np.int64) * (len(outline.classes) + 1)
            + not_none(sample.predictions[model].predicted)[worst_first]
        )
        pairs, counts = np.unique(pair, return_counts=True)
        commonest = pairs[np.argsort(-counts, kind="stable")[: min(top, _CONFUSIONS)]]
        yield "confusions", np.concatenate([worst_first[pair == each][: top // len(commonest)] for each in commonest])


def _broken(subject: Subject, sample: Sample, model: str, rows: Mask) -> Codes:
    """In a regression, the rows where the error grew most."""
    sizes = row_losses(sample, model, loss_for(sample.outline, subject.gives[model]) or "error")
    if not sample.outline.classes:
        sizes = sizes - row_losses(sample, subject.spec.baseline_model, "absolute_error")
        rows = sizes > 0
    order = np.lexsort((sample.row_key, -sizes))
    return _distinct(sample, order[rows[order]])


def _distinct(sample: Sample, worst_first: Codes) -> Codes:
    """A row that several splits test is listed once, at its worst."""
    if not sample.outline.splits:
        return worst_first
    return worst_first[np.sort(np.unique(sample.row_key[worst_first], return_index=True)[1])]


def _columns(subject: Subject, sample: Sample, model: str, rows: Codes) -> list[list[Any]]:
    """Id, actual, predicted and value, then the columns to show."""
    assert subject.cells is not None and subject.spec.examples is not None
    given, target, lines = (
        sample.predictions[model].take(rows),
        not_none(sample.target)[rows],
        not_none(sample.lines)[rows],
    )
    values: list[Any] = [None] * len(rows)
    if not sample.outline.classes:
        values = (given.predicted - target).tolist()
    elif given.ranked is not None and not sample.outline.label_sets:
        values = (given.values if given.ranked.ndim == 1 else given.ranked.max(axis=1)).tolist()
    predicted = [""] * len(rows) if given.predicted is None else _named(sample, given.predicted)
    shown = [subject.cells.texts(column, lines) for column in subject.spec.examples.show]
    return [subject.cells.ids(lines), _named(sample, target), predicted, values, *shown]


def _named(sample: Sample, labels: NDArray[Any]) -> list[str]:
    classes = sample.outline.classes
    if not classes:
        return [f"{number:.12g}" for number in labels.tolist()]
    if labels.ndim == 2:
        rows = np.split(true_cells(labels) % len(classes), labels.sum(axis=1).cumsum())[:-1]
        return [", ".join(classes[at] for at in row) for row in rows]
    return ["(invalid)" if code == INVALID else classes[code] for code in labels.tolist()]


SECTION = Section(
    name="examples",
    title=phrase("Examples of errors"),
    tasks=None,
    tables={"examples": Example},
    compute=_compute,
    conclude=None,
    shown=lambda results: records_of(results, Example),
    figures={},
    helpers={},
)
