"""What each record of a random spec must hold, by pandas and scikit-learn."""

from functools import cache

import numpy as np
import sklearn
from sklearn import metrics

from tests.oracle.cases import MODELS

_OF_LABELS = {"precision": 0, "recall": 1, "f1": 2}
_OF_SCORES = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}


def reference_for(case):
    """A function that gives a record's value and its number of distinct rows. Records share much, so it keeps parts."""
    splits = sorted(set(case.rows.split))

    @cache
    def rows_in(conditions):
        if not conditions:
            return case.rows
        rows, (column, value) = rows_in(conditions[:-1]), conditions[-1]
        return rows[rows[column].astype(str) == value]

    @cache
    def value_in(conditions, model, metric, class_):
        rows = rows_in(conditions)
        if rows.id.duplicated().any():
            rows = rows.assign(w=rows.w / rows.groupby("id").id.transform("size"))
        with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
            return _value(case, metric, class_, rows, model) if len(rows) else None

    def expected(record):
        conditions, what = tuple((record.slice or {}).items()), (record.metric, record.class_)
        if record.basis == "split":
            conditions += (("split", record.split),)
        count = rows_in(conditions).id.nunique()
        if record.basis == "overall" and len(splits) > 1:
            each = {m: [value_in((*conditions, ("split", split)), m, *what) for split in splits] for m in MODELS}
            if not any(None in values for values in each.values()):
                return np.mean(each[record.model]), count
        return value_in(conditions, record.model, *what), count

    return expected


def _value(case, metric, class_, rows, model):
    task, w = case.spec["task"], rows.w.to_numpy()
    y, output = np.stack(rows.y.to_numpy()), np.stack(rows[model].to_numpy())
    if task == "regression":
        return _regression(metric, y, output, w)
    if task != "multilabel":
        y = np.eye(len(case.classes), dtype=int)[y]
    output = np.column_stack([1 - output, output]) if task == "binary" else output
    labels = output >= 0.5
    if task != "multilabel":
        labels = np.eye(y.shape[1], dtype=bool)[labels[:, 1] * 1 if task == "binary" else output.argmax(axis=1)]
    name, _, average = metric.rpartition("_")
    if average in ("macro", "micro", "weighted"):
        return _averaged(name, average, y, labels, output, w)
    if metric in (*_OF_LABELS, *_OF_SCORES, "fpr"):
        at = case.classes.index(class_ or "1")
        return _of_one_class(metric, y[:, at], labels[:, at], output[:, at], w)
    return {
        "accuracy": lambda: np.average((y == labels).all(axis=1), weights=w),
        "hamming_loss": lambda: np.average((y != labels).mean(axis=1), weights=w),
        "log_loss": lambda: metrics.log_loss(y, output, sample_weight=w),
        "brier": lambda: np.average((output[:, 1] - y[:, 1]) ** 2, weights=w),
    }[metric]()


def _of_one_class(name, y, labels, scores, w):
    if name == "fpr":
        return None if y.all() else np.average(labels[y == 0], weights=w[y == 0])
    if name in _OF_SCORES:
        return None if not y.any() or (y.all() and name == "roc_auc") else _OF_SCORES[name](y, scores, sample_weight=w)
    tp, flagged, positives = w @ (y * labels), w @ labels, w @ y
    part, whole = {"precision": (tp, flagged), "recall": (tp, positives), "f1": (2 * tp, flagged + positives)}[name]
    return part / whole if whole else None


def _averaged(name, average, y, labels, scores, w):
    if average == "micro":
        return _of_one_class(name, y.ravel(), labels.ravel(), scores.ravel(), np.repeat(w, y.shape[1]))
    present = np.flatnonzero(y.any(axis=0) & (name in _OF_LABELS or ~y.all(axis=0)))
    if not len(present):
        return None
    values = [_of_one_class(name, y[:, at], labels[:, at], scores[:, at], w) or 0 for at in present]
    return np.average(values, weights=(w @ y)[present] if average == "weighted" else None)


def _regression(name, y, predicted, w):
    if name == "r2":
        return metrics.r2_score(y, predicted, sample_weight=w) if len(set(y)) > 1 else None
    if name == "bias":
        return np.average(predicted - y, weights=w)
    function = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}[name]
    return function(y, predicted, sample_weight=w)
