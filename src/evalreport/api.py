"""The Python API, and the steps from a spec to its files that the command line shares with it."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, get_args

from evalreport.outputs import Written, check_destination, chosen_formats, default_folder, write_outputs
from evalreport.outputs.theme import read_look
from evalreport.preflight import load_spec
from evalreport.preflight.measure_checks import with_functions
from evalreport.progress import Progress, silent
from evalreport.sections import AllResults
from evalreport.spec.model import Spec

if TYPE_CHECKING:
    import pandas as pd

SpecSource = str | Path | Mapping[str, Any]
Table = Literal[
    "metrics",
    "comparisons",
    "rankings",
    "gates",
    "operating_points",
    "warnings",
    "changes",
    "gaps",
    "weak_slices",
    "examples",
]


class Results(AllResults):
    """Everything that one evaluation found: the content of results.json. A notebook shows it as the report."""

    def to_frame(self, table: Table = "metrics") -> "pd.DataFrame":
        """One of the tables, with a row for each record and the keys of results.json as columns."""
        import pandas as pd

        if table not in get_args(Table):
            raise ValueError(f"There is no table {table!r}. Choose from {', '.join(get_args(Table))}.")
        (record,) = get_args(type(self).model_fields[table].annotation)
        fields = {field.alias or name: field.annotation for name, field in record.model_fields.items()}
        frame = pd.DataFrame([row.model_dump() for row in getattr(self, table)], columns=list(fields))
        return frame.astype({name: float for name, kind in fields.items() if kind == float | None})

    def _repr_html_(self) -> str:
        from evalreport.report import render

        # A frame keeps the report's styles and the notebook's apart.
        return (
            f'<iframe title="{escape(self.title)}" srcdoc="{escape(render(self, silent).html)}" '
            'sandbox="allow-scripts" style="width: 100%; height: 80vh; border: 0; background: white"></iframe>'
        )

    def __repr__(self) -> str:
        models = [model.name for model in self.models]
        return f"Results(title={self.title!r}, task={self.task!r}, models={models}, passed={self.passed})"

    __str__ = __repr__


def evaluate(
    spec: SpecSource,
    *,
    variables: Mapping[str, str] | None = None,
    allow_code: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Results:
    """Evaluate a spec, given as a YAML file's path or as a dict, and write nothing.

    In a dict, a pandas DataFrame may stand for any table's path. `variables` are the values of `${name}`.
    Raises Refusal for a spec or file that can't be used. A failed gate raises nothing: see `Results.passed`.
    """
    loaded = load_spec(spec, variables or {})
    with TemporaryDirectory(prefix="evalreport-") as scratch:
        return _evaluated(loaded, Path(scratch), allow_code, scheduler, progress)


def run(
    spec: SpecSource,
    out: str | Path | None = None,
    *,
    formats: str | Iterable[str] | None = None,
    variables: Mapping[str, str] | None = None,
    allow_code: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Results:
    """Like `evaluate`, and also write the report's files into the folder `out` and keep the run in `history`.

    Raises Failure if a file could not be written, after writing those that could.
    """
    loaded = load_spec(spec, variables or {})
    results, written = evaluate_and_write(
        loaded, out, formats, allow_code=allow_code, scheduler=scheduler, progress=progress
    )
    for warning in written.warnings:
        warnings.warn(warning, stacklevel=2)
    if written.failure:
        raise written.failure
    return results


def evaluate_and_write(
    spec: Spec,
    out: str | Path | None,
    formats: str | Iterable[str] | None,
    *,
    allow_code: bool,
    scheduler: str | None,
    progress: Progress,
) -> tuple[Results, Written]:
    folder = default_folder(spec) if out is None else Path(out).expanduser()
    chosen = chosen_formats(spec.report.formats if formats is None else formats)
    check_destination(spec, folder, chosen)
    spec = spec.model_copy(update={"report": spec.report.model_copy(update={"formats": tuple(chosen)})})
    results = _evaluated(spec, folder, allow_code, scheduler, progress)
    history = spec.origin.path(spec.history) if spec.history else None
    return results, write_outputs(results, folder, chosen, history, progress)


def _evaluated(spec: Spec, folder: Path, allow_code: bool, scheduler: str | None, progress: Progress) -> Results:
    from evalreport.evaluation import evaluate_spec

    look, spec = read_look(spec), with_functions(spec, allow_code)
    if spec.has_estimators:
        # Training held the rows in this machine's memory, and wrote files that workers may not see.
        spec, scheduler = _trained(spec, folder, allow_code, scheduler, progress), None
    found = evaluate_spec(spec, progress=progress, scheduler=scheduler)
    return Results.model_construct(**{**dict(found), "look": look})


def _trained(spec: Spec, folder: Path, allow_code: bool, scheduler: str | None, progress: Progress) -> Spec:
    from evalreport.cluster import cluster_trainer
    from evalreport.training.courses import with_trained_models
    from evalreport.training.processes import map_locally

    with nullcontext(map_locally) if scheduler is None else cluster_trainer(scheduler, progress) as map_jobs:
        return with_trained_models(spec, folder, allow_code=allow_code, progress=progress, map_jobs=map_jobs)
