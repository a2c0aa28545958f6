"""Cross-validation."""

from __future__ import annotations

import warnings
from typing import Unpack

import pandas as pd

from . import _engine
from ._arguments import ModelLike
from ._data import Data, Tables, load_table
from ._formula import FitOptions, model_and_options
from ._report import Figure, Report
from ._result import EstimationError, Result
from ._snapshot import Snapshot


class Validation(Report[Snapshot]):
    """`log_likelihood` is the sum over the folds, and NaN if any has `failed`. `result` is the fit to all the data."""

    log_likelihood = Figure[float]()
    failed = Figure[int]()

    def __init__(self, held: _engine.Validation) -> None:
        super().__init__(Snapshot(held))
        self.result = Result(held.results)

    @property
    def folds(self) -> pd.DataFrame:
        """Each fold's log likelihood under the others' estimates, or the `failure` that left it none."""
        return self._held.numbered("folds", "fold")


def validate(
    model: ModelLike,
    data: Data = None,
    *,
    folds: int = 10,
    tables: Tables = None,
    keep: str | None = None,
    **options: Unpack[FitOptions],
) -> Validation:
    """Predict each fold of the data by the others' estimates. Clusters and people stay whole.

    The other arguments are those of `estimate`. A fold that fails gives a warning.

    Raises:
        EstimationError: The model has no identified optimum on all the data.
    """
    if folds < 0:
        raise _engine.InputError(f"The option folds cannot be {folds}.")
    parsed, settings = model_and_options(model, data, keep, options)
    table = load_table(parsed, data, _engine.columns_used(parsed), settings, tables)
    validation = Validation(_engine.validate(parsed, table, folds, settings))
    if not validation.result.converged:
        raise EstimationError(validation.result)
    if validation.failed:
        warnings.warn(f"{validation.failed} of the folds failed, so there is no total.", RuntimeWarning, stacklevel=2)
    return validation
