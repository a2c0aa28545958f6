"""Biogeme: every family, on its JAX engine, with no files written and with Halton draws made beforehand."""

from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
import pandas as pd
from biogeme import expressions, models, nests, optimization
from biogeme.biogeme import BIOGEME
from biogeme.database import Database
from biogeme.draws import RandomNumberGeneratorTuple
from biogeme.parameters import Parameters
from jax.core import Tracer
from scipy import stats

from problem import GRADIENT_TOLERANCE, Array, Estimator, Fit, Ordered, Problem

SETTINGS = {
    "Newton": {"optimization_algorithm": "simple_bounds"},
    "L-BFGS": {"optimization_algorithm": "scipy", "calculating_second_derivatives": "never"},
}
QUICK_SETTINGS: dict[str, dict[str, Any]] = {
    "quick L-BFGS": {"optimization_algorithm": "scipy"},
    "quick L-BFGS, Hessian by differences": {
        "optimization_algorithm": "scipy",
        "calculating_second_derivatives": "finite_differences",
    },
    "quick Newton": {"optimization_algorithm": "simple_bounds", "tolerance": GRADIENT_TOLERANCE},
}


def estimators(problem: Problem) -> dict[str, Estimator]:
    _stack_long_lists_in_numpy()
    frame = pd.DataFrame(problem.wide_columns() | {"person": problem.person})
    generators = _generators(problem)

    def build(setting: dict[str, Any]) -> Any:
        database = Database("benchmark", frame)
        if problem.deviations:
            database.panel("person")
        estimator = BIOGEME(
            database,
            _log_likelihood(problem),
            parameters=Parameters(),
            random_number_generators=generators,
            number_of_draws=problem.draws,
            generate_html=False,
            generate_yaml=False,
            save_iterations=False,
            **setting,
        )
        estimator.model_name = "benchmark"
        return estimator

    def fit(setting: str) -> Fit:
        results = build(SETTINGS[setting]).estimate()
        covariance = results.get_variance_covariance_matrix(results.get_default_variance_covariance_matrix())
        return Fit(results.final_log_likelihood, np.sqrt(covariance.diagonal()))

    def quick_fit(setting: str) -> Fit:
        """With errors from the Hessian alone, which spares the loop over rows that sums the scores' outer product."""
        estimator = build(QUICK_SETTINGS[setting])
        estimates = estimator.quick_estimate().get_beta_values()
        optimum = estimator.function_evaluator.evaluate(estimates, gradient=True, hessian=True, bhhh=False)
        return Fit(optimum.function, np.sqrt(np.linalg.inv(-optimum.hessian).diagonal()))

    order = ("Newton", "L-BFGS") if len(problem.parameters) >= 50 else ("L-BFGS", "Newton")
    full: dict[str, Estimator] = {setting: partial(fit, setting) for setting in order}
    if not problem.ordered:
        return full
    _loosen_scipy(GRADIENT_TOLERANCE * len(frame))
    return {setting: partial(quick_fit, setting) for setting in QUICK_SETTINGS} | full


def _loosen_scipy(tolerance: float) -> None:
    """Biogeme has no setting for the tolerance that it gives SciPy, which is 1e-7 on the gradient of the whole sum."""
    algorithm = optimization.algorithms["scipy"]
    optimization.algorithms["scipy"] = lambda **keywords: algorithm(**keywords | {"parameters": {"gtol": tolerance}})


def _stack_long_lists_in_numpy() -> None:
    """Biogeme stacks a matrix for each observation, which JAX takes half a minute to compile for a few thousand."""
    stack: Any = jnp.stack

    def quick_stack(arrays: Any, *arguments: Any, **keywords: Any) -> Any:
        if len(arrays) < 100 or any(isinstance(array, Tracer) for array in arrays):
            return stack(arrays, *arguments, **keywords)
        return jnp.asarray(np.stack(arrays, *arguments, **keywords))

    vars(jnp)["stack"] = quick_stack


