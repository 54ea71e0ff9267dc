"""One dataset and all its models' predictions, from files to a checked sample."""

import hashlib
import json
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
import pyarrow as pa

from evalreport.errors import Refusal
from evalreport.inputs.columns.text import read_labels
from evalreport.inputs.findings import Findings
from evalreport.inputs.table import Table
from evalreport.loading.cells import DatasetCells
from evalreport.loading.joining.assembly import Assembled, Tables, assemble
from evalreport.loading.joining.matching import own_lines
from evalreport.loading.joining.model_rows import with_own_labels
from evalreport.loading.joining.unlabelled import NO_SLICE
from evalreport.loading.notices import check_whole_dataset
from evalreport.loading.outline import Survey, decide_outline, survey
from evalreport.loading.plan_file import Plan
from evalreport.loading.selection import Selection, select
from evalreport.loading.sources import Sources
from evalreport.loading.wanted_columns import file_models, wanted_of_dataset
from evalreport.results import InputFile, Notice, RowAccount
from evalreport.sample import Codes, Outline, Sample, each_part
from evalreport.schemes import scheme_of
from evalreport.spec.model import Dataset, Range, Spec
from evalreport.tallies.rows import LocalRows, Rows
from evalreport.tasks import task_of


@dataclass(frozen=True)
class LoadedDataset:
    """A dataset that has been read and checked, on this machine or on a cluster."""

    rows: Rows
    # All usable rows, with no splits or slices, for the models that have `apparent`.
    apparent: Rows | None
    account: RowAccount
    files: tuple[InputFile, ...]
    fingerprint: str
    notices: tuple[Notice, ...]
    # The dataset's distinct usable rows, tested or not.
    population: int
    # The plan's mean test rows over its mean training rows.
    test_train_ratio: float | None
    cells: DatasetCells | None = None

    @property
    def sample(self) -> Sample:
        return self.rows.all_at_once("Training")


def load_dataset(spec: Spec, name: str) -> LoadedDataset:
    """Raises a refusal with the problems of all the dataset's files. Estimators yet to be trained are passed over."""
    sources, findings = Sources(spec, name), Findings(name)
    with findings.collecting():
        assembled, plan = assemble_files(spec, name, sources, findings)
    findings.settle()
    pa.default_memory_pool().release_unused()
    occupied = occupancy(assembled.sample)
    return finish_loading(
        spec, assembled, occupied, sources.files, plan, findings, lambda pick: LocalRows(pick(assembled))
    )


def finish_loading(
    spec: Spec,
    assembled: Assembled,
    occupied: tuple[Codes, ...],
    files: tuple[InputFile, ...],
    plan: Plan | None,
    findings: Findings,
    rows_of: Callable[[Callable[[Assembled], Sample]], Rows],
) -> LoadedDataset:
    """The last step, here and on a cluster. `rows_of` holds the sample that a function picks from each part."""
    check_whole_dataset(spec, assembled, plan, files[0].path, findings)
    findings.settle()
    return LoadedDataset(
        rows=rows_of(lambda part: _without_empty_parts(part.sample, spec, occupied)),
        apparent=None if assembled.apparent is None else rows_of(operator.attrgetter("apparent")),
        account=assembled.account,
        files=files,
        fingerprint=_fingerprint_of(spec.datasets[findings.dataset], files[0]),
        notices=tuple(dict.fromkeys(findings.notices)),
        population=assembled.population,
        test_train_ratio=plan.test_train_ratio if plan else None,
        cells=assembled.cells,
    )


def _fingerprint_of(dataset: Dataset, file: InputFile) -> str:
    """Changes with the dataset's own file, and with the rows that `where` picks from it."""
    if not dataset.where:
        return file.sha256
    rules = {
        "where": {
            key: r.model_dump(exclude_none=True) if isinstance(r, Range) else r for key, r in dataset.where.items()
        }
    }
    return hashlib.sha256(json.dumps([file.sha256, rules], sort_keys=True).encode()).hexdigest()


