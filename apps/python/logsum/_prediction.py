"""A model applied to data."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from . import _engine
from ._data import File
from ._frames import INTERVAL, Origin, estimates, records
from ._report import Figure, Report, apart_from, write_apart


class Segment:
    """The figures for some rows: of the scenario, if there is one.

    Each frame has a 95 % interval. A scenario adds the `base`, and the `change` with its interval.
    """

    def __init__(self, choice: _engine.PredictedPart, outcomes: Sequence[_engine.PredictedPart]) -> None:
        self._choice = choice
        self._outcomes = outcomes

    @property
    def shares(self) -> pd.DataFrame:
        """Each alternative's weighted mean probability, and the `observed` share if any."""
        return _shares(self._choice, "alternative")

    @property
    def amounts(self) -> pd.DataFrame:
        """Where people choose amounts, each good's weighted mean."""
        return self.shares if self._choice.outcome.participation else self.participation

    @property
    def participation(self) -> pd.DataFrame:
        """Where people choose amounts, the share who consume each good."""
        return _with_scenario(self._choice, "participation", "alternative")

    @property
    def totals(self) -> pd.DataFrame:
        """By alternative, the sum of weight times probability times the `total` that was asked for."""
        return _with_scenario(self._choice, "totals", "alternative")

    @property
    def outcomes(self) -> dict[str, pd.DataFrame]:
        """For each of the model's `[outcomes]`, the shares by level. A continuous one has a single row, `mean`."""
        return {part.name: _shares(part, "level") for part in self._outcomes}

    @property
    def logsum(self) -> pd.Series[float]:
        """The weighted mean logsum."""
        return _with_scenario(self._choice, "logsum", "name").iloc[0]

    @property
    def surplus(self) -> pd.Series[float]:
        """The mean change in consumer surplus. It is NaN, with a note, where it has no meaning."""
        if self._choice.surplus is None:
            raise _engine.InputError("There is no surplus. It needs predict(..., set=..., surplus=COLUMN).")
        return estimates([self._choice.surplus], INTERVAL, "name").iloc[0]

    @property
    def elasticities(self) -> pd.DataFrame:
        """By column and alternative: the relative change in the share, for a relative change of the column."""
        return _responses(self._choice.elasticities, "alternative")

    @property
    def effects(self) -> pd.DataFrame:
        """By column and alternative: the change in the share, for a change of 1 in the column."""
        return _responses(self._choice.effects, "alternative")

    @property
    def outcome_elasticities(self) -> dict[str, pd.DataFrame]:
        """For each of the model's `[outcomes]`, the elasticities by column and level."""
        return {part.name: _responses(part.elasticities, "level") for part in self._outcomes}

    @property
    def outcome_effects(self) -> dict[str, pd.DataFrame]:
        """For each of the model's `[outcomes]`, the effects by column and level."""
        return {part.name: _responses(part.effects, "level") for part in self._outcomes}


class Prediction(Report[_engine.Prediction], Segment):
    """The figures for all rows, and the tables behind them.

    The log likelihoods are NaN unless the data has choices and there is no scenario.
    """

    observations = Figure[int]()
    log_likelihood = Figure[float]()
    null_log_likelihood = Figure[float]()
    notes = Figure[list[str]]()

    def __init__(
        self, held: _engine.Prediction, origin: Origin, columns: Sequence[_engine.ColumnRequest], inputs: Sequence[str]
    ) -> None:
        Report.__init__(self, held)
        Segment.__init__(self, held, held.outcomes)
        self._origin = origin
        self._inputs = inputs
        self._has_id_called_row = any(column.is_id and column.name == "row" for column in columns)

    @cached_property
    def segments(self) -> dict[str, Segment]:
        """The figures again for each level of `by`."""
        outcomes = [part.segments for part in self._outcomes]
        choices = self._choice.segments or [self._choice] * len(outcomes[0] if outcomes else [])
        parts = zip(choices, *outcomes, strict=True)
        return {own[-1].level: Segment(own[0], own[1:]) for own in parts}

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
        return self._origin.people(_asked_for(self._held.people, "Individual tastes need", "individual"))

    @cached_property
    def trips(self) -> pd.DataFrame:
        """The trips by origin and destination. `.trips.unstack()` makes them a matrix."""
        return self._origin.keyed(_asked_for(self._held.trips, "Trips need", "trips"), ["origin", "destination"])

    @cached_property
    def origins(self) -> pd.DataFrame:
        """The trips from each origin, and their mean logsum."""
        return self._origin.keyed(_asked_for(self._held.origins, "Origins need", "trips"), ["origin"])

    def save_trips(self, file: File) -> None:
        """Write the trips as CSV or, if the name ends in .omx, as OMX."""
        _engine.write_table(_asked_for(self._held.trips, "Trips need", "trips"), apart_from(self._inputs, Path(file)))

    def save_html(self, file: File) -> None:
        """Write the report as one self-contained page, with plots."""
        write_apart(Path(file), self._held.to_html(), self._inputs)


def _asked_for(table: _engine.Table | None, what_needs: str, option: str) -> _engine.Table:
    if table is None:
        raise _engine.InputError(f"{what_needs} predict(..., {option}=True).")
    return table


def _with_scenario(part: _engine.PredictedPart, figure: str, what: str) -> pd.DataFrame:
    def listed(outcome: _engine.Outcome) -> list[_engine.Estimate]:
        own = getattr(outcome, figure)
        return own if isinstance(own, list) else [own]

    frame = estimates(listed(part.outcome), INTERVAL, what)
    if part.base and part.change:
        frame["base"] = [each.value for each in listed(part.base)]
        for column, field in (("change", "value"), ("change_low", "low"), ("change_high", "high")):
            frame[column] = [getattr(each, field) for each in listed(part.change)]
    return frame


def _shares(part: _engine.PredictedPart, what: str) -> pd.DataFrame:
    frame = _with_scenario(part, "shares", what)
    if part.observed:
        frame["observed"] = [count / part.total_weight for count in part.observed]
    return frame


def _responses(responses: Sequence[_engine.Elasticity], what: str) -> pd.DataFrame:
    pairs = [(each.column, share) for each in responses for share in each.shares]
    levels = [[column for column, _ in pairs], [share.name for _, share in pairs]]
    index = pd.MultiIndex.from_arrays(levels, names=["column", what])
    return records((share for _, share in pairs), INTERVAL, index)
