"""Where the header of a delimited file is, and what parts its fields."""

from dataclasses import dataclass, replace
from itertools import islice

from evalreport.errors import Problem, Refusal
from evalreport.inputs.files.records import fields, line_starts, records
from evalreport.inputs.files.wanted import HEADER_LINES, Wanted
from evalreport.inputs.findings import counted
from evalreport.spec.model import FileOptions

# In order of precedence: where a tab or semicolon and a comma both fit, the comma is a decimal mark.
_SEPARATORS = ("\t", ";", ",", "|")
_NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Layout:
    separator: str
    names: tuple[str, ...]
    # None where the spec names the columns.
    header_line: int | None
    # The byte and the line at which the rows begin.
    start: int
    line: int


def find_layout(data: bytes, file: str, options: FileOptions, wanted: Wanted) -> Layout:
    if b"\0" in data[:200].partition(b"\n")[0]:
        remedy = "If it is text, set `encoding` (such as utf-16-le). Otherwise give it its format's usual ending."
        raise Refusal(Problem(f"This is not {options.encoding or 'UTF-8'} text.", remedy, file))
    layout = _given(data, file, options.columns) if options.columns else _found(data, file, wanted)
    if len(layout.names) == 1:
        # One column shows no separator. Commas in its rows are a fault, unless they have a reason to be there.
        return replace(layout, separator=_NO_SEPARATOR if options.decimal or wanted.blank_rows else ",")
    return layout


def _found(data: bytes, file: str, wanted: Wanted) -> Layout:
    layouts: list[Layout] = []
    for line, start in enumerate(line_starts(data, HEADER_LINES), 1):
        splits = [_split(data, separator, start, line) for separator in _SEPARATORS]
        layouts += splits
        if wanted.tells_header and any(not wanted.lacking(layout.names) for layout in splits):
            break
    if not any(name.strip() for layout in layouts for name in layout.names):
        raise Refusal(Problem("The file is empty.", "Check the job that writes it.", file))
    if not wanted.tells_header:
        layouts = [layout for layout in layouts if _fits_rows(data, layout)] or layouts
    return layouts[wanted.best_header((layout.header_line or 0, layout.names) for layout in layouts)]


def _split(data: bytes, separator: str, start: int, line: int) -> Layout:
    record = next(records(data, separator, start, line))
    return Layout(separator, tuple(fields(record.text, separator)), line, record.end, line + len(record.lines))


def _fits_rows(data: bytes, layout: Layout) -> bool:
    """Whether the next row has as many fields."""
    below = (record.text for record in records(data, layout.separator, layout.start) if record.text.strip())
    return all(len(fields(text, layout.separator)) == len(layout.names) for text in islice(below, 1))


def _given(data: bytes, file: str, names: tuple[str, ...]) -> Layout:
    def fitting_rows(separator: str) -> int:
        top = islice(records(data, separator), HEADER_LINES)
        return sum(len(fields(record.text, separator)) == len(names) for record in top)

    separator = max(_SEPARATORS, key=fitting_rows)
    if data.strip() and not fitting_rows(separator):
        message = f"No comma, semicolon, tab or bar splits the rows into {counted(len(names), 'field', 'fields')}."
        raise Refusal(Problem(message, "`columns` must name every column of the file.", file, 1))
    return Layout(separator, names, None, 0, 1)
