"""Made-up choices: from a caller's model, or for a ready example."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from . import _engine
from ._arguments import ModelLike, as_list, make_model, make_options
from ._data import Data, File, Tables, load_table, require_columns
from ._frames import Origin
from ._result import Result, warn_if_failed


def simulate(
    model: Result | ModelLike,
    data: Data = None,
    *,
    tables: Tables = None,
    keep: str | None = None,
    ids: str | Sequence[str] = (),
    seed: int | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Draw choices from a result, or from a model at its starting values.

    Returns the rows kept, under the data's index, with the model's columns and those in `ids`. Choices, ranks,
    counts and outcomes replace their columns or, where the model reads no plain column, are added as `simulated_...`.
    """
    if isinstance(model, Result):
        warn_if_failed(model)
        parsed = _engine.model_of(model._held)
    else:
        parsed = make_model(model)
    if keep is not None:
        parsed.replace_keep(keep)
    options = make_options({"seed": seed, "threads": threads})
    wanted = _engine.columns_used(parsed) + [_engine.ColumnRequest(name, is_id=True) for name in as_list(ids)]
    table = load_table(parsed, data, wanted, options, tables)
    require_columns(table, as_list(ids))
    origin = Origin(data, table)
    return origin.rows(_engine.simulate(parsed, table, options))


def example(
    name: str, folder: File, *, rows: int | None = None, seed: int | None = None, threads: int | None = None
) -> Path:
    """Write a ready model, `NAME.toml`, and `rows` simulated choices, `NAME_simulated.csv`. Returns the model's path.

    Among the names are "london", "logit", "nested" and "mixed"; the error for an unknown one lists them all.
    """
    if rows is not None and rows < 1:
        raise _engine.InputError("An example needs at least one row.")
    return _engine.example(name, Path(folder), rows, make_options({"seed": seed, "threads": threads}))
