"""Showing long work: a bar in a terminal, plain lines in a log, and nothing for work that is soon done."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from evalreport.cli import terminal
from evalreport.progress import Progress, silent

QUIET_SECONDS = 1.0
SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def shown_progress(quiet: bool) -> Iterator[Progress]:
    if quiet:
        yield silent
    elif sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        with _bar() as progress:
            yield progress
    else:
        yield _Lines()


class _Lines:
    def __init__(self) -> None:
        self._due = monotonic() + SECONDS_BETWEEN_LINES / 2

    def __call__(self, stage: str, done: int, total: int) -> None:
        if monotonic() >= self._due and done < total:
            terminal.note(terminal.one_line(f"{stage}: {done:,} of {total:,} done" if total > 1 else stage))
            self._due = monotonic() + SECONDS_BETWEEN_LINES


@contextmanager
def _bar() -> Iterator[Progress]:
    from threading import Timer

    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("Starting", total=None)

    def update(stage: str, done: int, total: int) -> None:
        # A hair more than the total: rich stops the clock of a task that is finished.
        bar.update(task, description=terminal.one_line(stage), completed=done, total=total + 1e-6)

    start = Timer(QUIET_SECONDS, bar.start)
    start.start()
    try:
        yield update
    finally:
        start.cancel()
        start.join()
        bar.stop()
