"""JSON Lines, and the shapes that a table takes in one JSON document."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from evalreport.errors import Problem, Refusal
from evalreport.inputs.arrays import Column, arrow_file, to_mask, to_numpy
from evalreport.inputs.files.cells import is_filled
from evalreport.inputs.files.content import Content, KnownLines
from evalreport.inputs.files.nested import field_of, nested_fields, read_records
from evalreport.inputs.files.parts import Part
from evalreport.inputs.files.wanted import VALUE_COLUMN, Wanted
from evalreport.inputs.findings import first_few, quoted
from evalreport.label_matching import PLACEHOLDER, fitting
from evalreport.spec.model import FileOptions

_BLOCK = 1 << 22
# What `evalreport init` calls an object's keys, where those are ids.
_KEY_COLUMN = "id"


def read_json_lines(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    data = part.utf8(file.read(), options.encoding)
    return _by_arrow(data, part, wanted) or _line_by_line(data, part, options, wanted)


def read_json(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    data = part.utf8(file.read(), options.encoding)
    # Spark gives JSON Lines this ending too.
    if re.match(rb"\s*\{[^\n]*\}[ \t\r]*\n\s*\{", data):
        return _by_arrow(data, part, wanted) or _line_by_line(data, part, options, wanted)
    try:
        document = json.loads(data, object_pairs_hook=partial(_without_repeats, part.name))
    except (json.JSONDecodeError, RecursionError) as error:
        message = f"This is not valid JSON: {getattr(error, 'msg', 'it is nested too deeply')}."
        raise Refusal(
            Problem(message, "Check that it was written to its end.", part.name, getattr(error, "lineno", None))
        ) from None
    return read_records(_records_in(document, part.name, wanted), part.name, options, wanted)


def _by_arrow(data: bytes, part: Part, wanted: Wanted) -> Content | None:
    """None where Arrow's one type for a field would lose something, as for text among numbers or ids beyond 64 bits."""
    try:
        # Left to itself, Arrow would rewrite text that looks like a time.
        first = json.loads(data[: data.find(b"\n") + 1 or None])
        texts = pa.schema([(name, pa.string()) for name, value in first.items() if isinstance(value, str)])
        parsing = arrow_json.ParseOptions(explicit_schema=texts)
        table = arrow_json.read_json(arrow_file(data), arrow_json.ReadOptions(block_size=_BLOCK), parsing)
    except (ValueError, RecursionError, AttributeError, pa.ArrowException):
        return None
    order = dict.fromkeys([*first, *table.column_names])
    fields = nested_fields({name: table.schema.field(name).type for name in order}, wanted.names)
    paths = {name: fields[name] for name in wanted.header(tuple(fields), part.name).read}
    columns = {name: field_of(table[steps[0]], steps[1:]) for name, steps in paths.items()}
    lines = data.count(b"\n", 0, len(data.rstrip())) + 1
    if len(table) != lines or not all(map(_is_faithful, columns.values())) or _has_blank_row(table):
        return None
    return Content(tuple(fields), columns, len(table), KnownLines(range(1, lines + 1)))


def _is_faithful(column: Column) -> bool:
    if pa.types.is_floating(column.type):
        return not (np.abs(to_numpy(column, np.float64)) >= 2**53).any()
    return "timestamp" not in str(column.type)


def _has_blank_row(table: Any) -> bool:
    blank = np.ones(len(table), bool)
    for column in table.columns:
        if blank.any():
            is_text = pa.types.is_string(column.type)
            blank &= (
                to_numpy(pc.utf8_length(pc.utf8_trim_whitespace(column)), np.int32) == 0
                if is_text
                else to_mask(column.is_null())
            )
    return bool(blank.any())


def _line_by_line(data: bytes, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    records, lines, faults = [], [], []
    for line, text in enumerate(data.splitlines(), 1):
        try:
            record = json.loads(text.decode())
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            faults += [(f"{quoted(text.decode())} is not a JSON object.", part.name, line)] if text.strip() else []
        elif wanted.blank_rows or is_filled(record.values()):
            records.append(record)
            lines.append(line)
    if faults:
        remedy = "JSON Lines has one whole object on each line. Give a single JSON document the ending .json."
        raise Refusal(*first_few(faults, len(faults), remedy))
    return replace(read_records(records, part.name, options, wanted), lines=KnownLines(lines))


def _without_repeats(file: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Refusal(Problem(f"An object has the key {quoted(key)} more than once.", "Keep one.", file))
    return found


def _records_in(document: Any, file: str, wanted: Wanted) -> list[dict[str, Any]]:
    if not isinstance(document, dict):
        items = document if isinstance(document, list) else [document]
        return [item if isinstance(item, dict) else {VALUE_COLUMN: item} for item in items]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        # pandas' orient="split".
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    asked = {name.casefold() for name in wanted.required if name not in wanted.ids}
    at_top = {key for key in document if any(re.match(rf"{re.escape(key.casefold())}($|\.)", name) for name in asked)}
    at_top |= {key for pattern in wanted.patterns for key in fitting(pattern, document) if pattern != PLACEHOLDER}
    tables = [items for items in document.values() if isinstance(items, list) and items and isinstance(items[0], dict)]
    if len(tables) == 1 and not at_top:
        return _records_in(tables[0], file, wanted)
    if at_top or (not asked and not wanted.patterns and _looks_like_columns(document)):
        return _from_columns(document, at_top or set(document), file, wanted)
    key = wanted.ids[0] if len(wanted.ids) == 1 else _KEY_COLUMN
    return [
        {key: name, **(item if isinstance(item, dict) else {VALUE_COLUMN: item})} for name, item in document.items()
    ]


def _looks_like_columns(document: Mapping[str, Any]) -> bool:
    """For `evalreport init`, which has no names to go by: a table has more rows than columns."""
    return all(isinstance(cells, list | dict) and len(cells) >= len(document) for cells in document.values())


def _from_columns(document: Mapping[str, Any], asked: set[str], file: str, wanted: Wanted) -> list[dict[str, Any]]:
    if not all(isinstance(document[name], list | dict) for name in asked):
        return [dict(document)]
    columns = {name: cells for name, cells in document.items() if isinstance(cells, type(document[min(asked)]))}
    if isinstance(document[min(asked)], dict):
        keys = list(dict.fromkeys(key for cells in columns.values() for key in cells))
        # pandas numbers the rows where a table has no index, and those numbers are no ids.
        is_index = keys != list(map(str, range(len(keys))))
        name = wanted.ids[0] if len(wanted.ids) == 1 else _KEY_COLUMN
        return [
            ({name: key} if is_index else {}) | {column: cells.get(key) for column, cells in columns.items()}
            for key in keys
        ]
    rows = len(document[min(asked)])
    used = {name for name in columns if name in asked or name in wanted.names}
    if uneven := sorted(name for name in used if len(columns[name]) != rows):
        message = f"{quoted(uneven[0])} has {len(columns[uneven[0]]):,} values, and {quoted(min(asked))} has {rows:,}."
        raise Refusal(Problem(message, "Give every column a value for each row.", file))
    return [{name: cells[row] for name, cells in columns.items() if len(cells) == rows} for row in range(rows)]
