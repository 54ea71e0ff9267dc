import base64
import json
import re
from pathlib import Path

import pytest

LOGO = '<svg xmlns="http://www.w3.org/2000/svg"/>'


def test_the_look_is_stored_with_its_files(project):
    project.write("logo.svg", LOGO)
    project.write("team.css", "\ufeffh1 { color: teal }")
    project.write("team/sections/pr.html", "ours")
    project.write("team/.cache/old.html", "an editor's")
    project.add("report: {author: Risk, paper: letter, logo: logo.svg, css: team.css, templates: team}")
    project.run()
    look = json.loads(project.files()["results.json"])["look"]
    assert look["logo"] == f"data:image/svg+xml;base64,{base64.b64encode(LOGO.encode()).decode()}"
    assert (look["author"], look["paper"], look["css"]) == ("Risk", "Letter", "h1 { color: teal }")
    assert look["templates"] == {"sections/pr.html": "ours"}


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("logo: lost.png", "can't be read"),
        ("logo: d.csv", "not a PNG"),
        ("logo: empty.png", "holds no image"),
        ("templates: d.csv", "no folder"),
    ],
)
def test_a_bad_look_is_refused_before_any_data_is_read(project, entry, words):
    project.write("empty.png", "")
    project.write("d.csv", "")
    project.add(f"report: {{{entry}}}")
    (line,) = project.run().err.splitlines()
    assert line.startswith("error: spec.yaml, line 8: ")
    assert words in line


def test_the_index_links_every_run_newest_first(project):
    project.add("title: <b>\nhistory: kept")
    for day in ("02", "01", "02"):
        project.run("--var", f"today=2024-01-{day}")
    page = Path("kept/index.html").read_text(encoding="utf-8")
    # The date and the list of files both link to the report.
    links = list(dict.fromkeys(re.findall('href="(.*?)"', page)))
    assert [link[:10] for link in links] == ["2024-01-02", "2024-01-02", "2024-01-01"]
    assert all(Path("kept", link).is_file() for link in links)
    assert (page.count("(superseded)"), page.count(">0.95"), page.count("<b>")) == (1, 3, 0)


def test_someone_elses_index_is_left(project):
    project.add("history: site")
    project.write("site/index.html", "ours")
    assert "index.html is not evalreport's" in project.run().err
    assert project.files("site") == {"index.html": b"ours"}
