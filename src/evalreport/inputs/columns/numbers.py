"""Columns of numbers, with either decimal mark."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.inputs.arrays import Column, from_numpy, scalar, to_mask, to_numpy
from evalreport.inputs.columns.text import cell, cells_as_text, single_values
from evalreport.inputs.findings import Findings, quoted
from evalreport.inputs.table import Table
from evalreport.sample import Mask, Values

# How R, pandas, Spark, Weka, Excel and databases write a number that is not there.
_BLANK = r"(?i)^(|na|n/a|#n/a|<na>|-?nan|null|none|\?|\\N)$"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"
_GROUPED = {".": r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$", ",": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"}
_SAY_WHICH = 'Set `decimal: ","` or `decimal: "."` for this file.'
# Metrics and their variances take up to fourth powers, which must neither overflow nor vanish.
_LARGEST, _SMALLEST = 1e50, 1e-50


def read_numbers(table: Table, name: str, findings: Findings) -> tuple[Values, Mask]:
    """A column's numbers, and which cells are blank. Blank and refused cells are NaN."""
    if (values := _plain_numbers(table, name)) is None:
        text = pc.utf8_trim_whitespace(cells_as_text(single_values(table, name)))
        values, blank = _written_numbers(table, name, text, findings)
    else:
        blank = np.isnan(values)
    if table.decimal is None and table.separator not in (None, ","):
        _refuse_doubtful_points(table, name, values, findings)
    infinite = np.isinf(values)
    if infinite.any():
        refuse_cells(table, name, infinite, "which is infinite", "Give a finite number.", findings)
        values = np.where(infinite, np.nan, values)
    return values, blank


def is_blank_text(text: str) -> bool:
    return bool(re.match(_BLANK, text))


def in_precision_of(table: Table, name: str, number: float) -> float:
    """A number from the spec as the column would hold it, for comparing: float32's 0.7 is just under float64's."""
    single = table.stored(name).type == pa.float32() and abs(number) <= float(np.finfo(np.float32).max)
    return float(np.float32(number)) if single else number


def refuse_cells(table: Table, name: str, faulty: Mask, fault: str, remedy: str, findings: Findings) -> None:
    def describe(row: int) -> str:
        return f"Column {quoted(table.spelling(name))} holds {quoted(cell(table, name, row))}, {fault}."

    findings.refuse_rows(table, faulty, describe, remedy)


def refuse_huge(table: Table, name: str, values: Values, findings: Findings) -> None:
    fault = f"which is too large to compute with (the limit is {_LARGEST:g})"
    refuse_cells(table, name, np.abs(values) > _LARGEST, fault, "Correct it, or rescale the column.", findings)


def refuse_extreme_scale(table: Table, names: Sequence[str], matrix: Values, findings: Findings) -> None:
    """Of rows by columns that share a unit. A tiny value is harmless beside ordinary ones."""
    all_tiny = not ((matrix >= _SMALLEST) | (matrix <= -_SMALLEST)).any()
    for name, values in zip(names, matrix.T, strict=True):
        refuse_huge(table, name, values, findings)
        if all_tiny:
            fault = f"and all its values are too small to compute with (under {_SMALLEST:g})"
            refuse_cells(table, name, np.abs(values) > 0, fault, "Rescale the column.", findings)


def _plain_numbers(table: Table, name: str) -> Values | None:
    """The usual case, a column that Arrow converts as it is. Rows are picked afterwards: numbers move faster."""
    column = table.stored(name)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        if table.decimal == ",":
            return None
    elif not any(is_kind(column.type) for is_kind in (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)):
        return None
    try:
        values = to_numpy(column, np.float64, np.nan)
    except pa.ArrowInvalid:
        return None
    return values if table.picked is None else values[table.picked]


def _written_numbers(table: Table, name: str, text: Column, findings: Findings) -> tuple[Values, Mask]:
    blank = _fits(text, _BLANK)
    text = pc.replace_substring(text, "−", "-")
    stated = "." if pa.types.is_decimal(table.stored(name).type) else table.decimal
    mark = stated or ("." if table.separator == "," else _evident_mark(table, name, text, findings))
    if mark is None:
        return np.full(len(table), np.nan), blank
    other = "," if mark == "." else "."
    foreign = to_mask(pc.match_substring(text, other))
    grouped = _fits(text, _GROUPED[mark]) & foreign if foreign.any() else foreign
    text = pc.replace_substring(pc.replace_substring(text, other, ""), ",", ".")
    numeric = _fits(text, _NUMBER)
    # The other mark may set off thousands, but only once the spec has said which is which.
    marked = numeric & foreign & ~(grouped & (table.decimal is not None))
    remedy = f'If "{other}" is the decimal mark of this file, set `decimal: "{other}"` for it.'
    if (marked & grouped).any():
        remedy += f' If it sets off thousands, set `decimal: "{mark}"`.'
    refuse_cells(table, name, marked, f'which is no number where "{mark}" is the decimal mark', remedy, findings)
    remedy = "Correct the value, or leave it blank and set `missing: drop`."
    refuse_cells(table, name, ~numeric & ~blank, "which is not a number", remedy, findings)
    return to_numpy(pc.if_else(from_numpy(numeric & ~marked), text, scalar("nan")), np.float64), blank


def _evident_mark(table: Table, name: str, text: Column, findings: Findings) -> str | None:
    """The decimal mark that a column's own values prove; None, with a refusal, if they leave it open."""
    commas = _fits(text, r"^[+-]?[\d.]*,[\d,.eE+-]*$")
    if not commas.any():
        return "."
    if _fits(text, r"\.").any() or _fits(text, ",.*,").any():
        fault = "in a column where it is not clear which mark is the decimal one"
    elif _fits(text, _THOUSANDS)[commas].all():
        fault = "where the comma could be a decimal mark or set off thousands"
    else:
        return ","
    refuse_cells(table, name, commas, fault, _SAY_WHICH, findings)
    return None


def _refuse_doubtful_points(table: Table, name: str, values: Values, findings: Findings) -> None:
    """`1.250` is likely 1,250 in a file with semicolons or decimal commas, unless its column shows otherwise."""
    if ((values > 0) & (values < 1)).any():
        return
    text = pc.utf8_trim_whitespace(cells_as_text(table[name]))
    points = _fits(text, r"\.") & ~np.isnan(values)
    if not points.any() or not _fits(text, _GROUPED[","])[points].all():
        return
    commas = (_fits(cells_as_text(other), r"^\s*-?\d+,\d+\s*$").any() for other in table.columns.values())
    if table.separator == ";" or any(commas):
        fault = "where the point could be a decimal mark or set off thousands"
        refuse_cells(table, name, points, fault, _SAY_WHICH, findings)


def _fits(text: Column, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(text, pattern))
