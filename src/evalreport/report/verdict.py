"""What the report concludes. Each finding names a macro in templates/sentences, and holds its arguments."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalreport.drawing.dataset_view import DatasetView
from evalreport.drawing.review import Review
from evalreport.formatting import digits_for_differences
from evalreport.intervals.distributions import detectable
from evalreport.results import NEEDS, Comparison, Outcome

# With more datasets than this, the overview table gives each one's verdict.
_MOST_SPELLED_OUT = 3
_OPPOSITE: dict[Outcome, Outcome] = {"better": "worse", "worse": "better", "inconclusive": "inconclusive"}


@dataclass(frozen=True)
class Finding:
    kind: str
    facts: dict[str, Any]
    dataset: str | None = None


def verdict_findings(review: Review) -> Iterator[Finding]:
    if review.primary.better == "neither" or review.tested[0].role != "test":
        yield Finding("undecided", {"has_test": review.tested[0].role == "test"})
        return
    if len(review.datasets) > 1:
        yield from _across_datasets(review)
    if len(review.datasets) <= _MOST_SPELLED_OUT:
        for view in review.datasets:
            yield from _on_dataset(view)


def head_to_head(view: DatasetView, model: str, other: str, metric: str) -> Comparison | None:
    """The model's difference from the other, whichever way round the results hold it."""
    if stored := view.comparison(other, metric, against=model):
        turned = {"difference": stored.difference, "low": stored.high, "high": stored.low}
        return stored.model_copy(
            update={key: None if number is None else -number for key, number in turned.items()}
            | {"model": model, "baseline": other, "verdict": _OPPOSITE[stored.verdict]}
        )
    return view.comparison(model, metric, against=other)


def clear_winner(view: DatasetView) -> str | None:
    """The leader, if it is significantly better than the runner-up."""
    leader, runner_up = view.verdict.leader, view.verdict.runner_up
    pair = head_to_head(view, leader, runner_up, view.verdict.metric) if leader and runner_up else None
    return leader if pair and pair.verdict == "better" else None


def hesitation(pair: Comparison, confidence: float) -> str | None:
    """Why a comparison is inconclusive although its interval excludes zero: the `adjustment`, or the `test`."""
    if pair.p_value is None or pair.low is None or pair.high is None:
        return None
    if pair.verdict != "inconclusive" or pair.low <= 0 <= pair.high:
        return None
    return "adjustment" if pair.p_value < 1 - confidence else "test"


def _across_datasets(review: Review) -> Iterator[Finding]:
    ranking = next((each for each in review.results.rankings if each.metric == review.primary.name), None)
    if len(review.models) == 1:
        records = [view.record(review.models[0], review.primary.name) for view in review.datasets]
        defined = sorted((each for each in records if each and each.value is not None), key=lambda r: r.value or 0)
        yield Finding("alone_across", {"records": defined})
        return
    # A tie counts for each model in it.
    leads = Counter(model for model in review.ranked for view in review.datasets if view.is_best(model, review.primary))
    clear = Counter(map(clear_winner, review.datasets))
    findings = [Finding("wins", {"wins": [(model, count, clear[model]) for model, count in leads.most_common()]})]
    if ranking and ranking.mean_ranks:
        order = sorted(ranking.mean_ranks.items(), key=lambda entry: entry[1])
        gap, alpha = ranking.critical_difference, 1 - review.results.validation.confidence
        behind = [model for model, rank in order if gap is not None and rank - order[0][1] > gap]
        # A test over datasets leads only if it found something. On a few it can't, whatever the values.
        if ranking.test == "wilcoxon" and 2 / 2**ranking.datasets >= alpha:
            findings.append(Finding("too_few_to_rank", {"ranking": ranking}))
        else:
            place = int(ranking.p_value is None or ranking.p_value >= alpha)
            findings.insert(place, Finding("ranking", {"ranking": ranking, "order": order, "behind": behind}))
    yield from findings


def _on_dataset(view: DatasetView) -> Iterator[Finding]:
    metric, baseline = view.verdict.metric, view.results.baseline
    leader, runner_up = view.verdict.leader, view.verdict.runner_up
    if leader is None:
        # A model that lacks the metric's columns does not show what is wrong with the data.
        records = view.records([baseline, *view.ranked], metric)
        telling = min(records, key=lambda record: getattr(record.note, "code", None) == NEEDS.code, default=None)
        yield Finding("undefined", {"record": telling}, view.name)
    elif runner_up is None:
        yield Finding("alone", {"record": view.record(leader, metric)}, view.name)
    else:
        first = _duel(view, leader, runner_up)
        findings = [first, *_detectable(view, first)]
        third = baseline not in (leader, runner_up) and view.value(baseline, metric) is not None
        if third and len(view.review.tested) == 1:
            second = _duel(view, leader, baseline)
            # A win over the baseline matters more than a tie with the runner-up.
            findings.insert(0 if second.kind == "beats" and first.kind != "beats" else len(findings), second)
        yield from findings


def _detectable(view: DatasetView, duel: Finding) -> Iterator[Finding]:
    pair = duel.facts["pair"]
    if duel.kind == "too_close" and len(view.review.tested) == 1 and pair.low is not None and pair.low < pair.high:
        size = detectable(pair.low, pair.high, view.results.validation.confidence)
        yield Finding("detectable", {"size": size, "digits": duel.facts["lead_digits"]}, view.name)


def _duel(view: DatasetView, leader: str, other: str) -> Finding:
    metric = view.review.primary
    pair = head_to_head(view, leader, other, metric.name)
    if pair and pair.verdict == "worse":
        # The test can favour the other model where it is not made on the headline values.
        leader, other = other, leader
        pair = head_to_head(view, leader, other, metric.name)
    first, second = view.record(leader, metric.name), view.record(other, metric.name)
    facts: dict[str, Any] = {"first": first, "second": second, "pair": pair, "digits": view.digits(metric.name)}
    if pair is None or pair.difference is None or pair.p_adjusted is None:
        return Finding("untested", facts, view.name)
    # A lead is told as a positive number, whichever way the metric points.
    lead = pair if metric.better == "higher" else head_to_head(view, other, leader, metric.name)
    facts |= {
        "lead": lead,
        "lead_digits": digits_for_differences([pair], facts["digits"]),
        "hesitation": hesitation(pair, view.results.validation.confidence),
    }
    return Finding("beats" if pair.verdict == "better" else "too_close", facts, view.name)
