"""Writes the examples' data from the datasets that scikit-learn and statsmodels bundle. README.md has the credits.

.venv/bin/python example_configs/make_data.py
"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from statsmodels.datasets import co2

HERE = Path(__file__).parent
DIGIT_TRAITS = {"even": (0, 2, 4, 6, 8), "prime": (2, 3, 5, 7), "above_four": (5, 6, 7, 8, 9), "looped": (0, 6, 8, 9)}


def save(table: pd.DataFrame, name: str) -> None:
    (HERE / name).parent.mkdir(exist_ok=True, parents=True)
    table.sort_index().to_csv(HERE / name, index_label="id", float_format="%.6g")


def bundled(name: str, **options: bool) -> tuple[pd.DataFrame, pd.Series]:
    data = getattr(datasets, f"load_{name}")(as_frame=True, **options)
    features = data.data.rename(columns=lambda column: column.removesuffix(" (cm)").replace(" ", "_"))
    target = data.target.map(dict(enumerate(data.target_names))) if "target_names" in data else data.target
    return features, target.rename("target")


def logistic(strength: float = 1.0) -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=1000))


def whole_datasets() -> None:
    for name in ("breast_cancer", "wine", "iris", "digits"):
        save(pd.concat(bundled(name), axis=1), f"data/{name}.csv")
    save(pd.concat(bundled("diabetes", scaled=False), axis=1), "data/diabetes.csv")


def binary() -> None:
    features, target = bundled("breast_cancer")
    train, test, known, truth = train_test_split(features, target, test_size=0.6, stratify=target, random_state=0)
    save(pd.DataFrame({"diagnosis": truth, "mean_radius": test.mean_radius}), "binary/truth.csv")
    # Each model sees different measurements, so that their curves differ.
    models = {
        "logreg": (logistic(), ["mean_texture", "mean_smoothness", "mean_compactness", "mean_symmetry"]),
        "tree": (
            DecisionTreeClassifier(max_depth=3, min_samples_leaf=15, random_state=0),
            ["mean_area", "mean_texture"],
        ),
        "forest": (
            RandomForestClassifier(300, min_samples_leaf=3, random_state=0),
            list(features.filter(like="mean_")),
        ),
    }
    for name, (model, columns) in models.items():
        probability = model.fit(train[columns], known == "malignant").predict_proba(test[columns])[:, 1]
        save(pd.DataFrame({"p_malignant": probability}, test.index), f"binary/{name}.csv")


def multiclass() -> None:
    features, target = bundled("digits")
    train, test, known, truth = train_test_split(features, target, train_size=500, stratify=target, random_state=0)
    save(truth.to_frame("digit"), "multiclass/truth.csv")
    models = {
        "naive_bayes": GaussianNB(var_smoothing=0.01),
        "tree": DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
        "logreg": logistic(0.1),
    }
    for name, model in models.items():
        probability = pd.DataFrame(model.fit(train, known).predict_proba(test), test.index, model.classes_)
        save(probability.add_prefix("p_"), f"multiclass/{name}.csv")


def multilabel() -> None:
    features, target = bundled("digits")
    traits = pd.DataFrame({trait: target.isin(digits) for trait, digits in DIGIT_TRAITS.items()}).astype(int)
    train, test, known, truth = train_test_split(features, traits, train_size=500, stratify=target, random_state=0)
    save(truth, "multilabel/truth.csv")
    for name, model in {"logreg": logistic(0.1), "neighbours": KNeighborsClassifier(25)}.items():
        probability = OneVsRestClassifier(model).fit(train, known).predict_proba(test)
        save(pd.DataFrame(probability, test.index, traits.columns).round(4), f"multilabel/{name}.csv")


def regression() -> None:
    features, target = bundled("diabetes", scaled=False)
    train, test, known, truth = train_test_split(features, target, test_size=0.5, random_state=0)
    models = {
        "tree": DecisionTreeRegressor(max_depth=4, random_state=0),
        "forest": RandomForestRegressor(300, min_samples_leaf=5, random_state=0),
        "ridge": make_pipeline(StandardScaler(), Ridge(20)),
    }
    predictions = {name: model.fit(train, known).predict(test).round(1) for name, model in models.items()}
    save(pd.DataFrame({"progression": truth, "age": test.age, **predictions}), "regression/diabetes.csv")


def clustering() -> None:
    features, target = bundled("iris")
    models = {
        "kmeans": KMeans(3, n_init=10, random_state=0),
        "average_linkage": AgglomerativeClustering(3, linkage="average"),
        "dbscan": DBSCAN(eps=0.45),
    }
    clusters = {name: model.fit_predict(features) for name, model in models.items()}
    save(features.assign(species=target, **clusters), "clustering/iris.csv")


def nightly() -> None:
    """A detector of odd digits on eight nights' batches. On the last night its images arrive shifted by a pixel."""
    features, target = bundled("digits")
    odd = (target % 2).rename("odd")
    train, later, known, truth = train_test_split(features, odd, train_size=197, stratify=odd, random_state=0)
    model = RandomForestClassifier(200, random_state=0).fit(train.to_numpy(), known)
    for night, rows in enumerate(np.array_split(later.index, 8)):
        images = later.loc[rows].to_numpy()
        probability = model.predict_proba(np.roll(images, 1, axis=1) if night == 7 else images)[:, 1]
        save(
            truth[rows].to_frame().assign(p_odd=probability), f"nightly/data/{date(2026, 3, 1) + timedelta(night)}.csv"
        )


