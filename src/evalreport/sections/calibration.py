"""Calibration: reliability diagrams, and the scores of each class."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from evalreport.drawing.canvas import THIRD, Axes, guide, mark, narrow_square, plot, score_axis, stroke, tick
from evalreport.drawing.styles import FAINT, Style
from evalreport.messages import phrase, say
from evalreport.metrics.declaration import CLASSIFICATION
from evalreport.results import Histogram, Record, records_of
from evalreport.sections.calibration_bins import CalibrationBins, calibration_of
from evalreport.sections.curves.plots import MOST_BANDS
from evalreport.sections.histograms import even_edges
from evalreport.sections.section import Section, Subject
from evalreport.tallies.losses import Calibration
from evalreport.tallies.ranking import Ranking, Scores
from evalreport.tallies.rows import without_rows

_BINS = 40


class Reliability(Record):
    """Ten equal-width bins of the positive class's probability (multiclass: the highest; multilabel: every cell)."""

    dataset: str
    model: str
    count: list[float]
    predicted: list[float | None]
    observed: list[float | None]


class ScoreDistribution(Record):
    dataset: str
    model: str
    kind: Literal["probability", "score"]
    positives: Histogram
    negatives: Histogram


def _compute(subject: Subject) -> Iterator[Record]:
    for model in subject.models_with("ranking") if subject.rows.outline.has_positive else ():
        yield _distribution(subject, model, subject.rows.ranking(Scores(model)))
    for model in subject.models_with("probability"):
        yield from calibration_of(subject, model)
        bins = Calibration.count(subject.rows, model, None).exact
        predicted, observed = (
            [float(total / rows) if rows else None for total, rows in zip(totals, bins.rows, strict=True)]
            for totals in (bins.expected, bins.observed)
        )
        yield Reliability(
            dataset=subject.dataset, model=model, count=bins.rows.tolist(), predicted=predicted, observed=observed
        )


def _distribution(subject: Subject, model: str, ranking: Ranking) -> ScoreDistribution:
    if without_rows(subject.rows, model).flags_below:
        ranking = Ranking(-ranking.thresholds[::-1], ranking.pos[::-1], ranking.neg[::-1])
    is_probability = "probability" in subject.gives[model]
    lowest, highest = ranking.thresholds[[-1, 0]]
    if is_probability and not 0 < highest - lowest < 0.5:
        lowest, highest = 0.0, 1.0
    edges = even_edges(lowest, highest, _BINS)
    # Thresholds fall, so each bin is a run of levels, and its count a difference of running totals.
    reached = len(ranking.thresholds) - np.searchsorted(ranking.thresholds[::-1], edges[:-1])
    histogram = partial(Histogram, edges=edges.tolist())
    positives, negatives = (
        histogram(counts=(-np.diff(np.where(reached > 0, running[reached - 1], 0), append=0) + 0.0).tolist())
        for running in (ranking.tp, ranking.fp)
    )
    kind = "probability" if is_probability else "score"
    return ScoreDistribution(dataset=subject.dataset, model=model, kind=kind, positives=positives, negatives=negatives)


def reliability_diagram(diagrams: Sequence[Reliability], styles: Sequence[Style]) -> Axes:
    axes = narrow_square(say("Predicted probability"), say("Observed share"))
    guide(axes, (0, 1), (0, 1))
    for diagram, style in zip(diagrams, styles, strict=True):
        bins = [(x, y) for x, y in zip(diagram.predicted, diagram.observed, strict=True) if None not in (x, y)]
        x, y = np.array(bins, float).reshape(-1, 2).T
        axes.plot(x, y, **stroke(style))
        mark(axes, x, y, style, size=4.5)
    return axes


def calibration_plot(found: Sequence[CalibrationBins], styles: Sequence[Style]) -> Axes:
    """The axes fit the bins. They are logarithmic where most bins would otherwise crowd into the corner."""
    axes = narrow_square(say("Predicted probability"), say("Observed share"))
    points = [(np.divide(bins.expected, bins.rows), np.divide(bins.observed, bins.rows)) for bins in found]
    predicted = np.concatenate([x for x, _ in points])
    top = min(1.0, 1.05 * max(predicted.max(), *(max(bins.high) for bins in found)))
    is_log = 0 < np.median(predicted) < top / 8 and top < 0.5
    lowest = min(predicted.min(), *(min(bins.low) for bins in found))
    bottom = max(predicted.min() / 2, top / 1000) if is_log else lowest * 0.95 if lowest > top / 3 else -top / 100
    guide(axes, (bottom, top), (bottom, top))
    for bins, (x, y), style in zip(found, points, styles, strict=True):
        x, y = x.clip(min=bottom), y.clip(min=bottom)
        if len(found) <= MOST_BANDS:
            axes.vlines(x, np.maximum(bins.low, bottom), bins.high, color=style.colour, linewidth=0.6, alpha=0.6)
        axes.plot(x, y, linewidth=0.9, **stroke(style))
        mark(axes, x, y, style, size=4.5)
    if is_log:
        axes.set(xscale="log", yscale="log", xlabel=say("{label} (log scale)", label=axes.get_xlabel()))
        axes.minorticks_off()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda number, _: f"{number:g}") if is_log else tick(axis, 5)
    axes.set(xlim=(bottom * (0.85 if is_log else 1), top * 1.01), ylim=(bottom * (0.85 if is_log else 1), top * 1.01))
    return axes


def score_distribution(distribution: ScoreDistribution, style: Style) -> Axes:
    unit, label = score_axis(
        say("Score") if distribution.kind == "score" else say("Probability"), distribution.positives.edges
    )
    axes = plot(THIRD, 1.3, label, left=0.36)
    _bars(axes, distribution.negatives, unit, facecolor=FAINT, alpha=0.45)
    _bars(axes, distribution.positives, unit, facecolor=style.colour, alpha=0.2)
    _bars(axes, distribution.positives, unit, fill=False, edgecolor=style.colour, linewidth=1)
    return axes


def _bars(axes: Axes, histogram: Histogram, unit: float, fill: bool = True, **look: Any) -> None:
    """Bars as shares of their own total, so that a rare class shows."""
    shares = np.array(histogram.counts) / (sum(histogram.counts) or 1)
    axes.stairs(shares, np.array(histogram.edges) / unit, fill=fill, **look)
    axes.yaxis.set_major_formatter(lambda share, _: f"{share * 100:g}%")


SECTION = Section(
    name="calibration",
    title=phrase("Calibration"),
    tasks=CLASSIFICATION,
    tables={"calibration": CalibrationBins, "reliability": Reliability, "score_distributions": ScoreDistribution},
    compute=_compute,
    conclude=None,
    shown=lambda results: records_of(results, Reliability) or records_of(results, ScoreDistribution),
    figures={
        "calibration": calibration_plot,
        "reliability": reliability_diagram,
        "score_distribution": score_distribution,
    },
    helpers={},
)
