"""Estimators' outputs as an ordinary prediction file, and the model that reads it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.errors import Refusal
from evalreport.estimators.fitting import Examples, Outputs
from evalreport.inputs.columns.ids import PLAN_ID
from evalreport.schemes.splits import Split
from evalreport.spec.model import Model, Spec
from evalreport.tasks import task_of
from evalreport.training.plans import as_csv


def id_names(spec: Spec, dataset: str) -> tuple[str, ...]:
    if names := _shared_id(spec) or spec.datasets[dataset].id:
        return names
    message = f"Dataset {dataset!r} has no `id`, and another's has several columns, so no estimator can serve both."
    raise Refusal(spec.origin.problem(("datasets", dataset), message, "Give it an `id`."))


def _shared_id(spec: Spec) -> tuple[str, ...]:
    """A model has one `id` for all datasets. Without a dataset's own, it holds the rows' positions."""
    return (PLAN_ID,) if all(len(dataset.id) <= 1 for dataset in spec.datasets.values()) else ()


def predictions_csv(
    examples: Examples, ids: pa.Table, columns: Sequence[str], splits: Sequence[Split], outputs: Sequence[Outputs]
) -> bytes:
    table = ids.take(np.concatenate([split.test for split in splits]))
    sizes = [len(split.test) for split in splits]
    for place, column in enumerate(columns):
        table = table.append_column(column, pa.array(np.repeat([split.name[place] for split in splits], sizes)))
    found: dict[str, Any] = dict(zip(table.column_names, table.columns, strict=True))
    for key in outputs[0]:
        values = np.concatenate([each[key] for each in outputs])
        if values.ndim == 2:
            found |= {f"{key}_{label}": values[:, place] for place, label in enumerate(examples.classes)}
        else:
            found[key] = np.array(examples.classes)[values] if values.dtype.kind == "i" else values
    return as_csv(pa.table(found))


def file_model(
    spec: Spec, name: str, outputs: Collection[str], paths: Mapping[str, str], apparent: Mapping[str, str]
) -> Model:
    model = spec.models[name]
    by_class = {key: key != "predicted" or task_of(spec).label_sets for key in outputs}
    columns = {key: f"{key}_{{class}}" if several else key for key, several in by_class.items()}
    if model.threshold is not None:
        del columns["predicted"]
        thresholds = model.threshold.values() if isinstance(model.threshold, dict) else [model.threshold]
        threshold = max(thresholds, key=lambda each: abs(each - 0.5))
        if not columns or ("probability" in columns and not 0 <= threshold <= 1):
            gives = "probabilities, from 0 to 1" if columns else "labels alone"
            message = f"The threshold {threshold:g} does not fit {model.estimator}, which gives {gives}."
            raise Refusal(spec.origin.problem(("models", name, "threshold"), message, "Change or remove it."))
    files = {"path": dict(paths), "apparent": dict(apparent) or None, "id": _shared_id(spec)}
    return model.model_copy(update={**columns, **files})