def credit() -> None:
    """Simulated loans. The last ones come from a weaker economy, and from applicants who use more of their limit."""
    rng, part = np.random.default_rng(0), np.repeat(["train", "validation", "test"], [4000, 2500, 3500])
    late = part == "test"
    features = rng.normal(size=(len(part), 6)) + np.outer(late, [0.3, 0, 0, 0, 0, 0])
    region = rng.choice(["north", "south", "coast"], len(part), p=[0.45, 0.35, 0.2])
    risk = -3.8 + features[:, :3] @ [0.8, -0.6, 0.4] + 0.7 * np.abs(features[:, 3]) + 0.3 * late
    default = rng.random(len(part)) < 1 / (1 + np.exp(-risk))
    known = features[part == "train"], default[part == "train"]
    log_odds = logistic().fit(known[0][:, :2], known[1]).decision_function(features[:, :2])
    forest = RandomForestClassifier(300, min_samples_leaf=15, random_state=0).fit(*known)
    loans = {"part": part, "region": region, "default": default.astype(int), "points": np.rint(500 - 40 * log_odds)}
    save(pd.DataFrame(loans).assign(p_forest=forest.predict_proba(features)[:, 1].round(4)), "credit/loans.csv")


def backtest() -> None:
    """Forecasts of weekly CO2, up to 13 weeks ahead, made every 13 weeks from the weeks before."""
    measured = co2.load_pandas().data.co2
    known, years = measured.ffill().to_numpy(), np.arange(len(measured)) / 52.18
    waves = [wave(2 * np.pi * cycles * years) for wave in (np.sin, np.cos) for cycles in (1, 2)]
    terms, ahead, parts = np.column_stack([years, *waves]), np.arange(1, 14), []
    for cutoff in range(len(known) - 14 - 39 * 13, len(known) - 13, 13):
        past, weeks = np.arange(cutoff - 260, cutoff + 1), cutoff + ahead
        fit = Ridge(1e-6).fit(terms[past], known[past])
        yearly_changes = known[past] - known[past - 52]
        forecasts = {
            "last_year": (known[weeks - 52] + yearly_changes.mean(), yearly_changes - yearly_changes.mean()),
            "seasonal_trend": (fit.predict(terms[weeks]), known[past] - fit.predict(terms[past])),
        }
        part = {"cutoff": measured.index[cutoff].date(), "horizon": ahead, "co2": measured.to_numpy()[weeks]}
        for name, (forecast, errors) in forecasts.items():
            part |= {f"{name}_q{share}": forecast + np.percentile(errors, share) for share in (10, 50, 90)}
        parts.append(pd.DataFrame(part, measured.index[weeks]))
    (HERE / "backtest").mkdir(exist_ok=True)
    pd.concat(parts).to_csv(HERE / "backtest/forecasts.csv", index_label="date", float_format="%.2f")


