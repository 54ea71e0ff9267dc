"""Faults between the keys of one model."""

from collections import Counter
from collections.abc import Iterator

from evalreport.messages import phrase
from evalreport.preflight.file_checks import check_reading
from evalreport.preflight.fit import misfits, unknown_name, unused
from evalreport.schemes import scheme_of
from evalreport.spec.faults import Fault, KeyPath, named, shown
from evalreport.spec.model import FileOptions, Model, Spec, is_by_class
from evalreport.tasks import task_of
from evalreport.tasks.task import OUTPUT_KEYS

_OF_A_FILE = ("id", *FileOptions.model_fields)


def check_model(spec: Spec, model: Model, at: KeyPath) -> Iterator[Fault]:
    task = task_of(spec)
    alien = [key for key in OUTPUT_KEYS if key not in task.outputs] + ["estimator"] * (task.training is None)
    remedy = f"Name its column with `{task.outputs[0]}`." if task.outputs else "Name its columns under `measures`."
    unfit = [
        Fault((*at, key), f"{named((*at, key))} does not apply to a {spec.task} task.", remedy)
        for key in _given(model, *alien)
    ]
    if unfit := unfit or list(misfits(spec, model, at)):
        yield from unfit
    elif model.estimator:
        yield from _check_estimator(model, at)
    else:
        yield from _check_outputs(spec, model, at)
        yield from _check_threshold(spec, model, at)
        yield from _check_lines(spec, model, at)
        yield from check_reading(model, model.path.values() if isinstance(model.path, dict) else [model.path], at)
        yield from _check_files(spec, model, at)


def _given(model: Model, *keys: str) -> list[str]:
    return [key for key in keys if key in model.model_fields_set]


def _check_estimator(model: Model, at: KeyPath) -> Iterator[Fault]:
    for key in _given(
        model, "path", "apparent", "where", "runs", "extract", "map", "higher_means", *OUTPUT_KEYS, *_OF_A_FILE
    ):
        message = f"{named(at)} has both `estimator` and `{key}`."
        yield Fault((*at, key), message, "A model is either trained or read from a file: remove one.")
    steps = (model.estimator or "").split(".")
    if len(steps) < 2 or not all(step.isidentifier() for step in steps):
        message = f"{named((*at, 'estimator'))} is {shown(model.estimator)}."
        yield Fault(
            (*at, "estimator"), message, "Give an import path such as sklearn.svm.SVC; arguments go in `params`."
        )


def _check_outputs(spec: Spec, model: Model, at: KeyPath) -> Iterator[Fault]:
    for key in _given(model, "params", "scale"):
        yield Fault((*at, key), f"{named(at)} has `{key}` but no `estimator`.", f"Name one, or remove `{key}`.")
    if task_of(spec).outputs and not _given(model, *OUTPUT_KEYS):
        remedy = "Name its column with `predicted`, `probability` or `score`, or train an `estimator`."
        yield Fault(at, f"{named(at)} names no predictions.", remedy)
    if model.predicted_probability and (model.predicted is None or model.probability):
        message = f"{named((*at, 'predicted_probability'))} needs `predicted`, and takes the place of `probability`."
        remedy = "Use `probability` alone if the column is the positive class's."
        yield Fault((*at, "predicted_probability"), message, remedy)
    if is_by_class(model.predicted) and not task_of(spec).label_sets:
        message = f"{named((*at, 'predicted'))} has a column for each class, as only a multilabel task may."
        yield Fault((*at, "predicted"), message, "Name one column, or use `probability` or `score`.")
    for key in _given(model, "predicted", "probability", "score"):
        columns, here = getattr(model, key), (*at, key)
        if isinstance(columns, dict):
            column, classes = Counter(columns.values()).most_common(1)[0]
            if classes > 1:
                yield Fault(here, f"{named(here)} gives {column!r} to {classes} classes.", "Each needs its own column.")


