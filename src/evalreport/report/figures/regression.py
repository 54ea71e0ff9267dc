"""Predicted against actual values, and errors against predicted ones. All models share their axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgba

from evalreport.report.figures.canvas import THIRD, picture, plot
from evalreport.report.styles import INK, Style
from evalreport.results import Density, Residuals


def fit(residuals: Residuals, peers: Sequence[Residuals], style: Style) -> str:
    axes = plot(THIRD, THIRD - 0.14, "Actual", "Predicted", left=0.5)
    if residuals.points:
        _scatter(axes, residuals.points.x, residuals.points.y, style)
    _shade(axes, residuals.fit, style)
    limits = _limits([value for each in peers for values in _fit_extent(each) for value in values])
    axes.plot(limits, limits, color=INK, linewidth=0.6)
    axes.set(xlim=limits, ylim=limits)
    return picture(axes)


def errors(residuals: Residuals, peers: Sequence[Residuals], style: Style) -> str:
    axes = plot(THIRD, 1.75, "Predicted", "Predicted − actual", left=0.5)
    if residuals.points:
        _scatter(axes, *_error_extent(residuals), style)
    _shade(axes, residuals.spread, style)
    axes.axhline(0, color=INK, linewidth=0.6)
    extents = [_error_extent(each) for each in peers]
    axes.set_xlim(_limits([value for predicted, _ in extents for value in predicted]))
    axes.set_ylim(_limits([0, *(value for _, error in extents for value in error)]))
    return picture(axes)


def _fit_extent(residuals: Residuals) -> tuple[list[float], list[float]]:
    if residuals.points:
        return residuals.points.x, residuals.points.y
    return (residuals.fit.x_edges, residuals.fit.y_edges) if residuals.fit else ([], [])


def _error_extent(residuals: Residuals) -> tuple[list[float], list[float]]:
    if points := residuals.points:
        return points.y, [predicted - actual for actual, predicted in zip(points.x, points.y, strict=True)]
    return (residuals.spread.x_edges, residuals.spread.y_edges) if residuals.spread else ([], [])


def _limits(values: list[float]) -> tuple[float, float]:
    low, high = min(values, default=0), max(values, default=0)
    margin = (high - low) * 0.04 or abs(high) * 0.04 or 1
    return low - margin, high + margin


def _scatter(axes: Axes, x: list[float], y: list[float], style: Style) -> None:
    crowded = len(x) > 100
    size, alpha = (2.4, 0.5) if crowded else (3.5, 0.8)
    axes.plot(x, y, "o", color=style.colour, ms=size, mew=0, alpha=alpha, rasterized=crowded)


def _shade(axes: Axes, density: Density | None, style: Style) -> None:
    if density is None:
        return
    counts = np.ma.masked_less_equal(np.array(density.counts).T, 0)
    # Even the faintest cell must show: it may hold the one wild prediction.
    shades = LinearSegmentedColormap.from_list("", [to_rgba(style.colour, 0.2), to_rgba(style.colour), to_rgba(INK)])
    axes.pcolormesh(density.x_edges, density.y_edges, counts, cmap=shades, norm=LogNorm(), rasterized=True)
