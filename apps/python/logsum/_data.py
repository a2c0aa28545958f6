"""A caller's data, or a file, as the engine's table."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from . import _engine
from ._columns import convert, is_polars
from ._labels import Labels

if TYPE_CHECKING:
    import polars as pl

File: TypeAlias = str | PathLike[str]
Data: TypeAlias = "pd.DataFrame | pl.DataFrame | Mapping[str, Any] | File | None"


def load_table(
    model: _engine.Model, data: Data, wanted: Sequence[_engine.ColumnRequest], options: _engine.Options
) -> _engine.Table:
    """The wanted columns of `data`, or without any of the model's own file. The model records where they came from."""
    if data is None:
        if not model.has_data_file:
            raise _engine.InputError("Give data: the model names no data file, or was estimated from a frame.")
        return _engine.read_data(model, wanted, options)
    if isinstance(data, str | PathLike):
        model.replace_data_file(Path(data))
        return _engine.read_data(model, wanted, options)
    model.replace_data_file(None)
    names, column_at = _columns_of(data)
    used = {position: convert(names[position], column_at(position)) for position in _matches(wanted, names)}
    lengths = (len(column.codes if isinstance(column, Labels) else column) for column in used.values())
    table = _engine.Table(next(lengths, 0 if isinstance(data, Mapping) else len(data)))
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
