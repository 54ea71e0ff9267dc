"""Guessing the task and the target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.errors import Problem, Refusal
from evalreport.inputs.columns.text import read_labels
from evalreport.inputs.findings import listed
from evalreport.label_matching import naturally, spellings
from evalreport.sample import not_none
from evalreport.scaffold import names
from evalreport.scaffold.profiles import FileProfile, Profile

# Whole numbers with more values than this are a quantity, unless the predictions say otherwise.
_FEW_CLASSES = 20
_LEAST_AGREEMENT = 0.05
PROPOSED_TASKS = ("binary", "multiclass", "multilabel", "regression", "clustering")


@dataclass(frozen=True)
class GuessedTarget:
    task: str
    # Several only in a multilabel task; none in a clustering without a reference.
    columns: tuple[Profile, ...]
    # The rarest first.
    classes: tuple[str, ...] = ()
    separator: str | None = None
    # Other columns that could as well be the target.
    rivals: tuple[str, ...] = ()
    # The target holds 0/1 vectors, whose places have no names.
    numbered: bool = False


def guess_target(
    dataset: FileProfile,
    own: Sequence[Profile],
    elsewhere: Sequence[Profile],
    agreement: Callable[[Sequence[Profile]], dict[Profile, float]],
    task: str | None,
) -> GuessedTarget:
    """From the columns that have no role yet: the dataset's `own`, and those of the other files."""
    every = [*own, *elsewhere]
    named = [column for column in own if column.named(names.TARGET)]
    has_clusters = any(column.named(names.CLUSTER) for column in (elsewhere or own)) and not any(map(is_output, every))
    if task == "clustering" or (has_clusters and not task):
        references = [column for column in (*named, *own) if column in named or column.numbers is None]
        return GuessedTarget(
            "clustering", tuple(column for column in references if not column.named(names.CLUSTER))[:1]
        )
    flags = [column for column in own if column.is_flag and not is_output(column)]
    echoed = [flag for flag in flags if any(flag.name in other.name for other in every if other not in flags)]
    if len(echoed) > 1 and not named:
        return GuessedTarget("multilabel", tuple(echoed), tuple(column.name for column in echoed))
    evidence = {column: _evidence(column, [other for other in every if other is not column]) for column in own}
    strongest = max(evidence.values(), default=())
    tied = [column for column in own if evidence[column] == strongest]
    _, *by_name, likeness = strongest
    agreed = agreement(tied) if len(own) > 1 and (len(tied) > 1 or not any(by_name)) else dict.fromkeys(tied, 1.0)
    best, *rivals = agreed
    if (
        not any(by_name)
        and len([c for c in own if not is_output(c)]) > 1
        and max(agreed[best], likeness - 0.5) < _LEAST_AGREEMENT
    ):
        message = f"Nothing says which column holds the true values: {listed([column.name for column in own])}."
        raise Refusal(Problem(message, "Name it with --target.", dataset.table.name))
    return replace(with_task(dataset, [best], every, task), rivals=tuple(column.name for column in rivals))


def with_task(
    dataset: FileProfile, columns: Sequence[Profile], every: Sequence[Profile], task: str | None
) -> GuessedTarget:
    """`task` is the one that the user gave, if any."""
    target = columns[0]
    if len(columns) > 1:
        return GuessedTarget(task or "multilabel", tuple(columns), tuple(column.name for column in columns))
    if task in ("regression", "clustering"):
        return GuessedTarget(task, (target,))
    if target.matrix is not None and np.isin(target.matrix, (0, 1)).all():
        return GuessedTarget("multilabel", (target,), tuple(map(str, range(target.matrix.shape[1]))), numbered=True)
    if target.is_list:
        return GuessedTarget("multilabel", (target,))
    if separator := next((mark for mark in "|;," if _holds_lists(target, mark) and task in (None, "multilabel")), None):
        labels = {label.strip() for cell in target.labels for label in cell.split(separator)}
        return GuessedTarget("multilabel", (target,), naturally(labels), separator)
    counts = read_labels(dataset.table, target.name).counts()
    if not task and target.numbers is not None and len(target.meanings) > 2 and _is_quantity(target, every):
        return GuessedTarget("regression", (target,))
    groups = sorted(spellings(filter(None, counts)), key=lambda same: sum(map(counts.__getitem__, same)))
    return GuessedTarget(
        task or ("binary" if len(groups) <= 2 else "multiclass"), (target,), tuple(same[0] for same in groups)
    )


