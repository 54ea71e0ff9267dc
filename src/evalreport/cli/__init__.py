"""The `evalreport` command: every way that it can end, and the exit code of each."""

import sys
from collections.abc import Sequence
from typing import cast

from evalreport.cli import terminal
from evalreport.cli.exits import FAILED, REFUSED
from evalreport.errors import Failure, Refusal


def main(arguments: Sequence[str] | None = None) -> int:
    given = list(sys.argv[1:] if arguments is None else arguments)
    try:
        return _dispatch(given)
    # Left to Python, an error would exit with 1, which here means that a gate failed.
    except BaseException as error:
        if "--debug" in given:
            import traceback

            terminal.note(traceback.format_exc())
        for line in _explanation(error):
            terminal.note(f"error: {line}")
        return REFUSED if isinstance(error, Refusal) else FAILED


def _dispatch(arguments: list[str]) -> int:
    import typer

    from evalreport.cli.commands import app

    command = typer.main.get_command(app)
    try:
        # Not command.main(), which has its own exit codes for interrupts and closed pipes. Parsing empties the list.
        with command.make_context("evalreport", [*arguments] or ["--help"]) as context:
            return int(command.invoke(context) or 0)
    except typer.Exit as done:
        return done.exit_code if arguments else REFUSED
    # Click's UsageError, which Typer does not name, and which comes from its own copy of Click in newer releases.
    except cast(type[typer.BadParameter], typer.BadParameter.__base__) as error:
        terminal.note(f"error: {error.format_message()}\n`evalreport --help` lists the commands and their options.")
        return REFUSED


def _explanation(error: BaseException) -> list[str]:
    match error:
        case Refusal():
            return [terminal.one_line(str(problem)) for problem in error.problems]
        case Failure():
            return [str(error)]
        case KeyboardInterrupt():
            return ["Interrupted."]
        case MemoryError():
            return ["The memory ran out. Use fewer rows or slices, or a cluster (--scheduler)."]
        case OSError():
            return [f"{error}."]
        case _:
            return [f"{type(error).__name__}: {error}\nThis is a bug in evalreport. --debug shows where it happened."]
