"""Faults between a spec's keys: those that don't fit the task, or each other."""

import math
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from evalreport.spec.fit import misfits, unknown_name
from evalreport.spec.forms import NUMBER, Fault, named, shown
from evalreport.spec.gate_checks import check_gate
from evalreport.spec.model import Dataset, KeyPath, Range, Spec
from evalreport.spec.model_checks import check_model


def cross_check(spec: Spec) -> Iterator[Fault]:
    yield from misfits(spec, spec, ())
    yield from unknown_name(spec.baseline, spec.models, ("baseline",), "model")
    yield from _check_classes(spec)
    yield from _check_validation(spec)
    yield from _check_slices(spec)
    for name, dataset in spec.datasets.items():
        yield from _check_dataset(spec, dataset, ("datasets", name))
    for name, model in spec.models.items():
        yield from check_model(spec, model, ("models", name))
    for index, gate in enumerate(spec.gates):
        yield from check_gate(spec, gate, ("gates", index))


def _check_classes(spec: Spec) -> Iterator[Fault]:
    if spec.task == "binary" and spec.classes and len(spec.classes) != 2:
        remedy = "List two, or set `task: multiclass`."
        yield Fault(("classes",), f"A binary task has two classes, but `classes` lists {len(spec.classes)}.", remedy)
    if spec.task == "multiclass" and spec.classes and len(spec.classes) == 1:
        yield Fault(("classes",), f"`classes` lists only {shown(spec.classes[0])}.", "List them all, as in [a, b, c].")
    if spec.missing.predictions == "wrong" and spec.task in ("regression", "clustering"):
        message = f"`missing.predictions` is 'wrong', but a {spec.task} task has no wrong labels."
        yield Fault(("missing", "predictions"), message, "Use refuse or drop.")


def _check_dataset(spec: Spec, dataset: Dataset, at: KeyPath) -> Iterator[Fault]:
    yield from misfits(spec, dataset, at)
    if spec.task == "clustering":
        if dataset.target is None and dataset.features is None:
            yield Fault(at, f"{named(at)} has neither `target` nor `features`.", "Clustering needs one or both.")
    elif dataset.target is None:
        yield Fault(at, f"{named(at)} has no `target`.", "Name the column of true values.")
    elif dataset.features and not spec.has_estimators:
        yield Fault((*at, "features"), f"{named((*at, 'features'))} is unused: no model has an `estimator`.", "", True)
    if isinstance(dataset.target, tuple) and spec.task != "multilabel":
        message = f"{named((*at, 'target'))} is a list, but a {spec.task} task has one target."
        yield Fault((*at, "target"), message, "Name one column, or set `task: multilabel`.")
    if dataset.label_separator == "":
        yield Fault((*at, "label_separator"), f"{named((*at, 'label_separator'))} is empty.", 'Quote it, as in "|".')
    targets = dataset.target if isinstance(dataset.target, tuple) else (dataset.target,)
    for column in dataset.features or ():
        if column in targets:
            message = f"The target {column!r} is among {named((*at, 'features'))}, which gives the answer away."
            yield Fault((*at, "features"), message, "Remove it from `features`.")
    for column, kept in dataset.where.items():
        if isinstance(kept, Range):
            yield from _check_range(kept, (*at, "where", column))


def _check_range(kept: Range, at: KeyPath) -> Iterator[Fault]:
    ends = {key: text for key, text in (("min", kept.min), ("max", kept.max)) if text is not None}
    values = [_number_or_date(text) for text in ends.values()]
    if not ends:
        yield Fault(at, f"{named(at)} is empty.", "Give a value, a list, or `min` and `max`.")
    for (key, text), value in zip(ends.items(), values, strict=True):
        if value is None:
            remedy = "It must be a number, or an ISO date such as 2024-01-31."
            yield Fault((*at, key), f"{named((*at, key))} is {shown(text)}.", remedy)
    if len(values) == 2 and values[0] and values[1]:
        if values[0][0] != values[1][0]:
            yield Fault(at, f"{named(at)} runs from {kept.min} to {kept.max}.", "Give two numbers or two dates.")
        elif values[0][1] > values[1][1]:
            yield Fault(at, f"{named(at)} keeps no row: {kept.min} is above {kept.max}.", "Swap `min` and `max`.")


def _number_or_date(text: str) -> tuple[str, float] | None:
    """Its kind, and its place in the order of that kind. Dates compare by the day."""
    if NUMBER.fullmatch(text):
        return "number", float(text)
    try:
        return "date", datetime.fromisoformat(text).toordinal()
    except ValueError:
        return None


def _check_validation(spec: Spec) -> Iterator[Fault]:
    validation = spec.validation
    given = validation.model_fields_set
    for key, scheme in (("folds", "kfold"), ("test_size", "holdout")):
        if key in given and validation.scheme != scheme:
            message = f"`validation.{key}` is unused: it belongs to {scheme}, and the scheme is {validation.scheme}."
            yield Fault(("validation", key), message, f"Set `scheme: {scheme}`, or remove `{key}`.", harmless=True)
    if validation.plan or validation.split or spec.has_estimators:
        return
    unused = {"holdout": {"test_size", "stratify"}, "kfold": set(), "bootstrap": {"stratify"}}[validation.scheme]
    for key in sorted(given & {"repeats", *unused}):
        message = f"`validation.{key}` is unused: with no `plan`, `split` or `estimator`, all rows are tested once."
        remedy = "`resamples` sets the number of resamples." if key == "repeats" else ""
        yield Fault(("validation", key), message, remedy, harmless=True)


def _check_slices(spec: Spec) -> Iterator[Fault]:
    seen: set[object] = set()
    for index, by in enumerate(spec.slices):
        at = ("slices", index)
        if list(by.edges) != sorted(by.edges):
            yield Fault((*at, "edges"), f"The edges of {by.columns[0]!r} don't rise.", "List them from low to high.")
        bands = {(frozenset(by.columns), band) for band in pairwise((-math.inf, *by.edges, math.inf))}
        if bands & seen:
            yield Fault(at, f"`slices` holds a slice of {' and '.join(map(repr, by.columns))} twice.", "Remove one.")
        seen |= bands
