"""Which columns the spec asks of each file."""

from collections.abc import Iterable, Iterator

from evalreport.inputs.columns.ids import PLAN_ID
from evalreport.inputs.files.wanted import Wanted
from evalreport.inputs.table import Table
from evalreport.label_matching import PLACEHOLDER, Matcher, fitting
from evalreport.sample import INVALID
from evalreport.spec.model import Columns, Dataset, Model, Spec
from evalreport.tasks import task_of


def row_columns(spec: Spec, dataset: Dataset) -> tuple[str, ...]:
    """The columns that describe a row, whatever split it is tested in."""
    features = dataset.features if task_of(spec).compares_rows else None
    return _distinct(
        (
            *dataset.target_columns,
            dataset.weight,
            dataset.group,
            dataset.time,
            dataset.query,
            *spec.cost_columns,
            *(features or ()),
        )
    )


def repeating_columns(spec: Spec) -> tuple[str, ...]:
    """The columns by which a dataset's file may repeat an id: for each split, and for each model that it holds."""
    models = spec.models.values()
    return _distinct((*spec.validation.split, *(column for model in models for column in model.line_columns)))


def file_models(spec: Spec) -> dict[str, Model]:
    """The models whose predictions can be read: not the estimators that have yet to be trained."""
    return {name: model for name, model in spec.models.items() if any(_outputs(model)) or not model.estimator}


def named_columns(model: Model) -> Iterator[str]:
    for columns in _outputs(model):
        if isinstance(columns, dict):
            yield from columns.values()
        elif columns and PLACEHOLDER not in columns:
            yield columns


def patterns(model: Model) -> tuple[str, ...]:
    return _distinct(columns for columns in _outputs(model) if isinstance(columns, str) and PLACEHOLDER in columns)


def prediction_columns(model: Model, table: Table, classes: tuple[str, ...]) -> set[str]:
    fits = [fit for pattern in patterns(model) for fit in fitting(pattern, table.header.matched).items()]
    match = Matcher(classes if fits else ())
    return {table.spelling(column) for column in named_columns(model)} | {
        column for column, label in fits if match(label) != INVALID
    }


def wanted_of_dataset(spec: Spec, name: str) -> Wanted:
    dataset = spec.datasets[name]
    inside = [model for model in file_models(spec).values() if model.path is None and not model.line_columns]
    required = (
        *dataset.id,
        *row_columns(spec, dataset),
        *dataset.where,
        *(column for by in spec.slicings for column in by.columns),
        *spec.looked_at,
        *(column for model in inside for column in named_columns(model)),
        *((*spec.validation.split, *spec.measured_columns) if inside else ()),
    )
    return Wanted(
        required=_distinct(required),
        optional=(*repeating_columns(spec), *(() if dataset.id else (PLAN_ID,))),
        ids=dataset.id,
        patterns=_distinct(pattern for model in inside for pattern in patterns(model)),
        blank_rows=_has_blank_rows(spec, dataset),
    )


def wanted_of_model(spec: Spec, name: str, model: Model, classes: tuple[str, ...] = ()) -> Wanted:
    dataset = spec.datasets[name]
    ids = model.id or dataset.id
    return Wanted(
        required=_distinct((*ids, dataset.query, *model.line_columns, *named_columns(model), *spec.measured_columns)),
        ids=ids,
        optional=(*spec.validation.split, *dataset.target_columns, *(() if ids else (PLAN_ID,))),
        patterns=patterns(model),
        classes=classes,
        blank_rows=not ids and _has_blank_rows(spec, dataset) and not patterns(model),
    )


def _has_blank_rows(spec: Spec, dataset: Dataset) -> bool:
    return dataset.label_separator is not None and not dataset.id


def _outputs(model: Model) -> tuple[Columns | None, ...]:
    return (
        model.predicted,
        model.probability,
        model.score,
        model.predicted_probability,
        {str(share): column for share, column in model.quantiles.items()},
    )


def _distinct(names: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if name is not None))
