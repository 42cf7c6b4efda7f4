"""Tests on Arrow columns."""

import pyarrow as pa
import pyarrow.compute as pc


def equals(column: pa.ChunkedArray, value: str | int) -> pa.ChunkedArray:
    """Given a bare Python value, Arrow would look for optional packages on every call, which is slow."""
    return pc.equal(column, pa.scalar(value, column.type))


def is_among(column: pa.ChunkedArray, values: list[int] | pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array(values, column.type) if isinstance(values, list) else values)
