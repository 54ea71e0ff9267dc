"""Faults in how a dataset or a model is to be read."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from evalreport.inputs.columns.relabelling import pattern_fault
from evalreport.spec.document import NUMBER
from evalreport.spec.faults import Fault, KeyPath, named, shown
from evalreport.spec.model import Dataset, Model, Range, Source
from evalreport.spec.variables import SQL_TEXT

_DATABASES = re.compile(r"(sqlite|postgres|postgresql|mysql|mariadb|mssql|oracle|duckdb|snowflake)(\+\w+)?://")


def check_reading(part: Dataset | Model, sources: Iterable[Source], at: KeyPath) -> Iterator[Fault]:
    for source in sources:
        is_text = isinstance(source, str)
        if part.sql and not (is_text and "://" in source):
            remedy = "Give a database's URL as `path`, such as sqlite:///scores.db."
            yield Fault((*at, "sql"), f"{named(at)} has `sql`, but its `path` is no URL.", remedy)
        elif is_text and not part.sql and _DATABASES.match(source):
            yield Fault((*at, "path"), f"{named(at)} names a database.", "Give the query under `sql`.")
    code = re.sub(SQL_TEXT, " ", part.sql or "select").strip().rstrip(";")
    if ";" in code or not re.match(r"[\s(]*(select|with|values|table|from)\b", code, re.IGNORECASE):
        yield Fault(
            (*at, "sql"), f"{named((*at, 'sql'))} is not a single query.", "Queries only read: give one SELECT."
        )
    if part.extract is not None and (fault := pattern_fault(part.extract)):
        remedy = r"Put the label in a group, as in 'Answer: (\w+)'. The syntax is RE2's, which has no look-around."
        yield Fault((*at, "extract"), f"{named((*at, 'extract'))} can't be used: {fault}.", remedy)
    for column, kept in part.where.items():
        if isinstance(kept, Range):
            yield from _check_range(kept, (*at, "where", column))


def _check_range(kept: Range, at: KeyPath) -> Iterator[Fault]:
    ends = {key: text for key, text in (("min", kept.min), ("max", kept.max)) if text is not None}
    values = [_number_or_date(text) for text in ends.values()]
    if not ends:
        yield Fault(at, f"{named(at)} is empty.", "Give a value, a list, or `min` and `max`.")
    for (key, text), value in zip(ends.items(), values, strict=True):
        if value is None:
            remedy = "It must be a number, or an ISO date such as 2024-01-31."
            yield Fault((*at, key), f"{named((*at, key))} is {shown(text)}.", remedy)
    if len(values) == 2 and values[0] and values[1]:
        if values[0][0] != values[1][0]:
            yield Fault(at, f"{named(at)} runs from {kept.min} to {kept.max}.", "Give two numbers or two dates.")
        elif values[0][1] > values[1][1]:
            yield Fault(at, f"{named(at)} keeps no row: {kept.min} is above {kept.max}.", "Swap `min` and `max`.")


def _number_or_date(text: str) -> tuple[str, float] | None:
    """Its kind, and its place in the order of that kind. Dates compare by the day."""
    if NUMBER.fullmatch(text):
        return "number", float(text)
    try:
        return "date", datetime.fromisoformat(text).toordinal()
    except ValueError:
        return None
