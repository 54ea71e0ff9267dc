"""What a worker does with one partition: the steps of `load_dataset`, on the rows of some ids."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from evalreport.cluster.faults import PartFindings
from evalreport.cluster.groups import tested_groups
from evalreport.cluster.scattering import with_head
from evalreport.cluster.shuffling import Parcel
from evalreport.errors import Problem, Refusal
from evalreport.inputs.columns.where import exactly_matched
from evalreport.inputs.findings import Findings
from evalreport.inputs.table import Table
from evalreport.loading.dataset import with_predicted_labels
from evalreport.loading.joining.assembly import Assembled, assemble
from evalreport.loading.joining.matching import join
from evalreport.loading.joining.runs import each_run, run_names
from evalreport.loading.outline import Survey, survey
from evalreport.loading.selection import Selection, select
from evalreport.loading.wanted_columns import file_models
from evalreport.results import Notice
from evalreport.sample import Outline
from evalreport.schemes import scheme_of
from evalreport.spec.model import Spec
from evalreport.tasks import task_of

# A source's role and model, as in InputFile.
SourceKey = tuple[str, str | None]
DATASET: SourceKey = ("dataset", None)
# Values of `where`, each with its column.
Matched = frozenset[tuple[str, str]]
# Far above the limits on classes and slices. To count further, every distinct value would have to be gathered.
_MOST_VALUES = 200_000


@dataclass(frozen=True)
class Shared:
    """What all partitions of a dataset share."""

    spec: Spec
    name: str
    heads: Mapping[SourceKey, Table]


@dataclass(frozen=True)
class Partition:
    spec: Spec
    name: str
    tables: Mapping[SourceKey, Table]
    # What was met on the way to these tables.
    findings: Findings

    def table(self, role: str, model: str) -> Table | None:
        return self.tables.get((role, model))

    def select(self, findings: Findings) -> Selection:
        return select(self.spec, self.name, self.tables[DATASET], findings)


@dataclass(frozen=True)
class Census:
    """What partitions hold, as far as it decides how all are assembled."""

    survey: Survey
    # In the dataset's files, and those selected.
    lines: int
    rows: int
    # By model.
    splits: Mapping[str, frozenset[tuple[str, ...]]]

    def __add__(self, other: "Census") -> "Census":
        found = self.survey + other.survey
        if max(map(len, (found.targets, *found.slices))) > _MOST_VALUES:
            message = f"The target or a slice has over {_MOST_VALUES:,} different values."
            raise Refusal(Problem(message, "Check `task`, `target` and `slices`.", found.file))
        splits = {model: own | other.splits[model] for model, own in self.splits.items()}
        return Census(found, self.lines + other.lines, self.rows + other.rows, splits)


@dataclass(frozen=True)
class Outcome:
    # None if there are problems.
    assembled: Assembled | None
    problems: list[Problem]
    notices: list[Notice]
    # Under k-fold with groups.
    groups: Parcel | None = None


def matched_by_where(reading: Shared, table: Table) -> Matched:
    return exactly_matched(with_head(reading.heads[DATASET], table), reading.spec.datasets[reading.name])


def partition_of(reading: Shared, matched_anywhere: Matched, *tables: Table) -> Partition:
    """`where` takes `eu` for `EU` only if no row holds `eu`, so a partition must not ask for what only others hold."""
    spec, dataset = reading.spec, reading.spec.datasets[reading.name]
    elsewhere = matched_anywhere - matched_by_where(reading, tables[0])
    where = {
        column: tuple(value for value in rule if (column, value) not in elsewhere) if isinstance(rule, tuple) else rule
        for column, rule in dataset.where.items()
    }
    spec = spec.model_copy(update={"datasets": {reading.name: dataset.model_copy(update={"where": where})}})
    headed = {key: with_head(head, table) for (key, head), table in zip(reading.heads.items(), tables, strict=True)}
    findings = PartFindings(reading.name)
    if condense := task_of(spec).reading.condense:
        condensed = condense(spec, reading.name, headed[DATASET], findings)
        models: dict[SourceKey, Table] = {
            ("predictions", model): condensed.of_model(model, headed.get(("predictions", model)))
            for model in spec.models
        }
        spec, headed = condensed.spec, {DATASET: condensed.table, **models}
    return Partition(spec, reading.name, headed, findings)


def take_census(partition: Partition) -> Census:
    """Faulty rows are passed over here, since assembly meets them again."""
    spec, name, trial = partition.spec, partition.name, Findings(partition.name, partial=True, quiet=True)
    selection, tables = partition.select(trial), partial(partition.table, "predictions")
    found = with_predicted_labels(spec, name, survey(spec, name, selection.table, trial), selection.table, tables)
    splits = {model: _splits(partition, model, selection) for model in file_models(spec)}
    runs = {(model, run) for model in splits for run in run_names(tables(model), spec.for_dataset(model, name), trial)}
    found = replace(found, splits=frozenset().union(*splits.values()), runs=frozenset(runs))
    return Census(found, selection.file_lines, len(selection), splits)


def _splits(partition: Partition, model: str, selection: Selection) -> frozenset[tuple[str, ...]]:
    spec, trial = partition.spec, Findings(partition.name, partial=True, quiet=True)
    names: set[tuple[str, ...]] = set()
    if spec.validation.split:
        with trial.collecting():
            table, keys = partition.table("predictions", model), spec.for_dataset(model, partition.name)
            for run in each_run(table, keys, run_names(table, keys, trial)):
                names.update(join(spec, partition.name, keys, run, selection, trial).splits.values)
    return frozenset(filter(all, names))


def refuse_empty(partition: Partition) -> None:
    """With no row selected in any partition, one that has lines can say why."""
    partition.select(Findings(partition.name))


def assemble_partition(partition: Partition, outline: Outline, partitions: int) -> Outcome:
    spec, name, findings = partition.spec, partition.name, PartFindings(partition.name)
    findings.problems += partition.findings.problems
    findings.notices += partition.findings.notices
    with findings.collecting():
        selection, groups = partition.select(findings), None
        tables, apparent = (partial(partition.table, role) for role in ("predictions", "apparent"))
        assembled = assemble(spec, name, outline, selection, tables, findings, None, apparent)
        if (column := spec.datasets[name].group) and scheme_of(spec).tests_each_row_once:
            groups = tested_groups(selection, column, assembled.sample, partitions)
        return Outcome(assembled, [], findings.notices, groups)
    return Outcome(None, findings.problems, [])
