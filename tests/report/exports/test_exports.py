import csv
import io
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import evalreport
from evalreport.report.exports import junit_xml, metrics_csv, summary_md

NAMES = ["=1+1", "<b>a|b</b>", "_x_ *y* [z](u) `c` &amp;", "1. 猫", "- # ~~q~~ \\"]


@pytest.fixture(scope="module")
def results():
    rows = pd.DataFrame({"y": [0, 1] * 20, "p": [1, 0] * 2 + [0, 1] * 18, "=r": ["a\x01"] * 32 + ["b"] * 8})
    return evalreport.evaluate(
        {
            "title": "A <i>title</i>\x02",
            "task": "binary",
            "datasets": {"-1": {"path": rows, "target": "y"}},
            "models": {name: {"predicted": "p"} for name in NAMES},
            "metrics": ["accuracy", "mcc"],
            "slices": ["=r"],
            "gates": [
                {"metric": "accuracy", "model": NAMES[3], "min": 0.89, "slices": True},
                {"metric": "accuracy", "model": NAMES[3], "min": 0.5},
            ],
        }
    )


def test_the_csv_has_every_record_at_full_precision_and_no_formula(results):
    rows = list(csv.DictReader(io.StringIO(metrics_csv(results))))
    assert [float(row["low"]) if row["low"] else None for row in rows] == [record.low for record in results.metrics]
    assert {row["model"] for row in rows} == {"'=1+1", *NAMES[1:4], f"'{NAMES[4]}"}
    assert {row["dataset"] for row in rows} == {"-1"}
    assert "'=r=b" in {row["slice"] for row in rows}


def test_the_summary_shows_names_as_they_are(results):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(summary_md(results))
    inline = [token.children for token in tokens if token.type == "inline"]
    texts = ["".join(child.content for child in children) for children in inline]
    assert {*NAMES, "A <i>title</i>", "Gates: 1 failed, 2 passed, 1 skipped."} <= set(texts)
    assert any(text.startswith("1. 猫 on -1") for text in texts)
    assert {child.type for children in inline for child in children} <= {
        "text",
        "strong_open",
        "strong_close",
        "softbreak",
    }


def test_junit_has_a_distinct_case_for_each_gate(results):
    suite = ElementTree.fromstring(junit_xml(results).encode()).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "1", "1"]
    assert sorted((case.get("name"), case[0].tag) for case in suite) == [
        ("accuracy (=r: a\ufffd) min", "failure"),
        ("accuracy (=r: b) min", "skipped"),
        ("accuracy min", "system-out"),
        ("accuracy min #2", "system-out"),
    ]
