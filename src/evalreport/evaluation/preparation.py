"""From a dataset as it was read to the rows and the design that inference works on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.errors import Problem, Refusal
from evalreport.inference.estimates import Design
from evalreport.inference.per_split import repeats_of, split_names
from evalreport.inference.resampling import choose_units, draw
from evalreport.inputs import Loaded
from evalreport.metrics import Metric
from evalreport.opened import Opened
from evalreport.sample import Sample, given
from evalreport.spec.metric_choice import gated_metrics, lacking
from evalreport.spec.model import Spec
from evalreport.splits.folds import assign_folds
from evalreport.tallies.geometry import MOST_PAIRWISE_ROWS
from evalreport.tallies.rows import LocalRows, Rows
from evalreport.tallies.units import unit_keys


def open_locally(loaded: Loaded) -> Opened:
    return Opened(
        rows=LocalRows(loaded.sample),
        apparent=None if loaded.apparent is None else LocalRows(loaded.apparent),
        account=loaded.account,
        files=loaded.files,
        fingerprint=loaded.fingerprint,
        notices=loaded.notices,
        population=loaded.population,
        test_train_ratio=loaded.test_train_ratio,
    )


def is_per_split(rows: Rows) -> bool:
    return len(rows.outline.splits) > 1


def cuts_folds(spec: Spec, rows: Rows) -> bool:
    return spec.validation.scheme == "kfold" and not rows.outline.splits


def check_fit(spec: Spec, name: str, rows: Rows, metrics: Sequence[Metric]) -> None:
    """Refuse what can only be seen with both the spec and the rows at hand."""
    problems: list[Problem] = []
    count = rows.reduce(len)
    for metric in dict.fromkeys([*metrics, *gated_metrics(spec, name)]):
        if metric.declared.needs_order and not rows.outline.ordered and len(rows.outline.classes) > 2:
            message = f"{metric.name} needs the classes in order, and those of {name!r} are not numbers."
            problems.append(spec.origin.problem(("metrics",), message, "List them from low to high under `classes`."))
        if metric.declared.pairwise and count > MOST_PAIRWISE_ROWS and spec.datasets[name].features:
            message = (
                f"{metric.name} visits every pair of rows, so its limit is {MOST_PAIRWISE_ROWS:,} rows, "
                f"and {name!r} has {count:,}."
            )
            remedy = "Evaluate a sample, or choose `metrics` such as davies_bouldin and calinski_harabasz."
            problems.append(spec.origin.problem(("metrics",), message, remedy))
    if shared := [split for split, uses in Counter(split_names(rows.outline)).items() if uses > 1]:
        message = f'Different splits of {name!r} are all named {shared[0]!r} once their columns are joined by "/".'
        problems.append(spec.origin.problem(("validation", "split"), message, 'Take "/" out of those columns.'))
    if cuts_folds(spec, rows):
        units = len(np.unique(unit_keys(rows.whole("`scheme: kfold` on fixed predictions"))))
        if units < spec.validation.folds:
            kind = "groups" if rows.outline.grouped else "rows"
            message = f"{spec.validation.folds} folds need at least as many {kind}, and {name!r} has {units}."
            problems.append(spec.origin.problem(("validation", "folds"), message, "Lower `folds`."))
    if problems:
        raise Refusal(*problems)


def design_of(spec: Spec, name: str, opened: Opened) -> Design:
    validation, rows = spec.validation, opened.rows
    resamples = None
    if validation.resamples and spec.task != "clustering":
        units = choose_units(rows, validation.resamples, validation.seed)
        resamples = draw(units, validation.resamples, validation.seed)

    def lack(metric: Metric, model: str) -> str | None:
        missing = lacking(spec, metric, model, name)
        return missing and f"needs {missing}"

    ratio = _test_train_ratio(spec, opened) if is_per_split(rows) else None
    return Design(validation.scheme, validation.confidence, resamples, lack, ratio)


def _test_train_ratio(spec: Spec, opened: Opened) -> float | None:
    outline, test_size = opened.rows.outline, spec.validation.test_size
    if spec.validation.scheme == "kfold":
        tested = repeats_of(outline) / len(outline.splits)
    elif opened.test_train_ratio is not None:
        return opened.test_train_ratio
    else:
        tested = test_size or tested_share(opened)
    return tested / (1 - tested) if tested < 1 else None


def tested_share(opened: Opened) -> float:
    return opened.rows.reduce(len) / len(opened.rows.outline.splits) / opened.population


def cut_into_folds(spec: Spec, sample: Sample) -> Rows:
    """Fixed predictions in `folds` parts, the same whatever the order of the file."""
    validation = spec.validation
    sample = sample.take(np.argsort(sample.row_key, kind="stable"))
    by_class = validation.stratify and sample.outline.classes and given(sample.target).ndim == 1
    strata = given(sample.target) if by_class else np.zeros(len(sample), np.intp)
    groups = None if sample.group_key is None else np.unique(sample.group_key, return_inverse=True)[1]
    fold = assign_folds(strata, groups, validation.folds, np.random.default_rng(validation.seed))
    names = tuple((str(number),) for number in range(1, validation.folds + 1))
    return LocalRows(replace(sample, split=fold, outline=replace(sample.outline, splits=names)))
