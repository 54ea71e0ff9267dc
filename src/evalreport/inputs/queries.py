"""Judged and scored (query, item) pairs, brought down to one line for each query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalreport.inputs.arrays import Column, first_places
from evalreport.inputs.columns.ids import Ids, read_ids
from evalreport.inputs.columns.numbers import read_numbers
from evalreport.inputs.columns.prediction_columns import is_blank
from evalreport.inputs.columns.text import encode, read_labels
from evalreport.inputs.findings import DROP_REMEDY, Findings, quoted
from evalreport.inputs.table import Table
from evalreport.messages import phrase
from evalreport.sample import Codes, Keys, Values
from evalreport.tallies.queries import Hits, places_within
from evalreport.tallies.units import scramble


@dataclass(frozen=True)
class ItemLines:
    """The usable lines of a file, each with its query, item and number (a grade or a score)."""

    table: Table
    queries: Ids
    query: Codes
    items: Ids
    numbers: Values

    @property
    def pairs(self) -> Keys:
        """A 64-bit hash of each line's query and item."""
        return scramble(scramble(self.queries.hashes, 1)[self.query] ^ self.items.hashes)

    def pair_name(self, line: int) -> str:
        return f"The item {self.items.show(line)} of the query {self.queries.show(int(self.query[line]))}"


def read_item_lines(
    table: Table, query: str, item: Sequence[str], column: str, drops_blanks: bool, findings: Findings
) -> ItemLines:
    queries, items = read_ids(table, [query], findings), read_ids(table, item, findings)
    numbers, blank = read_numbers(table, column, findings)
    if not drops_blanks:
        for name, lacking in ((query, queries.blank), (item[0], items.blank), (column, blank)):
            findings.refuse_rows(table, lacking, partial(is_blank, table, name), DROP_REMEDY)
    if len(kept := np.flatnonzero(~(queries.blank | items.blank | np.isnan(numbers)))) < len(table):
        message = phrase("Some lines of {file} were dropped, for a blank query, item or number.", file=table.name)
        findings.notice("dropped_items", message)
        table, queries, items, numbers = table.take(kept), queries.take(kept), items.take(kept), numbers[kept]
    codes, distinct = encode(queries.values)
    return ItemLines(table, Ids(distinct, np.zeros(len(distinct), bool)), codes, items, numbers)


@dataclass(frozen=True)
class Judgements:
    lines: ItemLines
    # The relevant pairs' hashes, rising, and their grades.
    pairs: Keys
    grades: Values
    # The best possible ranking.
    best: Hits


def judgements_of(lines: ItemLines, per_query: Sequence[str], findings: Findings) -> Judgements:
    """`per_query` are the columns that must not differ within a query."""
    pairs, first, same = np.unique(lines.pairs, return_index=True, return_inverse=True)
    differs = lines.numbers != lines.numbers[first[same]]
    findings.refuse_rows(
        lines.table, differs, lambda at: f"{lines.pair_name(at)} has two different grades.", "Keep one."
    )
    for name in per_query:
        refuse_varying(lines, name, "Slices, weights and groups are of whole queries.", findings)
    relevant = lines.numbers[first] > 0
    query, grades = lines.query[first[relevant]], lines.numbers[first[relevant]]
    order = np.lexsort((-grades, query))
    best = Hits(len(lines.queries), query[order], places_within(query[order]), grades[order])
    return Judgements(lines, pairs[relevant], grades, best)


def refuse_varying(lines: ItemLines, column: str, remedy: str, findings: Findings) -> None:
    """The column must hold one value for each query."""
    codes, openers = read_labels(lines.table, column).codes, first_places(lines.query, len(lines.queries))
    message = f"Column {quoted(column)} differs between the items of one query."
    findings.refuse_rows(lines.table, codes != codes[openers[lines.query]], lambda _: message, remedy)


def hits_of(scored: ItemLines, judged: Judgements, findings: Findings) -> tuple[Hits, Codes]:
    """Also, for each of the model's queries, its place among the judged ones or ABSENT."""
    pairs, place = scored.pairs, judged.lines.queries.find(scored.queries)
    if not np.diff(np.sort(pairs)).all():
        repeated = np.ones(len(pairs), bool)
        repeated[np.unique(pairs, return_index=True)[1]] = False
        remedy = "Keep one line for each. If the file holds several runs or models, name them with `runs` or `where`."
        findings.refuse_rows(scored.table, repeated, lambda at: f"{scored.pair_name(at)} is repeated.", remedy)
    # Ties go by a hash of the item, so that the order of the file gives no model an edge.
    order = np.lexsort((scored.items.hashes, -scored.numbers, (query := place[scored.query]) + 1))
    query, pairs = query[order], pairs[order]
    at = np.searchsorted(judged.pairs, pairs).clip(max=len(judged.pairs) - 1)
    is_hit = judged.pairs[at] == pairs if len(judged.pairs) else np.zeros(len(pairs), bool)
    return Hits(judged.best.queries, query[is_hit], places_within(query + 1)[is_hit], judged.grades[at[is_hit]]), place


def with_columns(table: Table, lines: Codes, columns: Mapping[str, Column]) -> Table:
    """A table of these columns alone, whose rows stand for these lines in messages."""
    header = replace(table.header, names=tuple(columns), named={name: name for name in columns}, matched=())
    return replace(table, header=header, columns=dict(columns), positions=table.positions[lines], picked=None)
