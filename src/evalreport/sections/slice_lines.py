"""Slices that have an order, as a line with its band."""

import re
from collections.abc import Sequence

import numpy as np

from evalreport.drawing.canvas import FULL, Axes, bare_axes, stroke, tick
from evalreport.drawing.styles import FAINT, MUTED, Style
from evalreport.drawing.tables import Subset
from evalreport.label_matching import is_number, meaning
from evalreport.messages import say
from evalreport.results import MetricRecord
from evalreport.sample import Values
from evalreport.sections.curves.plots import MOST_BANDS

# In inches.
_LINE, _STRIP, _GAP, _FOOT, _LEFT = 1.6, 0.36, 0.1, 0.24, 0.5


def slice_line(
    parts: Sequence[Subset], records: Sequence[Sequence[MetricRecord]], styles: Sequence[Style], label: str
) -> Axes:
    """`records` has a list for each model, with an entry for each part. Rows and prevalence are drawn beneath."""
    names = [next(iter((part.slice or {}).values())) for part in parts]
    x, strips = _positions(names), 1 + (parts[0].positives is not None)
    height = _LINE + strips * (_STRIP + _GAP) + _FOOT + 0.08

    def box(bottom: float, tall: float) -> tuple[float, float, float, float]:
        return _LEFT / FULL, bottom / height, (FULL - _LEFT - 0.3) / FULL, tall / height

    axes = bare_axes(FULL, height, box(height - _LINE - 0.08, _LINE))
    for own, style in zip(records, styles, strict=True):
        value, low, high = np.array([(each.value, each.low, each.high) for each in own], float).T
        axes.plot(x, value, marker=style.marker if len(x) <= 60 else "", ms=3, mew=0, **stroke(style))
        if len(records) <= MOST_BANDS:
            axes.fill_between(x, low, high, color=style.colour, alpha=0.13, linewidth=0)
    beneath = [axes.figure.add_axes(box(_FOOT + at * (_STRIP + _GAP), _STRIP), sharex=axes) for at in range(strips)]
    beneath[-1].bar(x, [part.rows for part in parts], 0.7 * np.diff(x).min(), color=FAINT)
    if strips == 2:
        beneath[0].plot(
            x,
            [(part.positives or 0) / part.rows if part.rows else np.nan for part in parts],
            color=MUTED,
            linewidth=0.9,
        )
    for each, text in zip((axes, *reversed(beneath)), (label, say("Rows"), say("Prevalence")), strict=False):
        tick(each.yaxis, 4 if each is axes else 2)
        each.set_ylabel(text, size=7.5 if each is axes else 6.5)
        each.yaxis.set_label_coords(-0.34 / (FULL - _LEFT - 0.3), 0.5)
        each.tick_params(labelbottom=each is beneath[0])
    shown, room = [0], (x[-1] - x[0]) * (max(map(len, names)) + 3) / 110
    for at in range(1, len(x)):
        shown += [at] * bool(x[at] - x[shown[-1]] >= room)
    axes.set_xticks(x[shown], [names[at] for at in shown])
    return axes


def _positions(names: Sequence[str]) -> Values:
    """Numbers and dates keep their distances, so that a gap shows. Bands are evenly spaced."""
    if all(map(is_number, names)):
        places = np.array([float(meaning(name)) for name in names])
    elif all(re.fullmatch(r"\d{4}-(\d\d(-\d\d)?|Q\d)", name) for name in names):
        months = (re.sub(r"Q(\d)", lambda quarter: f"{3 * int(quarter[1]):02}", name) for name in names)
        places = np.array([int(m[:4]) * 372 + int(m[5:7]) * 31 + int(m[8:] or 0) for m in months], np.float64)
    else:
        places = np.zeros(len(names))
    return places if (np.diff(places) > 0).all() else np.arange(len(names), dtype=np.float64)
