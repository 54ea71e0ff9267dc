"""Each slice's values and its difference from the baseline."""

from evalreport.drawing.dataset_view import DatasetView
from evalreport.drawing.tables import Subset, worst_first
from evalreport.messages import phrase
from evalreport.sections.section import Section


def slices_worst_first(view: DatasetView) -> list[Subset]:
    sizes = enumerate(view.summary.slices)
    parts = [Subset(size.rows, place, slice=size.slice, positives=size.positives) for place, size in sizes]
    return worst_first(view, parts, view.review.primary)


SECTION = Section(
    name="slices",
    title=phrase("Slices"),
    tasks=None,
    tables={},
    compute=None,
    conclude=None,
    shown=lambda results: any(dataset.slices for dataset in results.datasets),
    figures={},
    helpers={"slices_worst_first": slices_worst_first},
)
