"""Groups side by side: how often each is flagged, and the errors made on it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from evalreport.drawing.canvas import FULL, Axes, mark, plot, tick
from evalreport.drawing.styles import Style
from evalreport.formatting import format_share, slice_conditions
from evalreport.inference.estimates import Quantity
from evalreport.inference.fixed import FixedAssessment, assess_fixed
from evalreport.inference.gaps import Rate, lowest_ratio, mean_gap, widest_range
from evalreport.inference.runs import in_run, run_name
from evalreport.intervals.evidence import Estimate
from evalreport.messages import phrase, series, slice_name
from evalreport.metrics import Metric
from evalreport.metrics.decisions import selection_rate
from evalreport.metrics.one_class import fpr, precision, recall
from evalreport.results import Gap, Notice, Record, Slice, records_of
from evalreport.sample import Slicing
from evalreport.sections.section import Section, Subject
from evalreport.tallies.rows import in_slice

FEWEST_ROWS = 30
_RATES = {each.name: Quantity(Metric(each, task="binary")) for each in (selection_rate, recall, fpr, precision)}
# By the group's code in its slicing.
Groups = Mapping[int, FixedAssessment]


class GroupRate(Record):
    dataset: str
    model: str
    slice: Slice
    rows: int
    metric: str
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class _Gaps:
    """Of one run of a model."""

    ratio: Estimate
    odds: Estimate
    # By the rate's name, then the group's code.
    rates: Mapping[str, Mapping[int, Rate]]


def _compute(subject: Subject) -> Iterator[Record]:
    for index, slicing in enumerate(subject.rows.outline.slicings):
        if slicing.is_fairness:
            parts = (in_slice(subject.rows, index, code) for code in range(len(slicing.values)))
            groups = [assess_fixed(part, subject.design, list(_RATES.values())) for part in parts]
            for model in subject.gives:
                yield from _of_model(subject, model, slicing, groups)


def _of_model(subject: Subject, model: str, slicing: Slicing, groups: Sequence[FixedAssessment]) -> Iterator[Record]:
    for code, group in enumerate(groups if "labels" in subject.gives[model] else ()):
        for name, quantity in _RATES.items():
            rate = group.estimates[model][quantity]
            figures = {"value": rate.value, "low": rate.low, "high": rate.high}
            yield GroupRate(
                dataset=subject.dataset, model=model, slice=slicing.slice(code), rows=group.rows, metric=name, **figures
            )
    large = {code: group for code, group in enumerate(groups) if group.rows >= FEWEST_ROWS}
    runs = [_gaps(subject, model, slicing, own) for own in _each_run(subject, model, large)]
    ratio = mean_gap([run.ratio for run in runs], subject.design.confidence)
    odds = mean_gap([run.odds for run in runs], subject.design.confidence)
    for name, estimate in (("selection_ratio", ratio), ("equalized_odds_gap", odds)):
        figures = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
        yield Gap(
            dataset=subject.dataset, model=model, by=list(slicing.columns), metric=name, note=estimate.note, **figures
        )
    if subject.is_tested and odds.low:
        worst = int(np.argmax([run.odds.value or 0 for run in runs]))
        yield _notice(subject, model, worst, slicing, {name: runs[worst].rates[name] for name in ("recall", "fpr")})
    elif subject.is_tested and (ratio.high or 1) < 1:
        worst = int(np.argmin([run.ratio.value or 0 for run in runs]))
        yield _notice(subject, model, worst, slicing, {"selection_rate": runs[worst].rates["selection_rate"]})


def _each_run(subject: Subject, model: str, groups: Groups) -> list[Groups]:
    def of_run(group: FixedAssessment, run: int) -> FixedAssessment:
        return assess_fixed(in_run(group.source, model, run), subject.design, list(_RATES.values()), [model])

    runs = range(len(subject.rows.outline.runs_of(model)))
    return [{code: of_run(group, run) for code, group in groups.items()} for run in runs] or [groups]


def _gaps(subject: Subject, model: str, slicing: Slicing, large: Groups) -> _Gaps:
    selected, found, alarmed = (_rates(subject, model, name, large) for name in ("selection_rate", "recall", "fpr"))
    too_few = Estimate(None, note=phrase("under two groups have {n} rows and a value", n=FEWEST_ROWS))
    ratio = too_few if len(selected) < 2 else Estimate(None, note=phrase("no row was predicted positive"))
    if len(selected) > 1 and any(rate.value for rate, _ in selected.values()):
        ratio = lowest_ratio(list(selected.values()))
    gap = too_few
    if min(len(found), len(alarmed)) > 1:
        lacking = [slice_name(slicing.slice(code)) for code in large if code not in found or code not in alarmed]
        note = phrase("leaves out one rate of {groups}, for want of rows of a class", groups=series(lacking, 3))
        gap = replace(widest_range([list(found.values()), list(alarmed.values())]), note=note if lacking else None)
    return _Gaps(ratio, gap, {"selection_rate": selected, "recall": found, "fpr": alarmed})


def _rates(subject: Subject, model: str, name: str, groups: Groups) -> dict[int, Rate]:
    quantity, design = _RATES[name], subject.design
    defined = {code: group for code, group in groups.items() if group.estimates[model][quantity].value is not None}
    comparisons = max(1, len(defined) * (len(defined) - 1)) * (1 if name == "selection_rate" else 2)
    strict = replace(design, confidence=1 - (1 - design.confidence) / comparisons)
    return {
        code: (group.estimates[model][quantity], replace(group, design=strict).estimate(quantity, model))
        for code, group in defined.items()
    }


def _notice(
    subject: Subject, model: str, run: int, slicing: Slicing, kinds: Mapping[str, Mapping[int, Rate]]
) -> Notice:
    """Of the pair of groups that differ most surely."""
    pairs = [(name, pair) for name, rates in kinds.items() for pair in combinations(rates, 2)]
    name, pair = max(pairs, key=lambda each: widest_range([[kinds[each[0]][code] for code in each[1]]]).low or 0)
    (low, first), (high, second) = sorted((kinds[name][code][0].value or 0.0, code) for code in pair)
    message = {
        "recall": phrase("{model} finds {low} of the positives where {first}, and {high} where {second}."),
        "fpr": phrase("{model} flags {low} of the negatives where {first}, and {high} where {second}."),
        "selection_rate": phrase("{model} flags {low} of the rows where {first}, and {high} where {second}."),
    }[name]
    places = {"first": slice_conditions(slicing.slice(first)), "second": slice_conditions(slicing.slice(second))}
    who = run_name(subject.rows.outline, model, run)
    message = message.given(model=who, low=format_share(low), high=format_share(high), **places)
    return Notice(code="gap_between_groups", message=message, dataset=subject.dataset, model=model)


def rates_by(rates: Sequence[GroupRate], by: Sequence[str], models: Sequence[str], most: int | None) -> list[GroupRate]:
    """Those of one entry of `fairness`. Of too many groups, the largest."""
    own = [rate for rate in rates if list(rate.slice) == by and rate.model in models]
    sizes = {str(rate.slice): rate.rows for rate in own}
    kept = sorted(sizes, key=lambda group: -sizes[group])[:most]
    return [rate for rate in own if str(rate.slice) in kept]


def group_rates(rates: Sequence[GroupRate], styles: Sequence[Style], label: str) -> Axes:
    """One rate of each group, numbered from the top. `styles` has one entry for each rate."""
    groups, models = (
        list(dict.fromkeys(str(rate.slice) for rate in rates)),
        list(dict.fromkeys(rate.model for rate in rates)),
    )
    height = 0.42 + len(groups) * (0.12 + 0.07 * len(models))
    axes = plot(FULL / 4, height, label, left=0.2)
    for rate, style in zip(rates, styles, strict=True):
        y = groups.index(str(rate.slice)) + 1 + (models.index(rate.model) - (len(models) - 1) / 2) * 0.7 / len(models)
        if rate.value is not None:
            axes.plot(np.array([rate.low, rate.high], float), [y, y], color=style.colour, linewidth=0.8)
            mark(axes, [rate.value], [y], style, size=4.5)
    tick(axes.xaxis, 3)
    axes.set_yticks(range(1, len(groups) + 1))
    axes.set_ylim(len(groups) + 0.5, 0.5)
    return axes


SECTION = Section(
    name="fairness",
    title=phrase("Gaps between groups"),
    tasks=("binary",),
    tables={"group_rates": GroupRate},
    compute=_compute,
    conclude=None,
    shown=lambda results: records_of(results, GroupRate),
    figures={"group_rates": group_rates},
    helpers={
        "group_metrics": {name: each.metric.label for name, each in _RATES.items()},
        "fewest_in_group": FEWEST_ROWS,
        "rates_by": rates_by,
    },
    without_targets=True,
)
