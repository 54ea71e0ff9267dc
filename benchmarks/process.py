"""Timing a whole process, as its user waits for it."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

WORK = Path(__file__).parent / "work"
EVALREPORT = Path(sys.executable).with_name("evalreport")
# With bytecode cached, as pip leaves any installed package.
_ENVIRONMENT = {**os.environ, "DO_NOT_TRACK": "1", "PYTHONDONTWRITEBYTECODE": ""}


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:,.0f} MiB"


def measure(command: Sequence[str | Path], repeats: int = 1, exit_code: int = 0) -> Cost:
    """The median run's wall time and peak memory."""
    return sorted((_once(command, exit_code) for _ in range(repeats)), key=lambda cost: cost.seconds)[repeats // 2]


def _once(command: Sequence[str | Path], exit_code: int) -> Cost:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log, env=_ENVIRONMENT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != exit_code:
            log.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read().decode()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def job(name: str, rows: int) -> Path:
    """The folder of one of make_job.py's jobs, made on first use."""
    folder = WORK / f"{name}-{rows}"
    if not (folder / "spec.yaml").exists():
        # In another process, since on Linux a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, Path(__file__).with_name("make_job.py"), name, str(rows), folder], check=True)
    return folder


def run(folder: Path, formats: str = "html,pdf,json,csv", repeats: int = 1, exit_code: int = 0) -> Cost:
    command = [EVALREPORT, "run", folder / "spec.yaml", "--out", folder / "out", "--format", formats]
    return measure(command, repeats, exit_code)


def hardware() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
