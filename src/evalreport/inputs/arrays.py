"""Between Arrow and NumPy through their buffers.

pyarrow's own `array`, `scalar` and `to_numpy` import pandas, which takes longer than reading a million rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalreport.sample import Codes, Mask

# An Arrow array, chunked or not.
Column = Any
TEXT = pa.large_string()


def one_array(column: Column) -> Column:
    """The column as one array."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def to_numpy(column: Column, dtype: type, null: float = 0) -> NDArray[Any]:
    """Numbers or booleans as `dtype`, with `null` in place of each null. May be a read-only view."""
    array = one_array(column.cast(pa.from_numpy_dtype(np.uint8 if dtype is bool else dtype), safe=False))
    if not len(array):
        return np.empty(0, dtype)
    values: NDArray[Any] = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]
    return np.where(to_mask(array.is_null()), null, values).astype(dtype, copy=False) if array.null_count else values


def to_mask(column: Column) -> Mask:
    return to_numpy(column, bool)


def from_numpy(values: NDArray[Any]) -> Column:
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_texts(texts: Sequence[str]) -> Column:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.Array.from_buffers(TEXT, len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))])


def scalar(text: str) -> Any:
    return from_texts([text])[0]


def arrow_file(content: bytes | memoryview) -> Any:
    """A copy in Arrow's own memory. A reader thread that lets go of Python's can abort an exiting process."""
    sink = pa.BufferOutputStream()
    sink.write(content)
    return pa.BufferReader(sink.getvalue())


def take(column: Column, rows: Codes) -> Column:
    return column.take(from_numpy(rows))


def any_in_row(cells: NDArray[Any]) -> Mask:
    return np.asarray(cells.any(axis=tuple(range(1, cells.ndim))))


def first_places(codes: Codes, count: int) -> Codes:
    """Where each code from 0 to `count` - 1 first occurs; len(codes) for one that never does."""
    first = np.full(count, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def is_identity(rows: Codes, count: int) -> bool:
    """Whether taking `rows` from `count` things changes nothing."""
    return len(rows) == count and bool((rows[1:] > rows[:-1]).all()) and (not count or rows[0] == 0)
