"""What could make the verdict wrong, most pressing first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from evalreport.drawing.dataset_view import DatasetView
from evalreport.drawing.overview import merit
from evalreport.drawing.review import Review
from evalreport.report.verdict import Finding, head_to_head
from evalreport.results import Comparison, Definition, Notice

# Below this share of positives, these metrics are decided by the negatives.
_RARE = 0.05
_BLIND_TO_RARITY = ("accuracy", "error_rate", "hamming_loss", "roc_auc")


def watch_findings(review: Review) -> Iterator[Finding]:
    def everywhere(check: Callable[[DatasetView], Iterator[Finding]]) -> Iterator[Finding]:
        return (finding for view in review.datasets for finding in check(view))

    yield from everywhere(_below_chance)
    yield from _notices(notice for notice in review.results.warnings if notice.urgent)
    yield from everywhere(_weak_contenders)
    yield from _notices(notice for notice in review.results.warnings if not notice.urgent)
    for check in (_undefined, _off_ideal, _rare_positives, _disagreements, _weak_losers):
        yield from everywhere(check)


def _weak_spots(view: DatasetView) -> Iterator[Finding]:
    """Slices and classes where a model is significantly worse than the baseline."""
    losses: dict[tuple[str, str], list[Comparison]] = defaultdict(list)
    for pair in view.results.comparisons:
        if pair.verdict == "worse" and (pair.slice or pair.class_ is not None):
            losses[pair.model, "slice" if pair.slice else "class"].append(pair)
    for model in view.ranked:
        overall = view.comparison(model, view.review.primary.name)
        for part in ("slice", "class"):
            if not (pairs := losses.get((model, part))):
                continue
            # Metrics come in the spec's order, so this is the one that matters most.
            metric = min((pair.metric for pair in pairs), key=lambda name: _position(view, name))
            worst = sorted((p for p in pairs if p.metric == metric), key=lambda p: -abs(p.difference or 0))
            others = list(dict.fromkeys(pair.metric for pair in pairs if pair.metric != metric))
            facts = {"part": part, "pairs": worst, "other_metrics": others, "overall": overall}
            yield Finding("weak_spot", facts, view.name)


def _loses_overall(spot: Finding) -> bool:
    return spot.facts["overall"] is not None and spot.facts["overall"].verdict == "worse"


def _weak_contenders(view: DatasetView) -> Iterator[Finding]:
    return (spot for spot in _weak_spots(view) if not _loses_overall(spot))


def _weak_losers(view: DatasetView) -> Iterator[Finding]:
    """That a model which loses overall also loses in places is no surprise, so all such share one sentence."""
    beaten = list(filter(_loses_overall, _weak_spots(view)))
    if len(beaten) == 1:
        yield beaten[0]
    elif beaten:
        models = list(dict.fromkeys(finding.facts["overall"].model for finding in beaten))
        parts = list(dict.fromkeys(finding.facts["part"] for finding in beaten))
        yield Finding("weak_throughout", {"models": models, "parts": parts}, view.name)


def _position(view: DatasetView, metric: str) -> int:
    names = [*view.results.reported, *(each.name for each in view.class_metrics), metric]
    return names.index(metric)


def _below_chance(view: DatasetView) -> Iterator[Finding]:
    """Models whose ROC AUC lies clearly under 0.5, unless a warning says so already."""
    warned = {n.model for n in view.review.results.warnings if n.code == "below_chance" and n.dataset == view.name}
    records = (view.record(model, "roc_auc") for model in view.ranked if model not in warned)
    if models := [record.model for record in records if record and record.high is not None and record.high < 0.5]:
        yield Finding("below_chance", {"models": models}, view.name)


def _off_ideal(view: DatasetView) -> Iterator[Finding]:
    """Such as a calibration slope that is clearly not 1. A miss of the total has a warning of its own."""
    for metric in view.review.reported:
        if metric.better == "nearer_ideal" and metric.name != "oe_ratio":
            for record in view.records(view.featured(4), metric.name):
                if record.low is not None and record.high is not None and not record.low <= metric.ideal <= record.high:
                    yield Finding("off_ideal", {"record": record, "metric": metric}, view.name)


def _rare_positives(view: DatasetView) -> Iterator[Finding]:
    share = view.positive_share
    if share and share < _RARE and view.review.primary.name in _BLIND_TO_RARITY:
        yield Finding("rare_positives", {"share": share}, view.name)


def _disagreements(view: DatasetView) -> Iterator[Finding]:
    """Metrics on which a model's standing is significantly the opposite of its standing on the primary one."""
    primary, *others = view.review.reported
    leader, baseline = view.verdict.leader, view.results.baseline
    for model in view.ranked:
        if (main := view.comparison(model, primary.name)) is None:
            continue
        pairs = [(metric, view.comparison(model, metric.name)) for metric in others]
        wins = [metric.label for metric, pair in pairs if pair and pair.verdict == "better"]
        losses = [metric.label for metric, pair in pairs if pair and pair.verdict == "worse"]
        if main.verdict == "better":
            wins = [primary.label]
        elif main.verdict == "worse":
            losses = [primary.label]
        is_tie = main.verdict == "inconclusive" and main.p_adjusted is not None
        if wins and losses:
            yield Finding("trade_off", {"model": model, "wins": wins, "losses": losses}, view.name)
        elif is_tie and (losses or (model != leader and leader == baseline and wins)):
            yield Finding("decided_elsewhere", {"model": model, "wins": wins, "losses": losses}, view.name)
    if leader is not None:
        others = [metric for metric in others if metric.better != "neither"]
        rivals: dict[str, list[str]] = defaultdict(list)
        for metric in others:
            best = view.ordered_by(metric)[0]
            if _ahead_untested(view, metric, best, leader):
                rivals[best].append(metric.label)
        for rival, labels in rivals.items():
            yield Finding("other_leader", {"model": rival, "leader": leader, "metrics": labels}, view.name)


def _ahead_untested(view: DatasetView, metric: Definition, rival: str, leader: str) -> bool:
    """Whether a rival that no test sets against the leader is ahead of it, by more than their intervals allow."""
    pair = head_to_head(view, rival, leader, metric.name)
    theirs, ours = view.record(rival, metric.name), view.record(leader, metric.name)
    if (pair and pair.p_adjusted is not None) or not theirs or not ours or ours.value is None:
        return False
    if theirs.low is None or theirs.high is None or ours.low is None or ours.high is None:
        apart = True
    else:
        apart = theirs.low > ours.high or theirs.high < ours.low
    return apart and merit(metric, theirs.value) > merit(metric, ours.value)


def _notices(notices: Iterable[Notice]) -> Iterator[Finding]:
    """The engine's warnings; one that is repeated for several datasets or models is told once."""
    alike: dict[str, list[Notice]] = defaultdict(list)
    for notice in notices:
        alike[notice.message].append(notice)
    for message, group in alike.items():
        datasets = list(dict.fromkeys(notice.dataset for notice in group if notice.dataset))
        models = list(dict.fromkeys(each.model for each in group if each.model and each.model not in message))
        yield Finding("notice", {"message": message, "datasets": datasets, "models": models})


def _undefined(view: DatasetView) -> Iterator[Finding]:
    """Models that the verdict passes over, because the primary metric is undefined for them."""
    if view.verdict.leader is not None:
        for model in view.ranked:
            record = view.record(model, view.review.primary.name)
            if record and record.value is None:
                yield Finding("unranked", {"record": record}, view.name)
