"""One dataset's rows with every model's predictions aligned to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Codes = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Keys = NDArray[np.uint64]

# What a tally needs of a model. "ranking" is a probability or a score, and "values" those or a predicted number.
Need = Literal["labels", "ranking", "probability", "score", "values", "quantiles", "nothing"]

# The code of a predicted label that is no class, and of a point that a clustering left out.
INVALID = -1
NOISE = -1


@dataclass(frozen=True)
class Slicing:
    """One entry of the spec's `slices`: its columns, and the value of each slice in display order."""

    columns: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]
    kind: Literal["names", "numbers", "bands", "periods"] = "names"
    # An entry of `fairness`. These follow all those of `slices`.
    is_fairness: bool = False

    def slice(self, code: int) -> dict[str, str]:
        return dict(zip(self.columns, self.values[code], strict=True))


@dataclass(frozen=True)
class Outline:
    """What the codes in a sample mean. Every part of a dataset has the same outline."""

    task: str
    models: tuple[str, ...]
    # Binary: always (negative, positive). Clustering: the target's labels. Regression: none.
    classes: tuple[str, ...] = ()
    # Whether the order of `classes` means something: the spec listed them, or they are all numbers.
    ordered: bool = False
    slicings: tuple[Slicing, ...] = ()
    # Each split's value in each `split` column, the fold last. Empty for fixed predictions.
    splits: tuple[tuple[str, ...], ...] = ()
    # Each model that has runs, with their names.
    runs: tuple[tuple[str, tuple[str, ...]], ...] = ()
    weighted: bool = False
    grouped: bool = False
    # Whether the groups are consecutive blocks of time.
    blocked: bool = False
    # For fixed predictions under a rolling scheme: the time at which each tested part starts.
    part_starts: tuple[float, ...] = ()
    # Whether this is the dataset that `psi` compares with.
    is_reference: bool = False
    # The positions of the classes that averages run over; None for all.
    average_over: tuple[int, ...] | None = None
    # As the task declares them.
    has_positive: bool = False
    label_sets: bool = False

    @property
    def averaged(self) -> Mask:
        """For each class, whether averages run over it."""
        classes = np.arange(len(self.classes))
        return np.isin(classes, classes if self.average_over is None else self.average_over)

    def runs_of(self, model: str) -> tuple[str, ...]:
        return dict(self.runs).get(model, ())

    @property
    def split_names(self) -> list[str]:
        return ["/".join(split) for split in self.splits]

    @property
    def repeats(self) -> int:
        return len({split[:-1] for split in self.splits})


@dataclass(frozen=True)
class ReferenceBins:
    """A model's values on the reference dataset, in bins at their deciles."""

    # Rising. Each bin holds its lower edge, and the first is open below.
    edges: Values
    # Weighted rows, shape (buckets, bins).
    table: Values
    # The weight of one row.
    row_weight: float


@dataclass(frozen=True)
class Predictions:
    """One model's output for each row of a sample."""

    # Shaped like Sample.target, with INVALID for a label that is no class; clustering has cluster codes or NOISE.
    # Present whenever labels can be had, also from a threshold or the highest score.
    predicted: NDArray[Any] | None = None
    # Binary: the positive class's, one per row. Otherwise rows by classes.
    probability: Values | None = None
    score: Values | None = None
    # Binary: the threshold that made `predicted`, if one did.
    threshold: float | None = None
    # The file's scores point to the negative class, so `score` holds them negated. Thresholds are in the file's units.
    flags_below: bool = False
    # Clustering: the name of each cluster code.
    clusters: tuple[str, ...] = ()
    # Multilabel: the rows whose list held a label that is no class, or a blank counted as wrong.
    invalid: Mask | None = None
    # Regression: rows by the shares of `quantile_shares`, which rise.
    quantiles: Values | None = None
    quantile_shares: tuple[float, ...] = ()
    # Numbers that measures take from the model's file, by their column.
    columns: Mapping[str, Values] = field(default_factory=dict)
    # Set where `psi` is asked for.
    reference: ReferenceBins | None = None
    # For a model with several runs. The fields above are then the first run's.
    later_runs: tuple["Predictions", ...] = ()

    @property
    def runs(self) -> tuple["Predictions", ...]:
        return self, *self.later_runs

    @property
    def ranked(self) -> Values | None:
        """What curves and thresholds work on. A model that gives both is judged on its probabilities."""
        return self.score if self.probability is None else self.probability

    @property
    def values(self) -> Values:
        """The file's own numbers: its probabilities, else its scores, else what it predicts."""
        ranked = self.ranked
        return not_none(self.predicted if ranked is None else -ranked if self.flags_below else ranked)

    def take(self, rows: Codes | Mask) -> "Predictions":
        return replace(
            self,
            predicted=_take(self.predicted, rows),
            probability=_take(self.probability, rows),
            score=_take(self.score, rows),
            invalid=_take(self.invalid, rows),
            quantiles=_take(self.quantiles, rows),
            columns={name: values[rows] for name, values in self.columns.items()},
            later_runs=tuple(run.take(rows) for run in self.later_runs),
        )


