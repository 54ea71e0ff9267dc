"""The full review beside other tools: .venv/bin/python benchmarks/speed.py

Each rival is installed into an environment of its own under benchmarks/work, which also holds the data.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from process import EVALREPORT, WORK, hardware, job, measure, run

RIVALS = {"skore": ["skore==0.28.*"], "evidently": ["evidently==0.7.23", "pandas<3"]}
SCRIPTS = Path(__file__).parent / "rivals"
LOOP_RESAMPLES = 2


def rival_python(name: str) -> Path:
    home = WORK / f"venv-{name}"
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *RIVALS[name]], check=True)
        (home / "installed").touch()
    return home / "bin" / "python"


def show(what: str, cost: object) -> None:
    print(f"| {what} | {cost} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="runs at 100,000 rows, of which the median is shown")
    parser.add_argument("--alone", action="store_true", help="time evalreport only")
    options = parser.parse_args()
    print(hardware())
    show("`evalreport --help`", measure([EVALREPORT, "--help"], 5))
    for rows, repeats in ((100_000, options.repeats), (1_000_000, 1)):
        folder = job("review", rows)
        for formats in ("json", "html", "html,pdf,json,csv"):
            show(f"{rows:,} rows, evalreport {formats}", run(folder, formats, repeats))
        for name in () if options.alone else RIVALS:
            command = [rival_python(name), SCRIPTS / f"with_{name}.py", folder]
            show(f"{rows:,} rows, {name}", measure(command, repeats))
    if not options.alone:
        loop = [sys.executable, SCRIPTS / "with_scikit_learn.py", folder, str(LOOP_RESAMPLES)]
        each = float(subprocess.run(loop, check=True, capture_output=True, text=True).stdout)
        show(
            f"1,000,000 rows, scikit-learn loop, extrapolated from {LOOP_RESAMPLES} resamples", f"{1000 * each:,.0f} s"
        )
    for rows in (1_000_000, 10_000_000):
        show(f"{rows:,} rows of Parquet, evalreport", run(job("review_parquet", rows)))


if __name__ == "__main__":
    main()
