"""Cells that hold a list: stored as one, or printed as JSON, Python or NumPy does."""

import ast
import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.inputs.arrays import TEXT, Column, from_numpy, from_texts, one_array, scalar, to_numpy
from evalreport.sample import Codes

_OPENING, _CLOSING = r"^\s*(?:\w+\()?[\[({]", r"[\])}](?:,[^\]]*\)|\))?\s*$"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# What tells a list from a label in brackets, such as `[deleted]`.
_CONTENT = r"""(\s*|.*['",].*|[-+\d\s.eE]*|.*\(.*)"""


def is_list(column: Column) -> bool:
    kind = column.type
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def lengths_of(lists: Column) -> Codes:
    return to_numpy(pc.list_value_length(lists), np.int64)


def items_of(lists: Column) -> Column:
    return one_array(lists).flatten()


def with_items(lists: Column, items: Column) -> Column:
    """Lists as long as these, of other items."""
    return _lists(lengths_of(lists), items)


def item_at(lists: Column, place: int) -> Column:
    """Null where a list is too short."""
    lengths = lengths_of(lists)
    places = pc.if_else(
        from_numpy(lengths > place), from_numpy(np.cumsum(lengths) - lengths + place), pa.nulls(len(lists), pa.int64())
    )
    return items_of(lists).take(places)


def printed_lists(column: Column) -> Column | None:
    """The lists, if every cell that is not blank prints one."""
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return None
    shape = rf"(?s)^\s*$|^set\(\)$|{_OPENING}{_CONTENT}{_CLOSING}"
    # The first cells settle it for nearly every column, and spare a pass over the rest.
    if not all(pc.all(pc.match_substring_regex(cells, shape)).as_py() is not False for cells in (column[:20], column)):
        return None
    text = pc.coalesce(one_array(column).cast(TEXT), scalar(""))
    if not pc.any(pc.match_substring_regex(text, r"[\[({]")).as_py():
        return None
    inner = pc.replace_substring_regex(text, rf"(?s)^set\(\)$|{_OPENING}(.*?){_CLOSING}", r"\1")
    if pc.any(pc.match_substring_regex(inner, "['\"]")).as_py():
        rows = [_labels_in(cell) for cell in inner.to_pylist()]
        return _lists(np.array([len(row) for row in rows]), from_texts([item for row in rows for item in row]))
    # NumPy 2 prints a number in a list as np.float32(0.5), and parts an array's numbers by spaces.
    inner = pc.utf8_trim(pc.replace_substring_regex(inner, r"np\.\w+\(([^()]*)\)", r"\1"), " \t\r\n,")
    parted = pc.split_pattern_regex(inner, r"\s*,\s*" if pc.any(pc.match_substring(inner, ",")).as_py() else r"\s+")
    filled = to_numpy(pc.binary_length(inner), np.int64) > 0
    return _lists(lengths_of(parted) * filled, items_of(parted.filter(from_numpy(filled))))


def _labels_in(text: str) -> list[str]:
    items = re.findall(rf"(?:np\.str_\()?({_QUOTED})\)?|([^\s,][^,]*)", text)
    return [_unquoted(quoted) if quoted else bare for quoted, bare in items]


def _unquoted(text: str) -> str:
    try:
        return text[1:-1] if "\\" not in text else str(json.loads(text) if text[0] == '"' else ast.literal_eval(text))
    except (ValueError, SyntaxError):
        return text[1:-1]


def _lists(lengths: Codes, items: Column) -> Column:
    return pa.LargeListArray.from_arrays(from_numpy(np.cumsum(np.append(0, lengths), dtype=np.int64)), one_array(items))