def _generators(problem: Problem) -> dict[str, Any]:
    """A Halton dimension for each random coefficient. Biogeme's own stop at three."""
    if not problem.deviations:
        return {}
    points = stats.qmc.Halton(len(problem.deviations), seed=1).random((problem.person[-1] + 1) * problem.draws)

    def serve(normals: Array, people: int, draws: int) -> Array:
        return np.resize(normals, (people, draws))

    return {
        name.upper(): RandomNumberGeneratorTuple(partial(serve, normals), "Halton")
        for name, normals in zip(problem.deviations, stats.norm.ppf(points.T), strict=True)
    }


def _log_likelihood(problem: Problem) -> Any:
    beta = {name: expressions.Beta(name, *parameter, 0) for name, parameter in problem.parameters.items()}
    utilities = _utilities(problem, beta)
    available = None if problem.available.all() else {j: expressions.Variable(f"available{j - 1}") for j in utilities}
    chosen = expressions.Variable("chosen")
    if problem.ordered:
        return _ordered_log_likelihood(problem.ordered, utilities[1], chosen)
    if problem.deviations:
        trajectory = expressions.PanelLikelihoodTrajectory(models.logit(utilities, available, chosen))
        return expressions.log(expressions.MonteCarlo(trajectory))
    if not problem.nests:
        return models.loglogit(utilities, available, chosen)

    mu = {nest.scale: expressions.Beta(f"inverse_{nest.scale}", 1, 1, 100, 0) for nest in problem.nests}
    if not any(share.factors for nest in problem.nests for share in nest.members.values()):
        plain = [nests.OneNestForNestedLogit(mu[nest.scale], [j + 1 for j in nest.members]) for nest in problem.nests]
        return models.lognested(utilities, available, nests.NestsForNestedLogit(list(utilities), tuple(plain)), chosen)
    crossed = []
    for nest in problem.nests:
        shares = {
            j + 1: sum((factor * beta[name] for name, factor in share.factors.items()), share.constant)
            for j, share in nest.members.items()
        }
        crossed.append(nests.OneNestForCrossNestedLogit(mu[nest.scale], shares))
    return models.logcnl(utilities, available, nests.NestsForCrossNestedLogit(list(utilities), tuple(crossed)), chosen)


def _ordered_log_likelihood(ordered: Ordered, index: Any, chosen: Any) -> Any:
    """The thresholds are free: from the observed shares they stay in order unaided."""
    thresholds = [expressions.Beta(f"threshold{k}", start, None, None, 0) for k, start in enumerate(ordered.thresholds)]
    family = {"logit": expressions.OrderedLogLogit, "probit": expressions.OrderedLogProbit}[ordered.link]
    return family(index, thresholds, chosen, categories=range(1, len(thresholds) + 2), enforce_order=False)


def _utilities(problem: Problem, beta: dict[str, Any]) -> dict[int, Any]:
    """By the alternative's number, from 1. Whatever is linear goes in a LinearUtility, Biogeme's fast form."""
    spread = {name: beta[sd] * expressions.Draws(f"z_{name}", name.upper()) for name, sd in problem.deviations.items()}
    linear: list[list[Any]] = [[] for _ in problem.available.T]
    other: list[list[Any]] = [[] for _ in problem.available.T]
    for t, term in enumerate(problem.terms()):
        coefficient, column = beta[term.coefficient], expressions.Variable(f"term{t}")
        if term.shape:
            other[term.alternative].append(coefficient * expressions.BoxCox(column, beta[term.shape]))
        elif term.coefficient in spread:
            other[term.alternative].append((coefficient + spread[term.coefficient]) * column)
        else:
            linear[term.alternative].append(expressions.LinearTermTuple(coefficient, column))
    utilities = {}
    for code, (products, parts) in enumerate(zip(linear, other, strict=True), start=1):
        first, *rest = [expressions.LinearUtility(products), *parts] if products else parts or [expressions.Numeric(0)]
        utilities[code] = sum(rest, first)
    return utilities
