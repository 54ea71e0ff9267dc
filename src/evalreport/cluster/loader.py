"""One dataset from its files to checked samples on the workers: `load_dataset`, with a shuffle in it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, or_

import dask.config
from dask.utils import parse_bytes

from evalreport.cluster.accounts import Totals, add_totals, totals_of
from evalreport.cluster.faults import refusal_of
from evalreport.cluster.graph import Graph
from evalreport.cluster.groups import groups_across_folds
from evalreport.cluster.partitions import (
    DATASET,
    Census,
    Outcome,
    Shared,
    assemble_partition,
    matched_by_where,
    partition_of,
    refuse_empty,
    take_census,
)
from evalreport.cluster.requests import input_files, read_sources
from evalreport.cluster.scattering import partition_by_id
from evalreport.cluster.spread_rows import ClusterRows
from evalreport.cluster.workers import Future, Workers
from evalreport.errors import Problem, Refusal
from evalreport.inputs.findings import Findings
from evalreport.loading.dataset import LoadedDataset, finish_loading
from evalreport.loading.joining.assembly import Assembled
from evalreport.loading.joining.pairs import lacks_splits
from evalreport.loading.outline import decide_outline
from evalreport.loading.selection import awaits_targets
from evalreport.results import InputFile
from evalreport.sample import Outline, Sample
from evalreport.schemes import scheme_of
from evalreport.spec.model import Spec

# A key of Dask's configuration: about how many bytes of the files' columns go into each partition.
PARTITION_SIZE = "evalreport.partition-size"
_USUAL_SIZE = "64 MB"


@dataclass(frozen=True)
class _Parted:
    reading: Shared
    files: tuple[InputFile, ...]
    partitions: list[Future]
    # Of each partition.
    censuses: list[Census]


def open_dataset(workers: Workers, spec: Spec, name: str) -> LoadedDataset:
    # Each step lets go of the one before, so that the workers hold the rows in one form at a time.
    parted, findings = _part(workers, spec, name), Findings(name)
    outline = _outline(workers, parted, findings)
    outcomes, totals = _assemble(workers, parted, outline)
    if outline.grouped and scheme_of(spec).tests_each_row_once:
        graph = Graph()
        parcels = [graph.call(getattr, outcome, "groups") for outcome in outcomes]
        checked = groups_across_folds(graph, parcels, parted.reading.heads[DATASET], outline.splits)
        if problems := workers.compute(graph, checked):
            raise _refusal(workers, problems)

    findings.notices += totals.notices
    rows_of = partial(_rows, workers, outcomes, totals.assembled, [])
    return finish_loading(spec, totals.assembled, totals.occupancy, parted.files, None, findings, rows_of)


def _part(workers: Workers, spec: Spec, name: str) -> _Parted:
    """The number of partitions follows from the data alone, so that any cluster gives the same digits."""
    size = parse_bytes(dask.config.get(PARTITION_SIZE, _USUAL_SIZE))
    sources = read_sources(workers, spec, name, size)
    count = max(1, math.ceil(sum(source.size for source in sources.values()) / size))
    reading = Shared(spec, name, {key: source.head for key, source in sources.items()})
    graph, files = Graph(), input_files(name, sources)
    shared, tables = graph.share(reading), [partition_by_id(graph, source, count) for source in sources.values()]
    matched = graph.share(frozenset())
    if spec.datasets[name].where:
        matched = graph.combine([graph.call(matched_by_where, shared, table) for table in tables[0]], or_)
    partitions = [graph.call(partition_of, shared, matched, *own) for own in zip(*tables, strict=True)]
    futures = workers.start(graph, [*partitions, *(graph.call(take_census, partition) for partition in partitions)])
    del sources, graph
    return _Parted(reading, files, futures[:count], workers.fetch(futures[count:], f"Joining {name}"))


def _outline(workers: Workers, parted: _Parted, findings: Findings) -> Outline:
    spec, name, census = parted.reading.spec, parted.reading.name, reduce(add, parted.censuses)
    if not census.rows and not awaits_targets(spec, name):
        graph = Graph()
        fullest = max(range(len(parted.censuses)), key=lambda at: parted.censuses[at].lines)
        workers.compute(graph, graph.call(refuse_empty, parted.partitions[fullest]))
    outline = decide_outline(spec, name, census.survey, findings)
    for model, own in census.splits.items():
        # One with none has a fault that assembly names better.
        if own and (lacking := [split for split in outline.splits if split not in own]):
            head = parted.reading.heads.get(("predictions", model), parted.reading.heads[DATASET])
            findings.problems.append(lacks_splits(model, lacking, head.name))
    findings.settle()
    return outline


def _assemble(workers: Workers, parted: _Parted, outline: Outline) -> tuple[list[Future], Totals]:
    graph, count = Graph(), len(parted.partitions)
    shared = graph.share(outline)
    outcomes = [graph.call(assemble_partition, partition, shared, count) for partition in parted.partitions]
    futures = workers.start(graph, [*outcomes, *(graph.call(totals_of, outcome) for outcome in outcomes)])
    del graph
    parted.partitions.clear()
    totals = reduce(add_totals, workers.fetch(futures[count:], f"Checking {parted.reading.name}"))
    if not isinstance(totals, Totals):
        raise _refusal(workers, totals)
    return futures[:count], totals


def _refusal(workers: Workers, problems: Sequence[Problem]) -> Refusal:
    graph = Graph()
    return Refusal(*workers.compute(graph, graph.call(refusal_of, graph.share(problems))).problems)


def _rows(
    workers: Workers,
    outcomes: Sequence[Future],
    summed: Assembled,
    bounds: list[float],
    pick: Callable[[Assembled], Sample],
) -> ClusterRows:
    graph = Graph()
    shared = graph.share(pick)
    parts = workers.start(graph, [graph.call(_sample, shared, outcome) for outcome in outcomes])
    return ClusterRows(workers, parts, pick(summed), bounds)


def _sample(pick: Callable[[Assembled], Sample], outcome: Outcome) -> Sample:
    assert outcome.assembled is not None
    return pick(outcome.assembled)
