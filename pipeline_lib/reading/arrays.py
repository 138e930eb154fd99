"""Moves arrays between Arrow and NumPy. Arrow's own conversions import pandas, which is slow to start."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_numpy(array: pa.Array | pa.ChunkedArray, missing: float = np.nan) -> np.ndarray:
    """A copy of numbers or booleans. The type widens only where a null needs it to hold `missing`."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8()), missing=0).astype(bool)
    dtype = np.dtype(array.type.to_pandas_dtype())
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    parts = [
        np.frombuffer(c.buffers()[1], dtype, len(c), c.offset * dtype.itemsize) for c in chunks if len(c)
    ]
    values = np.concatenate([np.empty(0, dtype), *parts])
    return np.where(to_numpy(array.is_null()), missing, values) if array.null_count else values


def take(array: pa.Array, positions: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(positions, dtype=np.int64))
    return array.take(pa.Array.from_buffers(pa.int64(), len(positions), [None, buffer]))


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Which texts match the pattern from end to end."""
    return to_numpy(pc.match_substring_regex(texts, f"^(?:{pattern})$"))
