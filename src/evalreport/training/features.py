"""A dataset's feature columns as one matrix. Nothing is learnt from the values here: that happens in each split."""

import re

import numpy as np

from evalreport.errors import Refusal
from evalreport.estimators.fitting import MOST_CATEGORIES, Examples
from evalreport.inputs.columns.numbers import is_blank_text, read_numbers
from evalreport.inputs.columns.text import Labels, read_labels
from evalreport.inputs.findings import Findings
from evalreport.loading.training_data import DatasetRows
from evalreport.messages import phrase
from evalreport.results import Notice
from evalreport.sample import Values
from evalreport.spec.model import Spec
from evalreport.tasks import task_of

# With this share of numbers, the other cells of a column are mistakes, not categories.
_NUMERIC_SHARE = 0.9
_LOOKS_NUMERIC = re.compile(r"[-+−]?([0-9.,]+(e[-+]?[0-9]+)?|inf(inity)?)", re.IGNORECASE)


def read_examples(spec: Spec, name: str, rows: DatasetRows) -> tuple[Examples, list[Notice]]:
    if not rows.features:
        message = f"Dataset {name!r} has no column left to train on."
        raise Refusal(spec.origin.problem(("datasets", name), message, "Add feature columns to its file."))
    findings = Findings(name)
    columns, is_text = zip(*(_feature(rows, column, findings) for column in rows.features), strict=True)
    findings.settle()
    if not spec.datasets[name].features and (ids := [c for c in rows.features if re.fullmatch("(?i)(.*_)?id", c)]):
        doubt = phrase(
            "Estimators were trained on {column}, which looks like an id. Name it as `id`, or list `features`."
        )
        findings.notice("id_as_feature", doubt.given(column=repr(ids[0])))
    features = np.column_stack(columns)
    examples = Examples(features, np.array(is_text), rows.target, rows.classes, rows.weight, noise_label(spec))
    return examples, findings.notices


def noise_label(spec: Spec) -> str | None:
    """Not scikit-learn's -1, which in another model's file may be a cluster like any other."""
    return spec.noise or ("(noise)" if task_of(spec).compares_rows else None)


def _feature(rows: DatasetRows, column: str, findings: Findings) -> tuple[Values, bool]:
    """Its values, and whether they are the codes of text."""
    trial = Findings(findings.dataset)
    numbers, _ = read_numbers(rows.table, column, trial)
    if not trial.problems:
        return numbers, False
    labels = read_labels(rows.table, column)
    if _numeric_share(labels) >= _NUMERIC_SHARE:
        findings.problems += trial.problems
        return numbers, False
    if len(labels.values) > MOST_CATEGORIES:
        message = phrase(
            "The text feature {column} has {n} values. Estimators tell only the commonest {most} apart.",
            column=repr(column),
            n=len(labels.values),
            most=MOST_CATEGORIES - 1,
        )
        findings.notice("many_categories", message)
    places = {value: place for place, value in enumerate(sorted(labels.values))}
    return labels.map(places.get, np.float64), True


def _numeric_share(labels: Labels) -> float:
    filled = ~labels.map(is_blank_text, bool)
    return float(labels.map(lambda value: bool(_LOOKS_NUMERIC.fullmatch(value)), bool)[filled].mean())
