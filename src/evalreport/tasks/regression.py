"""Regression: each row's target is a number."""

import numpy as np

from evalreport.estimators.fitting import Outputs, Prepared, Training
from evalreport.inputs.columns.numbers import read_numbers, refuse_extreme_scale
from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.inputs.columns.ranked_columns import Target
from evalreport.inputs.columns.targets import Targets
from evalreport.inputs.findings import Findings
from evalreport.inputs.table import Table
from evalreport.messages import phrase
from evalreport.metrics.catalog import TaskMetrics
from evalreport.sample import Predictions
from evalreport.spec.model import Dataset, Model
from evalreport.tasks.task import Reading, Task, check_targets, never


def regression_predictions(reader: OutputReader, model: Model, dataset: Dataset, target: Target) -> Predictions:
    read, shares = reader.bounded_numbers, tuple(sorted(model.quantiles))
    return Predictions(
        predicted=None if model.predicted is None else read([str(model.predicted)])[:, 0],
        quantiles=read([model.quantiles[share] for share in shares]) if shares else None,
        quantile_shares=shares,
    )


def number_targets(table: Table, dataset: Dataset, classes: tuple[str, ...], findings: Findings) -> Targets:
    (name,) = dataset.target_columns
    values, blank = read_numbers(table, name, findings)
    refuse_extreme_scale(table, [name], values[:, None], findings)
    return Targets(values, blank)


def _fit(data: Prepared) -> Outputs:
    return {"predicted": np.ravel(data.fit(data.target).predict(data.test)).astype(np.float64)}


REGRESSION = Task(
    name="regression",
    label=phrase("Regression"),
    keys=frozenset({"weight", "time", "quantiles", "examples", "discover"}),
    check=check_targets,
    metrics=TaskMetrics("regression", ("rmse", "mae", "r2", "mse", "bias", "pinball", "coverage"), None),
    reading=Reading(None, never, lambda *_: (), number_targets, regression_predictions, suspicion=None),
    training=Training(("regressor",), "predict", _fit),
    has_positive=False,
    label_sets=False,
    compares_rows=False,
)
