"""The forms that a single value may take. Each reads a value and describes itself in JSON Schema."""

import io
import math
import re
import sys
import unicodedata
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import date
from typing import Any, get_args

from evalreport.errors import did_you_mean
from evalreport.metrics import DECLARATIONS, every_metric
from evalreport.metrics.averages import Average
from evalreport.results import Task
from evalreport.spec.credentials import without_credentials
from evalreport.spec.document import Bare
from evalreport.spec.model import KeyPath

Schema = dict[str, Any]

# What a form returns for a value that it has complained about.
BAD: Any = object()

NUMBER = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
NULLS = ("", "~", "null", "Null", "NULL")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_VARIABLE = {"type": "string", "pattern": r"\$\{"}


@dataclass(frozen=True)
class Fault:
    at: KeyPath
    message: str
    remedy: str
    # The key has no effect, but can't make a result wrong: a warning is enough.
    harmless: bool = False


@dataclass
class Faults:
    found: list[Fault] = field(default_factory=list)

    def add(self, at: KeyPath, message: str, remedy: str) -> Any:
        self.found.append(Fault(at, message, remedy))
        return BAD

    def expected(self, at: KeyPath, value: Any, wanted: str, hint: str = "") -> Any:
        return self.add(at, f"{named(at)} is {shown(value)}.", f"It must be {wanted}. {hint}".strip())


def named(at: KeyPath) -> str:
    """A key's path as a message prints it. Items of a list count from 1."""
    path = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in at)
    return f"`{path.removeprefix('.')}`" if at else "The spec"


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return f"a set of keys ({', '.join(map(shown, list(value)[:3]))})" if value else "empty"
    if isinstance(value, list | tuple):
        return "a list" if value else "an empty list"
    if value is None or isinstance(value, int | float):
        return repr(value)
    if not isinstance(value, str):
        return f"a {type(value).__name__}"
    text = without_credentials(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...") if text.strip() else "blank"


def as_text(value: Any) -> str | None:
    """A scalar as it would be typed; None for anything else."""
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, str | int | float) else None


class Form(ABC):
    @abstractmethod
    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        """The value as the Spec holds it, or BAD once the fault is noted."""

    @abstractmethod
    def schema(self) -> Schema: ...

    def is_unset(self, value: Any) -> bool:
        """Whether the value means "use the default"."""
        return value is None or (type(value) is Bare and value in NULLS[1:])


@dataclass(frozen=True)
class Text(Form):
    what: str = "text"
    # Taken as it is, even if it is blank.
    verbatim: bool = False

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        text = as_text(value)
        if text and not self.verbatim:
            text = text.strip()
        if text is None or not (text or self.verbatim) or re.search("[\0\ud800-\udfff]", text):
            # Unquoted, {class} is a map with one key and no value.
            braces = isinstance(value, dict) or (text == "" and at[-1:] == ("class",))
            hint = 'Quote text that holds braces, as in "{class}".' if braces else ""
            return faults.expected(at, value, self.what, hint)
        return text

    def schema(self) -> Schema:
        # Editors type unquoted scalars by YAML's rules, though the loader keeps them as text.
        return {"type": ["string", "number", "boolean"]}


class Label(Text):
    """A class or a name. `null` is one like any other."""

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        text = super().read(value, at, faults)
        return text if text is BAD else unicodedata.normalize("NFC", text)

    def is_unset(self, value: Any) -> bool:
        return value is None


class Source(Text):
    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(value, pandas.DataFrame):
            return value
        if hasattr(value, "to_pandas"):
            return faults.expected(at, value, "a path or a pandas DataFrame", "Call its to_pandas().")
        return super().read(value, at, faults)


@dataclass(frozen=True)
class MetricName(Text):
    """Whether the name fits the task and the columns is checked once those are known."""

    also: tuple[str, ...] = ()

    def schema(self) -> Schema:
        meanings = {
            name: metric.declared.meaning
            for task in get_args(Task)
            for metric in every_metric(task)
            for name in (metric.bare.name, metric.name)
        }
        stems = "|".join(name for declared in DECLARATIONS for name in (declared.name, *declared.aliases))
        pattern = rf"^({stems})(_({'|'.join(get_args(Average))}))?(\(.+\))?$"
        listed = [{"const": name, "description": meaning} for name, meaning in meanings.items()]
        counts = [{"const": name} for name in self.also]
        return {"anyOf": [*listed, *counts, {"type": "string", "pattern": pattern}, _VARIABLE]}


class Encoding(Text):
    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        name = super().read(value, at, faults)
        try:
            if name is not BAD:
                io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            return faults.expected(at, value, self.what)
        return name


@dataclass(frozen=True)
class Choice(Form):
    options: tuple[str, ...]

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        text = (as_text(value) or "").strip()
        for option in self.options:
            if option.casefold() == text.casefold():
                return option
        return faults.expected(
            at, value, f"one of {', '.join(map(repr, self.options))}", did_you_mean(text, self.options)
        )

    def schema(self) -> Schema:
        return {"anyOf": [{"enum": list(self.options)}, _VARIABLE]}


class Flag(Form):
    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        word = (as_text(value) or "").strip().casefold()
        return _TRUTH[word] if word in _TRUTH else faults.expected(at, value, "true or false")

    def schema(self) -> Schema:
        return {"anyOf": [{"type": "boolean"}, {"enum": list(_TRUTH)}, _VARIABLE]}


@dataclass(frozen=True)
class Number(Form):
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    # Whether the ends themselves are refused.
    between: bool = False

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        text = (as_text(value) or "").strip()
        number = float(text) if NUMBER.fullmatch(text) else math.nan
        inside = self.low < number < self.high if self.between else self.low <= number <= self.high
        if inside and math.isfinite(number) and (number.is_integer() or not self.whole):
            return int(number) if self.whole else number
        hint = "Write it like 0.25 or 1000, with no comma or percent sign." if re.search("[,%]", text) else ""
        return faults.expected(at, value, self.wanted, hint)

    @property
    def wanted(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        if self.between:
            return f"{kind} above {self.low:,} and below {self.high:,}"
        if math.isfinite(self.high):
            return f"{kind} from {self.low:,} to {self.high:,}"
        return f"{kind} of {self.low:,} or more" if math.isfinite(self.low) else kind

    def schema(self) -> Schema:
        names = ("exclusiveMinimum", "exclusiveMaximum") if self.between else ("minimum", "maximum")
        ends = {name: end for name, end in zip(names, (self.low, self.high), strict=True) if math.isfinite(end)}
        quoted = {"type": "string", "pattern": f"^{NUMBER.pattern}$"}
        return {"anyOf": [{"type": "integer" if self.whole else "number", **ends}, quoted, _VARIABLE]}
