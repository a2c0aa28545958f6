"""The specification search."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from . import _engine
from ._arguments import ModelLike
from ._data import Data, File, Tables, load_table
from ._formula import FitOptions, model_and_options
from ._report import Figure, Report, in_frame, write_apart
from ._result import EstimationError, Result
from ._snapshot import Snapshot


class Search(Report[Snapshot]):
    """What a search found. Its terms were chosen for their fit, so their t and p look better than they are.

    `result` is the estimation of the found model, or None after an interrupt.
    """

    candidates = Figure[int]()
    notes = Figure[list[str]]()
    seconds = Figure[dict[str, float]]()

    def __init__(self, held: _engine.Search) -> None:
        super().__init__(Snapshot(held))
        self.result = None if held.is_interrupted else Result(held.results)
        self._toml, self._html, self._inputs = held.to_toml(), held.to_html(), held.input_files

    @property
    def model(self) -> dict[str, Any]:
        """The found model, as `estimate` takes it."""
        return tomllib.loads(self._toml)

    @property
    def terms(self) -> pd.DataFrame:
        """A row for each parameter that was added: its segment, its t squared, and what it needed."""
        columns = ("name", "parameter", "segment", "round", "statistic", "needed", "design_effect")
        return self._held.frame("terms", columns)

    @property
    def front(self) -> pd.DataFrame:
        """The best model of each size, with the term that it has beyond the one before."""
        return self._held.frame("front", ("parameters", "log_likelihood", "aic", "bic", "term"))

    @property
    def rounds(self) -> pd.DataFrame:
        """How the model grew."""
        return self._held.numbered("rounds", "round")

    @property
    def holdout(self) -> dict[str, Any] | None:
        """The fit of the held-out clusters, under the base model and under the one that was found without them."""
        holdout = vars(self._held)["holdout"]
        return dict(holdout) if isinstance(holdout, dict) else None

    def save(self, file: File) -> None:
        """Write the found model as a model file."""
        write_apart(Path(file), self._toml, self._inputs)

    def save_html(self, file: File) -> None:
        """Write the report as one self-contained page."""
        write_apart(Path(file), self._html, self._inputs)

    def _repr_html_(self) -> str:
        return in_frame(self._html, "Search report")


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a search. `search` has the best model so far."""

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self.search = search

    def __str__(self) -> str:
        return "The best model so far is in this exception's `search`."


def search(
    model: ModelLike,
    data: Data = None,
    *,
    criterion: str = "bic",
    max_parameters: int | None = None,
    holdout: float = 0.2,
    tables: Tables = None,
    keep: str | None = None,
    **options: Unpack[FitOptions],
) -> Search:
    """Find the optional terms and segments of the model's `[search]` that earn their place.

    Args:
        model: As for `estimate`.
        data: As for `estimate`.
        criterion: "bic", or "aic", which lets many terms in by chance.
        max_parameters: The most in the model, with those of the base.
        holdout: The share of the clusters that the first rounds do not see.
        tables: As for `estimate`.
        keep: The rows to use, in place of the model's `data.keep`.
        **options: `draws`, `seed`, `threads`, and `on_status`, which is called with a line of text after each round.

    Raises:
        EstimationError: The base model has no identified optimum.
        SearchInterrupted: Ctrl-C was pressed.
    """
    if max_parameters is not None and max_parameters < 0:
        raise _engine.InputError(f"The option max_parameters cannot be {max_parameters}.")
    parsed, settings = model_and_options(model, data, keep, options)
    table = load_table(parsed, data, _engine.columns_to_search(parsed), settings, tables)
    found = Search(_engine.search(parsed, table, criterion, max_parameters, holdout, settings))
    if found.result is None:
        raise SearchInterrupted(found)
    if not found.result.converged:
        raise EstimationError(found.result)
    return found
