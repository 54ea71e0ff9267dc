"""Very large and very small numbers give the right value or a refusal."""

import base64
import re

import numpy as np
import pytest
from sklearn import metrics

import evalreport
from tests.frames import evaluated, pick, scored

FRAME = scored(60, a=1).assign(w=lambda f: 1 + f.id % 3, x=lambda f: np.sin(f.id), cluster=lambda f: f.id % 2)
PREDICTED = {"m": {"predicted": "p"}}


def weighted(scale):
    results = evaluated(FRAME.assign(w=FRAME.w * scale), ["a"], dataset={"weight": "w"}, metrics=["mcc"])
    return results, metrics.matthews_corrcoef(FRAME.y, FRAME.a >= 0.5, sample_weight=FRAME.w)


def regression(scale):
    frame = FRAME.assign(y=FRAME.x * scale, p=FRAME.a * scale)
    return evaluated(frame, PREDICTED, "regression", metrics=["r2"]), metrics.r2_score(FRAME.x, FRAME.a)


def clustering(scale):
    frame, dataset = FRAME.assign(x=FRAME.x * scale, p=FRAME.cluster), {"features": ["x"]}
    results = evaluated(frame, PREDICTED, "clustering", dataset, metrics=["silhouette"])
    return results, metrics.silhouette_score(FRAME[["x"]], FRAME.cluster)


@pytest.mark.parametrize("job", [weighted, regression, clustering])
@pytest.mark.parametrize("scale", [1e-49, 1e49])
def test_a_scale_within_the_limits_changes_nothing(job, scale):
    results, wanted = job(scale)
    assert pick(results.metrics).value == pytest.approx(wanted)


@pytest.mark.parametrize("job", [weighted, regression, clustering])
@pytest.mark.parametrize(("scale", "fault"), [(1e-200, "too small"), (1e200, "too large")])
def test_a_scale_beyond_the_limits_is_refused(job, scale, fault):
    with pytest.raises(evalreport.Refusal, match=fault):
        job(scale)


def test_one_huge_prediction_is_refused():
    frame = FRAME.assign(p=np.where(FRAME.id == 7, -1e200, FRAME.a))
    with pytest.raises(evalreport.Refusal, match=r"-1e\+200.*too large"):
        evaluated(frame, PREDICTED, "regression")


def test_tiny_values_beside_ordinary_ones_are_kept():
    frame = FRAME.assign(y=np.where(FRAME.id < 5, 1e-300, FRAME.x), p=1e-300)
    found = pick(evaluated(frame, PREDICTED, "regression", metrics=["mse"]).metrics)
    assert found.value == pytest.approx(metrics.mean_squared_error(frame.y, frame.p))


def test_scores_at_both_ends_of_the_floats_are_ranked_and_drawn():
    logits = np.nan_to_num(np.select([FRAME.id == 0, FRAME.id == 1], [np.inf, -np.inf], FRAME.a))
    results = evaluated(FRAME.assign(s=logits), {"m": {"score": "s"}}, metrics=["roc_auc"])
    assert pick(results.metrics).value == pytest.approx(metrics.roc_auc_score(FRAME.y, logits.clip(-9, 9)))
    figures = b"".join(map(base64.b64decode, re.findall(r"svg\+xml;base64,([\w+/=]+)", results._repr_html_())))
    assert b"Threshold / 1e306" in figures
    assert b"Score / 1e306" in figures
