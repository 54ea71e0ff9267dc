"""Fields inside records and lists, named by their path as in `response.choices.0.text`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.inputs.arrays import Column, scalar
from evalreport.inputs.columns.lists import item_at
from evalreport.inputs.files.cells import column_of
from evalreport.inputs.files.content import Content
from evalreport.inputs.files.wanted import Wanted
from evalreport.spec.model import FileOptions

# The steps from a table to one of its fields: a column, then keys and places in lists.
Steps = tuple[str, ...]


def nested_fields(types: Mapping[str, Any], asked: Iterable[str]) -> dict[str, Steps]:
    """By name: the columns of these Arrow types, the fields of their records, and any other path that is asked for."""
    found: dict[str, Steps] = {name: (name,) for name in types}
    paths = [path for name, kind in types.items() for path in _paths(kind, (name,))]
    paths += [steps for name in asked if _is_there(types, steps := tuple(name.split(".")))]
    return found | {name: steps for steps in paths if (name := ".".join(steps)) not in found}


def _paths(kind: Any, steps: Steps) -> Iterator[Steps]:
    if pa.types.is_struct(kind):
        for field in kind:
            yield (*steps, field.name)
            yield from _paths(field.type, (*steps, field.name))
    elif _is_list(kind) and pa.types.is_struct(kind.value_type):
        yield from _paths(kind.value_type, (*steps, "0"))


def _is_list(kind: Any) -> bool:
    return hasattr(kind, "value_field")


def _is_there(types: Mapping[str, Any], steps: Steps) -> bool:
    kind = types.get(steps[0])
    for step in steps[1:]:
        if kind is not None and pa.types.is_map(kind):
            kind = kind.item_type if pa.types.is_string(kind.key_type) else None
        elif kind is not None and pa.types.is_struct(kind):
            kind = next((field.type for field in kind if field.name == step), None)
        else:
            kind = kind.value_type if kind is not None and _is_list(kind) and step.isdecimal() else None
    return kind is not None


def field_of(column: Column, steps: Steps) -> Column:
    """`steps` are those after the column's own name. Null where a step leads nowhere."""
    for step in steps:
        if pa.types.is_map(column.type):
            column = pc.map_lookup(column, scalar(step).cast(column.type.key_type), "first")
        elif pa.types.is_struct(column.type):
            column = pc.struct_field(column, [column.type.get_field_index(step)])
        else:
            column = item_at(column, int(step))
    return column


def read_records(records: Sequence[Mapping[str, Any]], file: str, options: FileOptions, wanted: Wanted) -> Content:
    """The same for Python's dicts, whose fields may differ in type from one to the next."""
    paths: dict[Steps, None] = {}
    for record in records:
        paths |= dict.fromkeys(_python_paths(record, ()))
    for steps in (tuple(name.split(".")) for name in wanted.names if "." in name):
        if steps not in paths and any(_value_at(record, steps) is not None for record in records):
            paths[steps] = None
    fields: dict[str, Steps] = {}
    for steps in sorted(paths, key=lambda steps: len(steps) > 1):
        fields.setdefault(".".join(steps), steps)
    read = wanted.header(tuple(fields), file).read
    columns = {
        name: column_of([_value_at(record, fields[name]) for record in records], options.decimal) for name in read
    }
    return Content(tuple(fields), columns, len(records))


def _python_paths(value: Any, steps: Steps) -> Iterator[Steps]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield from _python_paths(value[0], (*steps, "0"))
    for key, item in value.items() if isinstance(value, Mapping) else ():
        yield (*steps, key)
        if isinstance(item, dict | list):
            yield from _python_paths(item, (*steps, key))


def _value_at(value: Any, steps: Steps) -> Any:
    for step in steps:
        if isinstance(value, list):
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    return value
