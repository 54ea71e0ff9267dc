"""Seeded random specs, each with its rows in a form that the reference can work on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

MODELS = ("a", "b")
_AVERAGED = [
    f"{name}_{average}" for name in ("precision", "recall", "f1") for average in ("macro", "micro", "weighted")
]
METRICS = {
    "binary": ["accuracy", "precision", "recall", "f1", "fpr", "roc_auc", "average_precision", "log_loss", "brier"],
    "multiclass": ["accuracy", *_AVERAGED, "roc_auc_macro", "roc_auc_micro", "log_loss"],
    "multilabel": ["accuracy", "hamming_loss", *_AVERAGED, "roc_auc_macro", "average_precision_micro"],
    "regression": ["rmse", "mae", "r2", "bias"],
}


@dataclass(frozen=True)
class Case:
    spec: dict
    classes: list[str]
    # One line for each test prediction that must be evaluated, with `y` and each model's output as arrays.
    rows: pd.DataFrame


def draw_case(seed):
    rng = np.random.default_rng(seed)
    task, count = list(METRICS)[seed % len(METRICS)], int(rng.integers(30, 90))
    classes = {"binary": ["0", "1"], "regression": []}.get(task, ["ant", "bee", "rare", "absent"])
    truth = pd.DataFrame(
        {
            "id": np.arange(count),
            "y": list(_targets(rng, task, count)),
            "w": rng.choice([0, 0.5, 1, 3], count),
            "group": np.arange(count) // 3,
            "region": rng.choice(["north", "south", "tiny"], count, p=[0.5, 0.42, 0.08]),
            "year": rng.choice([2025, 2026], count, p=[0.2, 0.8]),
        }
    )
    use = {name: rng.random() < 0.5 for name in ("weight", "group", "slices", "split", "where", "missing")}
    lines = _with_splits(rng, truth) if use["split"] else truth.assign(split="")
    for model in MODELS:
        lines[model] = list(_outputs(rng, task, np.stack(lines.y.to_numpy())))

    blank, lost = (rng.choice(count, 3 * use["missing"], replace=False) for _ in range(2))
    dataset = {"path": _truth_file(task, classes, truth, blank), "id": "id", "target": "y"}
    spec = {"task": task, "datasets": {"d": dataset}, "metrics": METRICS[task], "validation": {"resamples": 0}}
    spec["models"] = {
        model: _model(
            task, classes, lines[~lines.id.isin(lost if model == "b" else [])].sample(frac=1, random_state=seed), model
        )
        for model in MODELS
    }
    if seed % 3 == 0:
        spec["models"] = _in_one_long_file(spec["models"])
    kept = ~lines.id.isin([*blank, *lost])
    if task == "multiclass":
        spec["classes"] = classes
    if task == "multilabel":
        dataset["target"] = classes
    if use["weight"]:
        dataset["weight"], kept = "w", kept & (lines.w > 0)
    if use["group"]:
        dataset["group"] = "group"
    if use["where"]:
        dataset["where"], kept = {"year": 2026}, kept & (lines.year == 2026)
    if use["slices"]:
        spec["slices"] = ["region", ["region", "year"]]
    if use["split"]:
        spec["validation"] |= {"scheme": "kfold", "split": ["repeat", "fold"]}
    if use["missing"]:
        spec["missing"] = "drop"
    return Case(spec, classes, lines[kept].assign(w=lines.w if use["weight"] else 1.0))


def _targets(rng, task, count):
    if task == "binary":
        return (rng.random(count) < rng.choice([0.1, 0.5])).astype(int)
    if task == "multiclass":
        return rng.choice(4, count, p=[0.5, 0.44, 0.06, 0])
    return (
        (rng.random((count, 4)) < [0.5, 0.4, 0.05, 0]).astype(int) if task == "multilabel" else rng.normal(size=count)
    )


def _outputs(rng, task, y):
    """Probabilities or values. Rounding makes ties."""
    if task == "multiclass":
        return softmax(np.eye(4)[y] + rng.normal(size=(len(y), 4)).round(), axis=1)
    noisy = 2 * y - 1 + 1.5 * rng.normal(size=y.shape)
    return noisy if task == "regression" else expit(noisy).round(1).clip(0.01, 0.99)


def _with_splits(rng, truth):
    """Two repeats of three folds, with groups kept whole."""
    folds = (rng.permutation(truth.group.max() + 1)[truth.group] % 3 + 1 for _ in range(2))
    lines = pd.concat([truth.assign(repeat=at, fold=fold) for at, fold in enumerate(folds, 1)], ignore_index=True)
    return lines.assign(split=lines.repeat.astype(str) + "/" + lines.fold.astype(str))


def _truth_file(task, classes, truth, blank):
    frame, y = truth.drop(columns="y"), np.stack(truth.y.to_numpy())
    if task == "multilabel":
        return frame.join(pd.DataFrame(y, columns=classes).mask(frame.id.isin(blank)))
    return frame.assign(y=pd.Series(np.array(classes)[y] if classes else y).mask(frame.id.isin(blank)))


def _model(task, classes, lines, model):
    frame, values = lines.filter(["id", "repeat", "fold"]), np.stack(lines[model].to_numpy())
    if values.ndim == 1:
        return {"path": frame.assign(p=values), "predicted" if task == "regression" else "probability": "p"}
    columns = {f"p_{name}": values[:, at] for at, name in enumerate(classes)}
    return {"path": frame.assign(**columns), "probability": "p_{class}"}


def _in_one_long_file(models):
    lines = pd.concat([model["path"].assign(model=name) for name, model in models.items()], ignore_index=True)
    return {name: model | {"path": lines, "where": {"model": name}} for name, model in models.items()}
