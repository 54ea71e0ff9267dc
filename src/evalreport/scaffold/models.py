"""Guessing which columns of a file are predictions, and how many models they belong to."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from evalreport.errors import Problem, Refusal
from evalreport.inputs.findings import listed
from evalreport.label_matching import PLACEHOLDER, Matcher, fitting, meaning, naturally
from evalreport.sample import INVALID
from evalreport.scaffold import names
from evalreport.scaffold.profiles import Profile
from evalreport.scaffold.targets import GuessedTarget, is_output, summing_to_one


@dataclass(frozen=True)
class Output:
    """A key of a model, such as `probability`, with its column or pattern."""

    key: str
    value: str | dict[str, str]
    columns: tuple[Profile, ...]
    # For labels that are written otherwise than the target's: `extract` or `map`, and its value.
    relabel: tuple[str, str | dict[str, str]] | None = None


ModelKeys = tuple[Output, ...]


@dataclass(frozen=True)
class ColumnEvidence:
    """What the rows say of one file's columns."""

    follows_target: Callable[[Profile], bool]
    copies_target: Callable[[Profile], bool]
    best_classes: Callable[[Sequence[Profile]], list[str]]
    # Whether the file holds the target too, so that its other columns may be features.
    is_dataset: bool
    # Whether other files hold predictions, so that this one need not.
    by_name_only: bool


def guess_models(target: GuessedTarget, columns: Sequence[Profile], evidence: ColumnEvidence) -> list[ModelKeys]:
    columns = [c for c in columns if not c.named(names.ERROR) and (is_output(c) or not evidence.copies_target(c))]
    named = [column for column in columns if is_output(column) or column.named(names.CLUSTER)]
    if target.task == "regression":
        named = [column for column in named if column.named(names.PREDICTED) or evidence.follows_target(column)]
    by_class = _by_class(target, columns) or _in_lists(target, columns) or _by_agreement(target, columns, evidence)
    taken = {column for output in by_class for column in output.columns}
    find = _SINGLE_COLUMNS[target.task]
    single = find(target, [column for column in named if column not in taken])
    if not single and not evidence.by_name_only:
        others = [column for column in columns if column not in taken]
        if len(others) > 1 and target.task != "clustering":
            following = list(filter(evidence.follows_target, others))
            others = following if following or evidence.is_dataset else others
        single = find(target, others) or _relabelled(target, [column for column in columns if column not in taken])
        single = [output for output in single if output.key == "predicted" or not by_class]
    labels = [output for output in (*single, *by_class) if output.key == "predicted"]
    ranked = [output for output in (*by_class, *single) if output.key != "predicted"]
    if len(labels) == 1 and (len(ranked) == 1 or (len(by_class) == 1 and ranked)):
        return [(labels[0], _beside_labels(ranked[0]))]
    return _paired_by_name(labels, ranked)


def stem(column: Profile) -> str:
    """What is left of a name without the words for kinds of output: `lr` of both `lr_pred` and `lr_prob`."""
    return "_".join(word for word in column.words if not re.fullmatch(names.OUTPUT_WORD, word))


def _paired_by_name(labels: Sequence[Output], ranked: Sequence[Output]) -> list[ModelKeys]:
    models: list[ModelKeys] = []
    alone = list(ranked)
    for label in labels:
        partners = [other for other in alone if stem(other.columns[0]) == stem(label.columns[0])]
        if len(partners) == 1:
            alone.remove(partners[0])
        models.append((label, _beside_labels(partners[0])) if len(partners) == 1 else (label,))
    if len(alone) < len(ranked):
        # Beside a whole model, whole numbers such as a `credit_score` are a feature.
        alone = [output for output in alone if any(column.is_fractional for column in output.columns)]
    return [*models, *((output,) for output in alone)]


def _by_class(target: GuessedTarget, columns: Sequence[Profile]) -> list[Output]:
    """Patterns such as `p_{class}` that give a column of numbers for every class."""
    numeric = {column.name: column for column in columns if column.numbers is not None or column.is_flag}
    if not 1 < len(target.classes) <= len(numeric):
        return []
    label, match, outputs = max(target.classes, key=len), Matcher(target.classes), []
    splits = (name.rpartition(label) for name in numeric if label in name)
    for pattern in dict.fromkeys(before + PLACEHOLDER + after for before, _, after in splits):
        found = {match(text): numeric[name] for name, text in fitting(pattern, numeric).items()}
        found.pop(INVALID, None)
        if len(found) == len(target.classes):
            key = "probability" if all(column.is_probability for column in found.values()) else "score"
            if target.task == "multilabel" and all(column.is_flag for column in found.values()):
                key = "predicted"
            outputs.append(Output(key, pattern, tuple(found.values())))
    return outputs


