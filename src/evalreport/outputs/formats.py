"""The files that a run can write."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.spec.model import Format


@dataclass(frozen=True)
class Output:
    name: str
    # Tells our file from another tool's of the same name, such as a test runner's junit.xml.
    signature: bytes


OUTPUTS: Mapping[Format, Output] = {
    "html": Output("report.html", b"evalreport"),
    "pdf": Output("report.pdf", b"%PDF"),
    "json": Output("results.json", b'"provenance"'),
    "csv": Output("metrics.csv", b"dataset,model,metric,class,slice,basis"),
    "md": Output("summary.md", b"Written by evalreport"),
    "junit": Output("junit.xml", b'<testsuites name="evalreport"'),
}
RESULTS = OUTPUTS["json"].name


def chosen_formats(names: str | Iterable[str]) -> list[Format]:
    """The formats of a list such as "html,pdf", and json, which is always written."""
    wanted = {name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)} - {""}
    if unknown := sorted(wanted.difference(OUTPUTS)):
        choices = f"The formats are {', '.join(OUTPUTS)}."
        raise Refusal(
            *(
                Problem(f"{name!r} is not a format.", f"{did_you_mean(name, OUTPUTS)} {choices}".strip())
                for name in unknown
            )
        )
    return [name for name in OUTPUTS if name in wanted or name == "json"]
