"""Ranking: each query's items in the order of a model's scores.

The files have a line for each (query, item). They are brought down to one line for each query, which holds its
value of every metric. From there on, a query is a row like any other.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from evalreport.errors import Problem, Refusal
from evalreport.inputs.arrays import TEXT, Column, first_places, from_numpy, from_texts, one_array, take, to_numpy
from evalreport.inputs.columns.ids import ABSENT, Ids, id_text, read_ids
from evalreport.inputs.columns.numbers import read_numbers
from evalreport.inputs.columns.prediction_columns import OutputReader
from evalreport.inputs.columns.targets import Targets
from evalreport.inputs.columns.text import labels_of, single_values
from evalreport.inputs.columns.where import keeps_no_row, kept_by_where
from evalreport.inputs.findings import Findings
from evalreport.inputs.queries import Judgements, hits_of, judgements_of, read_item_lines, refuse_varying, with_columns
from evalreport.inputs.table import Table
from evalreport.messages import phrase
from evalreport.metrics.catalog import TaskMetrics
from evalreport.metrics.declaration import Declaration
from evalreport.metrics.ranking import drawn_against_k
from evalreport.sample import Predictions
from evalreport.spec.faults import Fault, named
from evalreport.spec.model import Dataset, Model, Spec, Where
from evalreport.tallies.queries import DEPTHS, RETURNED, column_for
from evalreport.tasks.regression import number_targets
from evalreport.tasks.task import Condensed, Reading, Task, built_in_metrics, check_targets, never

_METRICS = TaskMetrics(
    "ranking", ("ndcg(10)", "mrr", "mean_average_precision", "recall_at_k(10)", "hit_rate(10)"), None
)


def _condense(spec: Spec, name: str, table: Table, findings: Findings) -> Condensed:
    dataset, query = spec.datasets[name], str(spec.datasets[name].query)
    kept, grade = _kept(table, dataset.where, findings), str(dataset.target)
    lines = read_item_lines(kept, query, dataset.id, grade, spec.missing.targets == "drop", findings)
    per_query = [
        column for column in (dataset.weight, dataset.group, *(c for by in spec.slices for c in by.columns)) if column
    ]
    judged = judgements_of(lines, per_query, findings)
    first = first_places(lines.query, len(lines.queries))
    columns = {column: lines.table.take(first)[column] for column in per_query}
    columns |= {query: lines.queries.values, grade: from_numpy(judged.best.count())}
    by_query = {
        "datasets": {name: dataset.model_copy(update={"id": (query,), "where": {}})},
        "models": {key: Model.model_construct(path=key, runs=model.runs) for key, model in spec.models.items()},
        # A run file often has queries that nobody judged.
        "missing": spec.missing.model_copy(update={"targets": "drop"}),
    }
    known = read_ids(table, [query], findings).distinct()[1] if dataset.where else None
    of_model = partial(_of_model, spec, name, judged, known, findings)
    return Condensed(spec.model_copy(update=by_query), with_columns(lines.table, first, columns), of_model)


def _kept(table: Table, where: Where, findings: Findings, other_spellings: bool = True) -> Table:
    kept = table.take(np.flatnonzero(kept_by_where(table, where, findings, other_spellings)))
    if len(table) and not len(kept) and not findings.partial:
        raise keeps_no_row(table, where)
    return kept


def _of_model(
    spec: Spec, name: str, judged: Judgements, known: Ids | None, findings: Findings, key: str, table: Table | None
) -> Table:
    """A line for each judged query in each run, and for each other query that the model answers."""
    dataset, model = spec.datasets[name], spec.for_dataset(key, name)
    query, table = (
        str(dataset.query),
        judged.lines.table if table is None else _kept(table, model.where, findings, False),
    )
    if known is not None:
        # Queries that the dataset's `where` leaves out are no strangers.
        own = read_ids(table, [query], findings)
        table = table.take(np.flatnonzero((judged.lines.queries.find(own) != ABSENT) | (known.find(own) == ABSENT)))
    if not len(table) and not findings.partial:
        raise Refusal(Problem("The file has no rows for these queries.", "Check the job that writes it.", table.name))
    runs = labels_of(single_values(table, model.runs), id_text) if model.runs else None
    parts = []
    for code, run in enumerate(runs.values if runs else [""]):
        own_lines = table.take(np.flatnonzero(runs.codes == code)) if runs else table
        columns = _of_run(spec, dataset, model, judged, own_lines, findings)
        parts.append(columns | ({model.runs: from_texts([run] * len(columns[query]))} if model.runs else {}))
    stacked = {column: pa.chunked_array([one_array(part[column]) for part in parts]) for column in parts[0]}
    source = table if len(table) else judged.lines.table
    return with_columns(source, np.zeros(len(stacked[query]), np.intp), stacked)


def _of_run(
    spec: Spec, dataset: Dataset, model: Model, judged: Judgements, table: Table, findings: Findings
) -> dict[str, Column]:
    query, drops = str(dataset.query), spec.missing.predictions == "drop"
    scored = read_item_lines(table, query, model.id or dataset.id, str(model.score), drops, findings)
    hits, place = hits_of(scored, judged, findings)
    if len(place) and (place == ABSENT).all() and not findings.partial:
        examples = f"the first here is {scored.queries.show(0)}, and the first there {judged.lines.queries.show(0)}"
        raise Refusal(
            Problem(f"No query here is in {judged.lines.table.name}: {examples}.", "Check `query`.", table.name)
        )
    # The judged queries, then the others. -1 where the model omits one.
    own = np.concatenate([scored.queries.find(judged.lines.queries), strays := np.flatnonzero(place == ABSENT)])
    values = {
        column_for(declared.name, k): declared.per_query(hits, judged.best, k)
        for declared, k in _wanted(spec)
        if declared.per_query
    }
    columns = {column: from_numpy(np.nan_to_num(np.pad(each, (0, len(strays))))) for column, each in values.items()}
    columns[RETURNED] = from_numpy(np.append(np.bincount(scored.query, minlength=len(place)), 0)[own])
    names = (judged.lines.queries.values, take(scored.queries.values, strays))
    columns[query] = pa.chunked_array([one_array(each.cast(TEXT)) for each in names])
    first = np.append(first_places(scored.query, len(place)), 0)[own]
    for column in spec.measured_columns:
        refuse_varying(scored, column, "A measure is of whole queries: repeat its value on each line.", findings)
        columns[column] = from_numpy(
            np.where(own < 0, np.nan, np.append(read_numbers(scored.table, column, findings)[0], 0)[first])
        )
    return columns


def _wanted(spec: Spec) -> set[tuple[Declaration, float]]:
    """The metrics that are reported or gated, and one of them at every depth that is drawn."""
    metrics = built_in_metrics(spec, _METRICS)
    drawn = drawn_against_k(metrics)
    return {(metric.declared, metric.number or 0.0) for metric in metrics} | {(drawn, k) for k in DEPTHS}


def _predictions(reader: OutputReader, *_: object) -> Predictions:
    names = [name for name in reader.table.header.names if name.startswith("=")]
    return Predictions(columns={name: to_numpy(reader.table[name], np.float64) for name in names})


def _targets(table: Table, dataset: Dataset, classes: tuple[str, ...], findings: Findings) -> Targets:
    """Each query's number of relevant items."""
    found = number_targets(table, dataset, classes, findings)
    return replace(found, unusable=(found.values == 0, phrase("are queries with no relevant item")))


