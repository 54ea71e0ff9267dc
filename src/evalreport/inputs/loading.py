"""One dataset and all its models' predictions, from files to a checked sample."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from evalreport.errors import Problem, Refusal
from evalreport.inputs.assembly import Assembled, assemble
from evalreport.inputs.files.reading import read_source
from evalreport.inputs.files.wanted import Wanted
from evalreport.inputs.findings import Findings
from evalreport.inputs.labels import spellings
from evalreport.inputs.notices import review_account, review_columns, review_labels
from evalreport.inputs.outline import decide_outline, survey
from evalreport.inputs.plans import Plan, read_plan
from evalreport.inputs.roles import file_models, wanted_of_dataset, wanted_of_model
from evalreport.inputs.selection import Selection, refuse_if_empty, select
from evalreport.inputs.table import Table
from evalreport.inputs.text import read_labels
from evalreport.results import InputFile, Notice, RowAccount
from evalreport.sample import Codes, Outline, Sample
from evalreport.spec.model import Spec


@dataclass(frozen=True)
class Loaded:
    sample: Sample
    account: RowAccount
    files: tuple[InputFile, ...]
    # Of the dataset's own file or files.
    fingerprint: str
    notices: tuple[Notice, ...]
    # All usable rows, with no splits or slices, for the models that have `apparent`.
    apparent: Sample | None
    # The dataset's distinct usable rows, tested or not.
    population: int
    # The plan's mean test rows over its mean training rows.
    test_train_ratio: float | None


class Sources:
    """Reads the files of one dataset on demand, and keeps the list of them."""

    def __init__(self, spec: Spec, name: str) -> None:
        self._spec, self._name = spec, name
        self._files: dict[tuple[str, str | None], InputFile] = {}

    @property
    def files(self) -> tuple[InputFile, ...]:
        return tuple(self._files.values())

    def dataset(self, wanted: Wanted) -> Table:
        dataset = self._spec.datasets[self._name]
        return self._listed("dataset", read_source(dataset.path, self._spec.origin.folder, dataset, wanted, self._name))

    def model(
        self, name: str, classes: tuple[str, ...] = (), role: Literal["predictions", "apparent"] = "predictions"
    ) -> Table | None:
        model = self._spec.models[name]
        source = model.source(self._name) if role == "predictions" else model.apparent_source(self._name)
        if source is None:
            return None
        # The last model's table is gone by now, but Arrow would keep its memory.
        pa.default_memory_pool().release_unused()
        wanted = wanted_of_model(self._spec, self._name, model, classes)
        return self._listed(role, read_source(source, self._spec.origin.folder, model, wanted, name), name)

    def plan(self) -> Plan | None:
        if plan := read_plan(self._spec, self._name):
            self._listed("plan", plan.table)
        return plan

    def _listed(
        self, role: Literal["dataset", "predictions", "apparent", "plan"], table: Table, model: str | None = None
    ) -> Table:
        file = InputFile(
            role=role, dataset=self._name, model=model, path=table.name, sha256=table.sha256, rows=len(table)
        )
        self._files[role, model] = file
        return table


def load_dataset(spec: Spec, name: str) -> Loaded:
    """Raises a refusal with the problems of all the dataset's files. Estimators yet to be trained are passed over."""
    sources, findings, plan, outline = Sources(spec, name), Findings(name), None, None
    with findings.collecting():
        selection = read_selection(spec, name, sources.dataset(wanted_of_dataset(spec, name)), findings)
        outline = _outline(spec, name, selection, sources, findings)
    with findings.collecting():
        plan = sources.plan() if file_models(spec) else None
    with findings.collecting():
        if outline is None or (spec.validation.plan and file_models(spec) and plan is None):
            _try_models(spec, sources, findings)
        else:
            classes = outline.classes
            assembled = assemble(
                spec,
                name,
                outline,
                selection,
                lambda model: sources.model(model, classes),
                findings,
                plan,
                lambda model: sources.model(model, classes, "apparent"),
            )
            _review(spec, assembled, plan, selection.table.name, findings)
            del selection
    findings.settle()
    pa.default_memory_pool().release_unused()
    return Loaded(
        sample=without_empty_parts(assembled.sample, spec),
        account=assembled.account,
        files=sources.files,
        fingerprint=sources.files[0].sha256,
        notices=tuple(dict.fromkeys(findings.notices)),
        apparent=assembled.apparent,
        population=assembled.population,
        test_train_ratio=plan and plan.test_train_ratio,
    )


def read_selection(spec: Spec, name: str, table: Table, findings: Findings) -> Selection:
    selection = select(spec, name, table, findings)
    refuse_if_empty(spec.datasets[name], table, selection)
    return selection


def _outline(spec: Spec, name: str, selection: Selection, sources: Sources, findings: Findings) -> Outline:
    found = survey(spec, name, selection.table, findings)
    if spec.task == "binary" and not spec.classes and len(spellings(found.targets)) == 1:
        predicted: Counter[str] = Counter()
        for model, columns in file_models(spec).items():
            if isinstance(columns.predicted, str):
                predicted.update(read_labels(sources.model(model) or selection.table, columns.predicted).counts())
        del predicted[""]
        found = replace(found, predicted=predicted)
    return decide_outline(spec, name, found, findings)


def _try_models(spec: Spec, sources: Sources, findings: Findings) -> None:
    """Where nothing can be joined, the models' files may still have faults of their own to report."""
    for model in file_models(spec):
        with findings.collecting():
            sources.model(model)


def _review(spec: Spec, assembled: Assembled, plan: Plan | None, file: str, findings: Findings) -> None:
    account = assembled.account
    if not account.evaluated:
        reasons = "; ".join(f"{entry.rows:,} {entry.reason}" for entry in account.left_out)
        raise Refusal(Problem(f"No row is left to evaluate: {reasons}.", "Check the files.", file))
    review_account(account, findings)
    review_labels(assembled.labels, assembled.sample.outline.classes, findings)
    review_columns(spec, assembled.sample, findings)
    if plan and len(plan.splits) > 1 and not spec.validation.split:
        message = f"The plan has {len(plan.splits):,} splits, but `validation.split` is not set, so the predictions were read as fixed and not checked for leakage."
        findings.notice("plan_unused", message)


def without_empty_parts(sample: Sample, spec: Spec) -> Sample:
    """The sample without the slices and splits that no row is in. A single hold-out is fixed predictions."""
    outline, split, splits = sample.outline, sample.split, sample.outline.splits
    if split is not None:
        split, splits = _occurring(split, splits)
    if len(splits) == 1 and spec.validation.scheme == "holdout":
        split, splits = None, ()
    slices = [_occurring(codes, cut.values) for codes, cut in zip(sample.slices, outline.slicings, strict=True)]
    slicings = tuple(replace(cut, values=values) for cut, (_, values) in zip(outline.slicings, slices, strict=True))
    outline = replace(outline, splits=splits, slicings=slicings)
    return replace(sample, outline=outline, split=split, slices=tuple(codes for codes, _ in slices))


def _occurring(codes: Codes, values: tuple[tuple[str, ...], ...]) -> tuple[Codes, tuple[tuple[str, ...], ...]]:
    occurs = np.bincount(codes, minlength=len(values)) > 0
    if occurs.all():
        return codes, values
    return (np.cumsum(occurs, dtype=np.int32) - 1)[codes], tuple(values[at] for at in np.flatnonzero(occurs))