def _in_lists(target: GuessedTarget, columns: Sequence[Profile]) -> list[Output]:
    """Columns with a number for each class in every cell."""

    def by_class(column: Profile) -> str | dict[str, str]:
        fields = {label: f"{column.name}.{at}.0" for at, label in enumerate(naturally(target.classes))}
        return fields if column.wrapped else column.name

    return [
        Output("probability" if 0 <= matrix.min() <= matrix.max() <= 1 else "score", by_class(column), (column,))
        for column in columns
        if (matrix := column.matrix) is not None and matrix.shape[1] == len(target.classes) and (matrix % 1).any()
    ]


def _by_agreement(target: GuessedTarget, columns: Sequence[Profile], evidence: ColumnEvidence) -> list[Output]:
    """Probabilities whose names are not the classes'. The rows must show which class each is for."""
    if target.task != "multiclass" or not (run := summing_to_one(columns, len(target.classes))):
        return []
    classes = evidence.best_classes(run)
    if tuple(classes) != naturally(target.classes):
        message = (
            f"{listed([column.name for column in run])} look like probabilities, but not of classes by those names."
        )
        raise Refusal(Problem(message, "Write the spec by hand, with a map from class to column under `probability`."))
    return [Output("probability", {label: column.name for label, column in zip(classes, run, strict=True)}, tuple(run))]


def _relabelled(target: GuessedTarget, columns: Sequence[Profile]) -> list[Output]:
    """Labels such as `LABEL_1`, and answers that name one class among other words."""
    if target.task not in ("binary", "multiclass"):
        return []
    pattern = r"(?i)\b(" + "|".join(map(re.escape, sorted(target.classes, key=len, reverse=True))) + r")\b"
    outputs = []
    for column in (column for column in columns if column.numbers is None and column.labels):
        numbered = {
            label: found[1] for label in column.labels if (found := re.fullmatch(r"(?i)(?:label|class)_(\d+)", label))
        }
        naming_one = sum(
            n for text, n in column.labels.items() if len({name.lower() for name in re.findall(pattern, text)}) == 1
        )
        if len(numbered) == len(column.labels) and set(numbered.values()) <= set(target.classes):
            outputs.append(Output("predicted", column.name, (column,), ("map", dict(sorted(numbered.items())))))
        elif naming_one * 2 > column.labels.total() and (is_output(column) or column.named(names.ANSWER)):
            outputs.append(Output("predicted", column.name, (column,), ("extract", pattern.replace("\\ ", " "))))
    return outputs


def _beside_labels(output: Output) -> Output:
    numbers = output.columns[0].numbers
    if output.key == "probability" and len(output.columns) == 1 and numbers is not None and numbers.min() >= 0.5:
        return Output("predicted_probability", output.value, output.columns)
    return output


def _labels(target: GuessedTarget, columns: Sequence[Profile]) -> list[Output]:
    classes = set(map(meaning, target.classes))

    def is_mostly_classes(column: Profile) -> bool:
        known = sum(count for label, count in column.labels.items() if meaning(label) in classes)
        return known * 2 > column.labels.total() and (
            column.numbers is None or column.meanings <= classes or is_output(column)
        )

    return _predicted([column for column in columns if is_mostly_classes(column) and not column.is_fractional])


def _binary(target: GuessedTarget, columns: Sequence[Profile]) -> list[Output]:
    labels = _labels(target, columns)
    numeric = [
        column
        for column in columns
        if column.numbers is not None and all(column not in output.columns for output in labels)
    ]
    return labels + [
        Output("probability" if column.is_probability else "score", column.name, (column,))
        for column in numeric
        if not (column.named(names.NEGATIVE) and any(_sum_to_one(column, other) for other in numeric))
    ]


def _sum_to_one(negative: Profile, other: Profile) -> bool:
    mine, theirs = negative.numbers, other.numbers
    if mine is None or theirs is None or len(mine) != len(theirs) or other.named(names.NEGATIVE):
        return False
    return bool((abs(mine + theirs - 1) < 0.011).all())  # Each may be rounded to two decimals.


def _lists(target: GuessedTarget, columns: Sequence[Profile]) -> list[Output]:
    return _predicted([column for column in columns if column.is_list or (target.separator and column.numbers is None)])


def _values(target: GuessedTarget, columns: Sequence[Profile]) -> list[Output]:
    numeric = [column for column in columns if column.numbers is not None]
    return _predicted([column for column in numeric if not column.named(names.SPREAD)] or numeric)


def _clusters(target: GuessedTarget, columns: Sequence[Profile]) -> list[Output]:
    return _predicted([column for column in columns if not column.is_fractional and not column.is_list])


def _predicted(columns: Sequence[Profile]) -> list[Output]:
    return [Output("predicted", column.name, (column,)) for column in columns]


_SINGLE_COLUMNS: Mapping[str, Callable[[GuessedTarget, Sequence[Profile]], list[Output]]] = MappingProxyType(
    {"binary": _binary, "multiclass": _labels, "multilabel": _lists, "regression": _values, "clustering": _clusters}
)
