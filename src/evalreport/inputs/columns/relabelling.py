"""`extract` and `map`: from what a file holds to the labels that were meant."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.inputs.arrays import Column, from_numpy, from_texts, scalar, take, to_mask
from evalreport.inputs.columns.lists import is_list, items_of, lengths_of, printed_lists, with_items
from evalreport.inputs.columns.text import cells_as_text, labels_of, single_values
from evalreport.inputs.table import Table
from evalreport.label_matching import BLANK, Matcher
from evalreport.sample import INVALID
from evalreport.spec.model import LabelOptions

# RE2's word characters are ASCII alone.
_WORD = r"\pL\pN_"


def pattern_fault(pattern: str) -> str | None:
    try:
        pc.match_substring_regex(from_texts(["x"]), _unicode_aware(pattern))
        _extracted(from_texts(["x"]), pattern)
    except pa.ArrowInvalid as error:
        return "it has no group" if "Invalid replacement" in str(error) else str(error).partition(": ")[2]
    return None


def relabelled(
    table: Table, names: Iterable[str], options: LabelOptions, separator: str | None, label_sets: bool
) -> Table:
    """The table with these columns' labels extracted and renamed. In a list, each label is."""
    if options.extract is None and not options.map:
        return table
    stored, changed = replace(table, picked=None), {}
    for name in names:
        column = stored[name]
        if label_sets and (lists := printed_lists(column)) is not None:
            column = lists
        if not is_list(column):
            column = _extracted_from_cells(cells_as_text(single_values(stored, name)), options.extract, separator)
            lists = printed_lists(column)
            column = (
                _renamed(column, options.map)
                if lists is None and not separator
                else lists or pc.split_pattern(column, separator)
            )
        elif options.extract is not None:
            column = with_items(column, _extracted(cells_as_text(items_of(column)), options.extract))
        changed[table.spelling(name)] = (
            with_items(column, _renamed(items_of(column), options.map)) if is_list(column) else column
        )
    return replace(table, columns={**table.columns, **changed})


def _extracted_from_cells(text: Column, pattern: str | None, separator: str | None) -> Column:
    """Where several parts of a cell match, each gives a label. Elsewhere the match may hold the whole list."""
    whole = _extracted(text, pattern)
    if pattern is None or not separator:
        return whole
    parts = pc.split_pattern(text, separator)
    items, cells = items_of(parts), np.repeat(np.arange(len(text)), lengths_of(parts))
    matches = to_mask(pc.match_substring_regex(items, _unicode_aware(pattern)))
    each = pc.binary_join(with_items(parts, _extracted(items, pattern)), scalar(separator).cast(items.type))
    return pc.if_else(from_numpy(np.bincount(cells[matches], minlength=len(text)) > 1), each, whole)


def _extracted(text: Column, pattern: str | None) -> Column:
    """By RE2, whose time is linear in the text whatever the pattern."""
    if pattern is None:
        return text
    return pc.replace_substring_regex(text, rf"\A(?s:.*?)(?:{_unicode_aware(pattern)})(?s:.*)\z", r"\1")


def _unicode_aware(pattern: str) -> str:
    def widened(token: re.Match[str]) -> str:
        if token[0].startswith("["):
            return re.sub(r"\\.", lambda escape: _WORD if escape[0] == r"\w" else escape[0], token[0])
        return {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]"}.get(token[0], token[0])

    return re.sub(r"\\.|\[(?:\\.|[^\]])*\]", widened, pattern)


def _renamed(column: Column, names: Mapping[str, str]) -> Column:
    if not names:
        return column
    labels, match, new = labels_of(column), Matcher(list(names)), list(names.values())
    found = [label if (at := match(label or BLANK)) == INVALID else new[at] for label in labels.values]
    return take(from_texts(["" if label == BLANK else label for label in found]), labels.codes)
