"""A regression model's errors, as points or densities."""

from collections.abc import Iterator

import numpy as np

from evalreport.exhibits.histograms import bin_of, even_edges
from evalreport.exhibits.subject import MOST_POINTS, Subject
from evalreport.results import Density, Histogram, Line, Record, Residuals
from evalreport.sample import Sample, Values, given
from evalreport.tallies.rows import Rows
from evalreport.tallies.table import Entries, tabulate

_BINS = 48
_ACTUAL, _PREDICTED, _ERROR = range(3)


def regression_exhibits(subject: Subject) -> Iterator[Record]:
    rows, models = subject.rows, subject.models_with("labels")

    def extremes(sample: Sample) -> Values:
        """Negated lows and highs, so that one maximum combines both."""
        axes = (_axes(sample, model) for model in models)
        ends = [[(-a).max(axis=1, initial=-np.inf), a.max(axis=1, initial=-np.inf)] for a in axes]
        return np.asarray(np.max(ends, axis=0))

    negated_lows, highs = rows.reduce(extremes, lambda first, second: np.maximum(first, second))
    if not np.isfinite([negated_lows, highs]).all():
        return
    # All models share their bins, so that their figures can be compared.
    values = even_edges(-negated_lows[:_ERROR].max(), highs[:_ERROR].max(), _BINS)
    errors = even_edges(-negated_lows[_ERROR], highs[_ERROR], _BINS)
    few = rows.reduce(len) <= MOST_POINTS
    for model in models:
        spread = _density(rows, model, (_PREDICTED, values), (_ERROR, errors))
        yield Residuals(
            dataset=subject.dataset,
            model=model,
            points=_points(rows, model) if few else None,
            fit=None if few else _density(rows, model, (_ACTUAL, values), (_PREDICTED, values)),
            spread=None if few else spread,
            errors=Histogram(edges=errors.tolist(), counts=np.sum(spread.counts, axis=0).tolist()),
        )


def _axes(sample: Sample, model: str) -> Values:
    actual, predicted = given(sample.target), given(sample.predictions[model].predicted)
    return np.stack([actual, predicted, predicted - actual])


def _points(rows: Rows, model: str) -> Line:
    axes = rows.reduce(lambda sample: _axes(sample, model), lambda first, second: np.hstack([first, second]))
    # Sorted, so that a point's place in the list does not lead back to its row.
    actual, predicted, _ = axes[:, np.lexsort(axes[::-1])]
    return Line(x=actual.tolist(), y=predicted.tolist())


def _density(rows: Rows, model: str, x: tuple[int, Values], y: tuple[int, Values]) -> Density:
    def entries(sample: Sample) -> list[Entries]:
        axes = _axes(sample, model)
        return [Entries(bin_of(axes[x[0]], x[1]) * _BINS + bin_of(axes[y[0]], y[1]))]

    counts = tabulate(rows, entries, _BINS * _BINS, None).reshape(_BINS, _BINS)
    return Density(x_edges=x[1].tolist(), y_edges=y[1].tolist(), counts=counts.tolist())
