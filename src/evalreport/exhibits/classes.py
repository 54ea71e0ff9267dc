"""Confusion matrices and one-vs-rest curves of multiclass and multilabel tasks."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from evalreport.exhibits import curves
from evalreport.exhibits.calibration import reliability
from evalreport.exhibits.subject import Subject
from evalreport.metrics import Metric, scores
from evalreport.results import ClassMatrix, Curve, Mistake, Record
from evalreport.sample import INVALID, Sample, given
from evalreport.tallies.coarse import kept_levels
from evalreport.tallies.ranking import Scores

_MOST_MATRIX_CLASSES = 30
_MOST_CLASS_CURVES = 12
_COMMONEST = 20
_MOST_AVERAGED_LEVELS = 4000


def multiclass_exhibits(subject: Subject) -> Iterator[Record]:
    yield from (_matrix(subject, model) for model in subject.models_with("labels"))
    yield from multilabel_exhibits(subject)


def multilabel_exhibits(subject: Subject) -> Iterator[Record]:
    for model in subject.models_with("ranking"):
        yield from _class_curves(subject, model)
        yield from _micro_curves(subject, model)
    yield from reliability(subject)


def _matrix(subject: Subject, model: str) -> ClassMatrix:
    names = subject.rows.outline.classes
    columns = len(names) + 1

    def count(sample: Sample) -> Counter[int]:
        predicted = given(sample.predictions[model].predicted)
        cell = given(sample.target).astype(np.int64) * columns + np.where(predicted == INVALID, len(names), predicted)
        cells, which = np.unique(cell, return_inverse=True)
        return Counter(dict(zip(cells.tolist(), np.bincount(which, sample.weight).tolist(), strict=True)))

    cells = {divmod(cell, columns): amount for cell, amount in sorted(subject.rows.reduce(count).items())}
    wrong = sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda cell: -cells[cell])
    counts = invalid = None
    if len(names) <= _MOST_MATRIX_CLASSES:
        square = np.array([[cells.get((row, column), 0) for column in range(columns)] for row in range(len(names))])
        counts, invalid = square[:, :-1].tolist(), square[:, -1].tolist() if square[:, -1].any() else None
    commonest = [
        Mistake(actual=names[row], predicted=(*names, None)[column], count=cells[row, column])
        for row, column in wrong[:_COMMONEST]
    ]
    return ClassMatrix(dataset=subject.dataset, model=model, counts=counts, invalid=invalid, commonest=commonest)


def _class_curves(subject: Subject, model: str) -> Iterator[Curve]:
    """The macro curve, and each class's own; of many classes, those with the lowest average precision."""
    figures = [Metric(declared) for declared in (scores.roc_auc, scores.average_precision, scores.bep)]
    thinned, values = {}, {}
    for index in range(len(subject.rows.outline.classes)):
        ranking = subject.rows.ranking(Scores(model, index)).compact()
        if curves.drawable(ranking):
            values[index] = [*(figure(ranking) for figure in figures), ranking.positives / ranking.flagged[-1]]
            thinned[index] = ranking.merged(kept_levels([ranking.fp, ranking.tp], _MOST_AVERAGED_LEVELS))
    if not values:
        return
    for index in sorted(sorted(values, key=lambda index: float(values[index][1]))[:_MOST_CLASS_CURVES]):
        name = subject.rows.outline.classes[index]
        yield curves.small_curve(
            subject.rows.ranking(Scores(model, index)), dataset=subject.dataset, model=model, class_=name
        )
    roc, pr = curves.macro_lines(list(thinned.values()))
    roc_auc, average_precision, bep, chance = np.mean(list(values.values()), axis=0).tolist()
    yield Curve(
        dataset=subject.dataset,
        model=model,
        average="macro",
        roc=roc,
        pr=pr,
        roc_auc=roc_auc,
        average_precision=average_precision,
        bep=bep,
        chance=chance,
    )


def _micro_curves(subject: Subject, model: str) -> Iterator[Curve]:
    # Pooled levels begin just above a positive's score, so they name no observed threshold.
    identity = {"dataset": subject.dataset, "model": model, "average": "micro", "bep_threshold": None}
    ranking = subject.rows.ranking(Scores(model))
    if not curves.drawable(ranking):
        return
    yield curves.curve_of(ranking, curves.drawn_levels(ranking, curves.POINTS), **identity)
    yield from curves.split_curves(subject.split_rows, **identity)
