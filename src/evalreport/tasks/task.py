"""What a task says about itself."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from evalreport.estimators.fitting import Training
from evalreport.inputs.columns.class_names import Seen
from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.inputs.columns.ranked_columns import Target
from evalreport.inputs.columns.swapped_columns import Evidence
from evalreport.inputs.columns.targets import Targets
from evalreport.inputs.columns.text import Labels, read_labels
from evalreport.inputs.findings import Findings
from evalreport.inputs.table import Table
from evalreport.messages import Message
from evalreport.metrics.catalog import FOR_GATES_ONLY, TaskMetrics, resolve
from evalreport.metrics.named import Metric
from evalreport.sample import Predictions
from evalreport.spec.faults import Fault, named
from evalreport.spec.model import Dataset, Model, Spec

OUTPUT_KEYS = ("predicted", "probability", "score", "predicted_probability", "quantiles")
# The keys that every task with classes to predict takes.
CLASSIFYING_KEYS = frozenset(
    {"classes", "invalid", "weight", "probability", "score", "class", "time", "examples", "discover"}
)


@dataclass(frozen=True)
class Condensed:
    """Files of several lines to a row, as if they had one."""

    # It describes the new tables.
    spec: Spec
    table: Table
    # From a model's name and its own table, if it has one.
    of_model: Callable[[str, Table | None], Table]


@dataclass(frozen=True)
class Reading:
    """How the task's columns become arrays."""

    # The labels in a target of one column; None where it holds numbers.
    labels: Callable[[Spec, Table, Dataset, Findings], Labels] | None
    # Given the targets' labels: whether predictions may name a class that none of them has.
    needs_predicted_labels: Callable[[Spec, Mapping[str, int]], bool]
    classes: Callable[[Spec, Seen, Findings], tuple[str, ...]]
    targets: Callable[[Table, Dataset, tuple[str, ...], Findings], Targets]
    predictions: Callable[[OutputReader, Model, Dataset, Target], Predictions]
    # Why a model's columns look as if they were meant for other classes.
    suspicion: Callable[[Model, Evidence, tuple[str, ...]], Message | None] | None
    # From the spec, the dataset's name and its table. Only for a task whose rows span several lines.
    condense: Callable[[Spec, str, Table, Findings], Condensed] | None = None


@dataclass(frozen=True)
class Task:
    name: str
    label: Message
    # Those of the spec's keys that only some tasks take.
    keys: frozenset[str]
    check: Callable[[Spec], Iterator[Fault]]
    metrics: TaskMetrics
    reading: Reading
    # None where estimators can't be trained.
    training: Training | None
    # Two classes, of which the second is the positive one.
    has_positive: bool
    # A row has any number of classes.
    label_sets: bool
    # Its metrics set rows against each other by their features, so rows are never resampled, split or spread out.
    compares_rows: bool
    # The keys that can name a model's predictions.
    outputs: tuple[str, ...] = OUTPUT_KEYS


def check_targets(spec: Spec) -> Iterator[Fault]:
    for name, dataset in spec.datasets.items():
        if dataset.target is None:
            at = ("datasets", name)
            yield Fault(at, f"{named(at)} has no `target`.", "Name the column of true values.")


def built_in_metrics(spec: Spec, task: TaskMetrics) -> list[Metric]:
    """Those that are reported or gated, without the spec's own measures and what only gates can hold."""
    names = [*(spec.metrics or task.defaults), *(gate.metric for gate in spec.gates)]
    return [resolve(name, task) for name in names if name not in spec.measures and name not in FOR_GATES_ONLY]


def single_labels(spec: Spec, table: Table, dataset: Dataset, findings: Findings) -> Labels:
    return read_labels(table, str(dataset.target))


def never(*_: object) -> bool:
    return False
