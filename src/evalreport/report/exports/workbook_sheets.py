"""report.xlsx: the summary, then a sheet for each table. Sheets and columns are named as in results.json."""

import io
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from evalreport.drawing.names import width
from evalreport.errors import Failure
from evalreport.messages import say
from evalreport.report.exports.digest import failed_gates, gate_tally
from evalreport.report.exports.flat_tables import Row, flat_tables
from evalreport.report.wording import verdict_sentences, watch_list
from evalreport.results import Results

_MOST_ROWS = 2**20 - 1
_WIDEST = 60


def workbook(results: Results) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        created = datetime.fromisoformat(results.provenance.created).replace(tzinfo=None)
        book.set_properties({"comments": "Written by evalreport", "created": created})
        bold, wrapped = book.add_format({"bold": True, "valign": "top"}), book.add_format({"text_wrap": True})
        sheet = book.add_worksheet("summary")
        sheet.set_column(0, 0, 16, bold)
        sheet.set_column(1, 1, 110, wrapped)
        for row, line in enumerate(_summary(results)):
            _write(sheet, row, line)
        for name, rows in flat_tables(results):
            if len(rows) > _MOST_ROWS:
                raise Failure(f"report.xlsx was not written: `{name}` has {len(rows):,} rows, too many for a sheet.")
            _fill(book.add_worksheet(name), rows, bold)
    return content.getvalue()


def _summary(results: Results) -> Iterator[tuple[str | None, str]]:
    parts = {
        say("Report"): [results.title],
        say("Date"): [results.date],
        say("Verdict"): verdict_sentences(results),
        say("Gates"): [gate_tally(results), *failed_gates(results)] if results.gates else [],
        say("What to watch"): watch_list(results),
    }
    return ((None if place else heading, line) for heading, lines in parts.items() for place, line in enumerate(lines))


def _fill(sheet: Any, rows: list[Row], bold: Any) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    sheet.set_row(0, None, bold)
    _write(sheet, 0, columns)
    for number, row in enumerate(rows, 1):
        _write(sheet, number, [row.get(column) for column in columns])
    for place, column in enumerate(columns):
        texts = [text for row in rows if isinstance(text := row.get(column), str)]
        sheet.set_column(place, place, min(_WIDEST, max(8, width(column) + 2, *map(width, texts)) + 2))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)


def _write(sheet: Any, row: int, cells: Any) -> None:
    for column, cell in enumerate(cells):
        if isinstance(cell, str):
            # `write` would take some text for a formula or a link.
            sheet.write_string(row, column, str(cell))
        elif cell is not None:
            sheet.write(row, column, cell)
