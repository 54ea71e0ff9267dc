import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import evalreport
from tests.frames import evaluated, pick, scored


def regression_splits(choose_tests, rows=60):
    """The truth, one long file of predictions, and each split's MAE by model."""
    rng = np.random.default_rng(0)
    truth = pd.DataFrame({"id": np.arange(rows), "y": rng.normal(size=rows)})
    parts = [truth.iloc[test].assign(repeat=repeat, fold=fold) for (repeat, fold), test in choose_tests(rng, rows)]
    long = pd.concat(parts, ignore_index=True)
    long = long.assign(a=long.y + rng.normal(size=len(long)), b=long.y + 0.8 * rng.normal(size=len(long)))
    errors = long[["a", "b"]].sub(long.y, axis=0).abs()
    return truth, long, errors.groupby([long["repeat"], long.fold]).mean()


def k_fold(repeats, folds):
    return lambda rng, rows: [
        ((repeat, fold), test)
        for repeat in range(1, repeats + 1)
        for fold, test in enumerate(np.array_split(rng.permutation(rows), folds), 1)
    ]


def hold_out(rng, rows):
    return [((repeat, 1), rng.permutation(rows)[:12]) for repeat in range(1, 7)]


def out_of_bag(rng, rows):
    return [((repeat, 1), np.setdiff1d(np.arange(rows), rng.integers(rows, size=rows))) for repeat in range(1, 41)]


def run(truth, long, metrics=("mae",), extra=None, **validation):
    models = {name: {"path": long, "predicted": name, **(extra or {})} for name in "ab"}
    validation = {"split": ["repeat", "fold"], **validation}
    return evaluated(truth, models, "regression", {"id": "id"}, metrics=list(metrics), validation=validation)


@pytest.mark.parametrize(
    ("tests", "validation", "test_over_train"),
    [
        (k_fold(2, 3), {"scheme": "kfold"}, 1 / 2),
        (hold_out, {"scheme": "holdout"}, 12 / 48),
        (hold_out, {"scheme": "holdout", "test_size": 0.4}, 0.4 / 0.6),
    ],
)
def test_corrected_t_follows_nadeau_and_bengio(tests, validation, test_over_train):
    truth, long, mae = regression_splits(tests)
    results = run(truth, long, **validation)
    found, difference = pick(results.metrics, model="a"), pick(results.comparisons)
    inflation = (1 / 6 + test_over_train) ** 0.5
    assert (found.method, found.value, found.n) == ("corrected_t", pytest.approx(mae.a.mean()), long.id.nunique())
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 5, mae.a.mean(), inflation * mae.a.std()))
    gaps = mae.b - mae.a
    assert difference.p_value == pytest.approx(2 * stats.t.sf(abs(gaps.mean() / inflation / gaps.std()), 5))
    assert pick(results.metrics, model="a", basis="split", split="2/1").value == pytest.approx(mae.a[2, 1])


def test_five_repeats_of_two_folds_get_alpaydins_f_test():
    truth, long, mae = regression_splits(k_fold(5, 2))
    gaps = (mae.b - mae.a).unstack()
    statistic = (gaps**2).to_numpy().sum() / (2 * gaps.var(axis=1).sum())
    found = pick(run(truth, long, scheme="kfold").comparisons)
    assert found.test == "5x2cv_f"
    assert (found.statistic, found.p_value) == pytest.approx((statistic, stats.f.sf(statistic, 10, 5)))


def test_out_of_bag_values_and_the_632_estimates():
    truth, long, mae = regression_splits(out_of_bag)
    fitted = truth.assign(a=truth.y * 0.9, b=truth.y * 0.9)
    results = run(truth, long, ["mae", "mse"], {"apparent": fitted}, scheme="bootstrap")
    found = pick(results.metrics, model="a", metric="mae")
    assert (found.method, [found.low, found.high]) == (
        "split_percentile",
        pytest.approx(mae.a.quantile([0.025, 0.975])),
    )
    gaps = mae.b - mae.a
    assert pick(results.comparisons, metric="mae").statistic == pytest.approx(gaps.mean() / gaps.std())

    pooled = ((long.a - long.y) ** 2).groupby(long.id).mean().mean()
    apparent = ((fitted.a - fitted.y) ** 2).mean()
    chance = (np.subtract.outer(fitted.y.to_numpy(), fitted.a.to_numpy()) ** 2).mean()
    # Efron and Tibshirani's own form, which holds as the pooled error lies between the other two.
    assert apparent < pooled < chance
    weight = 0.632 / (1 - 0.368 * (pooled - apparent) / (chance - apparent))
    wanted = {
        "pooled": pooled,
        "apparent": apparent,
        "632": 0.368 * apparent + 0.632 * pooled,
        "632+": (1 - weight) * apparent + weight * pooled,
    }
    assert {b: pick(results.metrics, model="a", metric="mse", basis=b).value for b in wanted} == pytest.approx(wanted)