def is_output(column: Profile) -> bool:
    is_numeric = column.numbers is not None or column.matrix is not None
    return column.named(names.PREDICTED) or (column.named(names.PROBABILITY) and is_numeric)


def summing_to_one(columns: Sequence[Profile], count: int) -> list[Profile]:
    """A run of this many neighbouring columns that hold each row's probabilities of the classes, if there is one."""
    shares = [column for column in columns if column.is_probability and column.numbers is not None]
    for start in range(len(shares) - count + 1):
        run = [not_none(column.numbers) for column in shares[start : start + count]]
        if len(set(map(len, run))) == 1 and np.allclose(sum(run), 1, atol=0.02):
            return shares[start : start + count]
    return []


def _evidence(column: Profile, others: Sequence[Profile]) -> tuple[float, ...]:
    """How much a column looks like the target: by name, then by how like the predictions its values are."""
    outputs = [other for other in others if is_output(other)]
    likeness = max((_likeness(column, output) for output in outputs), default=0.0)
    named = column.named(names.TARGET)
    return not is_output(column), named, _names_columns(column, others), _is_echoed(column, outputs, others), likeness


def _is_echoed(column: Profile, outputs: Sequence[Profile], others: Sequence[Profile]) -> bool:
    """Whether predictions are named after it, as `fraud_probability` is after `is_fraud`, or bear its very name."""
    if not outputs:
        return any(other.words == column.words for other in others)
    own = set(column.words) - {"is", "has"}
    return bool(own) and any(own < set(output.words) for output in outputs)


def _likeness(column: Profile, output: Profile) -> float:
    if output.is_probability and output.is_fractional and len(column.meanings) == 2:
        return 0.9
    if output.is_fractional and column.numbers is not None and output.numbers is not None:
        gap = np.abs(np.percentile(column.numbers, [25, 50, 75]) - np.percentile(output.numbers, [25, 50, 75])).mean()
        return float(1 / (1 + gap / (output.numbers.std() or 1)))
    mine, theirs = column.meanings, output.meanings
    return len(mine & theirs) / (len(mine | theirs) or 1)


def _names_columns(column: Profile, others: Sequence[Profile]) -> bool:
    """Whether every value of a column has a column of numbers named after it."""
    numeric = [other.name for other in others if other.is_fractional]
    return 1 < len(column.labels) <= len(numeric) and all(
        any(label in name for name in numeric) for label in column.labels
    )


def _is_quantity(target: Profile, every: Sequence[Profile]) -> bool:
    classes = len(target.meanings)
    has_lists = any(column.matrix is not None and column.matrix.shape[1] == classes for column in every)
    if _names_columns(target, every) or (not target.is_fractional and (has_lists or summing_to_one(every, classes))):
        return False
    others = [column for column in every if column.name != target.name and column.numbers is not None]
    outputs = [column for column in others if column.named(names.PREDICTED)] or others
    if target.is_fractional or (outputs and all(column.is_fractional for column in outputs)):
        return True
    repeats = target.labels.total() >= 5 * len(target.labels)
    return not any(column.meanings <= target.meanings for column in outputs) and not (
        repeats and len(target.labels) <= _FEW_CLASSES
    )


def _holds_lists(column: Profile, separator: str) -> bool:
    """Whether the parts of its values also occur alone, or in other company."""
    parts = [part.strip() for label in column.labels for part in label.split(separator)]
    return column.numbers is None and len(parts) > len(column.labels) and len(set(parts)) <= len(column.labels)
