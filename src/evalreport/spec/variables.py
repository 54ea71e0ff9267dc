"""`${name}` in a spec: values from the command line and `vars`, and dates counted from today."""

import os
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

from evalreport.errors import Problem, Refusal, did_you_mean
from evalreport.spec.credentials import HIDDEN, credentials_in, without_credentials
from evalreport.spec.document import Bare, Document, Filled
from evalreport.spec.faults import Fault, KeyPath, named, shown

_REFERENCE = re.compile(r"\$\$\{|\$\{([^${}]*)(\}?)")
# In SQL: quoted text or a comment, or else a parameter's name.
SQL_TEXT = r"'[^']*'|\"[^\"]*\"|--[^\n]*|/\*[\s\S]*?\*/"
PARAMETER = re.compile(rf"{SQL_TEXT}|(?<![:\w]):([^\W\d]\w*)")
_OFFSET = re.compile(r"(today|yesterday) *(?:([+-]) *([0-9]{1,5})d)?")


class Variables:
    """Fills a spec's variables in, and remembers the values they took."""

    def __init__(self, given: Mapping[str, str], declared: Mapping[str, str], document: Document):
        self._given, self._declared, self._document = given, declared, document
        self.faults: list[Fault] = []
        self.bound: dict[str, str] = {}
        self._taken: dict[str, str] = {}
        self._open: list[str] = []
        self._credentials: set[str] = set()
        self._today = _clock()
        if "today" in given or "today" in declared:
            self._set_today()
        self._taken["today"] = self._today.isoformat()

    def fill(self, value: Any, at: KeyPath = ()) -> Any:
        if isinstance(value, dict):
            return self._fill_mapping(value, at)
        if isinstance(value, list | tuple):
            return type(value)(self.fill(item, (*at, index)) for index, item in enumerate(value))
        if isinstance(value, str) and len(at) == 3 and at[2] == "sql":
            return self._bind(value, at)
        if not isinstance(value, str) or "${" not in value:
            return value
        filled = _REFERENCE.sub(lambda reference: self._replacement(reference, at), value)
        self._credentials.update(credentials_in(filled))
        # Between braces YAML needs quotes around "${c}", so there they don't mean that the value is text.
        return Filled(filled) if isinstance(value, Bare) or _REFERENCE.fullmatch(value) else filled

    def check_all_used(self) -> None:
        """A misspelt --var would evaluate the wrong night's files without a word."""
        known = {"today", *self._taken, *self._declared}
        for name in sorted(self._given.keys() - known):
            remedy = did_you_mean(name, known) or "Remove it, or declare it under `vars`."
            self._fault((), f"The variable {name!r} was given, but the spec does not use it.", remedy)

    def public(self) -> dict[str, str]:
        """The values taken, fit to be printed."""
        return {
            name: HIDDEN if self._is_secret(name) else without_credentials(value) for name, value in self._taken.items()
        }

    def public_text(self) -> str:
        """The spec as written, fit to be printed."""
        text = without_credentials(self._document.text)
        for name, value in self._declared.items():
            if self._is_secret(name):
                text = re.sub(rf"({re.escape(name)}\W+){re.escape(value)}", rf"\1{HIDDEN}", text)
        return text

    def _bind(self, query: str, at: KeyPath) -> str:
        """A variable pasted into a query could change what it does, so the database gets each as a value."""
        if "${" in query:
            self._fault(
                at, f"{named(at)} holds ${{...}}.", "Write :name, with no quotes, to bind a variable as a value."
            )
        for name in filter(None, PARAMETER.findall(query)):
            if (value := self._taken[name] if name in self._taken else self._look_up(name, at)) is not None:
                self._taken[name] = self.bound[name] = value
        return query

    def _fault(self, at: KeyPath, message: str, remedy: str) -> None:
        self.faults.append(Fault(at, message, remedy))

    def _is_secret(self, name: str) -> bool:
        value = self._taken.get(name)
        return bool(value and not _OFFSET.fullmatch(name) and any(value in secret for secret in self._credentials))

    def _set_today(self) -> None:
        at = () if "today" in self._given else ("vars", "today")
        text = self._given["today"] if "today" in self._given else self._declared["today"]
        try:
            self._today = date.fromisoformat(text.strip())
        except ValueError:
            self._fault(at, f"The variable `today` is {shown(text)}, not a date.", "Write it as YYYY-MM-DD.")

    def _fill_mapping(self, mapping: dict[Any, Any], at: KeyPath) -> dict[Any, Any]:
        filled = {}
        for key, item in mapping.items():
            name = self.fill(key, (*at, str(key)))
            if name in filled:
                self._fault((*at, str(key)), f"The key {name!r} is repeated.", "Rename or remove one.")
            filled[name] = self.fill(item, (*at, str(key)))
        return filled

    def _replacement(self, reference: re.Match[str], at: KeyPath) -> str:
        if reference[1] is None:
            return "${"
        if not reference[2]:
            self._fault(at, f"{shown(reference[0])} lacks its closing brace.", "For a literal ${, write $${.")
            return reference[0]
        name = reference[1].strip()
        value = self._taken[name] if name in self._taken else self._look_up(name, at)
        if value is None:
            return reference[0]
        self._taken[name] = value
        self._document.count(len(self._open), len(value))
        return value

    def _look_up(self, name: str, at: KeyPath) -> str | None:
        if name in self._given:
            return self._given[name]
        if name in self._open:
            self._document.refuse(
                f"The variable {name!r} is defined by itself.", "Give it a value.", self._document.lines.get(at)
            )
        if name in self._declared:
            self._open.append(name)
            self._document.count(len(self._open))
            value = str(self.fill(self._declared[name], ("vars", name)))
            self._open.pop()
            return value
        if offset := _OFFSET.fullmatch(name):
            days = int(f"{offset[2] or ''}{offset[3] or 0}") - (offset[1] == "yesterday")
            if 1 <= self._today.toordinal() + days <= date.max.toordinal():
                return (self._today + timedelta(days)).isoformat()
        nearest = did_you_mean(name, [*self._given, *self._declared, "today", "yesterday", "today-30d"])
        remedy = f"{nearest} Set it under `vars`, or with --var {name}=VALUE.".strip()
        self._fault(at, f"The variable {shown(name)} has no value.", remedy)
        return None


def _clock() -> date:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if not epoch:
        return date.today()
    try:
        return datetime.fromtimestamp(int(epoch), UTC).date()
    except (ValueError, OverflowError, OSError):
        problem = Problem(f"SOURCE_DATE_EPOCH is {epoch!r}, not a time.", "Set it to whole seconds since 1970.")
        raise Refusal(problem) from None
