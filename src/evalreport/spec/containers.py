"""The forms that hold other forms: lists, maps and fixed sets of keys."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from evalreport.errors import did_you_mean
from evalreport.spec.document import Bare
from evalreport.spec.forms import BAD, NULLS, NUMBER, Faults, Form, Label, Schema, named, shown
from evalreport.spec.model import KeyPath


class Container(Form):
    def is_unset(self, value: Any) -> bool:
        """A heading with nothing under it, as when every entry is commented out, is unset too."""
        return value is None or (type(value) is Bare and value in NULLS)


@dataclass(frozen=True)
class ListOf(Container):
    """A list, or its only item alone."""

    item: Form
    may_be_empty: bool = False
    distinct: bool = True
    most: float = math.inf

    def is_unset(self, value: Any) -> bool:
        return super().is_unset(value) and (self.may_be_empty or value != "")

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        given = value if isinstance(value, list | tuple) else [value]
        if not given and not self.may_be_empty:
            return faults.add(at, f"{named(at)} is an empty list.", "Fill it, or remove the key.")
        if len(given) > self.most:
            return faults.add(at, f"{named(at)} has {len(given):,} entries.", f"The limit is {self.most:,}.")
        items = [
            self.item.read(item, (*at, index) if given is value else at, faults) for index, item in enumerate(given)
        ]
        if any(item is BAD for item in items):
            return BAD
        if self.distinct and (repeated := [item for item, count in Counter(items).items() if count > 1]):
            return faults.add(at, f"{named(at)} lists {shown(repeated[0])} more than once.", "Remove the repeat.")
        return tuple(items)

    def schema(self) -> Schema:
        many = {"type": "array", "items": self.item.schema(), "minItems": 0 if self.may_be_empty else 1}
        return {"anyOf": [many, self.item.schema()]}


@dataclass(frozen=True)
class MapOf(Container):
    """Values under names that the user chooses."""

    what: str
    value: Form
    may_be_empty: bool = False
    most: float = math.inf

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        if not isinstance(value, dict) or not (value or self.may_be_empty):
            return faults.expected(at, value, self.what)
        if len(value) > self.most:
            return faults.add(at, f"{named(at)} has {len(value):,} entries.", f"The limit is {self.most:,}.")
        entries: dict[Any, Any] = {}
        for key, item in value.items():
            here = (*at, str(key))
            name = Label("under a name").read(key, here, faults)
            if name is not BAD and name in entries:
                name = faults.add(here, f"The key {name!r} is repeated in {named(at)}.", "Rename or remove one.")
            entries[name] = self.value.read(item, here, faults)
        return BAD if BAD in entries or any(item is BAD for item in entries.values()) else entries

    def schema(self) -> Schema:
        return {"type": "object", "additionalProperties": self.value.schema(), "minProperties": 1 - self.may_be_empty}


@dataclass(frozen=True)
class Key:
    form: Form
    meaning: str
    required: bool = False


@dataclass(frozen=True)
class Keys(Container):
    """A fixed set of keys. One that is at fault is left out, so that the rest can still be checked."""

    keys: Mapping[str, Key]

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        if not isinstance(value, dict):
            first = [name for name, key in self.keys.items() if key.required] or list(self.keys)
            return faults.expected(at, value, f"keys with values, such as `{first[0]}: ...`")
        read, meant = {}, set()
        for name, item in value.items():
            if name not in self.keys:
                meant.add(self._complain_of(str(name), item, at, faults))
            elif not self.keys[name].form.is_unset(item):
                read[str(name)] = self.keys[name].form.read(item, (*at, name), faults)
        required = [name for name, key in self.keys.items() if key.required]
        for name in required:
            # A misspelling of it has been named already.
            if name not in read and did_you_mean(name, [name]) not in meant:
                faults.add(at, f"{named(at)} has no `{name}`.", f"Add it. {self.keys[name].meaning}")
        good = {name: item for name, item in read.items() if item is not BAD}
        return good if all(name in good for name in required) else BAD

    def _complain_of(self, name: str, value: Any, at: KeyPath, faults: Faults) -> str:
        nearest = did_you_mean(name, self.keys)
        remedy = nearest or f"The keys here are {', '.join(self.keys)}."
        if isinstance(value, Bare) and not value:
            remedy += " Between braces, a comma ends a value and a colon needs a space after it."
        faults.add((*at, name), f"{named(at)} has the unknown key {shown(name)}.", remedy)
        return nearest

    def schema(self) -> Schema:
        return {
            "type": "object",
            "properties": {name: _described(key) for name, key in self.keys.items()},
            "required": [name for name, key in self.keys.items() if key.required],
            "additionalProperties": False,
        }


def _described(key: Key) -> Schema:
    forms = key.form.schema()
    options = [*forms.get("anyOf", [forms]), *([] if key.required else [{"type": "null"}])]
    return {"description": key.meaning, **(options[0] if len(options) == 1 else {"anyOf": options})}


@dataclass(frozen=True)
class Either(Form):
    """One form for a value of the given Python types, and another for the rest."""

    types: type | tuple[type, ...]
    then: Form
    otherwise: Form

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        return (self.then if isinstance(value, self.types) else self.otherwise).read(value, at, faults)

    def schema(self) -> Schema:
        return {"anyOf": [self.otherwise.schema(), self.then.schema()]}


@dataclass(frozen=True)
class Short(Form):
    """A short form, and how to write it out."""

    form: Form
    expand: Callable[[Any], Any]

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        read = self.form.read(value, at, faults)
        return BAD if read is BAD else self.expand(read)

    def schema(self) -> Schema:
        return self.form.schema()


class Typed(Form):
    """Any value, with unquoted scalars typed by YAML 1.2's core schema."""

    def read(self, value: Any, at: KeyPath, faults: Faults) -> Any:
        return _typed(value)

    def schema(self) -> Schema:
        return {}


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {_typed(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if not isinstance(value, Bare):
        return value
    if value in NULLS:
        return None
    if re.fullmatch("true|True|TRUE|false|False|FALSE", value):
        return value.lower() == "true"
    if re.fullmatch("[-+]?[0-9]{1,100}", value):
        return int(value)
    if re.fullmatch("0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}", value):
        return int(value, 0)
    if re.fullmatch(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)", value):
        return float(value.replace(".", ""))
    return float(value) if NUMBER.fullmatch(value) else str(value)
