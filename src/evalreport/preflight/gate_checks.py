"""Faults between the keys of one gate."""

from collections.abc import Iterator
from typing import get_args

from evalreport.messages import phrase
from evalreport.preflight.fit import misfits, unknown_name, unused
from evalreport.results import Rule
from evalreport.spec.faults import Fault, KeyPath, named
from evalreport.spec.model import Gate, Spec

# Each of these keys has an effect only beside one of some others.
_COMPANIONS = (
    ("bound", ("min", "max")),
    ("margin", ("not_worse_than",)),
    ("not_worse_than", ("margin",)),
    ("window", ("max_drop",)),
    ("min_rows", ("slices",)),
    ("min_positives", ("slices",)),
)


def check_gate(spec: Spec, gate: Gate, at: KeyPath) -> Iterator[Fault]:
    yield from misfits(spec, gate, at)
    yield from unknown_name(gate.dataset, spec.datasets, (*at, "dataset"), "dataset")
    for key in ("model", "beats", "not_worse_than", "no_harm"):
        yield from unknown_name(getattr(gate, key), spec.models, (*at, key), "model")

    given = {key for key in gate.model_fields_set if getattr(gate, key) is not False}
    rules = [rule for rule in get_args(Rule) if rule in given]
    if not rules:
        yield Fault(at, f"{named(at)} has no rule.", f"Give it one of {', '.join(get_args(Rule))}.")
    if len(rules) > 1:
        yield Fault(at, f"{named(at)} has the rules {' and '.join(rules)}.", "Write a gate for each rule.")
    for key, companions in _COMPANIONS:
        if key in given and given.isdisjoint(companions):
            message = f"{named(at)} has `{key}` without `{'` or `'.join(companions)}`."
            yield Fault((*at, key), message, f"Add that, or remove `{key}`.")

    rival = gate.rival
    if rival and set([gate.model] if gate.model else spec.models) == {rival}:
        yield Fault(at, f"{named(at)} compares {rival!r} with itself alone.", "Hold another model against it.")
    if gate.slices and not spec.slices:
        yield Fault(
            (*at, "slices"), f"{named(at)} holds in every slice, but there are none.", "Add `slices` to the spec."
        )
    if gate.max_drop is not None and spec.history is None:
        advice = phrase(
            "{key} has `max_drop`, but no runs are kept to compare with. Add `history: FOLDER` to the spec.",
            key=named(at),
        )
        yield unused((*at, "max_drop"), advice)
