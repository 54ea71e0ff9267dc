"""Drawing each chosen format, then putting the files in their folder and in the history."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from evalreport.errors import Failure, Problem, Refusal
from evalreport.outputs.destination import check_folder
from evalreport.outputs.folder import publish
from evalreport.outputs.formats import OUTPUTS, RESULTS, chosen_formats
from evalreport.outputs.history_index import keep_and_list
from evalreport.progress import Progress
from evalreport.report.exports import errors_csv, junit_xml, metrics_csv, summary_md
from evalreport.results import Results
from evalreport.sections import AllResults
from evalreport.spec.model import Format, Report
from evalreport.stored import read_results, results_json


@dataclass
class Written:
    paths: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Why the PDF, or the entry in the history, is not among the paths.
    failures: list[str] = field(default_factory=list)

    @property
    def failure(self) -> Failure | None:
        return Failure("\n".join(self.failures)) if self.failures else None


def write_outputs(
    results: Results, folder: Path, formats: Collection[Format], history: Path | None, progress: Progress
) -> Written:
    written = Written()
    files = _drawn(results, results_json(results), formats, written, progress)
    _publish(folder, files, written)
    if history:
        try:
            paths, warnings = keep_and_list(history, results, files)
            written.paths += paths
            written.warnings += warnings
        except Failure as failure:
            written.failures.append(f"The history was not brought up to date. {failure}")
    return written


def redraw(source: Path, folder: Path | None, formats: str | None, progress: Progress) -> Written:
    source = source / RESULTS if source.is_dir() else source
    # Beside a file of another name there may be another run's results.json.
    folder = folder or (source.parent if source.name == RESULTS else Path("reports", source.stem))
    chosen = chosen_formats(Report().formats if formats is None else formats)
    if "errors" in chosen:
        raise Refusal(
            Problem("errors.csv needs the rows, which results.json lacks.", "Write it with `evalreport run`.")
        )
    check_folder(folder, chosen)
    results, written = read_results(source, AllResults), Written()
    _publish(folder, _drawn(results, source.read_bytes(), chosen, written, progress), written)
    return written


def _publish(folder: Path, files: dict[str, bytes], written: Written) -> None:
    written.warnings += publish(folder, files)
    written.paths += [folder / name for name in files]


def _drawn(
    results: Results, stored: bytes, formats: Collection[Format], written: Written, progress: Progress
) -> dict[str, bytes]:
    contents: dict[str, bytes] = {"json": stored}
    for name, export in (("csv", metrics_csv), ("md", summary_md), ("junit", junit_xml), ("errors", errors_csv)):
        if name in formats:
            contents[name] = export(results).encode()
    if "html" in formats or "pdf" in formats:
        from evalreport.report import render

        report = render(results, progress)
        if "pdf" in formats:
            try:
                contents["pdf"] = report.pdf(stored)
            except Failure as failure:
                written.failures.append(str(failure))
        # With no PDF, the HTML is the only way to read the report.
        if "html" in formats or "pdf" not in contents:
            contents["html"] = report.html.encode()
        written.warnings += report.warnings
    return {output.name: contents[name] for name, output in OUTPUTS.items() if name in contents}
