"""Holding values to the spec's gates. A gate that can't be evaluated fails."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median
from typing import get_args

import numpy as np

from evalreport.errors import did_you_mean
from evalreport.history import Entry, key_of, loose_slice
from evalreport.inference.estimates import Assessment, Difference, Estimate, Quantity
from evalreport.inference.verdicts import gain, outcome
from evalreport.inputs.findings import counted, listed
from evalreport.inputs.labels import Matcher
from evalreport.inputs.slices import band_names
from evalreport.metrics import Metric
from evalreport.results import GateRecord, Notice, Rule, Slice, SliceSize
from evalreport.sample import INVALID
from evalreport.spec.metric_choice import gate_metric
from evalreport.spec.model import Gate, SliceBy, Spec
from evalreport.tallies.rows import Rows, once_each

Judgement = tuple[bool | None, str]


@dataclass(frozen=True)
class Scope:
    """A dataset or one of its slices, as the gates see it."""

    dataset: str
    slice: SliceSize | None
    classes: Sequence[str]
    # The values of ROW_COUNTS.
    counts: dict[str, int]
    rows: Rows
    assess: Callable[[Quantity], Assessment]


def check_gates(spec: Spec, scope: Scope, past: Sequence[Entry]) -> Iterator[GateRecord]:
    """The records of each gate that applies here."""
    for index, gate in enumerate(spec.gates):
        if gate.dataset in (None, scope.dataset) and (gate.slices or scope.slice is None):
            models = [gate.model] if gate.model else list(spec.models)
            for model in models:
                if model != (gate.beats or gate.not_worse_than):
                    yield _check(spec, index, model, scope, past)


def _check(spec: Spec, index: int, model: str, scope: Scope, past: Sequence[Entry]) -> GateRecord:
    gate, metric, confidence = spec.gates[index], gate_metric(spec, index), spec.validation.confidence
    rule: Rule = next(rule for rule in get_args(Rule) if getattr(gate, rule) is not None)
    name, slice_ = metric.name if metric else gate.metric, scope.slice.slice if scope.slice else None
    position = None if gate.class_ is None else Matcher(scope.classes)(gate.class_)
    class_ = gate.class_ if position is None or position == INVALID else scope.classes[position]
    quantity = Quantity(metric, position) if metric else None

    if class_ is not None and position == INVALID:
        found = Estimate(None, note=f"there is no class {class_!r}. {did_you_mean(class_, scope.classes)}".strip(" ."))
    elif quantity is None:
        count = scope.counts[name]
        found = Estimate(count, count, count)
    else:
        found = scope.assess(quantity).estimates[model][quantity]

    label = metric.label if metric else f"number of {name.replace('_', ' ')}"
    rival = gate.beats or gate.not_worse_than
    if metric and scope.slice and (shortfall := _too_small(gate, metric, model, scope.slice, scope.rows)):
        judgement: Judgement = None, f"Skipped: {shortfall}."
    elif found.value is None:
        judgement = _unevaluated(f"{label} is undefined", found.note)
    elif quantity and rival:
        difference = scope.assess(quantity).compare(quantity, model, rival)
        judgement = _against_rival(gate, quantity.metric, rival, difference, confidence)
    elif rule == "max_drop":
        key = key_of(scope.dataset, model, name, class_, slice_)
        # Runs that left the value undefined take no place in the window.
        values = (value for run in reversed(past) if (value := run.value(key)) is not None)
        if earlier := list(islice(values, gate.window)):
            judgement = _against_history(gate, metric, label, found, earlier)
        elif past:
            judgement = None, f"Skipped: no kept run has a value of {label} to compare with."
        else:
            judgement = True, f"There is no history of {label} to compare with yet."
    else:
        judgement = _against_limit(gate, label, found, confidence)
    return GateRecord(
        dataset=scope.dataset,
        model=model,
        metric=name,
        class_=class_,
        slice=slice_,
        rule=rule,
        position=index + 1,
        passed=judgement[0],
        detail=judgement[1],
        value=found.value,
        low=found.low,
        high=found.high,
        limit=gate.max if gate.min is None else gate.min,
    )


def _too_small(gate: Gate, metric: Metric, model: str, size: SliceSize, rows: Rows) -> str | None:
    if size.rows < max(gate.min_rows, 1):
        return f"the slice has {size.rows:,} of the {max(gate.min_rows, 1):,} rows required"
    rests_on = metric.declared.rests_on
    if size.positives is None or rests_on == "rows":
        return None
    classes = {"positives": size.positives, "negatives": size.rows - size.positives}
    kinds = {"both": tuple(classes), "flagged": ("positives",), "unflagged": ("negatives",)}.get(rests_on, (rests_on,))
    kind = min(kinds, key=classes.__getitem__)
    # Many false alarms say enough about precision, however few the positives are.
    predicted = _predicted_rows(rows, model, int(rests_on == "flagged")) if "flagged" in rests_on else 0
    if max(classes[kind], predicted) < gate.min_positives:
        return f"the slice has {classes[kind]:,} of the {gate.min_positives:,} {kind} required"
    return None


def _predicted_rows(rows: Rows, model: str, class_: int) -> int:
    return rows.reduce(lambda sample: int(np.count_nonzero(once_each(sample).predictions[model].predicted == class_)))


def vanished_slices(spec: Spec, dataset: str, present: Sequence[SliceSize], runs: Sequence[Entry]) -> list[SliceSize]:
    """The slices that these runs had and that now have no row, if a gate holds in slices."""
    if not any(gate.slices and gate.dataset in (None, dataset) for gate in spec.gates):
        return []
    known = {loose_slice(size.slice) for size in present}
    earlier = {loose_slice(values): values for run in runs for values in run.slices(dataset)}
    return [
        SliceSize(slice=values, rows=0)
        for key, values in earlier.items()
        if key not in known and any(_could_hold(by, values) for by in spec.slices)
    ]


def _could_hold(by: SliceBy, values: Slice) -> bool:
    """False for a slice of columns or edges that the spec no longer has."""
    return set(by.columns) == set(values) and (not by.edges or values[by.columns[0]] in band_names(by))


def history_notices(
    spec: Spec, dataset: str, gates: Sequence[GateRecord], present: Sequence[SliceSize], past: Sequence[Entry]
) -> Iterator[Notice]:
    """What gates could not see for want of history, or of rows that earlier runs had."""
    unchecked = defaultdict(list)
    for gate in gates:
        if gate.rule == "max_drop" and gate.passed is None and "no kept run" in gate.detail:
            unchecked[gate.model, gate.metric].append(gate.slice)
    for (model, metric), places in unchecked.items():
        where = "" if None in places else f" in {counted(len(places), 'slice', 'slices')}"
        message = (
            f"The history holds no {metric} of {model}{where}, so `max_drop` checked nothing there. "
            "Was a model, dataset or slice renamed?"
        )
        yield Notice(code="gate_without_history", message=message, dataset=dataset, model=model)
    window = max((gate.window for gate in spec.gates), default=1)
    if gone := vanished_slices(spec, dataset, present, past[-window:]):
        names = listed([", ".join(f"{column}: {value}" for column, value in size.slice.items()) for size in gone], 3)
        message = f"Recent runs had rows in the slice {names}, and this one has none."
        yield Notice(code="vanished_slice", message=message, dataset=dataset)


def _unevaluated(what: str, why: str | None) -> Judgement:
    reason = f" ({why})" if why else ""
    return False, f"Could not be checked: {what}{reason}."


def _against_limit(gate: Gate, label: str, found: Estimate, confidence: float) -> Judgement:
    at_least = gate.min is not None
    limit = gate.max if gate.min is None else gate.min
    held = (found.low if at_least else found.high) if gate.bound else found.value
    assert limit is not None
    if held is None:
        return _unevaluated(f"{label} has no interval", found.note or "`resamples` is 0")
    passed = _reaches(held, limit) if at_least else _reaches(limit, held)
    end = f"The {'lower' if at_least else 'upper'} {100 * confidence:g}% bound of" if gate.bound else "The"
    required = f"at least {_plain(limit, 12)} is required" if at_least else f"at most {_plain(limit, 12)} is allowed"
    return passed, f"{end} {label} is {_beside(held, limit)}; {required}."


def _against_rival(gate: Gate, metric: Metric, rival: str, found: Difference, confidence: float) -> Judgement:
    if gate.beats:
        if found.value is None or found.p_value is None:
            return _unevaluated(f"there is no test against {rival}", found.note)
        passed = outcome(metric, found.value, found.p_value, confidence) == "better"
        verdict = "significantly better" if passed else "not significantly better"
        gap = _plain(found.value, sign="+")
        return passed, f"The {metric.label} is {verdict} than that of {rival} ({gap}, p = {found.p_value:.2g})."
    if found.low is None or found.high is None:
        return _unevaluated(f"the difference from {rival} has no interval", found.note)
    margin, loss = gate.margin or 0.0, -min(gain(metric, found.low), gain(metric, found.high))
    passed = _reaches(margin, loss)
    worst = f"{_beside(loss, margin)} worse than" if loss > 0 else "no worse than"
    relation = "within" if passed else "beyond"
    return passed, f"At worst the {metric.label} is {worst} that of {rival}, {relation} the margin of {_plain(margin)}."


def _against_history(gate: Gate, metric: Metric | None, label: str, found: Estimate, earlier: list[float]) -> Judgement:
    assert found.value is not None and gate.max_drop is not None
    merit = metric.merit if metric else (lambda rows: rows if gate.metric == "rows" else -rows)
    usual = median(map(abs, earlier) if metric and metric.declared.better == "nearer_zero" else earlier)
    drop = merit(usual) - merit(found.value)
    runs = "the last run" if len(earlier) == 1 else f"the last {len(earlier)} runs"
    facts = f"The {label} is {_plain(found.value)} against a median of {_plain(usual)} in {runs}"
    if drop <= 0:
        return True, f"{facts}: no worse."
    facts += f": worse by {_beside(drop, gate.max_drop)}"
    if _reaches(gate.max_drop, drop):
        return True, f"{facts}, within the {_plain(gate.max_drop)} allowed."
    facts += f", more than the {_plain(gate.max_drop)} allowed"
    if found.low is None or found.high is None:
        return False, f"{facts}, with no interval to show that this is chance."
    nearest_zero = min(max(0.0, found.low), found.high)
    if max(map(merit, (found.low, found.high, nearest_zero))) >= merit(usual):
        return True, f"{facts}, but the median lies inside its interval, so this may be chance."
    return False, f"{facts}."


def _reaches(value: float, limit: float) -> bool:
    """At least the limit. A value that equals it on paper may fall short by rounding in its sums."""
    return value >= limit - 1e-12 * abs(limit)


def _beside(value: float, limit: float) -> str:
    """With as many digits as it takes to tell it from the limit."""
    return _plain(
        value, next((digits for digits in range(4, 13) if _plain(value, digits) != _plain(limit, digits)), 12)
    )


def _plain(number: float, digits: int = 4, sign: str = "") -> str:
    return f"{number:{sign},.0f}" if 10**digits <= abs(number) < 1e15 else f"{number:{sign},.{digits}g}"
