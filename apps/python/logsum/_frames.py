"""The engine's estimates and tables as pandas frames."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from . import _engine
from ._columns import LARGEST_EXACT
from ._data import Data

POSITION = "(row position)"
"""A column that goes through the engine with the data, to say which rows come back."""

INTERVAL = ("value", "std_err", "robust_std_err", "low", "high")


def records(items: Iterable[object], fields: Sequence[str], index: Any = None) -> pd.DataFrame:
    """A row for each item, with a column for each of these attributes."""
    return pd.DataFrame([[getattr(item, field) for field in fields] for item in items], index, list(fields))


def estimates(items: Sequence[_engine.Estimate], fields: Sequence[str], what: str) -> pd.DataFrame:
    return records(items, fields, pd.Index([item.name for item in items], name=what))


class Origin:
    """What the rows that come back from a table need of the data that it was made from."""

    def __init__(self, data: Data, table: _engine.Table) -> None:
        self._index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(table.rows)
        self._names = set(table.held_names)
        table.borrow(POSITION, np.arange(table.rows, dtype=np.float64))

    def rows(self, table: _engine.Table, without: Collection[int] = ()) -> pd.DataFrame:
        """The table's rows under the data's own index, less the columns at some positions."""
        position = table.held_names.index(POSITION)
        return self._frame(table, self._index_at(table.column_at(position)), {position, *without})

    def people(self, table: _engine.Table) -> pd.DataFrame:
        """The table by its first column: the person's id or, if there is none, the number of a row."""
        name, ids = table.held_names[0], self._column(table, 0)
        return self._frame(table, pd.Index(ids, name=name) if name in self._names else self._index_at(ids - 1), {0})

    def keyed(self, table: _engine.Table, keys: list[str]) -> pd.DataFrame:
        """The table by some of its columns or, if it is one of matrices, by their zones."""
        if table.axes is None:
            return self._frame(table, None, ()).set_index(keys)
        return self._frame(
            table,
            pd.MultiIndex.from_product([pd.to_numeric(axis, downcast="integer") for axis in table.axes], names=keys),
            (),
        )

    def _index_at(self, positions: Any) -> Any:
        return self._index if len(positions) == len(self._index) else self._index.take(positions.astype(np.intp))

    def _frame(self, table: _engine.Table, index: Any, without: Collection[int]) -> pd.DataFrame:
        names = {position: name for position, name in enumerate(table.held_names) if position not in without}
        frame = pd.DataFrame({position: self._column(table, position) for position in names}, index, copy=False)
        return frame.rename(columns=names)

    def _column(self, table: _engine.Table, position: int) -> Any:
        """Ids and other data that hold only whole numbers come back as integers."""
        column = table.column_at(position)
        if isinstance(column, tuple):
            codes, texts = column
            if all(re.fullmatch(r"0|-?[1-9][0-9]{0,19}", text) for text in texts):
                return pd.Index([int(text) for text in texts]).to_numpy()[codes]
            return pd.Categorical([text or None for text in texts]).take(codes)
        is_data = table.held_names[position] in self._names
        if is_data and np.all((np.abs(column) < LARGEST_EXACT) & (column == np.trunc(column))):
            return column.astype(np.int64)
        return column
