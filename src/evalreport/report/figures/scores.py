"""Figures of a classifier's scores: thresholds, reliability and distributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from evalreport.report.figures.canvas import HALF, THIRD, WIDE, guide, mark, picture, plot, stroke, tick, unit_square
from evalreport.report.styles import F1, FAINT, PRECISION, RECALL, Style
from evalreport.results import Histogram, Reliability, ScoreDistribution, Stops


def against_threshold(stops: Stops, threshold: float | None, style: Style) -> str:
    unit, label = _scale("Threshold", stops.thresholds)
    axes, thresholds = plot(THIRD, 1.7, label, left=0.3), np.array(stops.thresholds) / unit
    tp, fp = np.array(stops.tp), np.array(stops.fp)
    with np.errstate(invalid="ignore", divide="ignore"):
        series = {PRECISION: tp / (tp + fp), RECALL: tp / stops.positives, F1: 2 * tp / (tp + fp + stops.positives)}
    for line, values in series.items():
        # Between two observed scores, a threshold acts as the higher one.
        axes.plot(thresholds, values, drawstyle="steps-post" if len(tp) < 60 else "default", **stroke(line))
    if threshold is not None:
        axes.axvline(threshold / unit, color=style.colour, linewidth=0.9)
    axes.set_ylim(-0.01, 1.02)
    # Where positives are rare, nearly all probabilities are small.
    if thresholds[-1] > 0 and np.quantile(thresholds, 0.75) < min(thresholds[0], 1) / 10:
        axes.set_xscale("log")
        axes.set_xlabel(f"{label} (log scale)")
        axes.set_xlim(left=max(thresholds[-1], thresholds[0] * 1e-4))
        axes.xaxis.set_major_locator(LogLocator(numticks=4))
        axes.xaxis.set_major_formatter(lambda number, _: f"{number:g}")
        axes.minorticks_off()
    return picture(axes)


def reliability(diagrams: Sequence[Reliability], styles: Sequence[Style]) -> str:
    axes = unit_square(HALF * 0.92, "Predicted probability", "Observed share")
    guide(axes, (0, 1), (0, 1))
    for diagram, style in zip(diagrams, styles, strict=True):
        bins = [(x, y) for x, y in zip(diagram.predicted, diagram.observed, strict=True) if None not in (x, y)]
        x, y = np.array(bins, float).reshape(-1, 2).T
        axes.plot(x, y, **stroke(style))
        mark(axes, x, y, style, size=4.5)
    return picture(axes)


def score_distribution(distribution: ScoreDistribution, style: Style) -> str:
    unit, label = _scale(distribution.kind.capitalize(), distribution.positives.edges)
    axes = plot(THIRD, 1.5, label, left=0.36)
    _bars(axes, distribution.negatives, unit, facecolor=FAINT, alpha=0.45)
    _bars(axes, distribution.positives, unit, facecolor=style.colour, alpha=0.2)
    _bars(axes, distribution.positives, unit, fill=False, edgecolor=style.colour, linewidth=1)
    return picture(axes)


def histograms(label: str, series: Sequence[Histogram], styles: Sequence[Style], zero: bool = False) -> str:
    """Distributions overlaid, as densities, since their bins may differ."""
    axes = plot(WIDE, 1.9, label, left=0.12)
    for histogram, style in zip(series, styles, strict=True):
        shares = np.array(histogram.counts) / (sum(histogram.counts) or 1)
        density = shares / np.maximum(np.diff(histogram.edges), np.finfo(float).tiny)
        if len(series) <= 4:
            axes.stairs(density, histogram.edges, fill=True, color=style.colour, alpha=0.12, linewidth=0)
        axes.stairs(density, histogram.edges, linewidth=1.1, **stroke(style))
    if zero:
        axes.axvline(0, color=FAINT, linewidth=0.6)
    axes.set_yticks([])
    axes.spines.left.set_visible(False)
    tick(axes.xaxis, 6)
    return picture(axes)


def _scale(label: str, scores: Sequence[float]) -> tuple[float, str]:
    """An axis's unit and label. `nan_to_num` writes infinite logits as ±1.8e308, a span that no axis can hold."""
    return (1e306, f"{label} / 1e306") if max(map(abs, scores)) > 1e306 else (1.0, label)


def _bars(axes: Axes, histogram: Histogram, unit: float, fill: bool = True, **look: Any) -> None:
    """Bars as shares of their own total, so that a rare class shows."""
    shares = np.array(histogram.counts) / (sum(histogram.counts) or 1)
    axes.stairs(shares, np.array(histogram.edges) / unit, fill=fill, **look)
    axes.yaxis.set_major_formatter(lambda share, _: f"{share * 100:g}%")
