"""A confusion matrix with too many classes for a table."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from evalreport.report.figures.canvas import BOTTOM, HALF, LEFT, RIGHT, TOP, picture, plot
from evalreport.report.figures.text import distinctive
from evalreport.report.styles import Style
from evalreport.results import ClassMatrix


def heatmap(matrix: ClassMatrix, classes: Sequence[str], style: Style) -> str:
    left = LEFT + 0.3
    axes = plot(HALF, HALF - left - RIGHT + BOTTOM + TOP, "Predicted", "Actual", left=left)
    counts = np.array(matrix.counts, float)
    totals = counts.sum(axis=1, keepdims=True) + np.array(matrix.invalid or [0]).reshape(-1, 1)
    shares = np.divide(counts, totals, out=np.zeros_like(counts), where=totals > 0)
    shades = LinearSegmentedColormap.from_list("", ["white", style.colour])
    # On a square-root scale, mistakes show beside the diagonal.
    axes.pcolormesh(shares, cmap=shades, norm=PowerNorm(0.5, 0, 1), rasterized=True)
    axes.invert_yaxis()
    axes.grid(False)
    axes.spines[:].set_visible(True)
    names = distinctive(classes, 10)
    for axis, most in ((axes.xaxis, 4), (axes.yaxis, 30)):
        shown = range(0, len(classes), -(-len(classes) // most))
        axis.set_ticks([index + 0.5 for index in shown], [names[index] for index in shown], size=5.5)
    return picture(axes)
