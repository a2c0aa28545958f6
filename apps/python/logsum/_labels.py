"""Values that are not plain numbers, as the texts that the engine knows them by."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Labels(NamedTuple):
    codes: NDArray[np.int64]
    """Positions in `texts`, or -1 for a missing value."""
    texts: list[str]


def labels(codes: NDArray[Any], values: Iterable[object]) -> Labels:
    """Values with the same text become one label, as they would in a file."""
    positions: dict[str, int] = {}
    merged = [positions.setdefault(text, len(positions)) if text else -1 for text in map(_text, values)]
    if len(positions) < len(merged):
        codes = np.array([*merged, -1])[codes]
    "".join(positions).encode()  # Raises for half a surrogate pair, which the engine could not be handed.
    return Labels(np.ascontiguousarray(codes, np.int64), list(positions))


def iso_texts(times: NDArray[np.datetime64]) -> list[str]:
    """YYYY-MM-DD at midnight, and else YYYY-MM-DD HH:MM:SS with 3, 6 or 9 decimals if they are needed."""
    shortest: list[str] = np.datetime_as_string(times, unit="auto").tolist()
    return [text.replace("T", " ") + (":00" if text.count(":") == 1 else "") for text in shortest]


def _text(value: object) -> str:
    """Empty for a missing value."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode().strip()
    if pd.isna(value) is True or value is np.ma.masked:
        return ""
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, float | np.floating):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if isinstance(value, datetime.datetime | np.datetime64):
        return iso_texts(np.array([pd.Timestamp(value).tz_localize(None).to_datetime64()]))[0]
    return str(value)
