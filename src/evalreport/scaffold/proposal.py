"""All the guesses together, as the keys of a spec."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.inputs.columns.class_names import is_usual_pair
from evalreport.inputs.columns.numbers import read_numbers
from evalreport.inputs.columns.text import read_labels
from evalreport.inputs.findings import Findings, listed
from evalreport.label_matching import Matcher
from evalreport.sample import INVALID
from evalreport.scaffold import names
from evalreport.scaffold.agreement import best_class_of, by_agreement, copies_target, follows_target
from evalreport.scaffold.models import ColumnEvidence, ModelKeys, guess_models, stem
from evalreport.scaffold.profiles import FileProfile, IdColumns, Profile
from evalreport.scaffold.row_layout import (
    Splitting,
    guess_ids,
    guess_splitting,
    line_columns,
    model_column,
    split_columns,
    where_tested,
)
from evalreport.scaffold.targets import GuessedTarget, guess_target, is_output, with_task
from evalreport.tasks.binary import named_after


@dataclass(frozen=True)
class ProposedModel:
    name: str
    file: FileProfile
    outputs: ModelKeys
    apparent: FileProfile | None = None
    where: tuple[str, str] | None = None


@dataclass(frozen=True)
class Proposal:
    dataset: FileProfile
    target: GuessedTarget
    # The class, and why; None where the task has none or it goes without saying.
    positive: tuple[str, str] | None
    ids: IdColumns
    where: dict[str, str]
    splitting: Splitting | None
    models: list[ProposedModel]
    # The dataset's columns that were given no role.
    spare: list[Profile]


def propose(files: Sequence[FileProfile], target_names: Sequence[str], task: str | None) -> Proposal:
    """The target's columns and the task are guessed unless they are given."""
    if empty := [file for file in files if not len(file.table)]:
        raise Refusal(
            *(Problem("The file has no rows.", "Check the job that writes it.", file.table.name) for file in empty)
        )
    holding = [file for file in files if all(map(file.column, target_names))]
    if not holding:
        known = [column.name for column in files[0].columns]
        remedy = f"{did_you_mean(target_names[0], known)} The columns are {listed(known, 12)}.".strip()
        raise Refusal(Problem(f"No file has the target {listed(target_names)}.", remedy))
    dataset = max(holding, key=_holds_truth)
    others = [file for file in files if file is not dataset]
    ids, where = guess_ids(dataset, others), where_tested(dataset)
    free = {
        file: [column for column in _free_columns(file, ids.get(file, ())) if column.name not in where]
        for file in files
    }
    if not free[dataset]:
        raise Refusal(
            Problem("No column looks like a target.", "Give the file of true values too.", dataset.table.name)
        )
    outputs = {file: list(filter(is_output, columns)) for file, columns in free.items()}
    elsewhere = [column for file in others for column in free[file]]
    if given := [column for name in target_names if (column := dataset.column(name))]:
        target = with_task(dataset, given, [*free[dataset], *elsewhere], task)
    else:
        _refuse_nameless(dataset)
        target = guess_target(dataset, free[dataset], elsewhere, partial(by_agreement, dataset, outputs, ids), task)
    splitting = guess_splitting(files, ids.get(dataset, ()))
    models = _models(target, dataset, free, ids, splitting)
    used = {*target.columns, *(column for model in models for output in model.outputs for column in output.columns)}
    spare = [column for column in free[dataset] if column not in used]
    return Proposal(dataset, target, _positive(target, models), ids, where, splitting, models, spare)


def _refuse_nameless(dataset: FileProfile) -> None:
    if len(names := dataset.options.columns or ()) > 1:
        message = f"The file has no header, so nothing says which of {listed(names)} holds the true values."
        raise Refusal(Problem(message, "Name it with --target.", dataset.table.name))


def _holds_truth(file: FileProfile) -> tuple[bool, bool, bool]:
    """Of files that look alike in this, the first given is the dataset."""
    has_target = any(column.named(names.TARGET) for column in file.columns)
    return (
        bool(re.search(f"^({names.DATASET_FILE})", file.stem.lower())),
        not any(map(is_output, file.columns)) and not split_columns(file),
        has_target,
    )


