"""Seeded data in part files, and comparing what one machine and a cluster make of it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import evalreport


def truth_of(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"row-{number}" for number in rng.permutation(rows)],
            "y": (rng.random(rows) < 0.3).astype(int),
            "region": rng.choice(["north", "south"], rows),
            "w": rng.choice([0, 0.5, 1, 2.25], rows),
            "user": rng.integers(rows // 8, size=rows),
        }
    )


def scores_for(truth, skill, seed):
    noise = np.random.default_rng(seed).normal(size=len(truth))
    return pd.DataFrame({"id": truth["id"], "p": expit(skill * (2 * truth["y"] - 1) + noise)})


def shuffled(frame):
    return frame.sample(frac=1, random_state=1)


def save(frame, path, parts=1):
    """One file, or a folder of that name with parts in its format. Parquet gets small row groups."""
    files = [path] if parts == 1 else [path / f"part-{number}{path.suffix}" for number in range(parts)]
    for file, rows in zip(files, np.array_split(np.arange(len(frame)), parts), strict=True):
        file.parent.mkdir(exist_ok=True)
        if path.suffix == ".parquet":
            frame.iloc[rows].to_parquet(file, index=False, row_group_size=150)
        else:
            frame.iloc[rows].to_csv(file, index=False)
    return str(path)


def spec_of(truth, models, task="binary", dataset=None, validation=None, **keys):
    return {
        "task": task,
        "datasets": {"d": {"path": truth, "id": "id", "target": "y", **(dataset or {})}},
        "models": models,
        "validation": {"resamples": 50, **(validation or {})},
        **keys,
    }


def leaves(value, path=""):
    """Every number and text in the results, by its path."""
    if not isinstance(value, dict | list | tuple):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, f"{path}/{key}").items()}


def assert_same(found, expected):
    """Only the order in which floats are summed may differ, and with it a curve's last rounded digit."""
    found, expected = (leaves(results.model_dump(exclude={"provenance": {"created"}})) for results in (found, expected))
    assert found.keys() == expected.keys()
    different = {at: value for at, value in expected.items() if found[at] != value}
    for at, value in different.items():
        assert isinstance(value, float), (at, found[at], value)
        assert found[at] == pytest.approx(value, rel=1e-9, abs=1.5e-6 if at.startswith("/curves") else 1e-12), at


def assert_cluster_agrees(spec, scheduler):
    found = evalreport.evaluate(spec, scheduler=scheduler)
    assert_same(found, evalreport.evaluate(spec))
    return found
