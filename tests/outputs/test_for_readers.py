"""What a committee, a paper or a CI server takes from a run."""

import json
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest

from tests.project import SPEC
from tests.report.pages import words


def page():
    return words(Path("out/report.html").read_text(encoding="utf-8"))


def test_each_role_gets_a_line_to_sign(project):
    project.add("report: {sign_off: [Model owner, <b>Risk</b>], sections: []}")
    project.run(formats="html")
    assert "Sign-off" in page() and "Model owner" in page() and "<b>Risk</b>" in page()
    assert page().count("Approve") == 2


def test_a_label_renames_a_metric_for_readers_and_not_for_programs(project):
    lines = "[recall]\ngates: [{metric: recall, min: 0.9}]\nreport: {labels: {recall: Sensitivity}, sections: [gates]}"
    project.write("spec.yaml", SPEC.replace("[accuracy]", lines))
    project.run(formats="html,csv")
    assert "good beats poor on Sensitivity" in page() and "The Sensitivity is 0.5" in page()
    assert ",recall," in project.files()["metrics.csv"].decode()


def test_a_label_for_no_metric_is_refused(project):
    project.add("report: {labels: {recal: Sensitivity}}")
    ended = project.run()
    assert ended.code == 2 and "recall" in ended.err


def test_the_workbook_has_numbers_as_numbers_and_text_as_text(project):
    project.write("spec.yaml", SPEC.replace("  good:", "  '=1+1':"))
    project.run(formats="xlsx")
    book = openpyxl.load_workbook("out/report.xlsx")
    assert book.sheetnames[0] == "summary" and {"metrics", "comparisons"} <= set(book.sheetnames)
    header, *rows = book["metrics"].values
    assert {row[header.index("model")]: row[header.index("value")] for row in rows} == {"poor": 0.5, "=1+1": 0.95}
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


def test_figures_are_written_with_their_keys_and_spare_the_users_own(project):
    project.add("report: {sections: [roc]}")
    project.write("out/figures/mine.png", "mine")
    project.run(formats="figures")
    files = project.files("out/figures")
    (svg,) = (name for name in files if name.endswith(".svg"))
    assert files[svg.replace(".svg", ".png")].startswith(b"\x89PNG")
    assert b"good" in files[svg] and b"poor" in files[svg]
    project.add("title: Another run")
    project.run()
    assert project.files("out/figures") == {"mine.png": b"mine"}
    assert svg in project.files("out/figures.previous")


@pytest.mark.parametrize(("least", "passed"), [(0.4, True), (0.9, False)])
def test_results_say_whether_the_gates_passed(project, least, passed):
    project.add(f"gates: [{{metric: accuracy, min: {least}}}]")
    project.run()
    assert json.loads(project.files()["results.json"])["passed"] is passed


def test_junit_has_a_case_without_gates(project):
    project.run(formats="junit")
    (case,) = ElementTree.fromstring(project.files()["junit.xml"]).iter("testcase")
    assert case.find("failure") is None
