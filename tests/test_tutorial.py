"""The tutorial, followed block by block in one shell's folder."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/tutorial.md"


def test_the_tutorial_goes_as_it_says(project, monkeypatch):
    shutil.copytree(ROOT / "example_configs/tutorial", "example_configs/tutorial")
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE.read_text(encoding="utf-8"))
    printed = ""
    for kind, text in blocks:
        if kind == "yaml":
            Path(text.splitlines()[0].removeprefix("# ")).write_text(text)
        elif kind == "csv":
            assert any(path.read_text().startswith(text) for path in Path().glob("*.csv"))
        elif kind == "text":
            assert text in printed
        else:
            for line in text.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                if program == "evalreport":
                    ended = project.cli(*arguments)
                    assert ended.code == int("# exits with 1" in line), ended.err
                    printed = ended.out
                elif program == "cd":
                    monkeypatch.chdir(*arguments)
                elif program != ".":
                    subprocess.run([program, *arguments], check=True)
    named = re.findall(r"`((?:reports|history)/\S+)`", PAGE.read_text(encoding="utf-8"))
    assert len(named) == 5
    assert [name for name in named if not Path(name).exists()] == []
