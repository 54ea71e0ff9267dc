"""P-R and ROC curves."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from matplotlib.axes import Axes

from evalreport.report.figures.canvas import HALF, THIRD, WIDE, guide, mark, picture, stroke, tick, unit_square
from evalreport.report.figures.labels import spread
from evalreport.report.numbers import digits_for_numbers, format_threshold
from evalreport.report.styles import FAINT, MUTED, Style
from evalreport.results import Band, Curve, OperatingPoint

# More bands than this hide one another.
MOST_BANDS = 3
Kind = Literal["pr", "roc"]
_AXES = {"pr": ("Recall", "Precision"), "roc": ("False positive rate", "Recall")}
_CROWDED = 0.88
# Inches: the room for BEP labels beside the axes, and the height of one.
_GUTTER, _LABEL_HEIGHT = 1.16, 0.135


def precision_recall(curves: Sequence[Curve], styles: Sequence[Style], wide: bool = False) -> str:
    width = WIDE if wide else HALF
    axes = unit_square(width, *_AXES["pr"], right=_GUTTER)
    chances = {round(curve.chance, 6) for curve in curves}
    if len(chances) == 1:
        chance = chances.pop()
        guide(axes, (0, 1), (chance, chance))
        # Curves keep above the line, so its label goes below if there is room.
        axes.text(
            0.7 if crowded(curves) else 0.45,
            chance + (-0.045 if chance > 0.07 else 0.015),
            "chance",
            color=MUTED,
            size=6.5,
        )
    inset = _inset(axes, curves, (0.16, 0.24), flipped=False)
    for target in filter(None, (axes, inset)):
        guide(target, (0, 1), (0, 1))
        for curve, style in zip(curves, styles, strict=True):
            _trace(target, "pr", curve, linewidth=_weight(curves), **stroke(style))
            _shade(target, curve.pr_band if len(curves) <= MOST_BANDS else None, style)
            mark(target, [curve.bep], [curve.bep], style)
    if inset is None:
        taken = [curves[0].chance, *(curve.bep for curve in curves)]
        at = max((0.13, 0.4, 0.9), key=lambda at: min(0.14, *(abs(at - each) for each in taken)))
        axes.text(at, at + 0.02, "P = R", color=MUTED, size=6.5, rotation=45, rotation_mode="anchor", ha="center")
    _label_break_even_points(axes, curves, styles, _LABEL_HEIGHT / (axes.get_position().width * width))
    return picture(axes)


def roc(
    curves: Sequence[Curve], styles: Sequence[Style], points: Sequence[OperatingPoint] = (), wide: bool = False
) -> str:
    # The same margins as the P-R figure, so that the two squares match.
    axes = unit_square(WIDE if wide else HALF, *_AXES["roc"], right=_GUTTER)
    inset = _inset(axes, curves, (0.44, 0.12), flipped=True)
    guide(axes, (0, 1), (0, 1))
    at = 0.2 if inset else 0.55
    axes.text(at, at + 0.02, "chance", color=MUTED, size=6.5, rotation=45, rotation_mode="anchor", ha="center")
    for target in filter(None, (axes, inset)):
        for curve, style in zip(curves, styles, strict=True):
            _trace(target, "roc", curve, linewidth=_weight(curves), **stroke(style))
            _shade(target, curve.roc_band if len(curves) <= MOST_BANDS else None, style)
            for point in points:
                if point.model == curve.model and point.tp + point.fn and point.fp + point.tn:
                    mark(target, [point.fp / (point.fp + point.tn)], [point.tp / (point.tp + point.fn)], style)
    return picture(axes)


def class_curves(kind: Kind, curves: Sequence[Curve], styles: Sequence[Style]) -> str:
    axes = unit_square(THIRD, *_AXES[kind])
    guide(axes, (0, 1), (0, 1))
    for curve, style in zip(curves, styles, strict=True):
        _trace(axes, kind, curve, linewidth=0.9, **stroke(style))
        if kind == "pr":
            mark(axes, [curve.bep], [curve.bep], style, size=4.5)
    return picture(axes)


def split_curves(kind: Kind, splits: Sequence[Curve], whole: Curve, style: Style) -> str:
    """Each split's curve, thin, under the curve of all rows."""
    axes = unit_square(THIRD, *_AXES[kind])
    for curve in splits:
        _trace(axes, kind, curve, color=style.colour, linewidth=0.5, alpha=0.35)
    _trace(axes, kind, whole, **stroke(style))
    return picture(axes)


def crowded(curves: Sequence[Curve]) -> bool:
    """Whether all curves keep to a corner, which an inset then enlarges."""
    return _CROWDED <= min(curve.bep for curve in curves) < 1


def _weight(curves: Sequence[Curve]) -> float:
    return 1.25 if len(curves) <= 4 else 0.8


def _trace(axes: Axes, kind: Kind, curve: Curve, **look: Any) -> None:
    line = curve.pr if kind == "pr" else curve.roc
    axes.plot(line.x, line.y, drawstyle="steps-pre" if kind == "pr" else "default", **look)


def _shade(axes: Axes, band: Band | None, style: Style) -> None:
    if band:
        axes.fill_between(band.x, band.low, band.high, color=style.colour, alpha=0.13, linewidth=0)


def _inset(axes: Axes, curves: Sequence[Curve], corner: tuple[float, float], flipped: bool) -> Axes | None:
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


def _label_break_even_points(axes: Axes, curves: Sequence[Curve], styles: Sequence[Style], gap: float) -> None:
    """A column of labels beside the axes. The points lie in order along the diagonal, so no leaders cross."""
    digits = digits_for_numbers(curve.bep for curve in curves)
    heights = spread([curve.bep for curve in curves], gap, gap / 2, 1 - gap / 4)
    for curve, style, height in zip(curves, styles, heights, strict=True):
        leader = ((curve.bep, 1.01, 1.01 + gap * 0.8), (curve.bep, curve.bep, height))
        axes.plot(*leader, color=FAINT, linewidth=0.4, clip_on=False, zorder=1.8)
        axes.plot(1.01 + gap * 0.8, height, style.marker, color=style.colour, ms=4, mew=0, clip_on=False)
        exact, shorter = curve.bep_threshold, curve.printed_bep_threshold
        threshold = "" if exact is None else f" at {format_threshold(exact, shorter)}"
        label = f"BEP {digits.plain(curve.bep)}{threshold}"
        axes.text(1.01 + gap * 1.2, height - gap * 0.25, label, size=min(6.5, 125 / len(label)))
