"""`evalreport split`, then training outside, then `evalreport run`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import evalreport
from tests.training.tables import LOGREG, table, values, write_spec

OUTSIDE = {"path": "outside.csv", "predicted": "p"}
SCHEMES = [{"scheme": "holdout", "repeats": 3}, {"scheme": "kfold", "folds": 3}, {"scheme": "bootstrap", "repeats": 3}]
every_scheme = pytest.mark.parametrize("scheme", SCHEMES, ids=lambda scheme: scheme["scheme"])


def train_outside(id_name="key"):
    """Writes outside.csv as a user's script would, and returns each split's accuracy."""
    rows = table().set_index("key") if id_name == "key" else table().set_axis(range(1, 91))
    parts = []
    for (repeat, fold), lines in pd.read_csv("plan.csv").groupby(["repeat", "fold"]):
        train, test = rows.loc[lines["id"].repeat(lines["count"])], rows.loc[lines.query("role == 'test'")["id"]]
        scaler = StandardScaler().fit(train[["a"]])
        model = LogisticRegression().fit(scaler.transform(train[["a"]]), train["y"])
        predicted = model.predict(scaler.transform(test[["a"]]))
        columns = {id_name: test.index, "repeat": repeat, "fold": fold, "part": f"Fold0{fold}", "p": predicted}
        parts.append(pd.DataFrame(columns | {"y": test["y"].to_numpy()}))
    pd.concat(parts).to_csv("outside.csv", index=False)
    return [np.mean(part["p"] == part["y"]) for part in parts]


@every_scheme
@pytest.mark.parametrize("id_name", ["key", None])
def test_a_model_trained_outside_and_its_twin_inside_agree(project, scheme, id_name):
    validation = scheme | {"plan": "plan.csv", "split": ["repeat", "fold"]}
    dataset = {"id": id_name, "features": ["a"], "group": "patient"}
    write_spec(project, {"outside": OUTSIDE, "inside": LOGREG}, validation, dataset=dataset)
    assert project.cli("split", "spec.yaml").out == "Wrote plan.csv (3 splits of 90 rows)\n"
    expected = pytest.approx(train_outside(id_name or "id"))
    results = evalreport.run("spec.yaml", formats="json")
    assert values(results, "outside", "accuracy") == expected
    assert values(results, "inside", "accuracy") == expected


@pytest.mark.parametrize("with_plan", [True, False])
def test_estimators_take_over_the_other_models_names_of_splits(project, with_plan):
    validation = SCHEMES[1] | {"split": "part"}
    write_spec(project, {"outside": OUTSIDE}, validation | {"plan": "plan.csv"})
    project.cli("split", "spec.yaml")
    expected = train_outside()
    validation |= {"plan": "plan.csv"} if with_plan else {"seed": 1}
    write_spec(project, {"outside": OUTSIDE, "inside": LOGREG}, validation, dataset={"features": ["a"]})
    assert values(evalreport.evaluate("spec.yaml"), "inside", "accuracy") == pytest.approx(expected)


def test_a_single_hold_out_needs_no_split_column(project):
    write_spec(project, {"outside": OUTSIDE, "inside": LOGREG}, {"plan": "plan.csv"}, dataset={"features": ["a"]})
    project.cli("split", "spec.yaml")
    expected = train_outside()
    results = evalreport.evaluate("spec.yaml")
    assert values(results, "inside", "accuracy", "overall") == pytest.approx(expected)
    assert results.datasets[0].rows.evaluated == 23


@every_scheme
@pytest.mark.parametrize("dataset", [{"group": "patient"}, {"id": ["key", "patient"]}], ids=str)
def test_the_order_of_rows_changes_no_byte(project, scheme, dataset):
    for frame, word in ((table(), "Wrote"), (table().sample(frac=1, random_state=0), "Unchanged")):
        write_spec(project, {"m": LOGREG}, scheme | {"plan": "plan.csv"}, frame=frame, dataset=dataset)
        assert project.cli("split", "spec.yaml").out.startswith(word)
    assert len(values(evalreport.evaluate("spec.yaml"), "m", "accuracy")) == 3


def test_a_different_plan_is_replaced_only_by_force(project):
    write_spec(project, {"m": LOGREG}, {"plan": "plan.csv", "repeats": 2})
    project.cli("split", "spec.yaml")
    first = Path("plan.csv").read_bytes()
    write_spec(project, {"m": LOGREG}, {"plan": "plan.csv", "repeats": 3})
    assert "--force" in project.cli("split", "spec.yaml").err
    assert "is 3, but plan.csv has 2" in project.run().err
    assert Path("plan.csv").read_bytes() == first
    assert project.cli("split", "spec.yaml", "--force").code == project.run().code == 0


@pytest.mark.parametrize(
    ("validation", "words"),
    [
        ({}, "Add `plan: plan.csv`"),
        ({"plan": "d.csv"}, "is no plan"),
        ({"plan": "plan.parquet"}, "ends in .csv"),
        ({"plan": "plan.csv", "scheme": "kfold", "folds": 91}, "90 rows, too few"),
    ],
)
def test_split_refuses(project, validation, words):
    write_spec(project, {"m": LOGREG}, validation)
    before, ended = project.files("."), project.cli("split", "spec.yaml", "--force")
    assert (ended.code, project.files(".")) == (2, before)
    assert words in ended.err
