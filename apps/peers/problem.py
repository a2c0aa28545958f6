"""A model and its data as plain arrays: what every peer starts from."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

GRADIENT_TOLERANCE = 1e-4  # a row, on standardised columns: looser than the peers' defaults, and close enough to agree


class Fit(NamedTuple):
    log_likelihood: float
    standard_errors: Array


Estimator = Callable[[], Fit]


class Parameter(NamedTuple):
    start: float
    lower: float | None
    upper: float | None


class Term(NamedTuple):
    """A coefficient times a column in one alternative's utility. With a shape, the column is Box-Cox transformed."""

    alternative: int
    coefficient: str
    column: Array
    shape: str | None = None


class Share(NamedTuple):
    """An alternative's share in a nest: a constant, plus parameters times their factors."""

    constant: float
    factors: dict[str, float]


class Nest(NamedTuple):
    scale: str  # the parameter lambda
    members: dict[int, Share]


class Ordered(NamedTuple):
    """An ordered outcome. Its levels are the alternatives, and its index is the utility of the first."""

    link: str  # logit or probit
    thresholds: list[float]  # to start from


class Indicator(NamedTuple):
    """A measurement of the latent variable, either normal or ordered. A string names a parameter."""

    answers: Array  # N, NaN where missing; ordered levels count from 1
    intercept: str | float
    loading: str | float
    scale: str | float
    ordered: Ordered | None


class Hybrid(NamedTuple):
    """One normal latent variable for each person, which enters utilities and indicators."""

    causes: list[Term]  # their sum is its mean
    deviation: str | float
    effects: dict[int, str | float]  # by alternative
    indicators: list[Indicator]

    def columns(self) -> dict[str, Array]:
        """A row for each situation: `cause0`... and `answer0`..."""
        causes = {f"cause{c}": cause.column for c, cause in enumerate(self.causes)}
        return causes | {f"answer{i}": indicator.answers for i, indicator in enumerate(self.indicators)}


class Goods(NamedTuple):
    """What N people spent on J goods. A good beyond the last γ is the outside good."""

    spending: Array  # N x J
    prices: Array  # N x J
    gammas: list[str]
    scale: str
    weight: Array  # N, with a mean of 1


class Size(NamedTuple):
    """The term scale * log(first + exp(weight) * second), with a value of each column for each zone."""

    scale: str
    weight: str
    first: Array
    second: Array


@dataclass(frozen=True)
class Problem:
    """N situations of J alternatives, numbered from 0, with utilities in K coefficients."""

    parameters: dict[str, Parameter]
    coefficients: list[str]
    chosen: Array  # N
    available: Array  # N x J
    person: Array  # N, ascending from 0
    wide: list[Term]  # from wide data
    long: Array | None  # N x J x K, from long data
    nests: list[Nest]
    deviations: dict[str, str]  # for each normally distributed coefficient, its standard deviation
    draws: int
    ordered: Ordered | None
    classes: Array | None  # C x K: where the coefficients of each latent class start, with equal shares
    hybrid: Hybrid | None
    goods: Goods | None
    size: Size | None

    def terms(self) -> list[Term]:
        """The utilities as columns, whatever the form of the data."""
        if self.long is None:
            return self.wide
        alternatives = range(self.available.shape[1])
        return [Term(j, name, self.long[:, j, k]) for j in alternatives for k, name in enumerate(self.coefficients)]

    def cube(self) -> Array:
        """The utilities as N x J x K, whatever the form of the data."""
        if self.long is not None:
            return self.long
        cube = np.zeros((*self.available.shape, len(self.coefficients)))
        for term in self.wide:
            cube[:, term.alternative, self.coefficients.index(term.coefficient)] = term.column
        return cube

    def wide_columns(self) -> dict[str, Array]:
        """A row for each situation: `term0`... in the order of `terms`, `available0`... and `chosen`, from 1."""
        columns = {f"term{t}": term.column for t, term in enumerate(self.terms())}
        columns |= {f"available{j}": column for j, column in enumerate(self.available.T)}
        columns["chosen"] = self.chosen + 1
        return {name: column.astype(float) for name, column in columns.items()}

    def long_columns(self) -> dict[str, Any]:
        """A row for each alternative, under the names that xlogit and jaxlogit both give their arguments."""
        situations, alternatives = self.available.shape
        return {
            "X": self.cube().reshape(situations * alternatives, -1),
            "y": (self.chosen[:, None] == np.arange(alternatives)).ravel().astype(int),
            "varnames": self.coefficients,
            "alts": np.tile(np.arange(alternatives), situations),
            "ids": np.arange(situations).repeat(alternatives),
        }

    def long_availability(self) -> Array | None:
        return None if self.available.all() else self.available.ravel().astype(float)

    def long_person(self) -> Array:
        return self.person.repeat(self.available.shape[1])

    def mixed_start(self) -> Array:
        """The starting values of the coefficients, and then of their standard deviations."""
        deviations = [self.deviations[name] for name in self.coefficients if name in self.deviations]
        return np.array([self.parameters[name].start for name in self.coefficients + deviations], float)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            pickle.dump(self, file, protocol=5)

    @staticmethod
    def load(path: Path) -> "Problem":
        with path.open("rb") as file:
            problem: Problem = pickle.load(file)
        return problem
