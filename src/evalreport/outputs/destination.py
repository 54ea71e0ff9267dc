"""Where outputs go, and whether they can go there without harm."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalreport.errors import Failure, Problem, Refusal
from evalreport.outputs.figure_folder import FIGURES
from evalreport.outputs.formats import OUTPUTS, own_outputs
from evalreport.spec.model import Format, Spec


def default_folder(spec: Spec) -> Path:
    if spec.report.out:
        return spec.origin.path(spec.report.out)
    return Path("reports", Path(spec.origin.file or "report").stem)


def check_destination(spec: Spec, folder: Path, formats: Iterable[Format]) -> None:
    """Stop before the evaluation if its outputs could not be written, or would replace or join its inputs."""
    for key, written in (("report", spec.report.out), ("history", spec.history)):
        if written and "://" in written:
            remedy = "Name a local folder, and copy it elsewhere afterwards."
            raise Refusal(spec.origin.problem((key, "out"), "Outputs can't be written to a URL.", remedy))
    if "errors" in formats and spec.examples is None:
        remedy = "Add `examples: {show: [COLUMN]}` to the spec, which allows that."
        raise Refusal(
            spec.origin.problem(("report", "formats"), "The format `errors` would write single rows.", remedy)
        )
    check_folder(folder, ())
    outputs = [folder / OUTPUTS[name].name for name in formats if name in OUTPUTS]
    for written in _inputs(spec):
        source = spec.origin.path(written).resolve()
        if clash := next((output for output in outputs if _is_part_of(output, source)), None):
            message = f"The output {clash} would overwrite, or become part of, the input {written!r}."
            raise Refusal(Problem(message, "Choose another folder with --out or `report.out`.", spec.origin.file))
    check_folder(folder, formats)
    if spec.history:
        check_folder(spec.origin.path(spec.history), ())


def check_folder(folder: Path, formats: Iterable[Format]) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise Refusal(Problem(f"{nearest} is not a folder, so nothing can be written in it.", "Name a folder."))
    ours = own_outputs(folder) if formats else []
    for name in formats:
        if name == "figures":
            check_folder(folder / FIGURES, ())
            continue
        path = folder / OUTPUTS[name].name
        if path.is_dir():
            raise Refusal(Problem(f"{path} is a folder, and an output has that name.", "Move it, or write elsewhere."))
        if path.is_file() and path.stat().st_size and name not in ours:
            message = f"{path} was not written by evalreport, and an output would replace it."
            raise Refusal(Problem(message, "Move it, or choose another folder with --out."))
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise Failure(f"Could not write to {folder}: there is no permission to write in {nearest}.")


def _inputs(spec: Spec) -> Iterator[str]:
    sources = [spec.report.logo, spec.report.css, spec.report.templates]
    sources.append(spec.origin.file and Path(spec.origin.file).name)
    for name, dataset in spec.datasets.items():
        sources += [dataset.path, spec.validation.plan and spec.validation.plan.replace("{dataset}", name)]
        for model in spec.models.values():
            sources += [model.source(name), model.apparent_source(name)]
    yield from {source for source in sources if isinstance(source, str) and "://" not in source}


def _is_part_of(output: Path, source: Path) -> bool:
    """Whether the output is the source file, lies in the source folder, or matches the source's glob."""
    path = output.parent.resolve() / output.name
    if output.exists() and source.exists() and output.samefile(source):
        return True
    return source in (path, *path.parents) or path.match(str(source))
