"""Every key of a spec as users write it. The loader and the JSON Schema both follow this one declaration."""

from collections.abc import Mapping
from typing import get_args

from evalreport.results import Scheme, Section, Task
from evalreport.spec.containers import Either, Key, Keys, ListOf, MapOf, Short, Typed
from evalreport.spec.forms import Choice, Encoding, Flag, Label, MetricName, Number, Source, Text
from evalreport.spec.metric_choice import ROW_COUNTS
from evalreport.spec.model import Format

_COLUMN = Text("a column's name")
_COLUMNS = ListOf(_COLUMN)
_LABEL = Label("a label")
_PATH = Text("a path")
_SOURCE = Source("a path")
_SOURCES = Either(dict, MapOf("a map from dataset to file", _SOURCE), _SOURCE)
_BY_CLASS = Either(dict, MapOf("a map from class to column", _COLUMN), _COLUMN)
_END = Text("a number or an ISO date")
_MODEL_NAME = Label("a model's name")
_COUNT = Number(0, whole=True)

_FILE_OPTIONS: Mapping[str, Key] = {
    "encoding": Key(Encoding("an encoding such as utf-8, gbk or cp1252"), "The file's encoding. Default: UTF-8."),
    "sheet": Key(Text("a sheet's name"), "The sheet of an xlsx file."),
    "decimal": Key(Choice((".", ",")), "The decimal mark, where numbers such as 1,250 are ambiguous."),
    "columns": Key(_COLUMNS, "The columns' names, for a file that has no header."),
}

_RANGE = Keys({"min": Key(_END, "The least value kept."), "max": Key(_END, "The greatest value kept.")})

DATASET = Keys(
    {
        "path": Key(_SOURCE, "The file, glob, folder of part files or URL that holds the truth.", required=True),
        "target": Key(
            Either((list, tuple), _COLUMNS, _COLUMN),
            "The column of true values. Multilabel: a list of 0/1 columns, or one column of label lists.",
        ),
        "id": Key(_COLUMNS, "The column or columns that rows are joined on. Without it they pair by position."),
        "weight": Key(_COLUMN, "The column of row weights. A weight of 2 equals a repeated row."),
        "group": Key(_COLUMN, "The column that ties dependent rows together: a patient, a user."),
        "features": Key(_COLUMNS, "What estimators train on and clustering indices measure."),
        "where": Key(
            MapOf("a map from column to the values kept", Either(dict, _RANGE, ListOf(_LABEL)), may_be_empty=True),
            "Keeps rows by column: a value, a list of values, or {min, max} of numbers or ISO dates.",
        ),
        "label_separator": Key(Text(verbatim=True), "Multilabel: what separates the labels in a list."),
        **_FILE_OPTIONS,
    }
)

MODEL = Keys(
    {
        "path": Key(_SOURCES, "A file, a pattern with {dataset} or a map by dataset. Default: the dataset's file."),
        "id": Key(_COLUMNS, "The id column or columns, where they are named otherwise than the dataset's."),
        "predicted": Key(_BY_CLASS, "The column of predicted classes, label lists, values or clusters."),
        "probability": Key(_BY_CLASS, "The positive class's column, a pattern with {class}, or a map by class."),
        "score": Key(_BY_CLASS, "Like `probability`, for any real number where higher means more likely."),
        "predicted_probability": Key(_COLUMN, "Binary: the column of the predicted class's probability."),
        "threshold": Key(Number(), "A probability (default 0.5) or score at or above this is a positive label."),
        "apparent": Key(_SOURCES, "Predictions for all rows by a model trained on all rows, for .632 estimates."),
        "estimator": Key(Text("an import path"), "A class to train in place of files, such as sklearn.svm.SVC."),
        "params": Key(MapOf("a map from name to value", Typed(), may_be_empty=True), "The estimator's arguments."),
        "scale": Key(Flag(), "Whether numeric features are standardised for the estimator. Default: true."),
        **_FILE_OPTIONS,
    }
)

VALIDATION = Keys(
    {
        "scheme": Key(Choice(get_args(Scheme)), "How rows are split into training and test. Default: holdout."),
        "split": Key(_COLUMNS, "The column or columns that name each prediction's split, the fold last."),
        "folds": Key(Number(2, 10_000, whole=True), "The k of kfold. Default: 10."),
        "repeats": Key(Number(1, 10_000, whole=True), "How often splits are drawn. Default: 1; bootstrap: 100."),
        "test_size": Key(Number(0, 1, between=True), "The share of rows that a hold-out tests. Default: 0.25."),
        "stratify": Key(Flag(), "Whether splits keep the classes' shares. Default: true."),
        "plan": Key(_PATH, "The CSV file of training and test rows, or a pattern with {dataset}."),
        "resamples": Key(Number(0, 100_000, whole=True), "Default: 1000. 0 turns intervals and tests off."),
        "confidence": Key(Number(0, 1, between=True), "The level of intervals and tests. Default: 0.95."),
        "seed": Key(Number(0, 2**32 - 1, whole=True), "Seeds resamples, splits and estimators. Default: 0."),
    }
)

