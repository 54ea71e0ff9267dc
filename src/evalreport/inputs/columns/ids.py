"""Ids: text, kept as 64-bit integers where every one of them is a plain whole number."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.inputs.arrays import TEXT, Column, from_numpy, from_texts, one_array, scalar, take, to_mask, to_numpy
from evalreport.inputs.columns.hashing import likely_places, text_bytes, text_hashes
from evalreport.inputs.columns.numbers import refuse_cells
from evalreport.inputs.columns.text import clean_text, encode, single_values
from evalreport.inputs.findings import Findings, quoted
from evalreport.inputs.table import Table
from evalreport.sample import Codes, Keys, Mask
from evalreport.tallies.units import scramble

ABSENT = -1
# The id column of a plan, and of predictions made from the plan of a dataset that has no id.
PLAN_ID = "id"
_MOST_DIGITS = 18
# Between the columns of an id of several.
_JOINT = "\x1f"
_EXACT_BITS = {16: 11, 32: 24, 64: 53}


@dataclass(frozen=True)
class Ids:
    # int64 or text. Which of the two makes no difference to what any method returns.
    values: Column
    blank: Mask

    def __len__(self) -> int:
        return len(self.blank)

    def take(self, rows: Codes) -> "Ids":
        return Ids(take(self.values, rows), self.blank[rows])

    def texts(self) -> list[Column]:
        """Each column of the id, as text."""
        parts = pc.split_pattern(self.values.cast(TEXT), _JOINT)
        return [pc.list_slice(parts, at, at + 1).flatten() for at in range(len(parts[0]) if len(self) else 1)]

    def show(self, row: int) -> str:
        return quoted(str(self.values[int(row)].as_py()).replace(_JOINT, "/"))

    def distinct(self) -> tuple[Codes, "Ids"]:
        """A code per row, in order of first appearance, and the id of each code."""
        if np.diff(np.sort(self.hashes)).all():
            return np.arange(len(self), dtype=np.int32), self
        codes, values = encode(self.values)
        blank = np.zeros(len(values), bool)
        blank[codes[self.blank]] = True
        return codes, Ids(values, blank)

    def find(self, others: "Ids") -> Codes:
        """Where each of `others` is among these ids, or ABSENT. A blank id is nowhere."""
        if not len(self) or not len(others):
            return np.full(len(others), ABSENT, np.int32)
        if self.values.equals(others.values):
            places: Codes = np.arange(len(self), dtype=np.int32)
        elif self._numeric and others._numeric and (top := pc.max(self.values).as_py() + 1) <= 4 * len(self):
            # Row numbers and other dense ids index a table directly.
            table = np.full(top + 1, ABSENT, np.int32)
            table[to_numpy(self.values, np.int64)] = np.arange(len(self), dtype=np.int32)
            places = table[np.minimum(to_numpy(others.values, np.int64), top)]
        else:
            places = self._find_by_hash(others)
        places[others.blank] = ABSENT
        return places

    def _find_by_hash(self, others: "Ids") -> Codes:
        """Hashes only propose a place. Ids that differ from the proposal are looked up exactly."""
        kind = self.values.type if self.values.type == others.values.type else TEXT
        mine, theirs = self.values.cast(kind), others.values.cast(kind)
        places = likely_places(self.hashes, others.hashes)
        if len(unsure := np.flatnonzero(to_mask(pc.not_equal(take(mine, places), theirs)))):
            asked = take(theirs, unsure)
            holders = np.flatnonzero(to_mask(pc.is_in(mine, value_set=asked)))
            among = to_numpy(pc.index_in(asked, value_set=take(mine, holders)), np.int32, -1)
            places[unsure] = np.append(holders, ABSENT)[among]
        return places

    @cached_property
    def hashes(self) -> Keys:
        """A hash of each id's text, the same in any file format and among any other ids."""
        if self._numeric:
            return scramble(to_numpy(self.values, np.uint64))
        hashes, plain = text_hashes(self.values), np.flatnonzero(_plain_integers(self.values))
        hashes[plain] = scramble(to_numpy(take(self.values, plain), np.uint64))
        return hashes

    @property
    def _numeric(self) -> bool:
        return bool(self.values.type == pa.int64())


