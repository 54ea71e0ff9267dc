"""Where the header of a delimited file is, and what parts its fields."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from evalreport.errors import Problem, Refusal
from evalreport.inputs.files.records import fields, line_starts, records
from evalreport.inputs.files.wanted import HEADER_LINES, Wanted
from evalreport.inputs.findings import counted
from evalreport.spec.model import FileOptions

# In order of precedence: where a tab or semicolon and a comma both fit, the comma is a decimal mark.
_SEPARATORS = ("\t", ";", ",", "|")
_TOP_BYTES = 1 << 20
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
    # Whether runs of spaces and tabs part the fields, so that the text is read with a tab for each.
    spaced: bool = False


def with_tabs(data: bytes) -> bytes:
    """Each run of spaces and tabs as one tab, except inside quotes and at a line's ends."""
    data = re.sub(rb"(?m)^[ \t]+|[ \t]+(?=\r?$)", b"", data)
    if b'"' not in data:
        return re.sub(rb"[ \t]+", b"\t", data)
    return re.sub(rb'((?<![^ \t\n])"[^"\n]*")|[ \t]+', lambda found: found[1] or b"\t", data)


def find_layout(data: bytes, file: str, options: FileOptions, wanted: Wanted) -> Layout:
    if b"\0" in data[:200].partition(b"\n")[0]:
        remedy = "If it is text, set `encoding` (such as utf-16-le). Otherwise give it its format's usual ending."
        raise Refusal(Problem(f"This is not {options.encoding or 'UTF-8'} text.", remedy, file))
    if re.search(
        rb"(?m)^@(?i:relation)\s|^ *inst# +actual +predicted +error +(prediction|distribution)", data[:10_000]
    ):
        raise Refusal(Problem("This is ARFF or Weka's plain text, which is not read.", "Have Weka write CSV.", file))
    layout = _given(data, file, options.columns) if options.columns else _found(data, file, wanted)
    if not options.columns and (wanted.lacking(layout.names) or (len(layout.names) == 1 and not wanted.tells_header)):
        top = with_tabs(data[:_TOP_BYTES])
        spaced = _found(top, file, wanted)
        fits = len(spaced.names) > 1 and spaced.separator == "\t" and _fits_rows(top, spaced, 20)
        if fits and (len(layout.names) == 1 or not wanted.lacking(spaced.names)):
            return replace(spaced, spaced=True)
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


def _fits_rows(data: bytes, layout: Layout, rows: int = 1) -> bool:
    """Whether the next rows have as many fields."""
    below = (record.text for record in records(data, layout.separator, layout.start) if record.text.strip())
    return all(len(fields(text, layout.separator)) == len(layout.names) for text in islice(below, rows))


def _given(data: bytes, file: str, names: tuple[str, ...]) -> Layout:
    def fitting_rows(separator: str, text: bytes = data) -> int:
        top = islice(records(text, separator), HEADER_LINES)
        return sum(len(fields(record.text, separator)) == len(names) for record in top)

    separator = max(_SEPARATORS, key=fitting_rows)
    if fitting_rows("\t", with_tabs(data[:_TOP_BYTES])) > fitting_rows(separator):
        return Layout("\t", names, None, 0, 1, spaced=True)
    if data.strip() and not fitting_rows(separator):
        message = (
            f"No comma, semicolon, tab, bar or space splits the rows into {counted(len(names), 'field', 'fields')}."
        )
        raise Refusal(Problem(message, "`columns` must name every column of the file.", file, 1))
    return Layout(separator, names, None, 0, 1)
