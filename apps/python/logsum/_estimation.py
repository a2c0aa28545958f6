"""The ways to coefficients: estimate them, load them, or give them."""

from __future__ import annotations

from pathlib import Path
from typing import Unpack

from . import _engine
from ._arguments import ModelLike, make_model
from ._data import Data, File, Tables, load_table
from ._formula import FitOptions, model_and_options
from ._prediction import Prediction
from ._question import Question, answer
from ._result import EstimationError, Result


def estimate(
    model: ModelLike,
    data: Data = None,
    *,
    tables: Tables = None,
    keep: str | None = None,
    start: Result | File | None = None,
    **options: Unpack[FitOptions],
) -> Result:
    """Estimate a model.

    Args:
        model: The path of a model file, a dict with the same keys, or a `formula`.
        data: A pandas or Polars frame, a dict of arrays, or the path of a data file. None is the model's own file.
        tables: By name, any of the model's `[tables]` in place of its file: as `data`, or as a dict of matrices.
        keep: The rows to use, in place of the model's `data.keep`.
        start: An earlier result, or its file. Parameters that it has start at its values.
        **options: Those of the command, such as `method`, `max_epochs`, `starts`, `draws`, `bootstrap`, `seed` and
            `threads`, and `on_progress`, which is called with each `Iteration`. A formula adds its own.

    Raises:
        InputError: The options, the model or the data is wrong.
        EstimationError: The run ended, but not at an identified optimum.
    """
    parsed, settings = model_and_options(model, data, keep, options)
    if start is not None:
        settings.start_from(as_result(start)._held)
    table = load_table(parsed, data, _engine.columns_used(parsed), settings, tables)
    return _usable(Result(_engine.estimate(parsed, table, settings)))


def predict(model: Result | ModelLike, data: Data = None, **question: Unpack[Question]) -> Prediction:
    """Apply a result as its own `predict` does, or a model with its starting values as the coefficients."""
    return (
        model.predict(data, **question)
        if isinstance(model, Result)
        else answer(make_model(model), None, data, question)
    )


def load(file: File) -> Result:
    """Read a results file. That of a failed estimation raises `EstimationError`, as the estimation did."""
    return _usable(as_result(file))


def as_result(given: Result | File) -> Result:
    return given if isinstance(given, Result) else Result(_engine.load_results(Path(given)))


def _usable(result: Result) -> Result:
    if not result.converged:
        raise EstimationError(result)
    return result
