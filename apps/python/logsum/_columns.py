"""One column of a caller's data, as the numbers or the labels that the engine holds."""

from __future__ import annotations

import sys
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _engine
from ._labels import Labels, iso_texts, labels

LARGEST_EXACT = 2**53
"""Floats cannot tell larger integers apart, so a column with any goes in as text."""

_NESTED = "it holds several values in a row"

Numbers: TypeAlias = NDArray[np.float64]


def is_polars(value: object, kind: str) -> bool:
    """Whether it is of the Polars class of that name, without importing Polars."""
    return "polars" in sys.modules and isinstance(value, getattr(sys.modules["polars"], kind))


def convert(name: str, column: Any) -> Numbers | Labels:
    """The column's own memory if it is contiguous float64, and else a converted copy."""
    try:
        return _from_polars(column) if is_polars(column, "Series") else _from_pandas(_as_series(name, column))
    except (_engine.InputError, MemoryError):
        raise
    except Exception as error:  # Each library has its own errors for what it cannot convert.
        kind = getattr(column, "dtype", type(column).__name__)
        raise _engine.InputError(
            f"Column '{name}' ({kind}) cannot be used: {error}. Convert it to numbers, text or dates."
        ) from error


def _as_series(name: str, column: Any) -> Any:
    if isinstance(column, list | tuple | range):
        column = pd.array(column)  # Unlike NumPy, it keeps integers whole beside None, and numbers beside text.
    if getattr(column, "ndim", None) != 1:
        raise _engine.InputError(f"Column '{name}' must be a one-dimensional array, with a value for each row.")
    return column if isinstance(column, pd.Series) else pd.Series(column, copy=False)


def _from_pandas(column: Any) -> Numbers | Labels:
    if isinstance(column.dtype, pd.ArrowDtype):
        column = _in_supported_type(column)
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return labels(column.array.codes, dtype.categories)
    if pd.api.types.is_datetime64_any_dtype(dtype):
        codes, times = column.dt.tz_localize(None).factorize()  # The clock's time in the column's own zone.
        return labels(codes, iso_texts(times.to_numpy()))
    if dtype.kind in "biuf":
        values = column.values if isinstance(dtype, np.dtype) else column.to_numpy(np.float64, na_value=np.nan)
        if dtype.kind in "bf" or _fits_floats(values):
            return _numbers(values)
    elif pd.api.types.is_object_dtype(dtype) or getattr(dtype, "storage", None) == "python":
        objects = np.ascontiguousarray(column.array)
        codes, firsts = _engine.distinct_objects(objects)
        return labels(codes, objects[firsts])
    return labels(*column.factorize())


def _in_supported_type(column: Any) -> Any:
    """pandas can hold every Arrow type, but works with only some."""
    types = sys.modules["pyarrow"].types
    array = column.array.__arrow_array__()
    if array.type.num_fields > 0:
        raise ValueError(_NESTED)
    kept = (types.is_integer, types.is_floating, types.is_boolean, types.is_decimal128, types.is_string)
    if any(is_kept(array.type) for is_kept in kept):
        return column
    return array.to_pandas(date_as_object=False, integer_object_nulls=True)


def _from_polars(column: Any) -> Numbers | Labels:
    polars = sys.modules["polars"]
    dtype = column.dtype
    if dtype.is_nested():
        raise ValueError(_NESTED)
    if dtype == polars.Datetime:
        column = column.dt.replace_time_zone(None)
    if dtype.is_temporal() or dtype in (polars.Binary, polars.Object):
        return _from_pandas(pd.Series(column.to_numpy(), copy=False))
    if dtype.is_numeric() or dtype == polars.Boolean:
        values = (column if dtype == polars.Int64 else column.cast(polars.Float64)).to_numpy()
        if dtype.is_float() or _fits_floats(values):
            return _numbers(values)
    if dtype != polars.Enum:
        column = column.cast(polars.String)
        column = column.cast(polars.Enum(column.unique().drop_nulls().sort()))
    texts = column.dtype.categories
    codes = column.to_physical().cast(polars.Int64).fill_null(-1).to_numpy()
    return labels(codes, map(Decimal, texts) if dtype == polars.Decimal else texts)


def _fits_floats(integers: NDArray[Any]) -> bool:
    least, greatest = np.fmin.reduce(integers, initial=0), np.fmax.reduce(integers, initial=0)  # These skip NaN.
    return max(-int(least), int(greatest)) < LARGEST_EXACT


def _numbers(values: NDArray[Any]) -> Numbers:
    return np.require(values, np.float64, ["C_CONTIGUOUS", "ALIGNED"])
