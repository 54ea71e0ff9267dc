"""The splits that estimators train on. They must be those that the spec's other models were tested in."""

import numpy as np

from evalreport.errors import Refusal
from evalreport.inputs.columns.ids import ABSENT
from evalreport.inputs.findings import Findings
from evalreport.loading.dataset import assemble_files
from evalreport.loading.plan_file import Plan, read_plan
from evalreport.loading.sources import Sources
from evalreport.loading.training_data import DatasetRows
from evalreport.sample import Mask, not_none
from evalreport.schemes import scheme_of
from evalreport.schemes.splits import Split
from evalreport.spec.model import Model, Spec
from evalreport.tasks import task_of
from evalreport.training.plans import drawn_splits

# Not plain `repeat` and `fold`: a dataset's own columns of those names would have to agree with them.
_OWN_COLUMNS = ("split_repeat", "split_fold")
_USE_A_PLAN = "Set `validation.plan`, write it with `evalreport split`, and train the other models on it too."


def split_columns(spec: Spec) -> tuple[str, ...]:
    """The columns that name the split in the files of trained models."""
    validation = spec.validation
    if task_of(spec).compares_rows or _file_models(spec) or (validation.split and not validation.plan):
        return validation.split
    return _OWN_COLUMNS


def training_splits(spec: Spec, name: str, rows: DatasetRows) -> list[Split]:
    """The plan's; else those that `split` names; else new ones."""
    validation, others = spec.validation, _file_models(spec)
    if task_of(spec).compares_rows:
        if validation.split or validation.plan:
            raise _refusal(spec, "A clustering `estimator` is fitted to all rows.", "Remove `split` and `plan`.")
        return [all_rows(rows)]
    if plan := read_plan(spec, name):
        splits = _planned(spec, plan, rows)
        if others and validation.split:
            # Loading holds their splits against the plan, and both are in the order of their numbers.
            named = _named(spec, name, rows, others)
            return [Split(theirs.name, ours.train, ours.test) for ours, theirs in zip(splits, named, strict=True)]
        if others and (len(splits) > 1 or not scheme_of(spec).single_split_is_fixed):
            message = f"Model {next(iter(others))!r} does not say which of the plan's splits each prediction is from."
            raise _refusal(spec, message, "Save those with the predictions, and set `split: [repeat, fold]`.")
        return splits
    if validation.split and scheme_of(spec).with_replacement:
        raise _refusal(spec, "Out-of-bag predictions don't tell how often each row was drawn.", _USE_A_PLAN)
    if validation.split:
        return _checked(spec, _named(spec, name, rows, others or {"": _echo(spec, name)}))
    if others:
        message = f"Model {next(iter(others))!r} may have been trained on the rows that estimators would be tested on."
        raise _refusal(spec, message, f"{_USE_A_PLAN} Or name the columns of its splits in `validation.split`.")
    return drawn_splits(spec, name, rows)


def all_rows(rows: DatasetRows) -> Split:
    return Split((), np.arange(len(rows)), np.arange(len(rows)))


def _file_models(spec: Spec) -> dict[str, Model]:
    return {name: model for name, model in spec.models.items() if not model.estimator}


def _refusal(spec: Spec, message: str, remedy: str) -> Refusal:
    return Refusal(spec.origin.problem(("validation",), message, remedy))


def _planned(spec: Spec, plan: Plan, rows: DatasetRows) -> list[Split]:
    for key, numbers in zip(("repeats", "folds"), zip(*plan.splits, strict=True), strict=True):
        asked, found = getattr(spec.validation, key), len(set(numbers))
        if key in spec.validation.model_fields_set and asked != found:
            message = f"`validation.{key}` is {asked}, but {plan.table.name} has {found}."
            raise _refusal(spec, message, "Draw it again with `evalreport split --force`.")
    row = rows.ids.find(plan.ids)
    trained, tested = plan.train & (row != ABSENT), plan.test & (row != ABSENT)
    splits = []
    for at, numbers in enumerate(plan.splits):
        here = plan.split == at
        train = np.repeat(row[here & trained], plan.count[here & trained])
        splits.append(Split(tuple(map(str, numbers)), np.sort(train), np.unique(row[here & tested])))
    return _checked(spec, splits)


def _named(spec: Spec, name: str, rows: DatasetRows, models: dict[str, Model]) -> list[Split]:
    """Each split tests the rows that these models' predictions put in it, and trains on the rest or the earlier."""
    theirs, findings = spec.model_copy(update={"models": models}), Findings(name)
    sample, keys = assemble_files(theirs, name, Sources(theirs, name), findings)[0].sample, rows.ids.hashes
    tested = (np.isin(keys, sample.row_key[not_none(sample.split) == at]) for at in range(len(sample.outline.splits)))

    def trained(test: Mask) -> Mask:
        return not_none(rows.time) < not_none(rows.time)[test].min() if scheme_of(spec).follows_time else ~test

    return [
        Split(label, np.flatnonzero(trained(test)), np.flatnonzero(test))
        for label, test in zip(sample.outline.splits, tested, strict=True)
        if test.any()
    ]


def _echo(spec: Spec, name: str) -> Model:
    """A model that repeats the target, through which to read the splits that the dataset's own columns name."""
    target = spec.datasets[name].target
    return Model(predicted={column: column for column in target} if isinstance(target, tuple) else target)


def _checked(spec: Spec, splits: list[Split]) -> list[Split]:
    for split in splits:
        label = "/".join(split.name)
        if not (len(split.train) and len(split.test)):
            message = f"The split {label!r} has no {'test' if len(split.train) else 'training'} row in the dataset."
            raise _refusal(spec, message, "Check `split`, `plan` and the dataset's `id` and `where`.")
        if label.casefold() in ("train", "training"):
            message = f"Each value of `split` names a set of test rows, so {label!r} would be tested on."
            raise _refusal(spec, message, "Leave it blank for rows that are only trained on, or use a `plan`.")
    return splits
