"""Faults between a spec's keys: those that don't fit the task, or each other."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from evalreport.inputs.columns.times import seconds_of
from evalreport.messages import phrase
from evalreport.preflight.decision_checks import check_decisions
from evalreport.preflight.file_checks import check_reading
from evalreport.preflight.fit import misfits, unknown_name, unused
from evalreport.preflight.gate_checks import check_gate
from evalreport.preflight.measure_checks import check_measures
from evalreport.preflight.metric_choice import gives
from evalreport.preflight.model_checks import check_model
from evalreport.schemes import SCHEMES, scheme_of
from evalreport.spec.faults import Fault, KeyPath, named
from evalreport.spec.model import Dataset, SliceBy, Spec
from evalreport.tasks import task_of


def cross_check(spec: Spec) -> Iterator[Fault]:
    yield from misfits(spec, spec, ())
    yield from unknown_name(spec.baseline, spec.models, ("baseline",), "model")
    yield from task_of(spec).check(spec)
    if spec.missing.predictions == "wrong" and "invalid" not in task_of(spec).keys:
        message = f"`missing.predictions` is 'wrong', but a {spec.task} task has no wrong labels."
        yield Fault(("missing", "predictions"), message, "Use refuse or drop.")
    yield from _check_validation(spec)
    yield from _check_slices("slices", spec.slices)
    yield from _check_slices("fairness", spec.fairness)
    if spec.fairness and not any("labels" in gives(spec, model) for model in spec.models):
        yield Fault(
            ("fairness",), "`fairness` compares labels, and no model gives any.", "Set a `threshold`, or `tune`."
        )
    if len({by.columns for by in spec.fairness}) < len(spec.fairness):
        yield Fault(("fairness",), "`fairness` lists the same column twice.", "Keep one entry for it.")
    yield from check_decisions(spec)
    yield from check_measures(spec)
    for name, dataset in spec.datasets.items():
        yield from _check_dataset(spec, dataset, ("datasets", name))
    for name, model in spec.models.items():
        yield from check_model(spec, model, ("models", name))
    for index, gate in enumerate(spec.gates):
        yield from check_gate(spec, gate, ("gates", index))


def _check_dataset(spec: Spec, dataset: Dataset, at: KeyPath) -> Iterator[Fault]:
    yield from misfits(spec, dataset, at)
    task = task_of(spec)
    if dataset.features and not (spec.has_estimators or task.compares_rows):
        here = (*at, "features")
        yield unused(here, phrase("{key} is unused: no model has an `estimator`.", key=named(here)))
    if isinstance(dataset.target, tuple) and not task.label_sets:
        remedy = "Name one column. For several, list the file under `datasets` once for each, or write a spec for each."
        remedy += " If they are 0/1 labels, set `task: multilabel`." * ("probability" in task.keys)
        message = f"{named((*at, 'target'))} is a list, but a {spec.task} task has one target."
        yield Fault((*at, "target"), message, remedy)
    if dataset.label_separator == "":
        yield Fault((*at, "label_separator"), f"{named((*at, 'label_separator'))} is empty.", 'Quote it, as in "|".')
    for column in dataset.features or ():
        if column in dataset.target_columns:
            message = f"The target {column!r} is among {named((*at, 'features'))}, which gives the answer away."
            yield Fault((*at, "features"), message, "Remove it from `features`.")
    yield from check_reading(dataset, [dataset.path], at)


def _check_validation(spec: Spec) -> Iterator[Fault]:
    validation, scheme = spec.validation, scheme_of(spec)
    for name, dataset in spec.datasets.items() if scheme.follows_time else ():
        if dataset.time is None:
            at = ("datasets", name)
            yield Fault(
                at,
                f"`scheme: {scheme.name}` needs the rows' order, and {named(at)} has no `time`.",
                "Name that column.",
            )
    if "blocks" in validation.model_fields_set and not any(
        each.time and not each.group for each in spec.datasets.values()
    ):
        yield unused(
            ("validation", "blocks"), phrase("`validation.blocks` is unused: no dataset has `time` without `group`.")
        )
    if scheme.follows_time and (validation.repeats or 1) > 1:
        yield Fault(
            ("validation", "repeats"), "Rolling splits are not random, so they have no `repeats`.", "Remove it."
        )
    for key in sorted(validation.model_fields_set):
        owners = [name for name, each in SCHEMES.items() if key in each.keys]
        if owners and key not in scheme.keys:
            message = phrase(
                "`validation.{key}` is unused: it belongs to {owner}, and the scheme is {scheme}. "
                "Set `scheme: {owner}`, or remove `{key}`.",
                key=key,
                owner=owners[0],
                scheme=scheme.name,
            )
            yield unused(("validation", key), message)
        elif key in scheme.training_keys and not (validation.plan or validation.split or spec.has_estimators):
            message = phrase(
                "`validation.{key}` is unused: with no `plan`, `split` or `estimator`, all rows are tested once.",
                key=key,
            )
            if key == "repeats":
                message = phrase("{unused} `resamples` sets the number of resamples.", unused=message)
            yield unused(("validation", key), message)


def _check_slices(key: str, entries: Sequence[SliceBy]) -> Iterator[Fault]:
    seen: set[object] = set()
    for index, by in enumerate(entries):
        at = (key, index)
        if (by.edges or by.every) and len(by.columns) > 1:
            yield Fault((*at, "column"), f"{named(at)} cuts several columns.", "Name one.")
        if by.edges and by.every:
            yield Fault(at, f"{named(at)} has both `edges` and `every`.", "Write an entry for each.")
        edges = seconds_of(list(map(str, by.edges))).tolist() if by.has_dates else list(map(float, by.edges))
        if any(map(math.isnan, edges)):
            yield Fault((*at, "edges"), f"Not every edge of {by.columns[0]!r} is a date.", "Write each as 2024-01-31.")
        elif any(low >= high for low, high in pairwise(edges)):
            yield Fault((*at, "edges"), f"The edges of {by.columns[0]!r} don't rise.", "List them from low to high.")
        # A week is named as its first day is.
        period = {"week": "day", "year": None}.get(by.every or "", by.every)
        bands = {(frozenset(by.columns), period, band) for band in pairwise((-math.inf, *edges, math.inf))}
        if bands & seen:
            yield Fault(at, f"`{key}` holds a slice of {' and '.join(map(repr, by.columns))} twice.", "Remove one.")
        seen |= bands
