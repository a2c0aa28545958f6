"""Biogeme: every family, on its JAX engine, with no files written and with Halton draws made beforehand."""

import math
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
from scipy import optimize, stats

import biogeme_goods
from problem import GRADIENT_TOLERANCE, Array, Estimator, Fit, Hybrid, Ordered, Problem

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
INTEGRALS = (("nodes", 16), ("nodes", 8), ("nodes", 24), ("draws", 100))  # of a hybrid model

Integral = tuple[str, int]


def estimators(problem: Problem) -> dict[str, Estimator]:
    _stack_long_lists_in_numpy()
    is_mixture = problem.classes is not None or problem.hybrid is not None
    frame = pd.DataFrame(_by_person(problem) if is_mixture else problem.wide_columns() | {"person": problem.person})
    if problem.goods:
        frame = frame.assign(**biogeme_goods.columns(problem.goods))
    generators = _generators(problem)

    def build(setting: dict[str, Any], integral: Integral = ("draws", problem.draws)) -> Any:
        database = Database("benchmark", frame)
        if problem.deviations:
            database.panel("person")
        estimator = BIOGEME(
            database,
            _log_likelihood(problem, integral),
            parameters=Parameters(),
            random_number_generators=generators,
            number_of_draws=integral[1],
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

    def mixture_fit(*integral: Integral) -> Fit:
        """With a Hessian from differences of the gradient, which alone needs no more tracing or compiling."""
        estimator = build(SETTINGS["L-BFGS"], *integral)
        results = estimator.quick_estimate()
        estimates = results.get_beta_values()

        def gradient(values: Array) -> Any:
            point = dict(zip(estimates, values, strict=True))
            return estimator.function_evaluator.evaluate(point, gradient=True, hessian=False, bhhh=False).gradient

        hessian = optimize.approx_fprime(list(estimates.values()), gradient)
        return Fit(results.final_log_likelihood, np.sqrt(np.linalg.inv(-hessian).diagonal()))

    order = ("Newton", "L-BFGS") if len(problem.parameters) >= 50 else ("L-BFGS", "Newton")
    full: dict[str, Estimator] = {setting: partial(fit, setting) for setting in order}
    if not problem.ordered and not problem.goods and not is_mixture:
        return full
    _loosen_scipy(GRADIENT_TOLERANCE * len(problem.chosen))
    if problem.hybrid:
        return {f"quick L-BFGS, {count} {kind}": partial(mixture_fit, (kind, count)) for kind, count in INTEGRALS}
    quick: dict[str, Estimator] = {setting: partial(quick_fit, setting) for setting in QUICK_SETTINGS}
    if is_mixture or problem.goods:
        quick = {"quick L-BFGS, Hessian by differences of the gradient": mixture_fit, **quick}
    return quick | full


def _by_person(problem: Problem) -> dict[str, Array]:
    """A row for each person, which Biogeme would build cell by cell. A short panel repeats its last situation."""
    counts = np.bincount(problem.person)
    first = counts.cumsum() - counts
    wide = problem.wide_columns()
    columns = {}
    for s in range(counts.max()):
        rows = first + np.minimum(s, counts - 1)
        columns[f"present_{s}"] = 1.0 * (s < counts)
        columns |= {f"{name}_{s}": column[rows] for name, column in wide.items()}
    if problem.hybrid:
        for name, column in problem.hybrid.columns().items():
            columns |= {name: np.nan_to_num(column[first]), f"has_{name}": 1.0 * np.isfinite(column[first])}
    return columns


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


def _log_likelihood(problem: Problem, integral: Integral) -> Any:
    beta = {name: expressions.Beta(name, *parameter, 0) for name, parameter in problem.parameters.items()}
    if problem.classes is not None:
        return _class_log_likelihood(problem, problem.classes)
    if problem.hybrid:
        return _hybrid_log_likelihood(problem, problem.hybrid, beta, integral)
    utilities, available = _utilities(problem, beta), _availability(problem)
    chosen = expressions.Variable("chosen")
    if problem.goods:
        return biogeme_goods.formulas(problem.goods, utilities, beta)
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


def _class_log_likelihood(problem: Problem, classes: Array) -> Any:
    weights = [expressions.exp(_free(f"share{c}", 0)) if c else expressions.Numeric(1) for c in range(len(classes))]
    parts = []
    for c, starts in enumerate(classes.tolist()):
        beta = {name: _free(f"{name}_{c}", start) for name, start in zip(problem.coefficients, starts, strict=True)}
        parts.append(weights[c] * expressions.exp(expressions.MultipleSum(_log_choices(problem, beta, {}))))
    return expressions.log(expressions.MultipleSum(parts) / expressions.MultipleSum(weights))


def _hybrid_log_likelihood(problem: Problem, hybrid: Hybrid, beta: dict[str, Any], integral: Integral) -> Any:
    kind, count = integral

    def value(factor: str | float) -> Any:
        return beta[factor] if isinstance(factor, str) else expressions.Numeric(factor)

    causes = [
        expressions.LinearTermTuple(beta[cause.coefficient], expressions.Variable(f"cause{c}"))
        for c, cause in enumerate(hybrid.causes)
    ]
    z = expressions.RandomVariable("z") if kind == "nodes" else expressions.Draws("z", "NORMAL_MLHS_ANTI")
    latent = expressions.LinearUtility(causes) + value(hybrid.deviation) * z
    logs = _log_choices(problem, beta, {j + 1: value(effect) * latent for j, effect in hybrid.effects.items()})
    for i, indicator in enumerate(hybrid.indicators):
        answer, index = expressions.Variable(f"answer{i}"), value(indicator.loading) * latent
        if indicator.ordered:
            logs.append(_ordered_log_likelihood(indicator.ordered, index, answer, f"answer{i}_threshold"))
        else:
            scale = value(indicator.scale)
            residual = (answer - value(indicator.intercept) - index) / scale
            density = -0.5 * residual * residual - expressions.log(scale * math.sqrt(math.tau))
            logs.append(expressions.Variable(f"has_answer{i}") * density)
    joint = expressions.exp(expressions.MultipleSum(logs))
    mean = expressions.IntegrateNormal(joint, "z", count) if kind == "nodes" else expressions.MonteCarlo(joint)
    return expressions.log(mean)


def _log_choices(problem: Problem, beta: dict[str, Any], extras: dict[int, Any]) -> list[Any]:
    """The log probability of each of a person's choices, with the extras added to their alternatives' utilities."""
    counts = np.bincount(problem.person)
    logs = []
    for s in range(counts.max()):
        utilities = _utilities(problem, beta, f"_{s}")
        utilities |= {code: utilities[code] + extra for code, extra in extras.items()}
        log = models.loglogit(utilities, _availability(problem, f"_{s}"), expressions.Variable(f"chosen_{s}"))
        logs.append(log if s < counts.min() else expressions.Variable(f"present_{s}") * log)
    return logs


def _availability(problem: Problem, suffix: str = "") -> dict[int, Any] | None:
    if problem.available.all():
        return None
    return {j + 1: expressions.Variable(f"available{j}{suffix}") for j in range(problem.available.shape[1])}


def _free(name: str, start: float) -> Any:
    return expressions.Beta(name, start, None, None, 0)


def _ordered_log_likelihood(ordered: Ordered, index: Any, chosen: Any, name: str = "threshold") -> Any:
    """The thresholds are free: from the observed shares they stay in order unaided."""
    thresholds = [_free(f"{name}{k}", start) for k, start in enumerate(ordered.thresholds)]
    family = {"logit": expressions.OrderedLogLogit, "probit": expressions.OrderedLogProbit}[ordered.link]
    return family(index, thresholds, chosen, categories=range(1, len(thresholds) + 2), enforce_order=False)


def _utilities(problem: Problem, beta: dict[str, Any], suffix: str = "") -> dict[int, Any]:
    """By the alternative's number, from 1. Whatever is linear goes in a LinearUtility, Biogeme's fast form."""
    spread = {name: beta[sd] * expressions.Draws(f"z_{name}", name.upper()) for name, sd in problem.deviations.items()}
    linear: list[list[Any]] = [[] for _ in problem.available.T]
    other: list[list[Any]] = [[] for _ in problem.available.T]
    for t, term in enumerate(problem.terms()):
        coefficient, column = beta[term.coefficient], expressions.Variable(f"term{t}{suffix}")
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
