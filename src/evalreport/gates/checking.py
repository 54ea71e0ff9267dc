"""Each gate on one dataset or slice, as records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast, get_args

from evalreport.errors import nearest
from evalreport.gates import rules
from evalreport.gates.thin_slices import too_small
from evalreport.history import Entry, key_of, recent_values
from evalreport.inference.estimates import Assessment, Quantity
from evalreport.intervals.evidence import Estimate
from evalreport.label_matching import Matcher
from evalreport.messages import Message, phrase
from evalreport.metrics.catalog import ROW_COUNTS
from evalreport.preflight.metric_choice import gate_metric
from evalreport.results import GateRecord, Notice, Record, Rule, SliceSize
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
    assess: Callable[[Quantity], Assessment]


def check_gates(spec: Spec, scope: Scope, past: Sequence[Entry]) -> Iterator[Record]:
    """The records of each gate that applies here, and any warning about them."""
    for index, gate in enumerate(spec.gates):
        if spec.holds(gate, scope.dataset) and (gate.slices or scope.slice is None):
            for model in [gate.model] if gate.model else spec.models:
                if model != (gate.beats or gate.not_worse_than):
                    yield from _check(spec, index, model, scope, past)


def _check(spec: Spec, index: int, model: str, scope: Scope, past: Sequence[Entry]) -> Iterator[Record]:
    gate, metric, confidence = spec.gates[index], gate_metric(spec, index), spec.validation.confidence
    rule: Rule = next(rule for rule in get_args(Rule) if getattr(gate, rule) is not None)
    name, slice_ = metric.name if metric else gate.metric, scope.slice.slice if scope.slice else None
    classes = scope.rows.outline.classes
    position = None if gate.class_ is None else Matcher(classes)(gate.class_)
    class_ = gate.class_ if position is None or position == INVALID else classes[position]
    quantity = Quantity(metric, position) if metric else None
    if class_ is not None and position == INVALID:
        found = Estimate(None, note=_no_such_class(class_, classes))
    elif quantity is None:
        found = Estimate(scope.counts[name], scope.counts[name], scope.counts[name])
    else:
        found = scope.assess(quantity).estimates[model][quantity]

    defined = metric.definition() if metric else ROW_COUNTS[name]
    label = (
        phrase("number of {rows}", rows=defined.label)
        if name.endswith("rows") and not metric
        else cast(Message, defined.label)
    )
    rival = gate.beats or gate.not_worse_than
    if metric and scope.slice and (shortfall := too_small(gate, metric, model, scope.slice, scope.rows)):
        judgement: rules.Judgement = None, phrase("Skipped: {reason}.", reason=shortfall)
    elif found.value is None:
        judgement = rules.unevaluated(phrase("{metric} is undefined", metric=label), found.note)
    elif quantity and rival:
        difference = scope.assess(quantity).compare(quantity, model, rival)
        rows, has_runs = int(scope.counts["rows"]), any(map(scope.rows.outline.runs_of, (model, rival)))
        judgement = rules.against_rival(gate, quantity.metric, rival, difference, confidence, rows, has_runs)
    elif rule != "max_drop":
        judgement = rules.against_limit(gate, label, found, confidence)
    elif earlier := recent_values(past, key_of(scope.dataset, model, name, class_, slice_), gate.window):
        judgement = rules.against_history(gate, defined, label, found, earlier)
    elif past:
        judgement = None, phrase("Skipped: no kept run has a value of {metric} to compare with.", metric=label)
        yield _without_history(scope, model, name)
    else:
        judgement = True, phrase("There is no history of {metric} to compare with yet.", metric=label)
    yield GateRecord(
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


def _no_such_class(name: str, classes: Sequence[str]) -> Message:
    if near := nearest(name, classes):
        return phrase("there is no class {name}. Did you mean {near}?", name=repr(name), near=repr(near))
    return phrase("there is no class {name}", name=repr(name))


def _without_history(scope: Scope, model: str, metric: str) -> Notice:
    message = (
        phrase("The history holds no {metric} of {model} in some slices, so `max_drop` checked nothing there.")
        if scope.slice
        else phrase(
            "The history holds no {metric} of {model}, so `max_drop` checked nothing. Was it or the dataset renamed?"
        )
    ).given(metric=metric, model=model)
    return Notice(code="gate_without_history", message=message, dataset=scope.dataset, model=model, urgent=True)
