"""One column of a caller's data, as the numbers or the labels that the engine holds."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _engine

LARGEST_EXACT = 2**53
"""Floats cannot tell larger integers apart, so a column with any goes in as text."""

Numbers: TypeAlias = NDArray[np.float64]


class Labels(NamedTuple):
    codes: NDArray[np.int64]
    """Positions in `texts`, or -1 for a missing value."""
    texts: list[str]


def is_polars(value: object, kind: str) -> bool:
    """Whether it is of the Polars class of that name, without importing Polars."""
    return "polars" in sys.modules and isinstance(value, getattr(sys.modules["polars"], kind))


def convert(name: str, column: Any) -> Numbers | Labels:
    """The column's own memory if it is contiguous float64, and else a converted copy."""
    if is_polars(column, "Series"):
        return _from_polars(column)
    if isinstance(column, list | tuple | range):
        column = pd.array(column)  # Unlike NumPy, it keeps integers whole beside None, and numbers beside text.
    if getattr(column, "ndim", None) != 1:
        raise _engine.InputError(f"Column '{name}' must be a one-dimensional array, with a value for each row.")
    return _from_pandas(column if isinstance(column, pd.Series) else pd.Series(column, copy=False))


def _from_pandas(column: Any) -> Numbers | Labels:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _labels(column.array.codes, dtype.categories)
    if dtype.kind in "biuf":
        values = column.values if isinstance(dtype, np.dtype) else column.to_numpy(np.float64, na_value=np.nan)
        if dtype.kind in "bf" or _fits_floats(values):
            return _numbers(values)
    elif pd.api.types.is_object_dtype(dtype) or getattr(dtype, "storage", None) == "python":
        objects = np.ascontiguousarray(column.array)
        codes, firsts = _engine.distinct_objects(objects)
        return _labels(codes, objects[firsts])
    return _labels(*column.factorize())


def _from_polars(column: Any) -> Numbers | Labels:
    polars = sys.modules["polars"]
    dtype = column.dtype
    if dtype.is_numeric() or dtype == polars.Boolean:
        values = (column if dtype == polars.Int64 else column.cast(polars.Float64)).to_numpy()
        if not dtype.is_integer() or _fits_floats(values):
            return _numbers(values)
    if dtype != polars.Enum:
        column = column.cast(polars.String)
        column = column.cast(polars.Enum(column.unique().drop_nulls().sort()))
    return _labels(column.to_physical().cast(polars.Int64).fill_null(-1).to_numpy(), column.dtype.categories)


def _fits_floats(integers: NDArray[Any]) -> bool:
    least, greatest = np.fmin.reduce(integers, initial=0), np.fmax.reduce(integers, initial=0)  # These skip NaN.
    return max(-int(least), int(greatest)) < LARGEST_EXACT


def _numbers(values: NDArray[Any]) -> Numbers:
    return np.require(values, np.float64, ["C_CONTIGUOUS", "ALIGNED"])


def _labels(codes: NDArray[Any], values: Iterable[object]) -> Labels:
    """Values with the same text become one label, as they would in a file."""
    positions: dict[str, int] = {}
    merged = [positions.setdefault(text, len(positions)) if text else -1 for text in map(_text, values)]
    if len(positions) < len(merged):
        codes = np.array([*merged, -1])[codes]
    return Labels(np.ascontiguousarray(codes, np.int64), list(positions))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode().strip()
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)
