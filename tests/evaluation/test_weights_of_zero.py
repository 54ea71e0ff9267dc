"""A weight of 0 deletes a row, whatever the row holds."""

import numpy as np
import pandas as pd
import pytest

import evalreport
from tests.frames import evaluated, scored

WEIGHTED = {"id": "id", "weight": "w"}


def assert_same_as_deleted(frame, *arguments, **keys):
    kept, deleted = (evaluated(rows, *arguments, dataset=WEIGHTED, **keys) for rows in (frame, frame[frame.w > 0]))
    assert (kept.metrics, kept.comparisons, kept.gates) == (deleted.metrics, deleted.comparisons, deleted.gates)
    account = kept.datasets[0].rows
    assert (account.read, account.dropped) == (len(frame), 0)
    assert ("have a weight of 0", (frame.w == 0).sum()) in [(entry.reason, entry.rows) for entry in account.left_out]


def test_it_adds_no_class_or_slice_and_needs_no_prediction():
    frame = pd.DataFrame({"y": [1, 1, 3, 4, 4, 3, 2], "p": [1, 3, 4, 4, 1, 3, None], "part": list("aaabbbc")})
    frame = frame.assign(id=range(7), w=[1, 2, 1, 1, 3, 1, 0])
    keys = {"metrics": ["kappa_linear", "f1"], "slices": ["part"]}
    assert_same_as_deleted(frame, {"m": {"predicted": "p"}}, "multiclass", **keys)


def test_it_adds_no_fold():
    frame = scored(200, a=1, b=2).assign(fold=lambda f: f.id % 5, w=lambda f: np.minimum(f.fold, 1))
    assert_same_as_deleted(frame, ["a", "b"], metrics=["accuracy"], validation={"scheme": "kfold", "split": "fold"})


def test_it_is_no_training_row_of_a_repeated_holdout():
    frame = scored(300, a=1, b=2).assign(w=lambda f: (f.id < 200).astype(int))
    tested = pd.concat(frame[frame.w > 0].sample(50, random_state=n).assign(repeat=n) for n in range(5))
    models = {name: {"path": tested, "probability": name} for name in "ab"}
    assert_same_as_deleted(frame[["id", "y", "w"]], models, metrics=["accuracy"], validation={"split": "repeat"})


def test_it_is_in_no_split_that_estimators_train_on():
    frame = scored(120, x=1).assign(w=lambda f: f.id % 3)
    models = {"m": {"estimator": "sklearn.linear_model.LogisticRegression"}}
    assert_same_as_deleted(frame, models, metrics=["log_loss"], validation={"scheme": "kfold", "folds": 3})


def test_with_no_other_weight_the_dataset_is_refused():
    with pytest.raises(evalreport.Refusal, match="No row has a weight above 0"):
        evaluated(scored(10, a=1).assign(w=0), ["a"], dataset=WEIGHTED)
