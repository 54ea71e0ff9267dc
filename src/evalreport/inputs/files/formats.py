"""Parquet, JSON Lines, workbooks and DataFrames."""

import io
import json
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.inputs.arrays import Column, from_numpy
from evalreport.inputs.files.cells import column_of, text_of
from evalreport.inputs.files.content import Content, KnownLines
from evalreport.inputs.files.parts import Part
from evalreport.inputs.files.wanted import HEADER_LINES, Wanted
from evalreport.inputs.findings import first_few, listed, quoted
from evalreport.spec.model import FileOptions

# The (row, column) of its first cell and of its last.
CellRange = tuple[tuple[int, int], tuple[int, int]]


def read_parquet(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file, pre_buffer=False)
        stored, ranges = parquet.schema_arrow.names, _range_indexes(parquet.schema_arrow, parquet.metadata.num_rows)
        names = (*stored, *(name for name in ranges if name not in stored))
        read = wanted.header(names, part.name).read
        sizes = [parquet.metadata.row_group(at).num_rows for at in range(parquet.num_row_groups)]
        groups = part.row_groups or range(len(sizes))
        start, rows = sum(sizes[: min(groups, default=0)]), sum(sizes[at] for at in groups)
        table = parquet.read_row_groups(groups, [name for name in read if name in stored])
        table.validate(full=True)
        columns = {
            name: _stored_column(table, name) if name in stored else _numbered(ranges[name][start : start + rows])
            for name in read
        }
        if sum(sizes) != parquet.metadata.num_rows or any(len(column) != rows for column in columns.values()):
            raise ValueError("its columns differ in length")
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        message = f"This can't be read as Parquet: {str(error).strip().rstrip('.')}."
        raise Refusal(Problem(message, "Check that it was written to its end.", part.name)) from None
    return Content(names, columns, rows)


def _numbered(index: range) -> Column:
    return from_numpy(np.arange(index.start, index.stop, index.step))


