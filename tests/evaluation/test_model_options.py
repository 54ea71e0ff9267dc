"""`higher_means`, a threshold for each label, and `average_over`, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from tests.frames import evaluated, pick, scored


def test_a_score_that_points_to_the_negative_class():
    frame = scored(risk=1).assign(credit=lambda f: (800 - 500 * f.risk).round(-1), w=lambda f: 1 + f.id % 3)
    model = {"score": "credit", "higher_means": "0", "threshold": 600}
    results = evaluated(frame, {"m": model}, dataset={"weight": "w"}, metrics=["roc_auc", "recall"])
    weights = {"sample_weight": frame.w}
    assert pick(results.metrics, metric="roc_auc").value == pytest.approx(
        sk.roc_auc_score(frame.y, -frame.credit, **weights)
    )
    assert (frame.credit == 600).any()
    assert pick(results.metrics, metric="recall").value == pytest.approx(
        sk.recall_score(frame.y, frame.credit < 600, **weights)
    )
    assert [point.threshold for point in results.operating_points if point.rule == "spec"] == [600]
    assert all(300 <= point.threshold <= 800 for point in results.operating_points)


def test_a_threshold_for_each_label():
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 2, (200, 3)), rng.random((200, 3))
    frame = pd.DataFrame(np.hstack([truth, scores]), columns=[*"abc", "p_a", "p_b", "p_c"])
    model = {"probability": "p_{class}", "threshold": {"c": 0.8, "a": 0.2, "b": 0.4}}
    results = evaluated(frame, {"m": model}, "multilabel", {"target": list("abc")}, metrics=["f1_macro"])
    expected = sk.f1_score(truth, scores >= [0.2, 0.4, 0.8], average="macro")
    assert pick(results.metrics, metric="f1_macro").value == pytest.approx(expected)


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_averages_over_some_classes(average):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({name: rng.choice(list("Oab"), 300, p=[0.6, 0.3, 0.1]) for name in "yp"})
    metrics = [f"f1_{average}", "accuracy"]
    results = evaluated(frame, {"m": {"predicted": "p"}}, "multiclass", metrics=metrics, average_over=["a", "b"])
    expected = sk.f1_score(frame.y, frame.p, labels=["a", "b"], average=average)
    assert pick(results.metrics, metric=metrics[0]).value == pytest.approx(expected)
    assert pick(results.metrics, metric="accuracy").value == pytest.approx((frame.y == frame.p).mean())


@pytest.mark.parametrize(
    ("cells", "pattern"),
    [
        (["t_a;t_c", "t_b", "", "t_a; t_b"], r"t_(\w)"),
        (["a (0.9);c (0.6)", "b (0.8)", "", "a (0.7);b (0.7)"], r"(\w+) \("),
        (["Hm; well. Tags: a;c", "Tags: b", "Tags: ", "Tags: a; b"], "Tags:(.*)"),
        (['["t_a", "t_c"]', '["t_b"]', "[]", '["t_a", "t_b"]'], r"t_(\w)"),
    ],
)
def test_extract_keeps_every_label_of_a_list(cells, pattern):
    frame = pd.DataFrame({"y": ["a;c", "b", "c", "a"], "p": cells})
    model = {"m": {"predicted": "p", "extract": pattern}}
    results = evaluated(frame, model, "multilabel", {"label_separator": ";"}, metrics=["f1_micro"])
    # Four labels are right, one is missed and one is false.
    assert pick(results.metrics, metric="f1_micro").value == pytest.approx(0.8)