def _check_lines(spec: Spec, model: Model, at: KeyPath) -> Iterator[Fault]:
    for key in _given(model, "extract", "map") if model.predicted is None else ():
        yield Fault(
            (*at, key), f"{named((*at, key))} works on `predicted`, which is not given.", "Add it, or remove this."
        )
    if model.higher_means is not None and model.score is None:
        remedy = "Name the column under `score`. A `probability` is always the positive class's."
        yield Fault((*at, "higher_means"), f"{named(at)} has `higher_means` but no `score`.", remedy)
    if model.runs and model.apparent is not None:
        yield Fault(
            (*at, "runs"), f"{named(at)} has both `runs` and `apparent`.", "For .632, keep one run with `where`."
        )
    if model.runs and task_of(spec).compares_rows:
        message = f"{named((*at, 'runs'))} does not apply to a {spec.task} task."
        yield Fault((*at, "runs"), message, "Make each run a model, with `where`.")
    if model.runs in spec.validation.split:
        yield Fault((*at, "runs"), f"{model.runs!r} is both {named((*at, 'runs'))} and a `split`.", "Remove one.")
    if model.line_columns and (lacking := [name for name, dataset in spec.datasets.items() if not dataset.id]):
        message = f"{named(at)} picks lines by {model.line_columns[0]!r}, so they can't be paired by position."
        yield Fault(at, message, f"Give the dataset {lacking[0]!r} an `id`.")


def _check_threshold(spec: Spec, model: Model, at: KeyPath) -> Iterator[Fault]:
    here = (*at, "threshold")
    if model.threshold is None:
        return
    thresholds = model.threshold.values() if isinstance(model.threshold, dict) else [model.threshold]
    if isinstance(model.threshold, dict) and not task_of(spec).label_sets:
        yield Fault(here, f"{named(here)} is a map, as only a multilabel task's may be.", "Give one number.")
    elif model.predicted is not None:
        advice = phrase(
            "{key} is unused: labels come from `predicted`. Remove `predicted` to make labels by the threshold.",
            key=named(here),
        )
        yield unused(here, advice)
    elif model.probability is not None and (outside := [each for each in thresholds if not 0 <= each <= 1]):
        message = f"{named(here)} is {outside[0]:g}, but it cuts a probability."
        yield Fault(here, message, "It must be a number from 0 to 1.")


def _check_files(spec: Spec, model: Model, at: KeyPath) -> Iterator[Fault]:
    if model.apparent is not None and not (scheme_of(spec).with_replacement and spec.validation.split):
        message = f"{named((*at, 'apparent'))} is for .632 estimates, which need out-of-bag predictions."
        yield Fault((*at, "apparent"), message, "Set `validation: {scheme: bootstrap, split: COLUMN}`, or remove it.")
    for key in _given(model, "path", "apparent"):
        sources, here = getattr(model, key), (*at, key)
        if isinstance(sources, dict):
            for name in sources:
                yield from unknown_name(name, spec.datasets, here, "dataset")
            if lacking := [name for name in spec.datasets if name not in sources]:
                message = f"{named(here)} has no file for {', '.join(map(repr, lacking[:5]))}."
                yield Fault(here, message, "Every model needs predictions for every dataset.")
    if not _given(model, "path", "apparent"):
        for key in _given(model, *_OF_A_FILE):
            advice = phrase(
                "{key} is unused: the model has no `path`, so it is read with the dataset. "
                "Add its `path`, or set the key on the dataset.",
                key=named((*at, key)),
            )
            yield unused((*at, key), advice)
        return
    for name, dataset in spec.datasets.items():
        if model.id and len(model.id) != len(dataset.id):
            message = (
                f"{named((*at, 'id'))} names {len(model.id)}, but the dataset {name!r} {len(dataset.id)} id columns."
            )
            yield Fault((*at, "id"), message, "Give both the same number, in the same order.")
            return
