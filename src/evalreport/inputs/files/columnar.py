"""Parquet, NumPy arrays and DataFrames."""

import io
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalreport.errors import Problem, Refusal
from evalreport.inputs.arrays import Column, from_numpy, from_texts
from evalreport.inputs.files.cells import column_of
from evalreport.inputs.files.content import Content
from evalreport.inputs.files.nested import Steps, field_of, nested_fields
from evalreport.inputs.files.parts import Part
from evalreport.inputs.files.wanted import VALUE_COLUMN, Wanted
from evalreport.spec.model import FileOptions


def read_parquet(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file, pre_buffer=False)
        stored, ranges = parquet.schema_arrow.names, _range_indexes(parquet.schema_arrow, parquet.metadata.num_rows)
        fields = nested_fields(dict(zip(stored, parquet.schema_arrow.types, strict=True)), wanted.names)
        names = (*stored, *(name for name in (*fields, *ranges) if name not in stored))
        read = wanted.header(names, part.name).read
        sizes = [parquet.metadata.row_group(at).num_rows for at in range(parquet.num_row_groups)]
        groups = part.row_groups or range(len(sizes))
        start, rows = sum(sizes[: min(groups, default=0)]), sum(sizes[at] for at in groups)
        table = parquet.read_row_groups(groups, list(dict.fromkeys(fields[name][0] for name in read if name in fields)))
        table.validate(full=True)
        columns = {
            name: _stored_column(table, fields[name])
            if name in fields
            else _numbered(ranges[name][start : start + rows])
            for name in read
        }
        if sum(sizes) != parquet.metadata.num_rows or any(len(column) != rows for column in columns.values()):
            raise ValueError("its columns differ in length")
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        message = f"This can't be read as Parquet: {str(error).strip().rstrip('.')}."
        raise Refusal(Problem(message, "Check that it was written to its end.", part.name)) from None
    return Content(names, columns, rows)


def _numbered(index: range) -> Column:
    return from_numpy(np.arange(index.start, index.stop, index.step))


def _range_indexes(schema: Any, rows: int) -> dict[str, range]:
    """pandas saves a named index of evenly spaced numbers as a note, which other tools keep when they drop rows."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    notes = [index for index in indexes if isinstance(index, dict) and index["name"] is not None]
    ranges = {str(note["name"]): range(note["start"], note["stop"], note["step"]) for note in notes}
    return {name: numbers for name, numbers in ranges.items() if len(numbers) == rows}


def _stored_column(table: Any, steps: Steps) -> Column:
    name = steps[0]
    field = table.schema.field(name)
    if (field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas."):
        # Arrow knows pandas' own types only once pandas has told it of them, and then only when it reads a schema.
        import_module("pandas.core.arrays.arrow.extension_types")
        kind = pa.ipc.read_schema(pa.schema([field]).serialize()).field(0).type
        return _usable(kind.wrap_array(table[name]))
    return _usable(field_of(table[name], steps[1:]))


def read_array(file: Any, part: Part, options: FileOptions, wanted: Wanted) -> Content:
    """A .npy file. A matrix has a list in each row, and an array of records a column for each field."""
    try:
        array = np.lib.format.read_array(io.BytesIO(file.read()), allow_pickle=False)
    except (ValueError, EOFError) as error:
        remedy = "Save an array of numbers or text with np.save, not one of Python objects."
        raise Refusal(
            Problem(f"This can't be read as a NumPy array: {str(error).rstrip('.')}.", remedy, part.name)
        ) from None
    if array.ndim not in (1, 2):
        raise Refusal(
            Problem(f"The array has the shape {array.shape}.", "Save a vector, or rows by classes.", part.name)
        )
    fields = {name: array[name] for name in array.dtype.names} if array.dtype.names else {VALUE_COLUMN: array}
    read = wanted.header(tuple(fields), part.name).read
    return Content(tuple(fields), {name: _array_column(fields[name]) for name in read}, len(array))


def _array_column(array: NDArray[Any]) -> Column:
    flat = array.ravel()
    is_number = flat.dtype.kind in "biuf"
    items = (
        from_numpy(flat.astype(flat.dtype.newbyteorder("="))) if is_number else from_texts(flat.astype(str).tolist())
    )
    return items if array.ndim == 1 else pa.FixedSizeListArray.from_arrays(items, array.shape[1])


def read_frame(frame: Any, name: str, options: FileOptions, wanted: Wanted) -> Content:
    """A pandas DataFrame. The named levels of its index count as columns."""
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(level=levels) if levels else frame
    names = tuple(map(str, frame.columns))
    roots = {each.partition(".")[0] for each in (*wanted.names, *wanted.patterns) if "." in each and each not in names}
    nested = {root: _series(frame.iloc[:, at], options) for at, root in enumerate(names) if root in roots}
    fields = nested_fields({root: column.type for root, column in nested.items()}, wanted.names)
    fields = {path: steps for path, steps in fields.items() if path not in names}
    read = set(wanted.header((*names, *fields), name).read)
    columns = {name: _series(frame.iloc[:, at], options) for at, name in enumerate(names) if name in read}
    columns |= {path: field_of(nested[steps[0]], steps[1:]) for path, steps in fields.items() if path in read}
    return Content((*names, *fields), columns, len(frame))


def _series(series: Any, options: FileOptions) -> Column:
    try:
        return _usable(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        # Mixed types, or integers beyond 64 bits.
        cells = [None if blank else cell for cell, blank in zip(series, series.isna(), strict=True)]
        return column_of(cells, options.decimal)


def _usable(column: Column) -> Column:
    """The column in a type that every Arrow function takes."""
    if pa.types.is_dictionary(column.type):
        return _usable(column.cast(column.type.value_type))
    if isinstance(column.type, pa.BaseExtensionType) and column.type.extension_name.startswith("pandas."):
        # Periods and intervals are stored as numbers that only pandas can put into words.
        values = column.type.to_pandas_dtype().__from_arrow__(column)
        return column_of([None if blank else str(v) for v, blank in zip(values, values.isna(), strict=True)], None)
    if isinstance(column.type, pa.BaseExtensionType):
        return column_of(column.to_pylist(), None)
    if str(column.type) in ("string_view", "binary", "large_binary", "binary_view") or pa.types.is_fixed_size_binary(
        column.type
    ):
        return column.cast(pa.large_string())
    return column
