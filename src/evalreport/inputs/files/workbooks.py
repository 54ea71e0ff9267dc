"""Workbooks."""

import io
import zlib
from collections.abc import Sequence
from typing import Any
from zipfile import BadZipFile

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.inputs.files.cells import column_of, is_filled, text_of
from evalreport.inputs.files.content import Content, KnownLines
from evalreport.inputs.files.parts import Part
from evalreport.inputs.files.stray_cells import refuse_stray_cells
from evalreport.inputs.files.wanted import HEADER_LINES, Wanted
from evalreport.inputs.findings import listed, quoted
from evalreport.spec.model import FileOptions

# The (row, column) of its first cell and of its last.
CellRange = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    (sheet, rows, merged), below = _sheet(file, part, options, wanted), 0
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
    kept = [at for at in range(below, len(rows)) if wanted.blank_rows or is_filled(rows[at])]
    columns = {
        name: column_of([rows[at][place] for at in kept], options.decimal)
        for place, name in enumerate(names)
        if name in read
    }
    return Content(names, columns, len(kept), KnownLines([at + 1 for at in kept]), sheet=sheet)


def _fill_merged(rows: list[list[Any]], merged: Sequence[CellRange], first_row: int) -> None:
    """A workbook stores a merged cell's value in its first corner alone. One across a whole row is a remark."""
    for (top, left), (bottom, right) in merged:
        is_remark = top == bottom and left == 0 and right >= len(rows[0]) - 1
        if first_row <= top < len(rows) and left < len(rows[0]) and not is_remark:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _sheet(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> tuple[str, list[list[Any]], list[CellRange]]:
    """The name, rows and merged cells of the sheet that the spec names, else of the only one that holds the columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content := file.read()))
        names = workbook.sheet_names
        if options.sheet is not None and options.sheet not in names:
            remedy = f"{did_you_mean(options.sheet, names)} The sheets are {listed(names)}."
            raise Refusal(Problem(f"There is no sheet {quoted(options.sheet)}.", remedy.strip(), part.name))
        chosen = names if options.sheet is None else [options.sheet]
        refuse_stray_cells(content, chosen, part.name)
        opened = {name: workbook.get_sheet_by_name(name) for name in chosen}
        sheets = {name: sheet.to_python(skip_empty_area=False) for name, sheet in opened.items()}
    except (CalamineError, BadZipFile, zlib.error) as error:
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
    return name, sheets[name], opened[name].merged_cell_ranges or []


def _top(rows: Sequence[Sequence[Any]]) -> list[tuple[int, tuple[str, ...]]]:
    return [(line, tuple(map(text_of, row))) for line, row in enumerate(rows[:HEADER_LINES], 1)]