GATE = Keys(
    {
        "metric": Key(
            MetricName("a metric's name", also=ROW_COUNTS),
            "The metric that is held, or `rows` or `dropped_rows`.",
            required=True,
        ),
        "model": Key(_MODEL_NAME, "The model that is held. Default: every model."),
        "dataset": Key(Label("a dataset's name"), "The dataset that it is held on. Default: every dataset."),
        "class": Key(_LABEL, "Holds this class's own value."),
        "slices": Key(Flag(), "Holds the rule in every slice too."),
        "min": Key(Number(), "Rule: the value is at least this."),
        "max": Key(Number(), "Rule: the value is at most this."),
        "bound": Key(Flag(), "With `min` or `max`: the interval's worse end must pass."),
        "beats": Key(_MODEL_NAME, "Rule: significantly better than this model."),
        "not_worse_than": Key(_MODEL_NAME, "Rule: worse than this model by no more than `margin`."),
        "margin": Key(Number(0), "With `not_worse_than`: how far the difference's interval may reach."),
        "max_drop": Key(Number(0), "Rule: worse than the median of the last runs by no more than this."),
        "window": Key(Number(1, whole=True), "With `max_drop`: how many runs. Default: 7."),
        "min_rows": Key(_COUNT, "With `slices`: a slice with fewer rows is skipped. Default: 30."),
        "min_positives": Key(_COUNT, "With `slices`, binary: one with fewer positives is skipped. Default: 10."),
    }
)

REPORT = Keys(
    {
        "out": Key(_PATH, "The folder of the outputs. Default: reports/<spec's stem> under the current folder."),
        "formats": Key(ListOf(Choice(get_args(Format)), may_be_empty=True), "Default: html, pdf, json and csv."),
        "author": Key(Text(), "Printed under the title."),
        "notes": Key(Text(), "Printed on page one."),
        "logo": Key(_PATH, "A PNG, JPEG or SVG file."),
        "paper": Key(Choice(("A4", "Letter")), "The PDF's paper. Default: A4."),
        "sections": Key(ListOf(Choice(get_args(Section)), may_be_empty=True), "The sections after page one."),
        "templates": Key(_PATH, "A folder of Jinja templates that override the report's."),
        "css": Key(_PATH, "A style sheet, applied after the report's own."),
    }
)

_BANDS = Keys(
    {
        "column": Key(_COLUMN, "The column that is sliced.", required=True),
        "edges": Key(ListOf(Number(), most=499), "The numbers at which it is cut, rising."),
    }
)
_SLICE = Either(
    dict,
    Short(_BANDS, lambda bands: {"columns": (bands["column"],), "edges": bands.get("edges", ())}),
    Short(_COLUMNS, lambda columns: {"columns": columns}),
)

_POLICY = Choice(("refuse", "drop"))
_SIDES = Keys(
    {
        "targets": Key(_POLICY, "For a blank target, or an id that the dataset lacks."),
        "predictions": Key(Choice(("refuse", "drop", "wrong")), "For a blank or absent prediction."),
    }
)

VARS = MapOf("a map from name to value", Text("a value", verbatim=True), may_be_empty=True)

SPEC = Keys(
    {
        "title": Key(Text(), "The report's title."),
        "task": Key(Choice(get_args(Task)), "binary, multiclass, multilabel, regression or clustering.", required=True),
        "positive": Key(_LABEL, "Binary: the positive class. Not needed for 0/1, -1/1, false/true and no/yes."),
        "classes": Key(ListOf(_LABEL, most=25_000), "The classes, in display and ordinal order."),
        "datasets": Key(
            MapOf("a map from name to dataset, such as `test: {path: truth.csv, target: y}`", DATASET, most=1000),
            "The files of true values, by name.",
            required=True,
        ),
        "models": Key(
            MapOf("a map from name to model, such as `tree: {path: tree.csv, predicted: p}`", MODEL, most=100),
            "The models' predictions, by name.",
            required=True,
        ),
        "baseline": Key(_MODEL_NAME, "The model that the others are compared with. Default: the first."),
        "validation": Key(VALIDATION, "The scheme, its splits, and how intervals are drawn."),
        "metrics": Key(
            ListOf(MetricName("a metric's name"), distinct=False),
            "The metrics to report. The first decides the verdict.",
        ),
        "slices": Key(
            ListOf(_SLICE, may_be_empty=True, distinct=False),
            "Each is a dataset's column, a list of columns (their crossing), or {column, edges} for numbers.",
        ),
        "gates": Key(ListOf(GATE, may_be_empty=True, distinct=False), "Rules that must hold, or the run exits with 1."),
        "missing": Key(
            Either(dict, _SIDES, Short(_POLICY, lambda policy: {"targets": policy, "predictions": policy})),
            "For blank values and ids on one side only: refuse (default), drop, or {targets, predictions}.",
        ),
        "invalid": Key(Choice(("wrong", "refuse")), "For a predicted label that is no class. Binary default: refuse."),
        "noise": Key(_LABEL, "Clustering: the label of unclustered points."),
        "history": Key(_PATH, "A folder that keeps each run's results."),
        "report": Key(REPORT, "Where the report goes, and how it looks."),
        "vars": Key(VARS, "Values for ${name}. --var overrides them."),
    }
)
