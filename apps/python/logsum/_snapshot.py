"""A copy of one of the engine's reports in plain values, which can be pickled."""

from __future__ import annotations

import json
import math
from typing import Any, Protocol

import pandas as pd


class HasJson(Protocol):
    def to_text(self) -> str: ...
    def to_json(self) -> str: ...


class Snapshot:
    """It has an attribute for each key of the report's JSON, with NaN for null."""

    def __init__(self, report: HasJson) -> None:
        vars(self).update(json.loads(report.to_json(), object_hook=_with_nan))
        self._text = report.to_text()

    def to_text(self) -> str:
        return self._text

    def frame(self, key: str, columns: tuple[str, ...]) -> pd.DataFrame:
        """One of its lists, with the first of the columns as the index."""
        return pd.DataFrame(vars(self)[key], columns=list(columns)).set_index(columns[0])

    def numbered(self, key: str, name: str) -> pd.DataFrame:
        """One of its lists, counted from 1."""
        rows = vars(self)[key]
        return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name=name))


def _with_nan(values: dict[str, Any]) -> dict[str, Any]:
    return {key: math.nan if value is None else value for key, value in values.items()}
