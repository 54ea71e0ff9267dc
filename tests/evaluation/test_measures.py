"""A spec's own measures, against NumPy, SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import evalreport
from tests.frames import evaluated, pick, scored, spec_for

FRAME = scored(a=1, b=0.5).assign(
    w=lambda f: 1 + f.id % 3, g=lambda f: f.id % 2, usd=lambda f: (f.id * 1.0).where(f.y == 1)
)


def with_latency(**speeds):
    lines = {name: FRAME.assign(p=FRAME[name[0]], ms=speed * (FRAME.id % 37) ** 2) for name, speed in speeds.items()}
    return {name: {"path": frame, "probability": "p"} for name, frame in lines.items()}


@pytest.mark.parametrize("share", [0, 0.5, 0.95, 1])
def test_a_columns_mean_and_quantile_in_a_weighted_slice(share):
    measures = {
        "mean": {"column": "ms", "better": "lower"},
        "p {x}": {"column": "ms", "quantile": share, "better": "lower"},
    }
    results = evaluated(
        FRAME, with_latency(a=1, b=2), dataset={"id": "id", "weight": "w"}, measures=measures, slices="g"
    )
    part = FRAME[FRAME.g == 1]
    values = np.repeat((part.id % 37) ** 2, part.w)
    found = [pick(results.metrics, model="a", metric=name, slice={"g": "1"}).value for name in measures]
    assert found == pytest.approx([values.mean(), np.quantile(values, share, method="averaged_inverted_cdf")])
    assert pick(results.comparisons, metric="mean").verdict == "worse"


def test_the_models_that_no_other_beats_on_both():
    measures = {"ms": {"column": "ms", "better": "lower"}}
    results = evaluated(FRAME, with_latency(a=2, b=1, b_slow=3), dataset={"id": "id"}, measures=measures)
    assert [each.unbeaten for each in results.trade_offs] == [["a", "b"]]


def test_costs_by_row_are_measured_and_tuned_for():
    def cost(threshold):
        return np.where(FRAME.a >= threshold, np.where(FRAME.y, -1, 40), FRAME.usd.fillna(0)).mean()

    keys = {"measures": {"dollars": {"costs": {"fp": 40, "fn": "usd", "tp": -1}}}, "metrics": "dollars"}
    assert pick(evaluated(FRAME, ["a"], **keys).metrics).value == pytest.approx(cost(0.5))
    tuned = evaluated(FRAME, ["a"], tune={"metric": "dollars", "dataset": "d"}, **keys)
    assert pick(tuned.metrics).value == pytest.approx(min(map(cost, FRAME.a)))
    with pytest.raises(evalreport.Refusal, match="'usd' is blank"):
        evaluated(FRAME.assign(usd=None), ["a"], **keys)


def called(frame, models, function, task="binary", takes="predicted", metrics=("own",), **keys):
    measures = {"own": {"function": function, "takes": takes, "better": "higher"}}
    spec = spec_for(frame, models, task, measures=measures, metrics=list(metrics), validation={"resamples": 40}, **keys)
    return evalreport.evaluate(spec, allow_code=True)


def test_a_function_gets_the_same_resamples_as_a_built_in_metric():
    results = called(
        FRAME, ["a", "b"], "sklearn.metrics.matthews_corrcoef", metrics=["own", "mcc"], dataset={"weight": "w"}
    )
    own, built_in = (pick(results.metrics, model="a", metric=name) for name in ("own", "mcc"))
    assert (own.value, own.low, own.high) == pytest.approx((built_in.value, built_in.low, built_in.high))


def test_a_function_gets_the_classes_names_and_their_columns_in_sorted_order():
    frame = pd.DataFrame(stats.dirichlet([1, 1, 1]).rvs(30, random_state=0), columns=list("abc")).assign(
        y=list("abc") * 10
    )
    results = called(
        frame,
        {"m": {"probability": "{class}"}},
        "sklearn.metrics.log_loss",
        "multiclass",
        "probability",
        classes=list("cab"),
    )
    assert pick(results.metrics).value == pytest.approx(sk.log_loss(frame.y, frame[list("abc")]))


@pytest.mark.parametrize(
    ("function", "says"),
    [
        ("math.sqrt", "'own'.*raised TypeError"),
        ("numpy.add", "'own'.*is no number"),
        ("numpy.nothing", "can't be imported"),
        ("absent_package.score", "must be installed"),
    ],
)
def test_a_function_that_fails_is_refused_by_name(function, says):
    with pytest.raises(evalreport.Refusal, match=says):
        called(FRAME, ["a"], function)


@pytest.mark.parametrize(
    ("measures", "says"),
    [
        ({"f1_macro": {"column": "a", "better": "higher"}}, "is taken"),
        ({"rows": {"column": "a", "better": "higher"}}, "is taken"),
        ({"own": {"column": "a"}}, "which way is better"),
        ({"own": {"function": "math.sqrt", "better": "higher"}}, "--allow-code"),
    ],
)
def test_refusals(measures, says):
    with pytest.raises(evalreport.Refusal, match=says):
        evaluated(FRAME, ["a"], measures=measures)


def test_a_measure_beside_classes_that_the_spec_does_not_list():
    frame = pd.DataFrame({"y": list("abcabc"), "p": list("abcabb"), "ms": range(6)})
    keys = {"measures": {"latency": {"column": "ms", "better": "lower"}}, "metrics": ["latency"]}
    assert pick(evaluated(frame, {"m": {"predicted": "p"}}, "multiclass", **keys).metrics).value == 2.5
