"""The results of every example, evaluated once."""

from functools import cache
from pathlib import Path

import evalreport

FOLDER = Path(__file__).parents[1] / "example_configs"
EXAMPLES = sorted(path.parent.name for path in FOLDER.glob("*/spec.yaml"))


@cache
def example(name):
    return evalreport.evaluate(FOLDER / name / "spec.yaml", variables={"today": "2026-03-08"})
