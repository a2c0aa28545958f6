"""Models side by side."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from . import _engine
from ._data import File
from ._estimation import as_result
from ._frames import records
from ._report import Figure, Report, write_apart
from ._result import Result, warn_if_failed


class Comparison(Report[_engine.Comparison]):
    """The fit of several models, and tests of each pair."""

    same_observations = Figure[bool]()

    @property
    def models(self) -> pd.DataFrame:
        """A row for each model."""
        fit = ("observations", "degrees_of_freedom", "log_likelihood", "aic", "bic", "converged")
        return records(self._held.models, fit, pd.Index(self._held.names, name="model"))

    @property
    def tests(self) -> pd.DataFrame:
        """A test is valid only if the smaller model restricts the larger. `withheld` says why a pair has none."""
        pair = ("restricted", "unrestricted")
        figures = ("statistic", "degrees_of_freedom", "p", "withheld", "caution")
        return self._named(records(self._held.tests, (*pair, *figures)), pair)

    @property
    def non_nested_tests(self) -> pd.DataFrame:
        """Ben-Akiva and Swait's: `p` bounds the chance of that `difference` in adjusted rho-squared under `other`."""
        pair = ("preferred", "other")
        return self._named(records(self._held.non_nested_tests, (*pair, "difference", "p")), pair)

    def save_table(self, file: File, digits: int | None = None) -> None:
        """Write the models side by side, in the format of the file's extension: .csv, .md, .html or .tex."""
        inputs = [used for model in self._held.models for used in model.input_files]
        write_apart(Path(file), self._held.to_table(Path(file), digits), inputs)

    def _named(self, frame: pd.DataFrame, sides: Sequence[str]) -> pd.DataFrame:
        for side in sides:
            frame[side] = frame[side].map(dict(enumerate(self._held.names)))
        return frame


def compare(*results: Result | File, names: Sequence[str] | None = None) -> Comparison:
    """Compare two or more results, or results files. Without `names`, they go by their models' names, numbered."""
    models = [as_result(each) for each in results]
    for model in models:
        warn_if_failed(model)
    if names is None:
        names = [f"{number}. {model.name}" for number, model in enumerate(models, 1)]
    return Comparison(_engine.compare([model._held for model in models], names))