def test_a_fold_without_positives_makes_every_model_fall_back_to_pooled_values():
    frame = scored(a=1, b=0.5).assign(fold=lambda f: np.where(f.y == 1, f.id % 2, f.id % 3))
    validation = {"scheme": "kfold", "split": "fold"}
    results = evaluated(frame, ["a", "b"], metrics=["roc_auc", "accuracy"], validation=validation)
    found = pick(results.metrics, model="a", metric="roc_auc")
    assert (found.value, found.method) == (pytest.approx(roc_auc_score(frame.y, frame.a)), "bootstrap")
    assert "pooled" in found.note
    assert [c.test for c in results.comparisons] == ["bootstrap", "corrected_t"]


def test_k_fold_on_fixed_predictions_adds_stratified_parts_and_changes_no_headline():
    frame = scored(a=1, b=0.5)
    plain = evaluated(frame, ["a", "b"], metrics=["recall"])
    cut = evaluated(frame, ["a", "b"], metrics=["recall"], validation={"scheme": "kfold", "folds": 4})
    assert [r for r in cut.metrics if r.basis == "overall"] == plain.metrics
    assert cut.comparisons == plain.comparisons
    assert [r.n for r in cut.metrics if r.basis == "split" and r.model == "a"] == [100] * 4
    assert np.ptp([curve.chance for curve in cut.curves if curve.split]) <= 0.0101
    assert not cut.datasets[0].per_split


def across(models):
    rng = np.random.default_rng(0)
    errors = rng.integers(1, 8, size=(9, len(models))) + np.arange(len(models))
    frames = [pd.DataFrame([[0, *row]] * 2, columns=["y", *models]) for row in errors]
    spec = {
        "task": "regression",
        "datasets": {f"d{index}": {"path": frame, "target": "y"} for index, frame in enumerate(frames)},
        "models": {name: {"predicted": name} for name in models},
        "metrics": ["mae"],
    }
    return errors, evalreport.evaluate(spec).rankings[0]


def test_friedman_and_nemenyi_across_datasets():
    errors, found = across("abcd")
    assert (found.statistic, found.p_value) == pytest.approx(tuple(stats.friedmanchisquare(*errors.T)))
    assert list(found.mean_ranks.values()) == pytest.approx(stats.rankdata(errors, axis=1).mean(axis=0))
    # Demšar (2006), Table 5a: q is 2.569 for four models.
    assert found.critical_difference == pytest.approx(2.569 * (4 * 5 / 6 / 9) ** 0.5, abs=1e-3)


def test_wilcoxon_for_two_models():
    errors, found = across("ab")
    assert (found.test, found.critical_difference) == ("wilcoxon", None)
    assert (found.statistic, found.p_value) == pytest.approx(tuple(stats.wilcoxon(*errors.T, zero_method="zsplit")))


def test_632_plus_of_exact_match_pairs_every_true_set_with_every_predicted_one():
    rng = np.random.default_rng(0)
    truth, weight = rng.random((60, 2)) < 0.4, rng.integers(1, 4, 60)

    def frame(flipped):
        return pd.DataFrame((truth ^ (rng.random((60, 2)) < flipped)).astype(int), columns=["a", "b"]).reset_index()

    dataset, apparent = frame(0).assign(w=weight), frame(0.05)
    out_of_bag = pd.concat(frame(0.2).assign(draw=n).sample(22, random_state=n) for n in range(8))
    names = {"a": "p_a", "b": "p_b"}
    model = {"path": out_of_bag.rename(columns=names), "apparent": apparent.rename(columns=names), "predicted": names}
    results = evaluated(
        dataset,
        {"m": model},
        "multilabel",
        {"id": "index", "target": ["a", "b"], "weight": "w"},
        metrics=["error_rate", "accuracy"],
        validation={"scheme": "bootstrap", "split": "draw"},
    )
    value = {r.basis: r.value for r in results.metrics if r.metric == "error_rate"}
    wrong = (truth[:, None] != apparent[["a", "b"]].to_numpy()[None]).any(axis=2)
    e, g = value["apparent"], np.average(wrong, weights=np.outer(weight, weight))
    excess = min(value["pooled"], g) - e
    rate = excess / (g - e)
    assert 0 < rate < 1
    assert value["632+"] == pytest.approx(value["632"] + excess * 0.368 * 0.632 * rate / (1 - 0.368 * rate))
    assert pick(results.metrics, metric="accuracy", basis="632+").value == pytest.approx(1 - value["632+"])
