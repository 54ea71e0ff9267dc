"""Evaluating a DataFrame through the public API, and picking records out of the results."""

import numpy as np
import pandas as pd
from scipy.special import expit

import evalreport


def scored(rows=400, seed=0, share=0.3, **skills):
    """A 0/1 target `y`, and for each model a probability whose quality grows with its skill."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < share).astype(int)
    models = {name: expit(skill * (2 * y - 1) + rng.normal(size=rows)) for name, skill in skills.items()}
    return pd.DataFrame({"id": np.arange(rows), "y": y, **models})


def spec_for(frame, models, task="binary", dataset=None, **keys):
    """`models` is a list of probability columns, or the spec's own map."""
    if not isinstance(models, dict):
        models = {name: {"probability": name} for name in models}
    return {
        "task": task,
        "datasets": {"d": {"path": frame, "target": "y", **(dataset or {})}},
        "models": models,
        **keys,
    }


def evaluated(*arguments, **keys):
    return evalreport.evaluate(spec_for(*arguments, **keys))


def pick(records, **wanted):
    """The one record with these values. Unless named, it is a headline record."""
    wanted = {"class_": None, "slice": None, "basis": "overall", "split": None} | wanted
    (found,) = [r for r in records if all(getattr(r, key, value) == value for key, value in wanted.items())]
    return found


def warned(results):
    """The warnings' messages by their codes."""
    return {notice.code: notice.message for notice in results.warnings}
