"""Guessing the task and the target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.inputs.columns.text import read_labels
from evalreport.label_matching import naturally, spellings
from evalreport.scaffold import names
from evalreport.scaffold.profiles import FileProfile, Profile

# Whole numbers with more values than this are a quantity, unless the predictions say otherwise.
_FEW_CLASSES = 20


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


def guess_target(
    dataset: FileProfile,
    own: Sequence[Profile],
    elsewhere: Sequence[Profile],
    break_tie: Callable[[Sequence[Profile]], list[Profile]],
) -> GuessedTarget:
    """From the columns that have no role yet: the dataset's `own`, and those of the other files."""
    every = [*own, *elsewhere]
    named = [column for column in own if column.named(names.TARGET)]
    if any(column.named(names.CLUSTER) for column in (elsewhere or own)) and not any(map(is_output, every)):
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
    tied = break_tie(tied) if len(tied) > 1 else tied
    return replace(_with_task(dataset, tied[0], every), rivals=tuple(column.name for column in tied[1:]))


def _with_task(dataset: FileProfile, target: Profile, every: Sequence[Profile]) -> GuessedTarget:
    if target.is_list:
        return GuessedTarget("multilabel", (target,))
    if separator := next((mark for mark in "|;," if _holds_lists(target, mark)), None):
        labels = {label.strip() for cell in target.labels for label in cell.split(separator)}
        return GuessedTarget("multilabel", (target,), naturally(labels), separator)
    counts = read_labels(dataset.table, target.name).counts()
    if target.numbers is not None and len(target.meanings) > 2 and _is_quantity(target, every):
        return GuessedTarget("regression", (target,))
    groups = sorted(spellings(filter(None, counts)), key=lambda same: sum(map(counts.__getitem__, same)))
    return GuessedTarget("binary" if len(groups) <= 2 else "multiclass", (target,), tuple(same[0] for same in groups))


def is_output(column: Profile) -> bool:
    return column.named(names.PREDICTED) or (column.named(names.PROBABILITY) and column.numbers is not None)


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
    if _names_columns(target, every):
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
