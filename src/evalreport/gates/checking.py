"""Each gate on one dataset or slice, as records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import cast, get_args

from evalreport.errors import nearest
from evalreport.gates import rules
from evalreport.gates.no_harm import HarmTest
from evalreport.gates.thin_slices import too_small
from evalreport.history import Entry, gate_key, recent_values
from evalreport.inference.estimates import Assessment, Quantity
from evalreport.intervals.evidence import Estimate
from evalreport.label_matching import Matcher
from evalreport.messages import Message, phrase, series
from evalreport.preflight.metric_choice import defined_count, gate_metric
from evalreport.results import Definition, Gap, GateRecord, Notice, Record, Rule, SliceSize
from evalreport.sample import INVALID
from evalreport.spec.model import Spec
from evalreport.tallies.rows import Rows


@dataclass(frozen=True)
class Scope:
    """A dataset or one of its slices, as the gates see it."""

    dataset: str
    slice: SliceSize | None
    rows: Rows
    # The values of ROW_COUNTS.
    counts: dict[str, float]
    # For at least the models named.
    assess: Callable[[Quantity, tuple[str, ...]], Assessment]
    gaps: Sequence[Gap] = ()


def check_gates(spec: Spec, scope: Scope, past: Sequence[Entry]) -> Iterator[Record]:
    """The records of each gate that applies here, and any warning about them."""
    for index, gate in enumerate(spec.gates):
        if spec.holds(gate, scope.dataset) and (gate.slices or scope.slice is None):
            for model in [gate.model] if gate.model else spec.models:
                if model != gate.rival:
                    yield from _check(spec, index, model, scope, past)


def _check(spec: Spec, index: int, model: str, scope: Scope, past: Sequence[Entry]) -> Iterator[Record]:
    gate, metric, confidence = spec.gates[index], gate_metric(spec, index), spec.validation.confidence
    defined = metric.definition() if metric else defined_count(spec, gate.metric)
    classes = scope.rows.outline.classes
    position = None if gate.class_ is None else Matcher(classes)(gate.class_)
    class_ = gate.class_ if position is None or position == INVALID else classes[position]
    quantity = Quantity(metric, position) if metric else None
    involved = tuple(filter(None, (gate.model, gate.rival))) if gate.model else tuple(spec.models)
    for by, label, found in _held(scope, model, involved, defined, quantity, class_):
        record = GateRecord(
            dataset=scope.dataset,
            model=model,
            metric=defined.name,
            class_=class_,
            slice=scope.slice.slice if scope.slice else None,
            by=by,
            rule=next(rule for rule in get_args(Rule) if getattr(gate, rule) is not None),
            position=index + 1,
            passed=None,
            detail="",
            value=found.value,
            low=found.low,
            high=found.high,
            limit=gate.max if gate.min is None else gate.min,
        )
        if metric and scope.slice and (shortfall := too_small(gate, metric, model, scope.slice, scope.rows)):
            judgement: rules.Judgement = None, phrase("Skipped: {reason}.", reason=shortfall)
        elif found.value is None:
            judgement = rules.unevaluated(phrase("{metric} is undefined", metric=label), found.note)
        elif quantity and gate.rival:
            difference = scope.assess(quantity, involved).compare(quantity, model, gate.rival)
            if gate.no_harm and difference.p_value is not None:
                yield HarmTest.model_construct(record=record, metric=metric, rival=gate.no_harm, difference=difference)
                continue
            rows = found.rows or int(scope.counts["rows"])
            has_runs = any(map(scope.rows.outline.runs_of, (model, gate.rival)))
            judgement = rules.against_rival(gate, quantity.metric, gate.rival, difference, confidence, rows, has_runs)
        elif gate.max_drop is None:
            judgement = rules.against_limit(gate, label, found, confidence)
        elif earlier := recent_values(past, gate_key(record), gate.window, defined):
            judgement = rules.against_history(gate, defined, label, found, earlier)
            sign = {"higher": -1, "lower": 1}.get(defined.better)
            record = record.model_copy(update={"drop_limit": sign and median(earlier) + sign * gate.max_drop})
        elif past:
            judgement = None, phrase("Skipped: no kept run has a value of {metric} to compare with.", metric=label)
            yield _without_history(record, past)
        else:
            judgement = True, phrase("There is no history of {metric} to compare with yet.", metric=label)
        yield record.model_copy(update={"passed": judgement[0], "detail": judgement[1]})


def _held(
    scope: Scope,
    model: str,
    involved: tuple[str, ...],
    defined: Definition,
    quantity: Quantity | None,
    class_: str | None,
) -> Iterator[tuple[list[str] | None, Message, Estimate]]:
    """Each value that a gate holds, with the columns that it compares by, if any, and its name in a sentence."""
    label = cast(Message, defined.label)
    if quantity and quantity.class_ == INVALID:
        yield None, label, Estimate(None, note=_no_such_class(class_ or "", scope.rows.outline.classes))
    elif quantity:
        yield None, label, scope.assess(quantity, involved).estimates[model][quantity]
    elif defined.name in scope.counts:
        count = scope.counts[defined.name]
        yield (
            None,
            label if defined.bounds[1] else phrase("number of {rows}", rows=label),
            Estimate(count, count, count),
        )
    else:
        for gap in scope.gaps:
            if (gap.model, gap.metric) == (model, defined.name):
                found = Estimate(gap.value, gap.low, gap.high, note=cast(Message | None, gap.note))
                yield gap.by, phrase("{metric} by {columns}", metric=label, columns=series(gap.by, 4)), found


def _no_such_class(name: str, classes: Sequence[str]) -> Message:
    if near := nearest(name, classes):
        return phrase("there is no class {name}. Did you mean {near}?", name=repr(name), near=repr(near))
    return phrase("there is no class {name}", name=repr(name))


def _without_history(gate: GateRecord, past: Sequence[Entry]) -> Notice:
    if gate.slice:
        message = phrase(
            "The history holds no {metric} of {model} in some slices, so `max_drop` checked nothing there."
        )
    elif any(gate_key(gate) in run.values for run in past):
        message = phrase("Every kept run left {metric} of {model} undefined, so `max_drop` checked nothing.")
    else:
        message = phrase(
            "The history holds no {metric} of {model}, so `max_drop` checked nothing. Was it or the dataset renamed?"
        )
    message = message.given(metric=gate.metric, model=gate.model)
    return Notice(code="gate_without_history", message=message, dataset=gate.dataset, model=gate.model, urgent=True)
