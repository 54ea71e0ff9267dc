"""Confusion matrices of several classes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from evalreport.drawing.canvas import BOTTOM, HALF, LEFT, RIGHT, TOP, Axes, gradient, plot
from evalreport.drawing.names import distinctive
from evalreport.drawing.styles import Style
from evalreport.messages import say
from evalreport.results import Record
from evalreport.sample import INVALID, Sample, not_none
from evalreport.sections.section import Subject

_MOST_MATRIX_CLASSES = 30
_COMMONEST = 20


class Mistake(Record):
    actual: str
    # None: a label that is no class.
    predicted: str | None
    count: float


class ClassMatrix(Record):
    """A multiclass confusion matrix, in weighted counts."""

    dataset: str
    model: str
    # Actual by predicted, in the order of the dataset's classes; None where there are too many to draw.
    counts: list[list[float]] | None
    # Per actual class, the predictions that are no class; None where there are none, or no `counts`.
    invalid: list[float] | None
    commonest: list[Mistake]


def class_matrix(subject: Subject, model: str) -> ClassMatrix:
    names = subject.rows.outline.classes
    columns = len(names) + 1

    def count(sample: Sample) -> Counter[int]:
        predicted = not_none(sample.predictions[model].predicted)
        cell = not_none(sample.target).astype(np.int64) * columns + np.where(
            predicted == INVALID, len(names), predicted
        )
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


def heatmap(matrix: ClassMatrix, classes: Sequence[str], style: Style) -> Axes:
    left = LEFT + 0.3
    axes = plot(HALF, HALF - left - RIGHT + BOTTOM + TOP, say("Predicted"), say("Actual"), left=left)
    counts = np.array(matrix.counts, float)
    totals = counts.sum(axis=1, keepdims=True) + np.array(matrix.invalid or [0]).reshape(-1, 1)
    shares = np.divide(counts, totals, out=np.zeros_like(counts), where=totals > 0)
    # On a square-root scale, mistakes show beside the diagonal.
    axes.pcolormesh(np.sqrt(shares), cmap=gradient("white", style.colour), vmin=0, vmax=1, rasterized=True)
    axes.invert_yaxis()
    axes.grid(False)
    axes.spines[:].set_visible(True)
    names = distinctive(classes, 10)
    for axis, most in ((axes.xaxis, 4), (axes.yaxis, 30)):
        shown = range(0, len(classes), -(-len(classes) // most))
        axis.set_ticks([index + 0.5 for index in shown], [names[index] for index in shown], size=5.5)
    return axes


def with_invalid(matrix: ClassMatrix) -> list[list[float]]:
    """The counts, with a last column of invalid predictions if there are any."""
    rows = matrix.counts or []
    return [[*row, count] for row, count in zip(rows, matrix.invalid, strict=True)] if matrix.invalid else rows
