"""Writes one benchmark's data and spec: make_job.py JOB ROWS FOLDER."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit, softmax

RNG = np.random.default_rng(0)
ONE_FILE = {"test": {"path": "data.parquet", "target": "y"}}


def review(rows: int, folder: Path, suffix: str = "csv") -> dict:
    """Three binary models, each in a file of its own and in an order of its own."""

    def save(name: str, **columns: np.ndarray) -> None:
        table = pd.DataFrame({"id": np.arange(rows), **columns}).iloc[RNG.permutation(rows)]
        getattr(table, f"to_{suffix}")(folder / f"{name}.{suffix}", index=False)

    y, shared = (RNG.random(rows) < 0.2).astype(np.int8), RNG.normal(size=rows)
    save("truth", y=y, region=RNG.choice(["north", "south", "east", "west"], rows))
    for name, skill in {"a": 1.5, "b": 1.6, "c": 1.8}.items():
        signal = skill * y + 0.8 * shared + 0.6 * RNG.normal(size=rows)
        save(name, p=expit(skill * signal - skill**2 / 2 + np.log(0.25)))
    return {
        "task": "binary",
        "datasets": {"test": {"path": f"truth.{suffix}", "id": "id", "target": "y"}},
        "models": {name: {"path": f"{name}.{suffix}", "probability": "p"} for name in "abc"},
        "slices": ["region"],
    }


def review_parquet(rows: int, folder: Path) -> dict:
    return review(rows, folder, "parquet")


def many_probabilities(rows: int, folder: Path) -> dict:
    y, logits = RNG.integers(1000, size=rows), RNG.normal(size=(rows, 1000))
    logits[np.arange(rows), y] += 3.5
    pd.DataFrame(softmax(2 * logits, axis=1)).add_prefix("p_").assign(y=y).to_parquet(folder / "data.parquet")
    return {"task": "multiclass", "datasets": ONE_FILE, "models": {"m": {"probability": "p_{class}"}}}


def many_labels(rows: int, folder: Path) -> dict:
    y = RNG.permutation(rows) % 20_000
    predicted = np.where(RNG.random(rows) < 0.7, y, RNG.integers(20_000, size=rows))
    pd.DataFrame({"y": y, "p": predicted}).to_parquet(folder / "data.parquet")
    return {"task": "multiclass", "datasets": ONE_FILE, "models": {"m": {"predicted": "p"}}}


def distances(rows: int, folder: Path) -> dict:
    cluster = RNG.integers(8, size=rows)
    features = pd.DataFrame(RNG.normal(size=(rows, 10)) + 3 * RNG.normal(size=(8, 10))[cluster]).add_prefix("x")
    features.assign(p=cluster).to_parquet(folder / "data.parquet")
    datasets = {"test": {"path": "data.parquet", "features": list(features)}}
    return {
        "task": "clustering",
        "datasets": datasets,
        "models": {"m": {"predicted": "p"}},
        "metrics": ["dunn", "silhouette"],
    }


def pairs(rows: int, folder: Path) -> dict:
    y = RNG.integers(3, size=rows)
    cluster = np.where(RNG.random(rows) < 0.8, y, RNG.integers(4, size=rows))
    pd.DataFrame({"y": y, "p": cluster}).to_parquet(folder / "data.parquet")
    return {"task": "clustering", "datasets": ONE_FILE, "models": {"m": {"predicted": "p"}}}


JOBS = {job.__name__: job for job in (review, review_parquet, many_probabilities, many_labels, distances, pairs)}

if __name__ == "__main__":
    job, rows, folder = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spec.yaml").write_text(yaml.safe_dump(JOBS[job](rows, folder), sort_keys=False))
