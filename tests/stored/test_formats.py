"""Runs that earlier releases stored. These files are never regenerated: every release must open them."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import evalreport
from evalreport.report import render
from evalreport.sections import AllResults
from evalreport.stored import read_results, results_json
from tests.examples import example

HERE = Path(__file__).parent
ENTRIES = sorted(HERE.glob("format-*/*/"))
EXAMPLE = HERE.parents[1] / "example_configs" / "binary"


def holds(new, old):
    """Whether everything in the old value is in the new one."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items() if key != "format")
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_the_current_format_has_a_stored_run():
    assert f"format-{evalreport.Results.model_fields['format'].default}" in {entry.parent.name for entry in ENTRIES}


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.parent.name)
class TestStoredRun:
    def test_it_opens_whole(self, entry):
        stored = entry / "results.json"
        assert holds(json.loads(results_json(read_results(stored, AllResults))), json.loads(stored.read_bytes()))

    def test_it_renders(self, entry, project):
        assert project.cli("render", str(entry / "results.json"), "--out", "out", "--format", "html,pdf").code == 0
        files = project.files()
        assert b"Tumour classifier review" in files["report.html"] and files["report.pdf"].startswith(b"%PDF")

    def test_it_serves_as_history(self, entry, tmp_path):
        shutil.copytree(entry.parent, tmp_path / "history")
        spec = {
            "task": "binary",
            "positive": "malignant",
            "datasets": {"test": {"path": EXAMPLE / "truth.csv", "id": "id", "target": "diagnosis"}},
            "models": {"forest": {"path": EXAMPLE / "logreg.csv", "probability": "p_malignant"}},
            "metrics": ["roc_auc"],
            "history": str(tmp_path / "history"),
            "gates": [{"metric": "roc_auc", "max_drop": 0.01}],
        }
        results = evalreport.evaluate(spec, variables={"today": "2026-03-03"})
        assert [point.date for point in results.trends[0].points] == ["2026-03-02", "2026-03-03"]
        assert not results.passed


@pytest.mark.parametrize("name", ["binary", "clustering", "datasets", "kfold", "multiclass", "regression"])
def test_a_team_may_have_copied_every_released_template(name):
    with zipfile.ZipFile(HERE / "format-1-templates.zip") as archive:
        templates = {file: archive.read(file).decode() for file in archive.namelist() if not file.endswith("/")}
    results = example(name)
    page = render(results.model_copy(update={"look": results.look.model_copy(update={"templates": templates})})).html
    assert f"<h1>{results.title}</h1>" in page and 'id="methods"' in page


def test_drawing_a_stored_run_loads_no_reader_and_json_no_matplotlib(project):
    def loaded(*arguments):
        script = f"import sys; from evalreport.cli import main; main({arguments}); print(*sys.modules)"
        return set(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split())

    assert loaded("run", "spec.yaml", "--format", "json", "--out", "out") & {"pyarrow", "matplotlib"} == {"pyarrow"}
    unwanted = {"pyarrow", "scipy", "evalreport.evaluation"}
    assert loaded("render", "out", "--format", "html") & {"matplotlib", *unwanted} == {"matplotlib"}
