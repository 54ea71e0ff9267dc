"""Every way that the command can end. Only a failed gate may exit with 1."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.project import SPEC

FAILING = "gates: [{metric: accuracy, min: 0.9}]\n"


def test_a_run_prints_the_verdict_a_table_and_the_paths(project):
    ended = project.cli("run", "spec.yaml", "--format", "csv")
    lines = ended.out.splitlines()
    assert ended.code == 0
    assert "good" in lines[0]
    assert [(words[0], float(words[1])) for words in map(str.split, lines[-5:-3])] == [("good", 0.95), ("poor", 0.5)]
    assert lines[-2:] == ["Wrote reports/spec/results.json", "Wrote reports/spec/metrics.csv"]
    assert not ended.err


def test_a_failed_gate_writes_everything_and_exits_with_1(project):
    project.add(FAILING)
    ended = project.run(formats="md,junit")
    assert ended.code == 1
    assert "Gates: 1 failed, 1 passed.\nFAILED poor" in ended.out
    assert set(project.files()) == {"results.json", "summary.md", "junit.xml"}


def test_quiet_prints_only_what_went_wrong(project):
    assert project.run("--quiet").out == ""
    project.add(FAILING)
    assert project.run("--quiet").out.startswith("Gates: 1 failed")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run"], "SPEC"),
        (["rnu", "spec.yaml"], "run"),
        (["run", "nowhere.yaml"], "nowhere.yaml"),
        (["run", "spec.yaml", "--fromat", "pdf"], "--format"),
        (["run", "spec.yaml", "--format", "htm"], "Did you mean 'html'?"),
        (["run", "spec.yaml", "--var", "today"], "NAME=VALUE"),
        (["run", "spec.yaml", "--var", "today=2024-01-01", "--var", "today=2024-01-02"], "twice"),
        (["run", "spec.yaml", "--out", "d.csv/out"], "d.csv is not a folder"),
        (["render", "d.csv"], "not written by evalreport"),
        (["metrics", "--task", "regresion"], "'regression'"),
    ],
    ids=str,
)
def test_a_bad_command_exits_with_2(project, arguments, words):
    ended = project.cli(*arguments)
    assert (ended.code, ended.out) == (2, "")
    assert words in ended.err
    assert not Path("reports").exists()


def test_a_refusal_leaves_earlier_outputs(project):
    project.run(formats="csv,md")
    before = project.files()
    project.write("d.csv", "id,y,good,poor\n1,1,7,0.5\n")
    assert project.run().code == 2
    assert project.files() == before


@pytest.mark.parametrize("error", [ZeroDivisionError(), KeyboardInterrupt(), SystemExit(1), MemoryError(), EOFError()])
def test_anything_else_exits_with_3(project, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("evalreport.evaluation.evaluate_spec", fail)
    plain, debugged = project.run(), project.run("--debug")
    assert (plain.code, debugged.code) == (3, 3)
    assert plain.err.startswith("error: ")
    assert "Traceback" not in plain.err
    assert "Traceback" in debugged.err


def test_ctrl_c_exits_with_3(project):
    os.mkfifo("waiting.yaml")
    # A shell's background jobs inherit an ignored SIGINT.
    process = project.spawn("run", "waiting.yaml", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    with Path("waiting.yaml").open("w"):
        process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == "error: Interrupted.\n"
    assert process.returncode == 3


def test_a_closed_pipe_changes_no_exit_code(project):
    reader, writer = os.pipe()
    os.close(reader)
    process = project.spawn("run", "spec.yaml", "--format", "json", stdout=writer, stderr=writer)
    os.close(writer)
    assert process.wait() == 0
    assert Path("reports/spec/results.json").exists()


def test_without_pango_the_rest_is_written(project, monkeypatch):
    project.add(FAILING + "report: {sections: []}")
    project.write("stub/weasyprint.py", "print('banner')\nraise OSError('cannot load library libpango-1.0-0')")
    monkeypatch.syspath_prepend("stub")
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    ended = project.run(formats="pdf")
    assert ended.code == 3
    assert "libpango" in ended.err
    assert "banner" not in ended.out
    assert set(project.files()) == {"report.html", "results.json"}


def test_users_text_is_shown_and_not_obeyed(project):
    project.write("spec.yaml", SPEC.replace("  good:", '  "[red]猫\\e[2J\\nx":'))
    ended = project.run()
    assert "[red]猫\\x1b[2J\\nx" in ended.out
    assert "\x1b" not in ended.out + ended.err


def test_a_terminal_that_has_only_ascii(project):
    process = project.spawn("metrics", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "roc_auc" in process.communicate()[0]
    assert process.returncode == 0


def test_help_imports_none_of_the_engine():
    script = "import sys, json; from evalreport.cli import main; main(['--help']); print(json.dumps(list(sys.modules)))"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pydantic", "rich", "yaml", "jinja2"} & set(json.loads(printed.splitlines()[-1]))


@pytest.mark.parametrize(("arguments", "code"), [(["--help"], 0), (["--version"], 0), (["run", "-h"], 0), ([], 2)])
def test_asking_for_help_is_no_error_but_asking_for_nothing_is(project, arguments, code):
    assert project.cli(*arguments).code == code