def ranking() -> None:
    """Searching images of digits by example. An image of the same digit is relevant."""
    features, digit = bundled("digits")
    queries, items = features.index[:150], features.index[150:450]
    pairs = pd.MultiIndex.from_product([queries, items], names=["query", "item"]).to_frame(index=False)
    same = pairs[digit[pairs["query"]].to_numpy() == digit[pairs.item].to_numpy()]
    (HERE / "ranking").mkdir(exist_ok=True)
    same.assign(grade=1, digit=digit[same["query"]].to_numpy()).to_csv(HERE / "ranking/judged.csv", index=False)
    for name, vectors in (("pixels", features.to_numpy()), ("pca8", PCA(8, svd_solver="full").fit_transform(features))):
        scored = pairs.assign(score=-cdist(vectors[queries], vectors[items]).ravel().round(3))
        best = scored.sort_values(["query", "score"], ascending=[True, False]).groupby("query").head(30)
        best.to_csv(HERE / f"ranking/{name}.csv", index=False)


def custom() -> None:
    """Simulated scores of a judge, and costs, for three assistants that each answer 200 prompts three times."""
    rng, parts = np.random.default_rng(0), []
    prompts = pd.DataFrame({"topic": rng.choice(["billing", "returns", "setup"], 200)})
    difficulty = rng.normal(0, 0.7, 200)
    for name, skill, price in (("small", 3.3, 0.2), ("tuned", 3.2, 0.5), ("large", 3.9, 1.5)):
        for seed in (1, 2, 3):
            judge = np.rint(skill - difficulty + rng.normal(0, 0.6, 200)).clip(1, 5)
            length = rng.lognormal(0, 0.4, 200)
            amounts = {"cents": (price * length).round(3), "ms": np.rint(900 * price**0.5 * length)}
            parts.append(pd.DataFrame({"model": name, "seed": seed, "judge": judge, **amounts}))
    save(prompts, "custom/prompts.csv")
    save(pd.concat(parts), "custom/answers.csv")


def tutorial() -> None:
    """Simulated customers. The challenger never saw a new one, and on the last night two of its features are stuck."""
    rng = np.random.default_rng(0)

    def customers(first: int, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
        features, months = rng.normal(size=(rows, 3)), rng.integers(1, 61, rows)
        risk = -2.4 + features @ [1.1, 0.7, 0] + features[:, 2] * np.where(months < 10, -0.4, 1.1)
        churned = (rng.random(rows) < 1 / (1 + np.exp(-risk))).astype(int)
        known = {"churned": churned, "plan": rng.choice(["basic", "plus", "family"], rows), "months": months}
        return pd.DataFrame(known, index=first + np.arange(rows)), features

    past, features = customers(0, 8000)
    current = logistic().fit(features[:, :2], past.churned)
    challenger = logistic().fit(features[past.months >= 10], past.churned[past.months >= 10])

    def scores(rows: pd.DataFrame, features: np.ndarray, stuck: bool = False) -> pd.DataFrame:
        old = current.predict_proba(features[:, :2])[:, 1]
        new = challenger.predict_proba(features * [not stuck, 1, not stuck])[:, 1]
        return pd.DataFrame({"p_current": old, "p_challenger": new}, rows.index).round(4)

    test, features = customers(10_000, 4000)
    save(test, "tutorial/truth.csv")
    for name, column in scores(test, features).items():
        save(column.to_frame("probability"), f"tutorial/{name.removeprefix('p_')}.csv")
    for night in range(1, 6):
        batch, features = customers(10_000 * (night + 1), 900)
        scored = batch[["churned"]].join(scores(batch, features, stuck=night == 5))
        save(scored[batch.months >= 10], f"tutorial/nights/2026-03-0{night}.csv")


if __name__ == "__main__":
    tasks = (binary, multiclass, multilabel, regression, clustering, ranking, custom)
    for write in (whole_datasets, *tasks, nightly, credit, backtest, tutorial):
        write()