def _check(spec: Spec) -> Iterator[Fault]:
    yield from check_targets(spec)
    for name, dataset in spec.datasets.items():
        for key, meaning in (("query", "queries"), ("id", "items")):
            if not getattr(dataset, key):
                at = ("datasets", name)
                yield Fault(at, f"{named(at)} has no `{key}`.", f"Name the column of the {meaning}.")
        for key in {"extract", "map"} & dataset.model_fields_set:
            yield Fault(
                ("datasets", name, key), f"`{key}` does not apply to a ranking task.", "Give grades as numbers."
            )
    for key in (key for key in ("split", "plan") if getattr(spec.validation, key)):
        remedy = "To see each fold, name its column under `slices`."
        yield Fault(("validation", key), f"`validation.{key}` does not apply to a ranking task.", remedy)
    for name in (name for name, measure in spec.measures.items() if measure.function):
        yield Fault(("measures", name), "A measure's `function` does not apply to a ranking task.", "Use `column`.")


RANKING = Task(
    name="ranking",
    label=phrase("Ranking"),
    keys=frozenset({"weight", "query", "score"}),
    check=_check,
    metrics=_METRICS,
    reading=Reading(None, never, lambda *_: (), _targets, _predictions, suspicion=None, condense=_condense),
    training=None,
    has_positive=False,
    label_sets=False,
    compares_rows=False,
    outputs=("score",),
)
