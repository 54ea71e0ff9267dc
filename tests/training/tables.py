"""A small table to split and train on, and specs for it."""

import numpy as np
import pandas as pd
import yaml

LOGREG = {"estimator": "sklearn.linear_model.LogisticRegression"}
TREE = {"estimator": "sklearn.tree.DecisionTreeClassifier", "params": {"max_depth": 2}}


def table(rows=90):
    rng = np.random.default_rng(0)
    a, b, kind = rng.normal(size=rows), rng.normal(50, 20, rows), rng.choice(["p", "q", "r"], rows)
    value = a + (kind == "p") + rng.normal(size=rows)
    return pd.DataFrame(
        {
            "key": [f"row, {n}" for n in range(rows)],
            "a": a,
            "b": np.where(rng.random(rows) < 0.1, np.nan, b),
            "kind": kind,
            "value": value,
            "y": (value > 0.5).astype(int),
            "z": (b > 45).astype(int),
            "size": np.array(["small", "medium", "large"])[np.digitize(value, [-0.3, 0.9])],
            "w": rng.integers(1, 4, rows),
            "patient": rng.integers(25, size=rows),
        }
    )


def write_spec(project, models, validation, *, frame=None, dataset=(), **top):
    (table() if frame is None else frame).to_csv("d.csv", index=False)
    source = {"path": "d.csv", "id": "key", "target": "y", "features": ["a", "b", "kind"], **dict(dataset)}
    spec = {"task": "binary", "datasets": {"d": {key: value for key, value in source.items() if value}}, **top}
    spec |= {"models": models, "validation": {"resamples": 0, **validation}}
    project.write("spec.yaml", yaml.safe_dump(spec, sort_keys=False))


def values(results, model, metric, basis="split"):
    return [r.value for r in results.metrics if (r.model, r.metric, r.basis, r.class_) == (model, metric, basis, None)]
