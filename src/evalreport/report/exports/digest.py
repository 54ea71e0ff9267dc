"""The few tables and lines that both the terminal and summary.md show."""

from dataclasses import dataclass

from evalreport.drawing.dataset_view import DatasetView
from evalreport.drawing.review import Review
from evalreport.formatting import MISSING, format_estimate
from evalreport.messages import commas, joined_notes, phrase, plural, say, slice_name, worded
from evalreport.report.environment import heading
from evalreport.results import Definition, GateRecord, Results, records_of
from evalreport.sections.queries import DepthCurve


@dataclass(frozen=True)
class Board:
    dataset: str
    # As in "200 rows".
    size: str
    # The header, then one row per model, best first.
    cells: list[list[str]]


def leaderboards(review: Review, most_metrics: int) -> list[Board]:
    """The first metrics on the datasets that the report details. Only the primary one has its interval."""
    metrics = review.reported[:most_metrics]
    header = [say("Model"), *(heading(metric.label) for metric in metrics)]
    return [
        Board(
            view.name,
            _size(view),
            [header, *([model, *(_cell(view, model, metric) for metric in metrics)] for model in view.ranked)],
        )
        for view in review.detailed
    ]


def _size(view: DatasetView) -> str:
    count = view.summary.rows.evaluated
    is_ranking = bool(records_of(view.results, DepthCurve))
    return worded(plural(count, "{n} query", "{n} queries") if is_ranking else plural(count, "{n} row", "{n} rows"))


def _cell(view: DatasetView, model: str, metric: Definition) -> str:
    record, digits = view.record(model, metric.name), view.digits(metric.name)
    if record is None:
        return worded(MISSING)
    return format_estimate(record, digits) if metric == view.review.primary else digits.plain(record.value)


def gate_tally(results: Results) -> str:
    """As in `Gates: 1 failed, 4 passed.`"""
    outcomes = [gate.passed for gate in results.gates]
    words = {False: phrase("{n} failed"), True: phrase("{n} passed"), None: phrase("{n} skipped")}
    return say(
        "Gates: {counts}.",
        counts=commas(word.given(n=outcomes.count(key)) for key, word in words.items() if key in outcomes),
    )


def failed_gates(results: Results) -> list[str]:
    return [
        say(
            "{model} on {dataset}, {subject}: {detail}",
            model=gate.model,
            dataset=gate.dataset,
            subject=gate_subject(gate),
            detail=gate.detail,
        )
        for gate in results.gates
        if gate.passed is False
    ]


def gate_subject(gate: GateRecord) -> str:
    """What a gate holds. It has no measured number in it, so it is the same from night to night."""
    within = joined_notes(
        None if gate.class_ is None else phrase("class {name}", name=gate.class_),
        phrase("{text}", text=slice_name(gate.slice)) if gate.slice else None,
        phrase("by {columns}", columns=commas(gate.by)) if gate.by else None,
    )
    return phrase("{subject} ({parts})", subject=gate.metric, parts=within) if within else gate.metric
