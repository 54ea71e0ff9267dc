"""Drawing each chosen format, then putting the files in their folder and in the history."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from evalreport.errors import Failure
from evalreport.outputs.folder import publish
from evalreport.outputs.formats import OUTPUTS
from evalreport.progress import Progress
from evalreport.results import Results
from evalreport.spec.model import Format


@dataclass(frozen=True)
class Written:
    paths: list[Path]
    warnings: list[str]
    # Why the PDF or the history's entry is not among the paths.
    failure: Failure | None


def write_outputs(
    results: Results,
    folder: Path,
    formats: Collection[Format],
    *,
    progress: Progress,
    history: Path | None = None,
    stored: bytes | None = None,
) -> Written:
    """`stored` is the results.json that the results were read from, if they were."""
    from evalreport.stored import results_json

    contents: dict[Format, bytes] = {"json": stored or results_json(results)}
    warnings: list[str] = []
    failures: list[Failure] = []
    if "html" in formats or "pdf" in formats:
        from evalreport.report import render

        report = render(results, progress)
        if "pdf" in formats:
            progress("Laying out the PDF", 0, 1)
            try:
                contents["pdf"] = report.pdf(contents["json"])
            except Failure as failure:
                failures.append(failure)
            progress("Laying out the PDF", 1, 1)
        # With no PDF, the HTML is the only way to read the report.
        if "html" in formats or failures:
            contents["html"] = report.html.encode()
        warnings += map(str, report.warnings)

    files = {output.name: contents[name] for name, output in OUTPUTS.items() if name in contents}
    warnings += publish(folder, files)
    paths = [folder / name for name in files]
    return Written(paths, warnings, Failure("\n".join(map(str, failures))) if failures else None)
