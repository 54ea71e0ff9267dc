"""Reliability diagrams."""

from collections.abc import Iterator

from evalreport.exhibits.subject import Subject
from evalreport.results import Reliability
from evalreport.tallies.losses import Calibration


def reliability(subject: Subject) -> Iterator[Reliability]:
    for model in subject.models_with("probability"):
        bins = Calibration.count(subject.rows, model, None).exact
        predicted, observed = (
            [float(total / rows) if rows else None for total, rows in zip(totals, bins.rows, strict=True)]
            for totals in (bins.expected, bins.observed)
        )
        yield Reliability(
            dataset=subject.dataset, model=model, count=bins.rows.tolist(), predicted=predicted, observed=observed
        )
