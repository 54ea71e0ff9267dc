"""The set-up script, among stand-ins for the system's commands."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts/system-packages.sh"


@pytest.mark.parametrize(("user", "said"), [(0, "Installing fonts-inter"), (1000, "sudo apt-get install fonts-inter")])
def test_only_what_is_missing_is_installed_and_only_by_root(tmp_path, user, said):
    stand_ins = {
        "id": f"echo {user}",
        "sudo": "exit 1",
        "python3": "exit 0",
        "dpkg-query": '[ "$4" = fonts-inter ] || echo install ok installed',
        "apt-get": 'echo "$@" >> calls',
    }
    for name, body in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    for name in ("sh", "grep", "env"):
        (tmp_path / name).symlink_to(shutil.which(name))
    (tmp_path / "calls").touch()

    options = {"cwd": tmp_path, "env": {"PATH": str(tmp_path)}, "capture_output": True, "text": True}
    assert said in subprocess.run(["sh", SCRIPT, "report"], check=True, **options).stdout
    assert (tmp_path / "calls").read_text().endswith("--no-install-recommends fonts-inter\n") == (user == 0)
