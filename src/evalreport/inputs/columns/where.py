"""The rows that a `where` keeps."""

import re
from datetime import UTC, date, datetime

import numpy as np
import pyarrow.compute as pc

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.inputs.columns.numbers import in_precision_of, read_numbers, refuse_cells
from evalreport.inputs.columns.text import clean_text, labels_of, read_labels, single_values
from evalreport.inputs.findings import Findings, listed, quoted
from evalreport.inputs.table import Table
from evalreport.label_matching import BLANK, is_number, meaning, naturally, normalised
from evalreport.messages import phrase, plural
from evalreport.sample import Mask
from evalreport.spec.model import Dataset, Range, Where

_DAY = len("2024-01-31")


def kept_by_where(table: Table, rules: Where, findings: Findings, other_spellings: bool = True) -> Mask:
    kept = np.ones(len(table), bool)
    for name, rule in rules.items():
        if not isinstance(rule, Range):
            kept &= _among(table, name, rule, findings, other_spellings)
            continue
        between = _between_numbers if is_number(rule.min or rule.max or "0") else _between_dates
        inside, blank = between(table, name, rule, findings)
        kept &= inside
        if count := int(blank.sum()):
            # A part of a dataset does not know the whole count.
            message = plural(
                count,
                "{n} row has no value in column {column}, and fell outside `where`.",
                "{n} rows have no value in column {column}, and fell outside `where`.",
            )
            if findings.partial:
                message = phrase("Some rows have no value in column {column}, and fell outside `where`.")
            findings.notice("blank_in_where", message.given(column=quoted(name)))
    return kept


def exactly_matched(table: Table, dataset: Dataset) -> frozenset[tuple[str, str]]:
    """The values of `where`, each with its column, that are there as spelt and so find no other spelling."""
    rules = {name: rule for name, rule in dataset.where.items() if isinstance(rule, tuple)}
    held = {name: set(map(_spelling, read_labels(table, name).values)) for name in rules}
    return frozenset((name, value) for name, rule in rules.items() for value in rule if _spelling(value) in held[name])


def keeps_no_row(table: Table, rules: Where) -> Refusal:
    wanted, hints = " and ".join(_describe_rule(*rule) for rule in rules.items()), []
    for column, rule in rules.items():
        values = naturally(read_labels(table, column).values[:1000])
        hints.append(f"Column {quoted(column)} holds {listed(values, 5)}.")
        if isinstance(rule, tuple):
            hints += [did_you_mean(value, values) for value in rule if value not in values]
    return Refusal(Problem(f"`where` keeps no row: none has {wanted}.", " ".join(filter(None, hints)), table.name))


def _describe_rule(name: str, rule: tuple[str, ...] | Range) -> str:
    if isinstance(rule, Range):
        return " ".join(filter(None, (quoted(name), rule.min and f"from {rule.min}", rule.max and f"up to {rule.max}")))
    return f"{quoted(name)} of {' or '.join(map(quoted, rule))}"


def _among(table: Table, name: str, asked: tuple[str, ...], findings: Findings, other_spellings: bool) -> Mask:
    """`eu` finds `EU`, and `1.10` finds `1.1`, only where the column lacks the spelling that was asked for.

    A date finds every time of that day.
    """
    labels = read_labels(table, name)
    exact = {_spelling(value) for value in asked} | ({""} if BLANK in asked else set())
    lacking = {meaning(value): value for value in exact - set(map(_spelling, labels.values))}
    others = {value for value in labels.values if other_spellings and meaning(value) in lacking and not _is_code(value)}
    for value in sorted(others):
        # Versions and codes look like numbers, and may not be the same thing.
        if re.search(r"\d", value) and re.search(r"\d", wanted := lacking[meaning(value)]) and is_number(value):
            message = phrase(
                "Column {column} holds no {wanted}, so `where` took {value} for it.",
                column=quoted(name),
                wanted=quoted(wanted),
                value=quoted(value),
            )
            findings.notice("where_by_value", message)
    days = {value for value in exact if re.fullmatch(r"\d{4}-\d\d-\d\d", value)}

    def is_kept(value: str) -> bool:
        return _spelling(value) in exact or value in others or (value[:_DAY] in days and _moment(value) is not None)

    return labels.map(is_kept, bool)


def _spelling(value: str) -> str:
    """As in ids, `12.0` is `12`."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", normalised(value))


def _is_code(value: str) -> bool:
    return bool(re.match(r"0\d", value)) and is_number(value)


def _between_numbers(table: Table, name: str, rule: Range, findings: Findings) -> tuple[Mask, Mask]:
    values, blank = read_numbers(table, name, findings)
    low, high = (in_precision_of(table, name, float(end)) for end in (rule.min or "-inf", rule.max or "inf"))
    return (values >= low) & (values <= high), blank


def _between_dates(table: Table, name: str, rule: Range, findings: Findings) -> tuple[Mask, Mask]:
    text = clean_text(single_values(table, name))
    if all(len(end) <= _DAY for end in (rule.min, rule.max) if end):
        text = pc.utf8_slice_codeunits(text, 0, _DAY)
    labels = labels_of(text)
    moments = {value: _moment(value) for value in labels.values}
    unreadable = labels.map(lambda value: bool(value) and moments[value] is None, bool)
    refuse_cells(table, name, unreadable, "which is no ISO date", "Write dates as 2024-01-31.", findings)
    return labels.map(lambda value: _is_within(moments[value], rule), bool), labels.blank


def _is_within(moment: datetime | None, rule: Range) -> bool:
    if moment is None:
        return False
    return (not rule.min or _since(rule.min, moment) >= 0) and (not rule.max or _since(rule.max, moment) <= 0)


def _since(end: str, moment: datetime) -> float:
    """How long after an end of the range a moment is. An end without a time is its whole day."""
    if len(end) <= _DAY:
        return (moment.date() - date.fromisoformat(end)).days
    return (moment - (_moment(end) or moment)).total_seconds()


def _moment(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
