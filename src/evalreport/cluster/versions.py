"""Every machine must run the same evalreport: another version might count differently without failing."""

from functools import cache
from importlib.metadata import version
from typing import Any

from evalreport.errors import Failure


@cache
def own_version() -> str:
    return version("evalreport")


def wrong_version(theirs: str | None, machine: str, own: str) -> str:
    has = f"evalreport {theirs}" if theirs else "no evalreport"
    return f'There is {has} on {machine}. Install "evalreport[cluster]=={own}" on the whole cluster.'


def check_versions(client: Any) -> None:
    found = client.run(version, "evalreport", on_error="return")
    try:
        found["the scheduler"] = client.run_on_scheduler(version, "evalreport")
    except ImportError as error:
        found["the scheduler"] = error
    for machine, theirs in found.items():
        # Any other answer is that of a worker which has just died, and its work goes to the others.
        if isinstance(theirs, str | ImportError) and theirs != own_version():
            raise Failure(wrong_version(theirs if isinstance(theirs, str) else None, machine, own_version()))
