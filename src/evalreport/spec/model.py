"""The validated spec."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from evalreport.errors import Problem
from evalreport.results import Notice, Scheme, Section, Task

# A path, glob, folder or URL as the spec gives it (after ${...}), or a pandas DataFrame.
Source = Any
# One column, a pattern with {class}, or a map from class to column.
Columns = str | dict[str, str]
Format = Literal["html", "pdf", "json", "csv", "md", "junit"]
KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Origin:
    """Where a spec came from."""

    # The spec's file as the user named it; None for a dict.
    file: str | None = None
    # Relative paths start here.
    folder: Path = Path()
    # The spec as written, without credentials.
    text: str = ""
    lines: Mapping[KeyPath, int] = field(default_factory=dict)
    # The values that ${...} took. Always holds `today`.
    variables: Mapping[str, str] = field(default_factory=dict)
    # Warnings from before the evaluation: keys that have no effect, and what training met.
    notices: tuple[Notice, ...] = ()

    def path(self, written: str) -> Path:
        """The local file or folder that a path in the spec means."""
        return self.folder / Path(written).expanduser()

    def problem(self, at: KeyPath, message: str, remedy: str = "") -> Problem:
        """A problem placed on the line of a key such as ("models", "tree", "path"), or of its nearest parent."""
        line = next((self.lines[at[:depth]] for depth in range(len(at), 0, -1) if at[:depth] in self.lines), None)
        return Problem(message, remedy, self.file, line)


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_by_name=True)


class FileOptions(Part):
    encoding: str | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    columns: tuple[str, ...] | None = None


class Range(Part):
    """Numbers or ISO dates, as text. Both ends are included."""

    min: str | None = None
    max: str | None = None


class Dataset(FileOptions):
    path: Source
    # A tuple only in a multilabel task.
    target: str | tuple[str, ...] | None = None
    id: tuple[str, ...] = ()
    weight: str | None = None
    group: str | None = None
    features: tuple[str, ...] | None = None
    where: dict[str, tuple[str, ...] | Range] = {}
    label_separator: str | None = None


class Model(FileOptions):
    # A source, a pattern with {dataset}, or a map from dataset to source. Read it through `source`.
    path: Source = None
    id: tuple[str, ...] = ()
    predicted: Columns | None = None
    probability: Columns | None = None
    score: Columns | None = None
    predicted_probability: str | None = None
    threshold: float | None = None
    apparent: Source = None
    estimator: str | None = None
    params: dict[str, Any] = {}
    scale: bool = True

    def source(self, dataset: str) -> Source:
        """The model's predictions for a dataset; None if they are in the dataset's own file."""
        return _for_dataset(self.path, dataset)

    def apparent_source(self, dataset: str) -> Source:
        return _for_dataset(self.apparent, dataset)


def _for_dataset(source: Source, dataset: str) -> Source:
    if isinstance(source, dict):
        return source[dataset]
    return source.replace("{dataset}", dataset) if isinstance(source, str) else source


class Validation(Part):
    scheme: Scheme = "holdout"
    split: tuple[str, ...] = ()
    folds: int = 10
    # None: 1, or 100 under bootstrap.
    repeats: int | None = None
    # None: 0.25 for drawing splits.
    test_size: float | None = None
    stratify: bool = True
    # A path, or a pattern with {dataset}.
    plan: str | None = None
    resamples: int = 1000
    confidence: float = 0.95
    seed: int = 0


class SliceBy(Part):
    """One column, a crossing of several, or one numeric column cut at `edges`."""

    columns: tuple[str, ...]
    edges: tuple[float, ...] = ()


class Missing(Part):
    targets: Literal["refuse", "drop"] = "refuse"
    predictions: Literal["refuse", "drop", "wrong"] = "refuse"


class Gate(Part):
    metric: str
    model: str | None = None
    dataset: str | None = None
    class_: str | None = Field(None, alias="class")
    slices: bool = False
    min: float | None = None
    max: float | None = None
    bound: bool = False
    beats: str | None = None
    not_worse_than: str | None = None
    margin: float | None = None
    max_drop: float | None = None
    window: int = 7
    min_rows: int = 30
    min_positives: int = 10


class Report(Part):
    out: str | None = None
    formats: tuple[Format, ...] = ("html", "pdf", "json", "csv")
    author: str | None = None
    notes: str | None = None
    logo: str | None = None
    paper: Literal["A4", "Letter"] = "A4"
    sections: tuple[Section, ...] | None = None
    templates: str | None = None
    css: str | None = None


class Spec(Part):
    title: str = "Model review"
    task: Task
    positive: str | None = None
    classes: tuple[str, ...] | None = None
    datasets: dict[str, Dataset]
    models: dict[str, Model]
    baseline: str | None = None
    validation: Validation = Validation()
    metrics: tuple[str, ...] | None = None
    slices: tuple[SliceBy, ...] = ()
    gates: tuple[Gate, ...] = ()
    missing: Missing = Missing()
    # None: refuse in a binary task, else wrong.
    invalid: Literal["wrong", "refuse"] | None = None
    noise: str | None = None
    history: str | None = None
    report: Report = Report()
    vars: dict[str, str] = {}
    # Set by the loader; not a key that a spec may hold.
    origin: Origin = Origin()

    @property
    def baseline_model(self) -> str:
        return self.baseline or next(iter(self.models))

    @property
    def has_estimators(self) -> bool:
        return any(model.estimator for model in self.models.values())
