"""Dates, wide numbers and rarer types: the labels that they become, or an `InputError`."""

import datetime as dt
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import logsum
from logsum._columns import convert
from logsum._labels import Labels

DAY = dt.date(2023, 10, 1)
TIMES = [dt.datetime(2023, 10, 1), dt.datetime(2023, 10, 1, 9), None, dt.datetime(2023, 10, 2, 0, 0, 1, 250_000)]
ISO = ["2023-10-01", "2023-10-01 09:00:00", None, "2023-10-02 00:00:01.250"]
ZONE = "Asia/Tokyo"
WIDE = [10**18 + 1, 10**18 + 2, None]
WIDER = [10**30 + 1, 10**30 + 2, None]


def arrow(values: list[Any], kind: pa.DataType | None = None) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, kind)))


def decimals(values: list[int | None]) -> list[Decimal | None]:
    return [None if value is None else Decimal(value) for value in values]


def cells(column: object) -> list[str | None]:
    converted = convert("x", column)
    assert isinstance(converted, Labels)
    return [None if code == -1 else converted.texts[code] for code in converted.codes]


TIME_COLUMNS = {
    "pandas": pd.Series(TIMES),
    "pandas with a zone": pd.Series(TIMES).dt.tz_localize(ZONE),
    "categories": pd.Series(TIMES).astype("category"),
    "objects": pd.Series(TIMES, dtype=object),
    "objects with a zone": pd.Series(TIMES).dt.tz_localize(ZONE).astype(object),
    "list": TIMES,
    "numpy": np.array(TIMES, "datetime64[ms]"),
    "numpy objects": np.array(list(np.array(TIMES, "datetime64[ns]")), object),
    "arrow": arrow(TIMES),
    "arrow with a zone": arrow(TIMES).dt.tz_localize(ZONE),
    "polars": pl.Series(TIMES),
    "polars with a zone": pl.Series(TIMES).dt.replace_time_zone(ZONE),
}


@pytest.mark.parametrize("column", TIME_COLUMNS.values(), ids=TIME_COLUMNS)
def test_times_become_iso_texts(column: object) -> None:
    assert cells(column) == ISO


@pytest.mark.parametrize(
    "column",
    [
        [DAY, None],
        np.array([DAY, None], "datetime64[D]"),
        arrow([DAY, None]),
        arrow([DAY, None], pa.date64()),
        pl.Series([DAY, None]),
    ],
)
def test_dates_become_iso_texts(column: object) -> None:
    assert cells(column) == ["2023-10-01", None]


def test_a_day_can_be_dropped(logit: Any) -> None:
    frame = logit.frame()
    frame["Date"] = pd.Timestamp(DAY) + pd.to_timedelta(frame.index % 4, "D")
    assert logsum.estimate(logit.model_file, frame, keep="Date != '2023-10-01'").observations == 1500


@pytest.mark.parametrize(
    ("column", "numbers"),
    [
        (pl.Series(decimals(WIDE), dtype=pl.Decimal(38, 0)), WIDE),
        (pl.Series(decimals(WIDE), dtype=pl.Decimal(38, 2)), WIDE),
        (pl.Series(WIDE, dtype=pl.UInt64), WIDE),
        (pl.Series(WIDER, dtype=pl.Int128), WIDER),
        (arrow(decimals(WIDE), pa.decimal128(38, 2)), WIDE),
        (arrow(decimals(WIDER), pa.decimal256(50, 0)), WIDER),
        (arrow(WIDE, pa.uint64()), WIDE),
        (arrow(WIDE, pa.dictionary(pa.int8(), pa.int64())), WIDE),
        (pd.Series(decimals(WIDE)), WIDE),
        (pd.Series(WIDE, dtype="UInt64"), WIDE),
        ([*WIDE[:2], np.nan], WIDE),
        ([2**63 + 1, -1, None], [2**63 + 1, -1, None]),
        ([2**63 + 1, 2**63 + 2, None], [2**63 + 1, 2**63 + 2, None]),
        (WIDER, WIDER),
    ],
)
def test_wide_numbers_keep_every_digit(column: object, numbers: list[int | None]) -> None:
    assert cells(column) == [None if number is None else str(number) for number in numbers]


def test_decimal_ids_are_as_many_people(mixed: Any) -> None:
    frame = pl.read_csv(mixed.data_file).with_columns((pl.col("person") + 10**18).cast(pl.Decimal(38, 0)))
    assert logsum.estimate(mixed.model_file, frame, draws=50).people == mixed.result.people


@pytest.mark.parametrize(
    "column",
    [arrow(["None", None], kind) for kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary_view())]
    + [arrow(["None", None], pa.dictionary(pa.int8(), pa.string())), arrow([b"None", None])]
    + [pl.Series([b"None", None]), pl.Series(["None", None], dtype=pl.Object), np.array([b"None", b""])],
)
def test_every_kind_of_text_is_read(column: object) -> None:
    assert cells(column) == ["None", None]


@pytest.mark.parametrize("make", [pd.Series, pl.Series, arrow])
@pytest.mark.parametrize("values", [[dt.timedelta(1), dt.timedelta(2)], [dt.time(1), dt.time(2)]])
def test_durations_and_times_of_day_are_labels(make: Any, values: list[object]) -> None:
    first, second, missing = cells(make([*values, None]))
    assert len({first, second, None}) == 3
    assert missing is None


def test_only_real_missing_values_are_missing() -> None:
    absent = [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT"), np.timedelta64("NaT"), " "]
    absent += [Decimal("NaN"), np.ma.masked]
    assert cells(pd.Series(["NA", "nan", *absent], dtype=object)) == ["NA", "nan"] + [None] * len(absent)
    assert cells(pl.Series([None])) == cells(arrow([None])) == [None]


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([b"\xff"]),
        pl.Series([[1]]),
        pl.Series([{"a": 1}]),
        arrow([[1]]),
        arrow([{"a": 1}]),
        arrow([b"\xff"]),
        np.zeros(1, "i4,i4"),
        np.array([chr(0xD83D)], object),
    ],
)
def test_what_is_neither_number_nor_text_is_refused(column: object) -> None:
    with pytest.raises(logsum.InputError, match="Column 'x'"):
        convert("x", column)
