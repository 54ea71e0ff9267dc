"""LightGBM and XGBoost, whose parameters speak of a positive class and whose warnings take other routes."""

import numpy as np
import pytest

from tests.frames import evaluated, warned
from tests.training.tables import table

BOOSTERS = ["lightgbm.LGBMClassifier", "xgboost.XGBClassifier"]


def trained(estimator, metrics=("recall",), **params):
    frame = table(300).assign(y=lambda rows: np.where(rows.value > 1.5, "bad", "good"))
    model = {"estimator": estimator, "params": {"n_estimators": 20, "max_depth": 1, "n_jobs": 1, **params}}
    keys = {"positive": "bad", "metrics": list(metrics), "validation": {"resamples": 0}}
    return evaluated(frame, {"m": model}, dataset={"features": ["a", "b"]}, **keys)


@pytest.mark.parametrize("estimator", BOOSTERS)
def test_scale_pos_weight_favours_the_specs_positive_class(estimator):
    plain, weighted = (trained(estimator, scale_pos_weight=weight).metrics[0].value for weight in (1, 30))
    assert weighted > plain + 0.2


def test_class_weights_keep_their_labels_beside_it():
    results = trained(BOOSTERS[0], scale_pos_weight=1, class_weight={"bad": 30, "good": 1})
    assert results.metrics[0].value == trained(BOOSTERS[0], class_weight={"bad": 30, "good": 1}).metrics[0].value


def test_raw_margins_become_the_probabilities_of_the_logistic_objective():
    keys = {"metrics": ("log_loss", "roc_auc", "accuracy")}
    raw = trained(BOOSTERS[1], objective="binary:logitraw", base_score=0.0, **keys)
    usual = trained(BOOSTERS[1], base_score=0.5, **keys)
    assert [r.value for r in raw.metrics] == pytest.approx([r.value for r in usual.metrics], rel=1e-4)


@pytest.mark.parametrize("estimator", BOOSTERS)
def test_a_misspelt_parameter_is_named(estimator):
    assert "max_dpeth" in warned(trained(estimator, max_dpeth=3))["training"]
