"""What the figures of P-R and ROC curves share."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from evalreport.drawing.canvas import Axes, tick
from evalreport.drawing.styles import Style
from evalreport.messages import phrase
from evalreport.results import Band, Curve, Results

# More bands than this hide one another.
MOST_BANDS = 3
CurveKind = Literal["pr", "roc"]
CURVE_AXES = {"pr": (phrase("Recall"), phrase("Precision")), "roc": (phrase("False positive rate"), phrase("Recall"))}
_CROWDED = 0.88
# Inches of room for BEP labels beside the axes.
GUTTER = 1.16


def crowded(curves: Sequence[Curve]) -> bool:
    """Whether all curves keep to a corner, which an inset then enlarges."""
    return _CROWDED <= min(curve.bep for curve in curves) < 1


def line_weight(curves: Sequence[Curve]) -> float:
    return 1.25 if len(curves) <= 4 else 0.8


def trace(axes: Axes, kind: CurveKind, curve: Curve, **look: Any) -> None:
    line = curve.pr if kind == "pr" else curve.roc
    axes.plot(line.x, line.y, drawstyle="steps-pre" if kind == "pr" else "default", **look)


def shade_band(axes: Axes, band: Band | None, style: Style) -> None:
    if band:
        axes.fill_between(band.x, band.low, band.high, color=style.colour, alpha=0.13, linewidth=0)


def corner_inset(axes: Axes, curves: Sequence[Curve], corner: tuple[float, float], flipped: bool) -> Axes | None:
    if not crowded(curves):
        return None
    worst = min(curve.bep for curve in curves)
    reach = math.ceil((1 - worst) * 2.5 * 50) / 50
    near_one, near_zero = (1 - reach, 1 + reach / 25), (-reach / 25, reach)
    inset = axes.inset_axes((*corner, 0.52, 0.52), xlim=near_zero if flipped else near_one, ylim=near_one)
    inset.spines[:].set_visible(True)
    inset.tick_params(labelsize=6)
    for axis in (inset.xaxis, inset.yaxis):
        tick(axis, 3)
    return inset


def has_curves(results: Results) -> bool:
    return any(curve.class_ is None for curve in results.curves)
