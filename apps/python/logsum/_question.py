"""What a caller may ask of a prediction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from . import _engine
from ._arguments import Scenario, as_list, as_settings, make_options
from ._data import Data, Tables, load_table, suggestion
from ._frames import POSITION, Origin
from ._prediction import Prediction


class Question(TypedDict, total=False):
    """The options of `logsum predict`.

    Attributes:
        tables: As for `estimate`.
        set: A scenario, as `{"fare": "1.1 * fare"}` or `"fare = 1.1 * fare"`, in terms of the base data. It may also
            give a parameter a number.
        keep: The rows to use, in place of the model's `data.keep`.
        where: Narrows the rows that are kept.
        by: An expression, for each of whose levels `segments` has everything again.
        surplus: The column of money to measure the scenario's change in consumer surplus in.
        total: An expression to add up by alternative, such as "1" or a fare.
        elasticities: Columns, each as "COLUMN", or "COLUMN@ALTERNATIVE" to change it for one alternative.
        effects: The same, for a change of 1.
        given: Earlier choices, like the data, to condition each person's tastes or class on.
        trips: Whether to find the trips by origin and destination.
        origin: An expression for their origin, if not that of the skims.
        ids: Further columns to carry into `probabilities`.
        individual: Whether to find each person's mean tastes and classes, given their choices, in a mixed model.
        new_labels: Whether a label that the estimation never saw may count as none of the model's texts.
        draws: For each person of a mixed model, if not as many as in the estimation.
        threads: To use, if not all.
    """

    tables: Tables
    set: Scenario
    keep: str | None
    where: str | None
    by: str | None
    surplus: str | None
    total: str | float | None
    elasticities: str | Sequence[str]
    effects: str | Sequence[str]
    given: Data
    trips: bool
    origin: str | None
    ids: str | Sequence[str]
    individual: bool
    new_labels: bool
    draws: int | None
    threads: int | None


def _as_engines(asked: Question) -> _engine.Question:
    for name in asked.keys() - Question.__annotations__.keys():
        raise TypeError(f"'{name}' is not an option.{suggestion(name, list(Question.__annotations__))}")
    question = _engine.Question()
    for name in ("keep", "where", "by", "surplus", "total", "origin"):
        setattr(question, name, None if asked.get(name) is None else str(asked.get(name)))
    question.set = as_settings(asked.get("set", ()))
    question.elasticities = as_list(asked.get("elasticities", ()))
    question.effects = as_list(asked.get("effects", ()))
    question.ids = [POSITION, *as_list(asked.get("ids", ()))]
    question.wants_rows = True
    question.wants_people = asked.get("individual", False)
    question.wants_trips = asked.get("trips", False)
    question.allows_new_labels = asked.get("new_labels", False)
    return question


def answer(model: _engine.Model, results: _engine.Results | None, data: Data, asked: Question) -> Prediction:
    """Without results, the model's starting values are its coefficients."""
    question = _as_engines(asked)
    options = make_options({"draws": asked.get("draws"), "threads": asked.get("threads")})
    wanted = _engine.columns_to_predict(model, question)
    table = load_table(model, data, wanted, options, asked.get("tables"))
    if asked.get("given") is not None:
        question.condition_on(load_table(model, asked["given"], wanted, options, asked.get("tables")))
    origin = Origin(data, table)
    return Prediction(_engine.predict(results or model, table, question, options), origin, wanted, model.input_files)
