"""Prints each dependency pinned to its lower bound in pyproject.toml, for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = (need for name, needs in project["optional-dependencies"].items() if name != "dev" for need in needs)
print(*(need.replace(">=", "==") for need in (*project["dependencies"], *extras) if ">=" in need), sep="\n")
