"""ROC curves, with each model's operating point."""

from collections.abc import Sequence

from evalreport.drawing.canvas import HALF, WIDE, Axes, guide, mark, narrow_square, stroke, unit_square
from evalreport.drawing.styles import MUTED, Style
from evalreport.messages import phrase, say
from evalreport.results import Curve, OperatingPoint
from evalreport.sections.curves.plots import (
    CURVE_AXES,
    GUTTER,
    MOST_BANDS,
    corner_inset,
    has_curves,
    line_weight,
    shade_band,
    trace,
)
from evalreport.sections.section import Section


def roc(
    curves: Sequence[Curve],
    styles: Sequence[Style],
    points: Sequence[OperatingPoint] = (),
    wide: bool = False,
    narrow: bool = False,
) -> Axes:
    # Except when narrow it has the margins of the P-R figure, so that the squares match.
    labels = CURVE_AXES["roc"]
    axes = narrow_square(*labels) if narrow else unit_square(WIDE if wide else HALF, *labels, right=GUTTER)
    inset = corner_inset(axes, curves, (0.44, 0.12), "roc")
    guide(axes, (0, 1), (0, 1))
    at = 0.2 if inset else 0.55
    axes.text(at, at + 0.02, say("chance"), color=MUTED, size=6.5, rotation=45, rotation_mode="anchor", ha="center")
    for target in filter(None, (axes, inset)):
        for curve, style in zip(curves, styles, strict=True):
            trace(target, "roc", curve, linewidth=line_weight(curves), **stroke(style))
            shade_band(target, curve.roc_band if len(curves) <= MOST_BANDS else None, style)
            for point in points:
                if point.model == curve.model and point.tp + point.fn and point.fp + point.tn:
                    mark(target, [point.fp / (point.fp + point.tn)], [point.tp / (point.tp + point.fn)], style)
    return axes


SECTION = Section("roc", phrase("ROC"), None, {}, None, None, has_curves, figures={"roc": roc}, helpers={})
