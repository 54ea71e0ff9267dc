"""A column of dates, times or numbers, and the period that each date is in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.inputs.arrays import Column, from_texts, scalar, take, to_mask, to_numpy
from evalreport.inputs.columns.numbers import is_blank_text, read_numbers, refuse_cells
from evalreport.inputs.columns.text import Labels, clean_text, encode, single_values
from evalreport.inputs.findings import Findings
from evalreport.inputs.table import Table
from evalreport.label_matching import BLANK
from evalreport.sample import Mask, Values
from evalreport.spec.model import Period

DAY = 86_400
_DATE = (
    r"^(?P<year>\d{4})[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?)"
    r"(?:[T ]\s*(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"\s*(?:Z|UTC|(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?)?$"
)
_REMEDY = "Write the year first, as in 2024-01-31 or 2024/1/31 14:30. Other orders are ambiguous."


@dataclass(frozen=True)
class Times:
    """One entry per line, NaN where it is blank or refused."""

    # For putting in order: seconds since 1970 in UTC, or the column's own numbers.
    order: Values
    # The same by the clock that the file shows, which decides the day. None for numbers.
    local: Values | None
    blank: Mask


def read_times(table: Table, name: str, findings: Findings) -> Times:
    codes, distinct = encode(single_values(table, name))
    text = clean_text(distinct)
    if not to_mask(pc.match_substring_regex(text, r"\d[-/:]|\d\.\d+\.|\d,? \w|[A-Za-z]{3} \d")).any():
        numbers, blank = read_numbers(table, name, findings)
        return Times(numbers, None, blank)
    local, offset = _parsed(text)
    blank, unread = np.zeros(len(local), bool), np.flatnonzero(np.isnan(local))
    blank[unread] = [is_blank_text(cell) for cell in take(text, unread).to_pylist()]
    refuse_cells(
        table, name, (np.isnan(local) & ~blank)[codes], "which is no date with its year first", _REMEDY, findings
    )
    return Times((local - offset)[codes], local[codes], blank[codes])


def read_dates(table: Table, name: str, findings: Findings) -> Values:
    """Seconds since 1970 by the file's own clock."""
    times = read_times(table, name, findings)
    if times.local is None:
        refuse_cells(
            table, name, ~times.blank & ~np.isnan(times.order), "which is a number and no date", _REMEDY, findings
        )
    return np.full(len(table), np.nan) if times.local is None else times.local


def seconds_of(dates: Sequence[str]) -> Values:
    """NaN for text that is no date."""
    return _parsed(from_texts(dates))[0]


def _parsed(text: Column) -> tuple[Values, Values]:
    """Seconds by the clock that each text shows, and how far that clock is ahead of UTC."""
    found = pc.extract_regex(text, _DATE)

    def part(name: str, absent: str = "0") -> Values:
        digits = pc.coalesce(pc.struct_field(found, name), scalar(""))
        return to_numpy(pc.if_else(pc.equal(digits, scalar("")), scalar(absent), digits).cast(pa.float64()), np.float64)

    month, day, hour, minute, second = part("month"), part("day", "1"), part("hour"), part("minute"), part("second")
    first = ((part("year") - 1970) * 12 + month - 1).astype("timedelta64[M]") + np.datetime64("1970-01")
    start, end = (each.astype("datetime64[D]").astype(np.float64) for each in (first, first + 1))
    exists = (
        (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start) & (hour < 24) & (minute < 60) & (second < 61)
    )
    behind = to_mask(pc.equal(pc.coalesce(pc.struct_field(found, "sign"), scalar("")), scalar("-")))
    offset = (part("zone_hours") * 3600 + part("zone_minutes") * 60) * np.where(behind, -1, 1)
    return np.where(exists, (start + day - 1) * DAY + hour * 3600 + minute * 60 + second, np.nan), offset


def periods_of(seconds: Values, every: Period) -> Labels:
    """A week is named by its Monday."""
    days, codes = np.unique(np.floor(seconds / DAY), return_inverse=True)
    # Day 0 was a Thursday.
    starts = days - (days + 3) % 7 if every == "week" else days
    names = [BLANK if np.isnan(day) else _name(str(np.datetime64(int(day), "D")), every) for day in starts]
    distinct = {name: code for code, name in enumerate(dict.fromkeys(names))}
    return Labels(np.array([distinct[name] for name in names], np.int32)[codes], tuple(distinct))


def _name(date: str, every: Period) -> str:
    quarter = f"{date[:4]}-Q{(int(date[5:7]) + 2) // 3}"
    return {"year": date[:4], "quarter": quarter, "month": date[:7]}.get(every, date)
