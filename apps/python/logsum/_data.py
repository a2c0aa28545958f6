"""A caller's data, or a file, as the engine's table."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from . import _engine
from ._columns import convert, is_polars
from ._labels import Labels

if TYPE_CHECKING:
    import polars as pl

File: TypeAlias = str | PathLike[str]
Data: TypeAlias = "pd.DataFrame | pl.DataFrame | Mapping[str, Any] | File | None"
Tables: TypeAlias = "Mapping[str, Data] | None"


def load_table(
    model: _engine.Model,
    data: Data,
    wanted: Sequence[_engine.ColumnRequest],
    options: _engine.Options,
    tables: Tables = None,
) -> _engine.Table:
    """The wanted columns of `data`, or without any of the model's own file, with the model's other tables attached.

    The model records where they came from.
    """
    if data is None and not model.has_data_file:
        raise _engine.InputError("Give data: the model names no data file, or was estimated from a frame.")
    if data is not None:
        model.replace_data_file(Path(data) if isinstance(data, str | PathLike) else None)
    table = _engine.read_data(model, wanted, options) if model.has_data_file else from_memory(data, wanted, "the data")
    for name, other in (tables or {}).items():
        model.replace_table_file(name, Path(other) if isinstance(other, str | PathLike) else None)
        if not isinstance(other, str | PathLike):
            table.attach(name, from_memory(other, model.columns_of(name, wanted), f"the table {name}"))
    _engine.attach_tables(model, wanted, table, options)
    return table


def _from_matrices(matrices: Mapping[str, Any], wanted: Sequence[_engine.ColumnRequest], source: str) -> _engine.Table:
    """Zones are numbered by the lists under `origin` and `destination`, or else from 1."""
    names = [name for name, values in matrices.items() if np.ndim(values) == 2]
    shape = np.shape(matrices[names[0]])
    origins = matrices.get("origin", range(1, shape[0] + 1))
    destinations = matrices.get("destination", origins if shape[0] == shape[1] else range(1, shape[1] + 1))
    table = _engine.Table(list(origins), list(destinations), source)
    used = _matches(wanted, names)
    for position, name in enumerate(names):
        if position not in used:
            table.mention(name)
        elif np.shape(matrices[name]) == (len(origins), len(destinations)):
            table.borrow(name, np.ascontiguousarray(matrices[name], dtype=np.float64).reshape(-1))
        else:
            raise _engine.InputError(f"In {source}, '{name}' is not {len(origins)} by {len(destinations)}.")
    return table


def from_memory(data: Any, wanted: Sequence[_engine.ColumnRequest], source: str) -> _engine.Table:
    if source != "the data" and isinstance(data, Mapping) and any(np.ndim(values) == 2 for values in data.values()):
        return _from_matrices(data, wanted, source)
    names, column_at = _columns_of(data)
    used = {position: convert(names[position], column_at(position)) for position in _matches(wanted, names)}
    lengths = (len(column.codes if isinstance(column, Labels) else column) for column in used.values())
    table = _engine.Table(next(lengths, 0 if isinstance(data, Mapping) else len(data)), source)
    for position, name in enumerate(names):
        column = used.get(position)
        if column is None:
            table.mention(name)
        elif isinstance(column, Labels):
            table.add(name, column.codes, column.texts)
        else:
            table.borrow(name, column)
    return table


def require_columns(table: _engine.Table, names: Sequence[str]) -> None:
    for name in names:
        if not _matches([_engine.ColumnRequest(name, is_id=True)], table.names):
            raise _engine.InputError(f"'{name}' is not a column of the data.{suggestion(name, table.names)}")


def suggestion(word: str, known: Sequence[str]) -> str:
    return "".join(f" Did you mean '{near}'?" for near in difflib.get_close_matches(word, known, n=1))


def _matches(wanted: Sequence[_engine.ColumnRequest], names: Sequence[str]) -> list[int]:
    return sorted(set(_engine.match_columns(wanted, names)))


def _columns_of(data: Any) -> tuple[list[str], Callable[[int], Any]]:
    """The names of all columns, and a way to get one by its position."""
    if is_polars(data, "DataFrame"):
        return data.columns, data.to_series
    if not isinstance(data, pd.DataFrame | Mapping):
        raise TypeError(f"data must be a pandas or Polars DataFrame, a dict of arrays or a path, not {type(data)}.")
    keys = list(data.keys())
    return [str(key) for key in keys], lambda position: data[keys[position]]
