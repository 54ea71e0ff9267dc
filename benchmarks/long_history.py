"""What a year of history adds to a run of the binary example: .venv/bin/python benchmarks/long_history.py"""

import shutil
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from process import run

with TemporaryDirectory() as scratch:
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "example_configs" / "binary", Path(scratch, "job")))
    with (folder / "spec.yaml").open("a") as spec:
        spec.write("history: history\nvars: {today: 2027-01-01}\n")
    # Runs on one date are not each other's history, so these see none.
    alone = {formats: run(folder, formats, 3) for formats in ("json", "html,pdf")}
    entry = min((folder / "history").glob("*/"))
    for night in range(365):
        day = str(date(2026, 1, 1) + timedelta(night))
        (copy := folder / "history" / day).mkdir()
        for name in ("results.json", "summary.json"):
            (copy / name).write_text((entry / name).read_text().replace("2027-01-01", day))
    for formats, cost in alone.items():
        print(f"{formats}: {cost.seconds:.2f} s with no history, {run(folder, formats, 3).seconds:.2f} s with a year")
