"""An installed copy runs an example away from the checkout, and the packages import in one direction."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def call(*command, **options):
    ended = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def wheel(folder):
    """Built by way of the source distribution, as a release is."""
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    for name in ("src", "templates"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    apart = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        call(*git, *step, cwd=folder, env=apart)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize(("source", "output"), [(wheel, "report.html"), (git_url, "summary.md")])
def test_an_installed_copy_runs_an_example(tmp_path, source, output):
    site, example = tmp_path / "site", shutil.copytree(ROOT / "example_configs/regression", tmp_path / "example")
    install = ("pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--target", site)
    call(sys.executable, "-m", *install, source(tmp_path / "source"))

    away = {"cwd": example, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert call(sys.executable, "-c", "import evalreport; print(evalreport.__file__)", **away).startswith(str(site))
    call(sys.executable, site / "bin/evalreport", "run", "spec.yaml", "--format", output.partition(".")[2], **away)
    assert "RMSE" in (example / "reports/spec" / output).read_text(encoding="utf-8")


def test_imports_run_in_one_direction():
    assert ", 0 broken" in call(Path(sys.executable).with_name("lint-imports"), "--no-cache", cwd=ROOT)
