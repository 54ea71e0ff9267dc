"""Which sections a report has: those that the results have something for, and that the spec asks for."""

from collections.abc import Callable

from evalreport.results import Results, Section

_APPLIES: dict[Section, Callable[[Results], object]] = {
    "gates": lambda results: results.gates,
    "comparison": lambda results: results.comparisons,
    "pr": lambda results: any(curve.class_ is None for curve in results.curves),
    "roc": lambda results: any(curve.class_ is None for curve in results.curves),
    "decisions": lambda results: results.operating_points or results.matrices,
    "calibration": lambda results: results.reliability or results.score_distributions,
    "classes": lambda results: (
        any(record.class_ is not None for record in results.metrics)
        or any(curve.class_ is not None for curve in results.curves)
    ),
    "regression": lambda results: results.residuals,
    "clustering": lambda results: results.clusterings,
    "validation": lambda results: (
        results.distributions or results.rankings or any(dataset.splits for dataset in results.datasets)
    ),
    "slices": lambda results: any(dataset.slices for dataset in results.datasets),
    "trend": lambda results: any(len(trend.points) > 1 for trend in results.trends),
    "methods": lambda results: True,
}


def sections_of(results: Results) -> list[Section]:
    """In the order of `report.sections` where that is given."""
    wanted = _APPLIES if results.look.sections is None else dict.fromkeys(results.look.sections)
    return [section for section in wanted if _APPLIES[section](results)]
