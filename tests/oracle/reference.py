"""What each record of a random spec must hold, by pandas and scikit-learn."""

import numpy as np
import sklearn
from sklearn import metrics

from tests.oracle.cases import MODELS

_OF_LABELS = {"precision": 0, "recall": 1, "f1": 2}
_OF_SCORES = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}


def expected_value(case, record):
    """The value, and the number of distinct rows."""
    rows = case.rows
    for column, value in (record.slice or {}).items():
        rows = rows[rows[column].astype(str) == value]
    if record.basis == "split":
        rows = rows[rows.split == record.split]

    def value_in(part, model):
        with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
            return _value(case, record, part, model) if len(part) else None

    splits = sorted(set(case.rows.split))
    if record.basis == "overall" and len(splits) > 1:
        each = {model: [value_in(rows[rows.split == split], model) for split in splits] for model in MODELS}
        if not any(None in values for values in each.values()):
            return np.mean(each[record.model]), rows.id.nunique()
    return value_in(rows.assign(w=rows.w / rows.groupby("id").id.transform("size")), record.model), rows.id.nunique()


def _value(case, record, rows, model):
    task, w = case.spec["task"], rows.w.to_numpy()
    y, output = np.stack(rows.y.to_numpy()), np.stack(rows[model].to_numpy())
    if task == "regression":
        return _regression(record.metric, y, output, w)
    if task != "multilabel":
        y = np.eye(len(case.classes), dtype=int)[y]
    output = np.column_stack([1 - output, output]) if task == "binary" else output
    labels = output >= 0.5
    if task != "multilabel":
        labels = np.eye(y.shape[1], dtype=bool)[labels[:, 1] * 1 if task == "binary" else output.argmax(axis=1)]
    name, _, average = record.metric.rpartition("_")
    if average in ("macro", "micro", "weighted"):
        return _averaged(name, average, y, labels, output, w)
    if record.metric in (*_OF_LABELS, *_OF_SCORES, "fpr"):
        at = case.classes.index(record.class_ or "1")
        return _of_one_class(record.metric, y[:, at], labels[:, at], output[:, at], w)
    return {
        "accuracy": lambda: np.average((y == labels).all(axis=1), weights=w),
        "hamming_loss": lambda: np.average((y != labels).mean(axis=1), weights=w),
        "log_loss": lambda: metrics.log_loss(y, output, sample_weight=w),
        "brier": lambda: np.average((output[:, 1] - y[:, 1]) ** 2, weights=w),
    }[record.metric]()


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