def _range_indexes(schema: Any, rows: int) -> dict[str, range]:
    """pandas saves a named index of evenly spaced numbers as a note, which other tools keep when they drop rows."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    notes = [index for index in indexes if isinstance(index, dict) and index["name"] is not None]
    ranges = {str(note["name"]): range(note["start"], note["stop"], note["step"]) for note in notes}
    return {name: numbers for name, numbers in ranges.items() if len(numbers) == rows}


def _stored_column(table: Any, name: str) -> Column:
    field = table.schema.field(name)
    if (field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas."):
        # Arrow knows pandas' own types only once pandas has told it of them, and then only when it reads a schema.
        import_module("pandas.core.arrays.arrow.extension_types")
        kind = pa.ipc.read_schema(pa.schema([field]).serialize()).field(0).type
        return _usable(kind.wrap_array(table[name]))
    return _usable(table[name])


def read_json_lines(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    rows, lines, faults = [], [], []
    for line, text in enumerate(part.utf8(file.read(), options.encoding).splitlines(), 1):
        try:
            row = json.loads(text.decode())
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict):
            rows.append(row)
            lines.append(line)
        elif text.strip():
            faults.append((f"{quoted(text.decode())} is not a JSON object.", part.name, line))
    if faults:
        remedy = 'JSON Lines has one whole object on each line, as `to_json(orient="records", lines=True)` writes.'
        raise Refusal(*first_few(faults, len(faults), remedy))
    names = tuple(dict.fromkeys(name for row in rows for name in row))
    read = wanted.header(names, part.name).read
    kept = [at for at, row in enumerate(rows) if wanted.blank_rows or _is_filled(row.values())]
    columns = {name: column_of([rows[at].get(name) for at in kept], options.decimal) for name in read}
    return Content(names, columns, len(kept), KnownLines([lines[at] for at in kept]))


def read_workbook(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    (rows, merged), below = _sheet(file, part, options, wanted), 0
    if not rows:
        raise Refusal(Problem("The sheet is empty.", "Name the right one with `sheet`.", part.name))
    if options.columns:
        names = options.columns
        if len(names) != len(rows[0]):
            message = f"The sheet has {len(rows[0])} columns, and `columns` names {len(names)}."
            raise Refusal(Problem(message, "`columns` must name every column, from A.", part.name))
    else:
        top = _top(rows)
        below, names = top[wanted.best_header(top)]
    read = wanted.header(names, part.name, below or None).read
    _fill_merged(rows, merged, below)
    kept = [at for at in range(below, len(rows)) if wanted.blank_rows or _is_filled(rows[at])]
    columns = {
        name: column_of([rows[at][place] for at in kept], options.decimal)
        for place, name in enumerate(names)
        if name in read
    }
    return Content(names, columns, len(kept), KnownLines([at + 1 for at in kept]))


def _fill_merged(rows: list[list[Any]], merged: Sequence[CellRange], first_row: int) -> None:
    """A workbook stores a merged cell's value in its first corner alone. One across a whole row is a remark."""
    for (top, left), (bottom, right) in merged:
        is_remark = top == bottom and left == 0 and right >= len(rows[0]) - 1
        if first_row <= top < len(rows) and left < len(rows[0]) and not is_remark:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _sheet(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> tuple[list[list[Any]], list[CellRange]]:
    """The rows and merged cells of the sheet that the spec names, else of the only one that holds the columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        names = workbook.sheet_names
        if options.sheet is not None and options.sheet not in names:
            remedy = f"{did_you_mean(options.sheet, names)} The sheets are {listed(names)}."
            raise Refusal(Problem(f"There is no sheet {quoted(options.sheet)}.", remedy.strip(), part.name))
        chosen = names if options.sheet is None else [options.sheet]
        opened = {name: workbook.get_sheet_by_name(name) for name in chosen}
        sheets = {name: sheet.to_python(skip_empty_area=False) for name, sheet in opened.items()}
    except CalamineError as error:
        message = f"This can't be read as a workbook: {str(error).rstrip('.')}."
        raise Refusal(Problem(message, "Save it again as xlsx or CSV.", part.name)) from None
    filled = [name for name, rows in sheets.items() if rows]
    holding = [
        name for name in filled if options.columns or any(not wanted.lacking(row) for _, row in _top(sheets[name]))
    ]
    if len(holding) > 1:
        raise Refusal(
            Problem(f"The sheets {listed(holding)} could each be meant.", "Name one with `sheet`.", part.name)
        )
    name = (holding or filled or chosen)[0]
    return sheets[name], opened[name].merged_cell_ranges or []


def _top(rows: Sequence[Sequence[Any]]) -> list[tuple[int, tuple[str, ...]]]:
    return [(line, tuple(map(text_of, row))) for line, row in enumerate(rows[:HEADER_LINES], 1)]


def read_frame(frame: Any, name: str, options: FileOptions, wanted: Wanted) -> Content:
    """A pandas DataFrame. The named levels of its index count as columns."""
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(level=levels) if levels else frame
    names = tuple(map(str, frame.columns))
    read = set(wanted.header(names, name).read)
    columns = {name: _series(frame.iloc[:, at], options) for at, name in enumerate(names) if name in read}
    return Content(names, columns, len(frame))


def _series(series: Any, options: FileOptions) -> Column:
    try:
        return _usable(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        # Mixed types, or integers beyond 64 bits.
        cells = [None if blank else cell for cell, blank in zip(series, series.isna(), strict=True)]
        return column_of(cells, options.decimal)


def _usable(column: Column) -> Column:
    """The column in a type that every Arrow function takes."""
    if pa.types.is_dictionary(column.type):
        return _usable(column.cast(column.type.value_type))
    if isinstance(column.type, pa.BaseExtensionType) and column.type.extension_name.startswith("pandas."):
        # Periods and intervals are stored as numbers that only pandas can put into words.
        values = column.type.to_pandas_dtype().__from_arrow__(column)
        return column_of([None if blank else str(v) for v, blank in zip(values, values.isna(), strict=True)], None)
    if isinstance(column.type, pa.BaseExtensionType):
        return column_of(column.to_pylist(), None)
    if str(column.type) in ("string_view", "binary", "large_binary", "binary_view") or pa.types.is_fixed_size_binary(
        column.type
    ):
        return column.cast(pa.large_string())
    return column


def _is_filled(cells: Any) -> bool:
    return any(cell.strip() if isinstance(cell, str) else cell is not None for cell in cells)