def assemble_files(spec: Spec, name: str, sources: Sources, findings: Findings) -> tuple[Assembled, Plan | None]:
    try:
        table = sources.dataset(wanted_of_dataset(spec, name))
        condense = task_of(spec).reading.condense
        if condensed := condense and condense(spec, name, table, findings):
            spec, table = condensed.spec, condensed.table
        selection = select(spec, name, table, findings)
        outline = _outline(spec, name, selection, sources, findings)
        plan = sources.plan() if outline.models else None
    except Refusal as refusal:
        findings.problems += refusal.problems
        # Nothing can be joined, but the models' files may have faults of their own to report.
        for model in file_models(spec):
            with findings.collecting():
                sources.model(model)
        raise findings.refusal() from None

    def tables(model: str) -> Table | None:
        own = sources.model(model, outline.classes)
        return condensed.of_model(model, own) if condensed else own

    apparent = partial(sources.model, classes=outline.classes, role="apparent")
    return assemble(spec, name, outline, selection, tables, findings, plan, apparent), plan


def _outline(spec: Spec, name: str, selection: Selection, sources: Sources, findings: Findings) -> Outline:
    found = survey(spec, name, selection.table, findings)
    return decide_outline(
        spec, name, with_predicted_labels(spec, name, found, selection.table, sources.model), findings
    )


def with_predicted_labels(spec: Spec, name: str, found: Survey, dataset: Table, tables: Tables) -> Survey:
    if spec.classes or not task_of(spec).reading.needs_predicted_labels(spec, found.targets):
        return found
    predicted: Counter[str] = Counter()
    for model, columns in file_models(spec).items():
        if isinstance(columns.predicted, str):
            table = tables(model)
            table = dataset if table is None else own_lines(table, columns, Findings(name, partial=True, quiet=True))
            table = with_own_labels(spec, table, columns, spec.datasets[name], ())
            predicted.update(read_labels(table, columns.predicted).counts())
    del predicted[""]
    return replace(found, predicted=predicted)


def occupancy(sample: Sample) -> tuple[Codes, ...]:
    """The entries in each split, then in each slice of each slicing. Those of a dataset's parts add up."""
    split = np.zeros(0, np.intp) if sample.split is None else sample.split
    parts = (sample, *sample.unlabelled.values())
    cuts = zip(
        map(np.concatenate, zip(*(part.slices for part in parts), strict=True)), sample.outline.slicings, strict=True
    )
    return (
        np.bincount(split, minlength=len(sample.outline.splits)),
        *(np.bincount(codes[codes != NO_SLICE], minlength=len(cut.values)) for codes, cut in cuts),
    )


def _without_empty_parts(sample: Sample, spec: Spec, occupied: tuple[Codes, ...]) -> Sample:
    """The sample without the slices and splits that no row is in. A single hold-out is fixed predictions."""
    outline, split, splits = sample.outline, sample.split, sample.outline.splits
    if split is not None:
        split, splits = _occurring(split, splits, occupied[0])
    if len(splits) == 1 and scheme_of(spec).single_split_is_fixed:
        split, splits = None, ()
    cuts = list(zip(outline.slicings, occupied[1:], strict=True))
    slicings = tuple(replace(cut, values=tuple(compress(cut.values, entries))) for cut, entries in cuts)
    outline = replace(outline, splits=splits, slicings=slicings)

    def renumbered(part: Sample) -> Sample:
        slices = (
            _occurring(codes, cut.values, entries)[0] for codes, (cut, entries) in zip(part.slices, cuts, strict=True)
        )
        return replace(part, outline=outline, slices=tuple(slices))

    return replace(each_part(sample, renumbered), split=split)


def _occurring(
    codes: Codes, values: tuple[tuple[str, ...], ...], entries: Codes
) -> tuple[Codes, tuple[tuple[str, ...], ...]]:
    occurs = entries > 0
    if occurs.all():
        return codes, values
    return np.append(np.cumsum(occurs) - 1, NO_SLICE).astype(np.int32)[codes], tuple(
        values[at] for at in np.flatnonzero(occurs)
    )
