"""Each class's own metrics and curves."""

from collections.abc import Sequence

from evalreport.drawing.canvas import THIRD, Axes, guide, mark, stroke, unit_square
from evalreport.drawing.dataset_view import DatasetView
from evalreport.drawing.styles import STYLES, Style
from evalreport.drawing.tables import Subset, worst_first
from evalreport.messages import phrase
from evalreport.results import Curve
from evalreport.sections.curves.plots import CURVE_AXES, CurveKind, trace
from evalreport.sections.section import Section


def class_curves(kind: CurveKind, curves: Sequence[Curve], styles: Sequence[Style]) -> Axes:
    axes = unit_square(THIRD, *CURVE_AXES[kind])
    guide(axes, (0, 1), (0, 1))
    for curve, style in zip(curves, styles, strict=True):
        trace(axes, kind, curve, linewidth=0.9, **stroke(style))
        if kind == "pr":
            mark(axes, [curve.bep], [curve.bep], style, size=4.5)
    return axes


def class_styles(view: DatasetView, curves: Sequence[Curve]) -> list[Style]:
    """A class keeps its style from model to model, as long as there are enough for all."""
    classes = view.summary.classes
    if len(classes) > len(STYLES):
        return list(STYLES[: len(curves)])
    return [STYLES[classes.index(curve.class_ or "")] for curve in curves]


def classes_in_order(view: DatasetView, room: int) -> list[Subset]:
    """All classes in their own order if they fit; else worst first."""
    sizes = zip(view.summary.classes, view.summary.class_rows, strict=True)
    parts = [Subset(rows, place, class_=name) for place, (name, rows) in enumerate(sizes)]
    return parts if len(parts) <= room else worst_first(view, parts, view.class_metrics[0])


SECTION = Section(
    name="classes",
    title=phrase("Classes"),
    tasks=None,
    tables={},
    compute=None,
    conclude=None,
    shown=lambda results: (
        any(r.class_ is not None for r in results.metrics) or any(c.class_ is not None for c in results.curves)
    ),
    figures={"class_curves": class_curves},
    helpers={"class_styles": class_styles, "classes_in_order": classes_in_order},
)