@dataclass(frozen=True)
class Sample:
    """Equally long arrays with one entry per test prediction: per row, or per (row, split) pair."""

    outline: Outline
    # Class codes; regression: numbers. Clustering may have none.
    # Multilabel: booleans, rows by classes. Lists are held as SparseFlags, unless a model has scores for every cell.
    target: NDArray[Any] | None
    predictions: Mapping[str, Predictions]
    # A 64-bit hash of the row's id as text, or its position where there is no id. Resamples are drawn by it,
    # so neither the order of the files nor their format changes an interval.
    row_key: Keys
    # The same for the row's group.
    group_key: Keys | None = None
    weight: Values | None = None
    time: Values | None = None
    # Positions in outline.splits, and in the values of each of outline.slicings.
    split: Codes | None = None
    slices: tuple[Codes, ...] = ()
    # Clustering: rows by features.
    features: Values | None = None
    # Costs that measures take from the dataset's file, by their column.
    costs: Mapping[str, Values] = field(default_factory=dict)
    # Where single rows are shown or searched: each entry's line in LoadedDataset.cells.
    lines: Codes | None = None
    # By model, if a metric can use them: its predictions for rows that were dropped. `take` leaves them out.
    unlabelled: Mapping[str, "Sample"] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_key)

    def take(self, rows: Codes | Mask) -> "Sample":
        return Sample(
            outline=self.outline,
            target=_take(self.target, rows),
            predictions={model: given.take(rows) for model, given in self.predictions.items()},
            row_key=self.row_key[rows],
            group_key=_take(self.group_key, rows),
            weight=_take(self.weight, rows),
            time=_take(self.time, rows),
            split=_take(self.split, rows),
            slices=tuple(codes[rows] for codes in self.slices),
            features=_take(self.features, rows),
            costs={name: values[rows] for name, values in self.costs.items()},
            lines=_take(self.lines, rows),
        )


def each_part(sample: Sample, change: Callable[[Sample], Sample]) -> Sample:
    """The sample with the same change made to its labelled and its unlabelled rows."""
    return replace(change(sample), unlabelled={model: change(own) for model, own in sample.unlabelled.items()})


def with_unlabelled(model: str, sample: Sample) -> Sample:
    """Every row that the model predicted."""
    return concatenated(model, sample, sample.unlabelled[model]) if model in sample.unlabelled else sample


def concatenated(model: str, first: Sample, second: Sample) -> Sample:
    """One model's predictions for the rows of both, without targets and measures' columns."""

    def stacked(parts: tuple[object, object], *names: str) -> dict[str, Any]:
        arrays = {name: [getattr(part, name) for part in parts] for name in names}
        return {name: None if both[0] is None else np.concatenate(both) for name, both in arrays.items()}

    own, slices = first.predictions[model], zip(first.slices, second.slices, strict=True)
    outputs = stacked((own, second.predictions[model]), "predicted", "probability", "score", "quantiles")
    given = replace(own, columns={}, **outputs)
    rows = stacked((first, second), "row_key", "group_key", "weight", "time")
    return Sample(first.outline, None, {model: given}, slices=tuple(map(np.concatenate, slices)), **rows)


def _take(column: NDArray[Any] | None, rows: Codes | Mask) -> NDArray[Any] | None:
    return None if column is None else column[rows]


def not_none(column: NDArray[Any] | None) -> NDArray[Any]:
    """A column that the caller knows to be there, because the metric declared that it needs it."""
    assert column is not None
    return column
