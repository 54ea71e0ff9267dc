"""How a model's values have moved since the reference dataset, bin by bin."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from evalreport.drawing.canvas import THIRD, Axes, plot
from evalreport.drawing.styles import FAINT, Style
from evalreport.messages import phrase, say
from evalreport.results import Record, records_of
from evalreport.sample import with_unlabelled
from evalreport.sections.section import Section, Subject
from evalreport.tallies.rows import without_rows
from evalreport.tallies.shift import count_in_bins


class ShiftedBins(Record):
    """The bins behind `psi`. There is one more than there are edges, and each holds its lower edge."""

    dataset: str
    model: str
    edges: list[float]
    shares: list[float]
    reference_shares: list[float]


def _compute(subject: Subject) -> Iterator[ShiftedBins]:
    compared = subject.spec.reference_dataset not in (None, subject.dataset)
    for model in subject.models_with("values") if compared else ():
        if reference := without_rows(subject.rows, model).reference:
            table, _ = count_in_bins(subject.rows.map(partial(with_unlabelled, model)), model, reference.edges, 0)
            if table.any():
                own, theirs = ((each.sum(axis=0) / each.sum()).tolist() for each in (table, reference.table))
                edges = reference.edges.tolist()
                yield ShiftedBins(
                    dataset=subject.dataset, model=model, edges=edges, shares=own, reference_shares=theirs
                )


def shifted_bins(bins: ShiftedBins, style: Style) -> Axes:
    axes, places = plot(THIRD, 1.6, say("The model’s value"), left=0.36), np.arange(len(bins.shares))
    axes.bar(places - 0.2, bins.reference_shares, 0.4, color=FAINT, alpha=0.6)
    axes.bar(places + 0.2, bins.shares, 0.4, color=style.colour)
    shown = range(0, len(bins.edges), max(1, len(bins.edges) // 2))
    axes.set_xticks([at + 0.5 for at in shown], [f"{bins.edges[at]:.3g}".replace("-", "−") for at in shown])
    axes.yaxis.set_major_formatter(lambda share, _: f"{share * 100:g}%")
    return axes


SECTION = Section(
    name="shift",
    title=phrase("Stability"),
    tasks=None,
    tables={"shifts": ShiftedBins},
    compute=_compute,
    conclude=None,
    shown=lambda results: records_of(results, ShiftedBins),
    figures={"shifted_bins": shifted_bins},
    helpers={},
    without_targets=True,
)
