"""Biogeme's MDCEV. As a program it times a forecast: biogeme_goods.py PROBLEM RESULTS DRAWS SECONDS."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from biogeme import expressions
from biogeme.database import Database
from biogeme.mdcev import GammaProfile
from scipy import special

from problem import Array, Goods, Problem


def columns(goods: Goods) -> dict[str, Array]:
    """`constant` is what Biogeme's density lacks: (M - 1)!, and the step from spending to amounts."""
    consumed = goods.spending > 0
    count = consumed.sum(axis=1)
    found = {f"spent{j}": column for j, column in enumerate(goods.spending.T)}
    found |= {f"price{j}": column for j, column in enumerate(goods.prices.T)}
    constant = special.gammaln(count) + np.log(goods.prices, where=consumed, out=np.zeros(consumed.shape)).sum(axis=1)
    return found | {"count": 1.0 * count, "constant": constant, "weight": goods.weight}


def formulas(goods: Goods, utilities: dict[int, Any], beta: dict[str, Any]) -> dict[str, Any]:
    prices = {code: expressions.Variable(f"price{code - 1}") for code in utilities}
    model = _profile(goods, utilities, beta, None if np.all(goods.prices == 1) else prices)
    spent = {code: expressions.Variable(f"spent{code - 1}") for code in utilities}
    log_density = model.loglikelihood(expressions.Variable("count"), spent) + expressions.Variable("constant")
    return {"log_like": log_density, "weight": expressions.Variable("weight")}


def _profile(goods: Goods, utilities: dict[int, Any], beta: dict[str, Any], prices: dict[int, Any] | None) -> Any:
    gammas = dict.fromkeys(utilities) | {code: beta[name] for code, name in zip(utilities, goods.gammas, strict=False)}
    return GammaProfile("benchmark", utilities, gammas, scale_parameter=beta[goods.scale], prices=prices)


def forecast_seconds(problem: Problem, estimates: dict[str, float], draws: int, limit: float) -> float:
    """For everybody, from as many people as fit in the limit. Their utilities are worked out before the clock starts."""
    goods = problem.goods
    assert goods is not None
    beta = {name: expressions.Numeric(value) for name, value in estimates.items()}
    beta[goods.scale] = expressions.Numeric(1 / estimates[goods.scale])
    people, count = goods.spending.shape
    utilities = np.zeros((people, count))
    for term in problem.wide:
        utilities[:, term.alternative] += estimates[term.coefficient] * term.column
    row = Database("person", pd.DataFrame({"unused": [0.0]}))
    generator = np.random.default_rng(1)
    seconds: list[float] = []
    while sum(seconds) < limit and len(seconds) < people:
        person = len(seconds)
        own = dict(
            enumerate(utilities[person].tolist())
        )  # From 0: Biogeme takes the outside good's position for its key.
        prices = {code: expressions.Numeric(price) for code, price in enumerate(goods.prices[person].tolist())}
        model = _profile(goods, {code: expressions.Numeric(value) for code, value in own.items()}, beta, prices)
        model.calculate_baseline_utility = lambda alternative_id, one_observation, own=own: own[alternative_id]
        errors = generator.gumbel(size=(draws, count))
        start = time.perf_counter()
        model.forecast(row, goods.spending[person].sum(), [errors])
        seconds.append(time.perf_counter() - start)
    return float(people * np.mean(seconds))


if __name__ == "__main__":
    found = {entry["name"]: entry["value"] for entry in json.loads(Path(sys.argv[2]).read_text())["parameters"]}
    print(forecast_seconds(Problem.load(Path(sys.argv[1])), found, int(sys.argv[3]), float(sys.argv[4])))
