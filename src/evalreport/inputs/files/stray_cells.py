"""A value far from a sheet's table.

The reader would allocate every cell up to it: gigabytes for one in row 1,048,576.
"""

import re
from collections.abc import Iterator
from functools import reduce
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from evalreport.errors import Problem, Refusal
from evalreport.inputs.findings import quoted

# Fewer cells than this are read in a moment, however empty they are.
_HARMLESS_CELLS = 2_000_000
_DECLARED_END = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
# A cell that is only formatted has no value inside it.
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')


def refuse_stray_cells(workbook: bytes, sheets: list[str], file: str) -> None:
    for sheet, xml in _sheet_texts(workbook, sheets):
        # A cell takes over ten bytes of XML, so a table never has more cells than bytes.
        most = max(_HARMLESS_CELLS, len(xml))
        if (end := _DECLARED_END.search(xml, 0, 2000)) and _place(end[1]) * int(end[2]) <= most:
            continue
        cells = [(_place(column), int(row), (column + row).decode()) for column, row in _FILLED_CELL.findall(xml)]
        if cells and max(cells)[0] * max(row for _, row, _ in cells) > most:
            _, _, stray = max(cells, key=lambda cell: cell[0] * cell[1])
            message = f"Sheet {quoted(sheet)} has a value in cell {stray}, far from the rest."
            raise Refusal(Problem(message, "Delete that cell, or name another sheet with `sheet`.", file))


def _place(letters: bytes) -> int:
    """Column A is 1."""
    return reduce(lambda place, letter: place * 26 + letter - 64, letters, 0)


def _sheet_texts(workbook: bytes, sheets: list[str]) -> Iterator[tuple[str, bytes]]:
    """None for the formats other than xlsx."""
    if not is_zipfile(BytesIO(workbook)):
        return
    with ZipFile(BytesIO(workbook)) as archive:
        if "xl/_rels/workbook.xml.rels" not in (members := archive.namelist()):
            return
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            path = next((paths.get(value) for key, value in sheet.items() if key.endswith("}id")), None)
            if (name := sheet.get("name", "")) in sheets and path in members:
                yield name, archive.read(path)