def _free_columns(file: FileProfile, id_columns: Sequence[str]) -> list[Profile]:
    repeating = line_columns(file)
    return [
        column
        for column in file.columns
        if column not in repeating
        and column.name not in id_columns
        and not column.named(f"{names.ID}|unnamed_0|index_level_0")
    ]


def _models(
    target: GuessedTarget,
    dataset: FileProfile,
    free: dict[FileProfile, list[Profile]],
    ids: IdColumns,
    splitting: Splitting | None,
) -> list[ProposedModel]:
    found: dict[FileProfile, list[ModelKeys]] = {}
    for file, columns in free.items():
        candidates = [column for column in columns if column not in target.columns]
        if file is not dataset and len(target.columns) == 1 and len(candidates) > 1:
            candidates = [column for column in candidates if column is not file.column(target.columns[0].name)]
        evidence = ColumnEvidence(
            partial(follows_target, dataset, target, file, ids),
            partial(copies_target, dataset, target, file, ids),
            lambda run: best_class_of(dataset, target.columns[0], file, ids, run),  # noqa: B023
            is_dataset=file is dataset,
            by_name_only=file is dataset and len(free) > 1,
        )
        found[file] = guess_models(target, candidates, evidence)
        if not found[file] and (file is not dataset or len(free) == 1):
            message = f"No column looks like a prediction of {listed([column.name for column in target.columns])}."
            remedy = (
                "Give the file of true values first, then the files of predictions. Correct the guess with --target "
                "or --task, or write the spec by hand."
            )
            raise Refusal(Problem(message, remedy, file.table.name))
    # Beside out-of-bag predictions, a file without splits is of the model trained on all rows.
    unsplit = [file for file in free if file is not dataset and not split_columns(file)]
    refitted = (
        unsplit[0] if splitting and splitting.scheme == "bootstrap" and len(unsplit) == 1 and len(free) == 3 else None
    )
    models: dict[str, ProposedModel] = {}
    for file in (file for file in free if file is not refitted):
        for outputs in found[file]:
            column = (outputs[0].value if isinstance(outputs[0].value, str) else "").replace("{class}", "").strip(
                "_. "
            ) or "model"
            column = column if len(outputs) == 1 else stem(outputs[0].columns[0]) or column
            name = column if len(found[file]) > 1 else "model" if len(free) == 1 else _own_name(file, free)
            name = name if name not in models else f"{file.path} {column}"
            if (whose := model_column(file)) and file in ids:
                for label in whose.labels:
                    own = label if label not in models and len(found[file]) == 1 else f"{label} {name}"
                    models[own] = ProposedModel(own, file, outputs, refitted, (whose.name, label))
            else:
                models[name] = ProposedModel(name, file, outputs, refitted)
    return list(models.values())


def _own_name(file: FileProfile, files: Iterable[FileProfile]) -> str:
    """Of `a/predictions.csv` and `b/predictions.csv`, the folders tell the models apart."""
    shared = sum(other.stem == file.stem for other in files) > 1
    return (shared and Path(file.path).parent.name.strip(".")) or file.stem


def _positive(target: GuessedTarget, models: Sequence[ProposedModel]) -> tuple[str, str] | None:
    if target.task != "binary" or not target.classes or is_usual_pair(target.classes):
        return None
    for model in models:
        keys = {output.key: output for output in model.outputs}
        ranked = keys.get("probability") or keys.get("score")
        if not ranked or len(ranked.columns) > 1 or ranked.columns[0].is_list:
            continue
        if (code := named_after(ranked.columns[0].name, target.classes)) != INVALID:
            return target.classes[code], "the class that the scores are named after"
        if "predicted" in keys:
            values, blank = read_numbers(model.file.table, ranked.columns[0].name, Findings("", quiet=True))
            codes = read_labels(model.file.table, keys["predicted"].columns[0].name).map(
                Matcher(target.classes), np.int32
            )
            scores = [values[(codes == code) & ~blank] for code in range(len(target.classes))]
            if all(map(len, scores)):
                return target.classes[
                    int(np.argmax([part.mean() for part in scores]))
                ], "the class that scores rise with"
    return target.classes[0], "the rarer class"
