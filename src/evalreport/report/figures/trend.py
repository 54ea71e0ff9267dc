"""A metric over past runs."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from evalreport.report.figures.canvas import FULL, HALF, mark, picture, plot, stroke
from evalreport.report.figures.curves import MOST_BANDS
from evalreport.report.styles import ALARM, MUTED, Style
from evalreport.results import Trend


def trend(trends: Sequence[Trend], styles: Sequence[Style], limits: Sequence[float], wide: bool) -> str:
    axes = plot(FULL if wide else HALF, 2.0 if wide else 1.55, right=0.34, left=0.42)
    for each, style in zip(trends, styles, strict=True):
        days = [_day(point.date) for point in each.points]
        value, low, high = np.array([(point.value, point.low, point.high) for point in each.points], float).T
        axes.plot(days, value, marker=style.marker if len(days) <= 40 else "", ms=2.6, mew=0, **stroke(style))
        if len(trends) <= MOST_BANDS:
            axes.fill_between(days, low, high, color=style.colour, alpha=0.13, linewidth=0)
        mark(axes, days[-1:], [value[-1]], style)
    for limit in limits:
        axes.axhline(limit, color=ALARM, linewidth=0.8, linestyle=(0, (5, 2)))
        axes.text(1.01, limit, "gate", color=ALARM, size=6.5, va="center", transform=axes.get_yaxis_transform())
    points = [point for each in trends for point in each.points]
    changed = sorted({_day(point.date) for point in points if point.data_changed})
    axes.plot(changed, [0] * len(changed), marker=2, ls="", color=MUTED, ms=4, transform=axes.get_xaxis_transform())
    first, last = min(_day(point.date) for point in points), max(_day(point.date) for point in points)
    ticks = range(last, first - 1, -max(1, -(-(last - first) // (6 if wide else 2))))
    axes.set_xticks(ticks, [date.fromordinal(day).isoformat() for day in ticks])
    axes.margins(y=0.1)
    return picture(axes)


def _day(text: str) -> int:
    return date.fromisoformat(text).toordinal()
