"""From the distinct values in a dataset's tables to the outline that all its parts share."""

from collections import Counter
from dataclasses import dataclass, field

from evalreport.errors import Problem, Refusal
from evalreport.inputs.classes import Seen, column_classes
from evalreport.inputs.findings import Findings, quoted
from evalreport.inputs.labels import is_number, naturally_by_column
from evalreport.inputs.roles import file_models
from evalreport.inputs.slices import decide_slicing, read_slices
from evalreport.inputs.table import Table
from evalreport.inputs.tasks import TASKS
from evalreport.sample import Outline
from evalreport.spec.model import Spec


@dataclass(frozen=True)
class Survey:
    """The distinct values of some lines of a dataset. The surveys of its parts add up."""

    file: str
    targets: Counter[str]
    slices: tuple[frozenset[tuple[str, ...]], ...]
    # Needed only where the targets of a binary task hold nothing but the positive class.
    predicted: Counter[str] = field(default_factory=Counter)
    # Needed only where a dataset is assembled in parts: one assembled whole takes the splits that it finds.
    splits: frozenset[tuple[str, ...]] = frozenset()

    def __add__(self, other: "Survey") -> "Survey":
        slices = tuple(mine | theirs for mine, theirs in zip(self.slices, other.slices, strict=True))
        return Survey(
            self.file,
            self.targets + other.targets,
            slices,
            self.predicted + other.predicted,
            self.splits | other.splits,
        )


def survey(spec: Spec, name: str, table: Table, findings: Findings) -> Survey:
    """Survey the lines that `where` keeps."""
    dataset, read = spec.datasets[name], TASKS[spec.task].labels
    targets = Counter(read(table, dataset, findings).counts() if read and isinstance(dataset.target, str) else {})
    del targets[""]
    return Survey(table.name, targets, tuple(frozenset(read_slices(table, by, findings).values) for by in spec.slices))


def decide_outline(spec: Spec, name: str, found: Survey, findings: Findings) -> Outline:
    dataset, task = spec.datasets[name], TASKS[spec.task]
    slicings = []
    for index, values in enumerate(found.slices):
        with findings.collecting():
            slicings.append(decide_slicing(spec, index, values, findings))
    if isinstance(dataset.target, tuple):
        classes = column_classes(spec, dataset.target)
    elif dataset.target and task.labels and not found.targets and not spec.classes:
        raise Refusal(Problem(f"Column {quoted(dataset.target)} is blank in every row.", "Check `target`.", found.file))
    else:
        classes = (
            task.classes(spec, Seen(found.file, found.targets, found.predicted), findings) if dataset.target else ()
        )
    if len(slicings) < len(found.slices):
        raise findings.refusal()
    return Outline(
        task=spec.task,
        models=tuple(file_models(spec)),
        classes=classes,
        ordered=bool(classes) and (bool(spec.classes) or all(map(is_number, classes))),
        slicings=tuple(slicings),
        splits=naturally_by_column(found.splits),
        weighted=dataset.weight is not None,
        grouped=dataset.group is not None,
    )
