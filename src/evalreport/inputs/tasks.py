"""What differs by task in reading a dataset."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from evalreport.inputs import classes, predictions, suspicions, targets
from evalreport.inputs.classes import Seen
from evalreport.inputs.findings import Findings
from evalreport.inputs.label_lists import read_label_lists
from evalreport.inputs.outputs import OutputReader
from evalreport.inputs.table import Table
from evalreport.inputs.text import Labels, read_labels
from evalreport.results import Task
from evalreport.sample import Predictions
from evalreport.spec.model import Dataset, Model, Spec


@dataclass(frozen=True)
class TaskInputs:
    # The labels in a target of one column; None where it holds numbers.
    labels: Callable[[Table, Dataset, Findings], Labels] | None
    classes: Callable[[Spec, Seen, Findings], tuple[str, ...]]
    targets: Callable[[Table, Dataset, tuple[str, ...], Findings], targets.Targets]
    predictions: Callable[[OutputReader, Model, Dataset, predictions.Target], Predictions]
    suspicion: Callable[[Model, suspicions.Evidence, tuple[str, ...]], str | None] = lambda *_: None


def _single_labels(table: Table, dataset: Dataset, findings: Findings) -> Labels:
    return read_labels(table, str(dataset.target))


def _listed_labels(table: Table, dataset: Dataset, findings: Findings) -> Labels:
    return read_label_lists(table, str(dataset.target), dataset.label_separator, findings).labels


TASKS: Mapping[Task, TaskInputs] = MappingProxyType(
    {
        "binary": TaskInputs(
            _single_labels,
            classes.binary_classes,
            targets.class_targets,
            predictions.binary_predictions,
            suspicions.binary_suspicion,
        ),
        "multiclass": TaskInputs(
            _single_labels,
            classes.several_classes,
            targets.class_targets,
            predictions.multiclass_predictions,
            suspicions.multiclass_suspicion,
        ),
        "multilabel": TaskInputs(
            _listed_labels, classes.several_classes, targets.set_targets, predictions.multilabel_predictions
        ),
        "regression": TaskInputs(None, lambda *_: (), targets.number_targets, predictions.regression_predictions),
        "clustering": TaskInputs(
            _single_labels, classes.reference_clusters, targets.class_targets, predictions.clustering_predictions
        ),
    }
)
