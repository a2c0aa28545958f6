"""A model applied to data."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from . import _engine
from ._frames import INTERVAL, Origin, estimates, records
from ._report import Figure, Report


class Prediction(Report[_engine.Prediction]):
    """Shares, elasticities and probabilities: of the scenario, if there is one.

    The log likelihoods are NaN unless the data has choices and there is no scenario.
    """

    observations = Figure[int]()
    log_likelihood = Figure[float]()
    null_log_likelihood = Figure[float]()
    notes = Figure[list[str]]()

    def __init__(self, held: _engine.Prediction, origin: Origin, columns: Sequence[_engine.ColumnRequest]) -> None:
        super().__init__(held)
        self._origin = origin
        self._has_id_called_row = any(column.is_id and column.name == "row" for column in columns)

    @property
    def shares(self) -> pd.DataFrame:
        """Each alternative's weighted mean probability with its 95 % interval, and the `observed` share if any.

        A scenario adds the `base` share, and the `change` with its interval.
        """
        return _shares(self._held, "alternative")

    @property
    def outcomes(self) -> dict[str, pd.DataFrame]:
        """For each of the model's `[outcomes]`, the same by level. A continuous one has a single row, `mean`."""
        return {part.name: _shares(part, "level") for part in self._held.outcomes}

    @property
    def logsum(self) -> pd.Series[float]:
        """The weighted mean logsum, with the same figures as a share."""
        held = self._held
        frame = estimates([held.outcome.logsum], INTERVAL, "name")
        if held.base and held.change:
            _add_scenario(frame, [held.base.logsum], [held.change.logsum])
        return frame.iloc[0]

    @property
    def elasticities(self) -> pd.DataFrame:
        """By column and alternative: the relative change in the share, for a relative change of the column."""
        return _elasticities(self._held, "alternative")

    @property
    def outcome_elasticities(self) -> dict[str, pd.DataFrame]:
        """For each of the model's `[outcomes]`, the same by column and level."""
        return {part.name: _elasticities(part, "level") for part in self._held.outcomes}

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """For each row kept, under the data's index: ids, `p_NAME` (or in long data `probability`) and `logsum`."""
        table = self._held.rows
        assert table is not None
        # The index stands for the engine's row number, which follows any id of the same name.
        called_row = [position for position, name in enumerate(table.held_names) if name == "row"]
        return self._origin.rows(table, without=called_row[1:] if self._has_id_called_row else called_row)

    @cached_property
    def individual(self) -> pd.DataFrame:
        """Each person's mean tastes, given the person's choices."""
        if self._held.people is None:
            raise _engine.InputError("Individual tastes need predict(..., individual=True).")
        return self._origin.people(self._held.people)


def _shares(part: _engine.PredictedPart, what: str) -> pd.DataFrame:
    frame = estimates(part.outcome.shares, INTERVAL, what)
    if part.observed and part.outcome.shares:
        frame["observed"] = [count / part.total_weight for count in part.observed]
    if part.base and part.change:
        _add_scenario(frame, part.base.shares, part.change.shares)
    return frame


def _elasticities(part: _engine.PredictedPart, what: str) -> pd.DataFrame:
    pairs = [(each.column, share) for each in part.elasticities for share in each.shares]
    levels = [[column for column, _ in pairs], [share.name for _, share in pairs]]
    index = pd.MultiIndex.from_arrays(levels, names=["column", what])
    return records((share for _, share in pairs), INTERVAL, index)


def _add_scenario(frame: pd.DataFrame, base: list[_engine.Estimate], change: list[_engine.Estimate]) -> None:
    frame["base"] = [each.value for each in base]
    frame["change"] = [each.value for each in change]
    frame["change_low"] = [each.low for each in change]
    frame["change_high"] = [each.high for each in change]
