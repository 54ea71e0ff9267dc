"""Each slice's values and its difference from the baseline, one table for each entry of `slices`."""

from collections import defaultdict
from dataclasses import dataclass

from evalreport.drawing.dataset_view import DatasetView
from evalreport.drawing.tables import Subset, worst_first
from evalreport.label_matching import BLANK
from evalreport.messages import phrase
from evalreport.sections.section import Section
from evalreport.sections.slice_lines import slice_line

# A slice with fewer rows goes last, as its value says little.
_FEW_ROWS = 30


@dataclass(frozen=True)
class SliceTable:
    columns: list[str]
    kind: str
    # Every slice, in the order that the spec and the values give them.
    every: list[Subset]
    shown: list[Subset]
    models: list[str]
    # The slices in which some model is significantly worse than the baseline, on a metric other than the primary.
    other_losses: list[Subset]

    @property
    def in_line(self) -> list[Subset]:
        """The slices to draw as a line, if they have an order and are enough for one."""
        known = [part for part in self.every if BLANK not in (part.slice or {}).values()]
        return known if self.kind != "names" and len(known) >= (3 if self.kind == "periods" else 4) else []


def _subsets(view: DatasetView) -> list[Subset]:
    sizes = enumerate(view.summary.slices)
    return [Subset(size.rows, place, slice=size.slice, positives=size.positives) for place, size in sizes]


def slices_worst_first(view: DatasetView) -> list[Subset]:
    """For teams' own templates: the slices of all entries together."""
    return worst_first(view, _subsets(view), view.review.primary)


def slice_tables(view: DatasetView, most_rows: int) -> list[SliceTable]:
    """A slice or model with a significant loss is never cut, however many rows that takes."""
    entries, primary = defaultdict(list), view.review.primary
    for size, part in zip(view.summary.slices, _subsets(view), strict=True):
        entries[size.entry, size.kind, tuple(size.slice)].append(part)
    losses = [pair for pair in view.results.comparisons if pair.slice and pair.verdict == "worse"]
    tables = []
    for (_, kind, columns), parts in entries.items():
        own = [pair for pair in losses if any(pair.slice == part.slice for part in parts)]
        models = [m for m in view.review.models if m in view.featured(6) or any(pair.model == m for pair in own)]
        lost = [part for part in parts if any(pair.slice == part.slice for pair in own)]
        ranked = sorted(worst_first(view, parts, primary), key=lambda part: (part not in lost, part.rows < _FEW_ROWS))
        room = max(len(lost), 8, most_rows // len(models) // min(len(entries), 2))
        room = len(parts) if len(parts) <= 1.3 * room else room
        # Of many periods, the latest matter most.
        kept = (
            [*lost, *(part for part in reversed(parts) if part not in lost)][:room]
            if kind == "periods"
            else ranked[:room]
        )
        shown = kept if kind == "names" else [part for part in parts if part in kept]
        others = [
            part for part in shown if any(pair.slice == part.slice and pair.metric != primary.name for pair in own)
        ]
        tables.append(SliceTable(list(columns), kind, parts, shown, models, others))
    return tables


SECTION = Section(
    name="slices",
    title=phrase("Slices"),
    tasks=None,
    tables={},
    compute=None,
    conclude=None,
    shown=lambda results: any(dataset.slices for dataset in results.datasets),
    figures={"slice_line": slice_line},
    helpers={"slices_worst_first": slices_worst_first, "slice_tables": slice_tables},
)
