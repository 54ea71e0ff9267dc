"""The same few rows, saved in each of the ways that tools save them."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.inputs.folder import BY_ID, SCORED, predicted, probability, targets

FRAME = pd.DataFrame({"id": ["a", "b", "c"], "y": [1, 0, 1], "s": [0.9, 0.25, 0.5]})
TRUTH = "id,y\nc,1\na,1\nb,0\n"


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_json(orient="records"),
        FRAME.to_json(orient="records", indent=2),
        FRAME.to_json(orient="records", lines=True),
        FRAME.to_json(orient="columns"),
        FRAME.to_json(orient="split"),
        FRAME.set_index("id").to_json(orient="index"),
        FRAME.set_index("id").to_json(orient="columns"),
        json.dumps(FRAME.to_dict("list")),
        "\ufeff" + json.dumps(FRAME.to_dict("records")),
    ],
)
def test_json(folder, text):
    folder.write("m.json", text)
    assert probability(folder.load(TRUTH, dataset=BY_ID, model=SCORED | {"path": "m.json"})) == [0.5, 0.9, 0.25]


def saved(array):
    file = io.BytesIO()
    np.save(file, array, allow_pickle=True)
    return file.getvalue()


def test_arrays(folder):
    folder.write("y.npy", saved(np.array([2, 0, 1])))
    folder.write("p.npy", saved(np.asfortranarray([[0.1, 0.2, 0.7], [0.5, 0.3, 0.2], [0.6, 0.3, 0.1]])))
    keys = {"task": "multiclass", "dataset": {"path": "y.npy", "target": "value"}}
    assert predicted(folder.load(model={"path": "p.npy", "probability": "value"}, **keys)) == [2, 0, 0]
    folder.write("p.npy", saved(np.array([{}, {}, {}])))
    assert "pickle" in folder.refusal(model={"path": "p.npy", "predicted": "value"}, **keys)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("  y    s\n  1  0.9\n  0\t 0.25\n", {}),
        ('t,y,s\n"say \\"a, b\\"",1,0.9\n"c\\\\",0,0.25\n', {"quoting": "backslash"}),
        ('t\ty\ts\n"an open quote\t1\t0.9\n5" nail"\t0\t0.25\n', {"quoting": "none"}),
    ],
)
def test_text(folder, text, options):
    assert probability(folder.load(text, dataset=options, model=SCORED)) == [0.9, 0.25]


@pytest.mark.parametrize("name", ["d.json", "d.jsonl", "d.parquet"])
def test_nested_fields(folder, name):
    rows = [{"y": [y], "reply": {"choices": [{"text": p}, {"text": "x"}]}} for y, p in ("aa", "ba", "cc")]
    content = {
        "d.json": json.dumps(rows),
        "d.jsonl": "\n".join(map(json.dumps, rows)),
        "d.parquet": pd.DataFrame(rows).to_dict("list"),
    }
    folder.write(name, content[name])
    keys = {"task": "multiclass", "dataset": {"path": name}}
    assert predicted(folder.load(model={"predicted": "reply.choices.0.text"}, **keys)) == [0, 0, 2]
    assert "reply.choices.0.text" in folder.refusal(model={"predicted": "reply.choices.0.txt"}, **keys)


def test_a_column_of_that_very_name_wins(folder):
    folder.write("d.jsonl", '{"y": 1, "a": {"b": 0.1}, "a.b": 0.9}\n{"y": 0, "a": {"b": 0.1}, "a.b": 0.2}\n')
    assert probability(folder.load(dataset={"path": "d.jsonl"}, model={"probability": "a.b"})) == [0.9, 0.2]


def test_a_part_that_omits_a_column_is_blank_there(folder):
    folder.write("d/part-0.json", '{"y": 1, "s": 0.5, "g": "x"}\n')
    folder.write("d/part-1.json", '{"y": 0, "s": 0.25}\n')
    loaded = folder.load(dataset={"path": "d", "where": {"g": "(blank)"}}, model=SCORED, classes=["0", "1"])
    assert probability(loaded) == [0.25]
    assert "no column 'h'" in folder.refusal(dataset={"path": "d"}, model=SCORED, slices=["h"])


@pytest.mark.parametrize("printed", [json.dumps, lambda row: str(np.array(row)), lambda row: str(list(np.array(row)))])
def test_a_number_for_each_class_follows_classes(folder, printed):
    rows = [[0.1, 0.2, 0.7], [0.5, 0.3, 0.2], [0.25, 0.5, 0.25]]
    text = pd.DataFrame({"y": list("abc"), "s": map(printed, rows)}).to_csv(index=False)
    assert probability(folder.load(text, task="multiclass", model=SCORED, classes=list("cab"))) == rows
    assert "`classes`" in folder.refusal(text, task="multiclass", model=SCORED)


def test_label_lists_and_indicator_lists(folder):
    text = 'y,p\n"[\'a\', \'c\']","[1, 0, 0]"\n[],"[0, 1, 1]"\n'
    loaded = folder.load(text, task="multilabel", classes=list("abc"))
    assert (targets(loaded), predicted(loaded)) == ([[1, 0, 1], [0, 0, 0]], [[1, 0, 0], [0, 1, 1]])


def test_each_parts_name_is_a_column(folder):
    folder.write("d/one.csv", "y,s\n1,0.5\n0,0.1\n")
    folder.write("d/two.csv", "y,s\n1,0.9\n0,0.2\n")
    loaded = folder.load(dataset={"path": "d/*.csv", "where": {"(file)": "two.csv"}}, model=SCORED)
    assert probability(loaded) == [0.9, 0.2]


def test_a_long_file_holds_several_models(folder):
    folder.write("long.csv", "id,name,s\na,u,0.1\na,v,0.2\nb,v,0.3\nb,u,0.4\nc,u,0.5\nc,v,0.6\n")
    models = {name: SCORED | {"path": "long.csv", "where": {"name": name}} for name in "uv"}
    loaded = folder.load(TRUTH, dataset=BY_ID, models=models)
    assert (probability(loaded, "u"), probability(loaded, "v")) == ([0.5, 0.1, 0.4], [0.6, 0.2, 0.3])
    assert "'w'" in folder.refusal(TRUTH, dataset=BY_ID, model=models["u"] | {"where": {"name": "w"}})


def test_labels_are_extracted_then_mapped(folder):
    text = 'y,p\nspam,"Hm.\nAnswer: LABEL_1"\nham,Answer: 正常\nspam,ham\nham,NA\n'
    model = {"predicted": "p", "extract": r"Answer: (\w+)", "map": {"LABEL_1": "spam", "正常": "ham", "NA": "(blank)"}}
    assert predicted(folder.load(text, model=model, positive="spam", missing="drop")) == [1, 0, 0]


def test_a_pattern_that_backtracking_would_never_finish(folder):
    text = f"y,p\na,{'a' * 5000}!\nb,b\nc,c\n"
    loaded = folder.load(text, task="multiclass", model={"predicted": "p", "extract": "^(a+)+$"})
    assert predicted(loaded) == [-1, 1, 2]


@pytest.mark.parametrize(
    ("text", "keys", "says", "never"),
    [
        ("y,p\n1,1\n0,-1\n0,-1\n", {}, "map: {-1: CLASS}", "Did you mean"),
        ("y,p\n1,LABEL_1\n0,LABEL_0\n", {}, "map", "invalid: wrong"),
        ("y,p\n1,1\n0,\n", {}, "predictions: wrong", "Did you mean"),
        (b"\x80\x04\x95\x00\x00\x00\xff\xfe\x01", {}, "text", "`encoding`"),
    ],
)
def test_advice_fits(folder, text, keys, says, never):
    refusal = folder.refusal(text, **keys)
    assert says in refusal
    assert never not in refusal
