"""What a finished run prints."""

from evalreport.cli import terminal
from evalreport.outputs import Written
from evalreport.results import Results


def print_outcome(results: Results, written: Written, quiet: bool) -> None:
    terminal.warn([notice.message for notice in results.warnings] + written.warnings)
    if not quiet:
        terminal.say("\n".join(terminal.one_line(f"Wrote {path}") for path in written.paths))
    if written.failure:
        raise written.failure
