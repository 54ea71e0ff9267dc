"""Training a spec's estimators, after which they are models with prediction files like any other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from evalreport.errors import Refusal
from evalreport.estimators.fitting import Examples, Fitted, Job, Training, fit_and_predict
from evalreport.estimators.recipes import Recipe, recipes
from evalreport.files import portable_path
from evalreport.loading.joining.plan_checks import trains_on_the_future
from evalreport.loading.training_data import read_dataset
from evalreport.messages import phrase
from evalreport.progress import Progress, silent
from evalreport.results import Notice
from evalreport.schemes import scheme_of
from evalreport.schemes.splits import Split
from evalreport.spec.model import Spec
from evalreport.tasks import task_of
from evalreport.training.features import noise_label, read_examples
from evalreport.training.plans import as_csv, id_columns
from evalreport.training.prediction_files import file_model, id_names, predictions_csv
from evalreport.training.processes import MapJobs, map_locally
from evalreport.training.shared_splits import all_rows, split_columns, training_splits
from evalreport.training.store import Stored, data_key, recall, store, work_key

SUBFOLDER = "trained"


@dataclass(frozen=True)
class _Course:
    """What each estimator goes through on one dataset to make one file."""

    dataset: str
    role: str
    examples: Examples
    ids: pa.Table
    splits: Sequence[Split]
    split_columns: tuple[str, ...]


def with_trained_models(
    spec: Spec,
    folder: Path,
    *,
    allow_code: bool = False,
    progress: Progress = silent,
    map_jobs: MapJobs = map_locally,
) -> Spec:
    """Predictions are written under `folder`, and reused from there. `map_jobs` decides where the jobs run."""
    wanted, folder = _recipes(spec, allow_code), folder / SUBFOLDER
    notices: list[Notice] = []
    paths: dict[str, dict[str, dict[str, str]]] = {model: {"predictions": {}, "apparent": {}} for model in wanted}
    outputs = {}
    for dataset in spec.datasets:
        progress(f"Reading {dataset}", 0, 1)
        for course in _courses(spec, dataset, notices):
            for model, stored in _trained(spec, course, wanted, folder, progress, map_jobs):
                file = portable_path((folder / stored.file).resolve(), spec.origin.folder.resolve())
                paths[model][course.role][dataset], outputs[model] = file, stored.outputs
                notices += (
                    Notice(
                        code="training",
                        message=phrase("Training {model} warned: {text}", model=model, text=text),
                        dataset=dataset,
                        model=model,
                    )
                    for text in stored.warnings
                )
    trained = {
        model: file_model(spec, model, outputs[model], files["predictions"], files["apparent"])
        for model, files in paths.items()
    }
    return spec.model_copy(
        update={
            "models": spec.models | trained,
            "validation": spec.validation.model_copy(update={"split": split_columns(spec)}),
            "noise": noise_label(spec),
            "origin": replace(spec.origin, notices=(*spec.origin.notices, *dict.fromkeys(notices))),
        }
    )


def check_training(spec: Spec, allow_code: bool) -> list[Notice]:
    """Refuse what training would, as far as that can be known without it."""
    _recipes(spec, allow_code)
    notices: list[Notice] = []
    for dataset in spec.datasets:
        _courses(spec, dataset, notices)
    return notices


def _training(spec: Spec) -> Training:
    training = task_of(spec).training
    assert training is not None, "the spec's checks refuse an estimator in such a task"
    return training


def _recipes(spec: Spec, allow_code: bool) -> dict[str, Recipe]:
    training = _training(spec)
    return recipes(spec, training.kinds, training.method, allow_code)


def _courses(spec: Spec, dataset: str, notices: list[Notice]) -> list[_Course]:
    rows = read_dataset(spec, dataset)
    examples, remarks = read_examples(spec, dataset, rows)
    splits, ids = training_splits(spec, dataset, rows), pa.table(id_columns(rows, id_names(spec, dataset)))
    notices += [*remarks, *_untaught(dataset, examples, splits)]
    if rows.time is not None and not scheme_of(spec).follows_time and not spec.validation.plan:
        notices.append(trains_on_the_future(dataset))
    courses = [_Course(dataset, "predictions", examples, ids, splits, split_columns(spec))]
    if scheme_of(spec).with_replacement and not task_of(spec).compares_rows:
        courses.append(_Course(dataset, "apparent", examples, ids, [all_rows(rows)], ()))
    return courses


def _untaught(dataset: str, examples: Examples, splits: Sequence[Split]) -> Iterator[Notice]:
    target = examples.target
    if target is None or not examples.classes:
        return
    seen = np.array(
        [
            target[rows].any(axis=0) if target.ndim == 2 else np.isin(range(len(examples.classes)), target[rows])
            for rows in (np.arange(len(target)), *(split.train for split in splits))
        ]
    )
    lacking = seen[0] & ~seen[1:]
    if lacking.any():
        names = ", ".join(repr(examples.classes[code]) for code in np.flatnonzero(lacking.any(axis=0))[:5])
        message = phrase(
            "In {n} of {total} splits a class has no training row ({classes}), so estimators could not predict it "
            "there.",
            n=int(lacking.any(axis=1).sum()),
            total=len(splits),
            classes=names,
        )
        yield Notice(code="class_not_trained", message=message, dataset=dataset)


def _trained(
    spec: Spec, course: _Course, wanted: Mapping[str, Recipe], folder: Path, progress: Progress, map_jobs: MapJobs
) -> Iterator[tuple[str, Stored]]:
    """Each model is stored as soon as it is done, so an interrupted run keeps its work."""
    data = data_key(spec.task, course.examples, course.splits, as_csv(course.ids), course.split_columns)
    keys = {model: work_key(data, recipe) for model, recipe in wanted.items()}
    earlier = {model: stored for model, key in keys.items() if (stored := recall(folder, key))}
    yield from earlier.items()

    models = [model for model in wanted if model not in earlier]
    work = [(model, split) for model in models for split in course.splits]
    jobs = [Job(wanted[model], _training(spec).fit, course.examples, split.train, split.test) for model, split in work]

    def finished() -> Iterator[Fitted]:
        progress(f"Training on {course.dataset}", 0, len(jobs))
        for done, ((model, split), fitted) in enumerate(zip(work, map_jobs(fit_and_predict, jobs), strict=True), 1):
            if fitted.error:
                raise _refusal(spec, model, course.dataset, split, fitted.error)
            progress(f"Training on {course.dataset}", done, len(jobs))
            yield fitted

    results = finished()
    for model in models:
        fits = list(islice(results, len(course.splits)))
        outputs = [fitted.outputs for fitted in fits]
        content = predictions_csv(course.examples, course.ids, course.split_columns, course.splits, outputs)
        warnings = list(dict.fromkeys(text for fitted in fits for text in fitted.warnings))[:10]
        yield (
            model,
            store(folder, keys[model], f"{course.dataset}-{model}-{course.role}", content, outputs[0], warnings),
        )


def _refusal(spec: Spec, model: str, dataset: str, split: Split, error: str) -> Refusal:
    where = f" in split {'/'.join(split.name)}" if split.name else ""
    message = f"Training {model!r} on {dataset!r} failed{where}: {error}"
    return Refusal(spec.origin.problem(("models", model), message, "Check its `params` and the dataset's `features`."))
