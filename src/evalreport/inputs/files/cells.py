"""Columns from Python values, as workbooks, JSON and DataFrames give them."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.inputs.arrays import Column, from_numpy, from_texts

_LISTS = (list, tuple, set, frozenset, np.ndarray)


def column_of(cells: Sequence[Any], decimal: str | None) -> Column:
    """Floats and lists stay what they are. All else becomes text, which keeps every digit of a long integer."""
    if any(isinstance(cell, _LISTS) for cell in cells):
        lists = [list(cell) if isinstance(cell, _LISTS) else [] if cell is None else [cell] for cell in cells]
        offsets = from_numpy(np.cumsum([0, *map(len, lists)], dtype=np.int64))
        return pa.LargeListArray.from_arrays(offsets, from_texts([text_of(item) for row in lists for item in row]))
    if all(isinstance(cell, float) or cell is None or cell == "" for cell in cells):
        return from_numpy(np.array([cell if isinstance(cell, float) else np.nan for cell in cells], np.float64))
    return from_texts([text_of(cell, decimal) for cell in cells])


def text_of(cell: Any, decimal: str | None = None) -> str:
    """A cell as text. A number among texts takes their decimal mark, or 1.125 would be read as thousands."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and np.isnan(cell)):
        return ""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(cell, Decimal):
        return re.sub(r"\.0*$|(\.\d*[1-9])0+$", r"\1", f"{cell:f}").replace(".", decimal or ".")
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return json.dumps(cell, default=str) if isinstance(cell, bool | dict) else str(cell)


def is_filled(cells: Any) -> bool:
    return any(cell.strip() if isinstance(cell, str) else cell is not None for cell in cells)