def read_ids(table: Table, columns: Sequence[str], findings: Findings) -> Ids:
    """The id of each row; with no columns, its position among the data rows, from 1."""
    if not columns:
        return Ids(from_numpy(table.positions.astype(np.int64) + 1), np.zeros(len(table), bool))
    return joined([_column_ids(table, name, findings) for name in columns])


def joined(parts: Sequence[Ids]) -> Ids:
    """Ids of several columns, blank where any is."""
    if len(parts) == 1:
        return parts[0]
    text = pc.binary_join_element_wise(*(part.values.cast(TEXT) for part in parts), scalar(_JOINT))
    return Ids(text, np.logical_or.reduce([part.blank for part in parts]))


def id_text(column: Column) -> Column:
    """Clean text, where `12.0` is `12`: tools turn whole numbers into floats as soon as one is missing."""
    if pa.types.is_floating(column.type):
        # Arrow writes large floats with an exponent.
        numbers = to_numpy(column, np.float64, np.nan)
        is_whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**63)
        digits = from_numpy(np.where(is_whole, numbers, 0).astype(np.int64)).cast(TEXT)
        return pc.if_else(from_numpy(is_whole), digits, clean_text(column))
    text = clean_text(column)
    if to_mask(pc.ascii_is_decimal(text)).all():
        return text
    letters = text_bytes(text)
    if (letters == ord(".")).any():
        text = pc.replace_substring_regex(text, r"^(-?\d+)\.0+$", r"\1")
    if (letters == ord(":")).any():
        # As `cells_as_text` writes a timestamp at midnight.
        text = pc.replace_substring_regex(text, r"^(\d{4}-\d\d-\d\d) 00:00:00(\.0+)?$", r"\1")
    return _without_exponents(text) if (letters == ord("+")).any() else text


def _without_exponents(text: Column) -> Column:
    """R writes 100000 as 1e+05, and loses no digit by it. Excel's 1.23457E+15 has lost some, and stays as it is."""
    short = to_mask(pc.match_substring_regex(text, r"^[1-9](\.\d+)?e\+(0[5-9]|1[0-4])$"))
    written = [Decimal(value) for value in take(text, np.flatnonzero(short)).to_pylist()]
    return pc.replace_with_mask(one_array(text), from_numpy(short), from_texts([f"{number:f}" for number in written]))


def _column_ids(table: Table, name: str, findings: Findings) -> Ids:
    column = single_values(table, name)
    if pa.types.is_integer(column.type) and not column.null_count:
        numbers = to_numpy(column, np.int64)
        if not len(numbers) or (numbers.min() >= 0 and numbers.max() < 10**_MOST_DIGITS):
            return Ids(from_numpy(numbers), np.zeros(len(table), bool))
    if pa.types.is_floating(column.type):
        rounded = np.abs(to_numpy(column, np.float64)) >= 2 ** _EXACT_BITS[column.type.bit_width]
        fault = "a floating-point number too large to have kept all its digits"
        refuse_cells(table, name, rounded, fault, "Save the ids as text or as integers.", findings)

    if column.type == TEXT and not column.null_count and _plain_integers(column).all():
        return Ids(one_array(column.cast(pa.int64())), np.zeros(len(table), bool))
    text = id_text(column)

    blank = to_numpy(pc.binary_length(text), np.int64) == 0
    return Ids(text.cast(pa.int64()) if _plain_integers(text).all() else text, blank)


def _plain_integers(text: Column) -> Mask:
    """Which ids read back the same from an int64: `7`, but not `007`."""
    lengths = to_numpy(pc.binary_length(text), np.int64)
    padded = to_mask(pc.starts_with(text, "0")) & (lengths > 1)
    return np.asarray(to_mask(pc.ascii_is_decimal(text)) & (lengths <= _MOST_DIGITS) & ~padded)
