"""The figures that templates can ask for. Each is drawn when first asked for, and kept for the PDF."""

from collections.abc import Callable

from evalreport.report.figures import canvas, clustering, curves, matrix, ranks, regression, scores, trend

_FIGURES: dict[str, Callable[..., str]] = {
    "precision_recall": curves.precision_recall,
    "roc": curves.roc,
    "class_curves": curves.class_curves,
    "split_curves": curves.split_curves,
    "against_threshold": scores.against_threshold,
    "reliability": scores.reliability,
    "score_distribution": scores.score_distribution,
    "histograms": scores.histograms,
    "heatmap": matrix.heatmap,
    "fit": regression.fit,
    "errors": regression.errors,
    "silhouettes": clustering.silhouettes,
    "projection": clustering.projection,
    "critical_difference": ranks.critical_difference,
    "trend": trend.trend,
}


class Gallery:
    def __init__(self) -> None:
        self._drawn: dict[str, str] = {}

    def __call__(self, figure: str, *arguments: object, **options: object) -> str:
        """The figure as a data: URI."""
        key = repr((figure, arguments, options))
        if key not in self._drawn:
            with canvas.house_style():
                self._drawn[key] = _FIGURES[figure](*arguments, **options)
        return self._drawn[key]
