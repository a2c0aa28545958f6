"""statsmodels: ordered logit and probit with OrderedModel, which starts its thresholds from the observed shares.

Its errors come from the outer product of the scores, since its numerical Hessian takes 2 K x K log likelihoods.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_fprime

from problem import GRADIENT_TOLERANCE, Array, Estimator, Fit, Problem

SETTINGS: dict[str, dict[str, Any]] = {
    "L-BFGS": {"method": "lbfgs", "pgtol": GRADIENT_TOLERANCE, "approx_grad": False, "epsilon": None},
    "BFGS": {"method": "bfgs", "gtol": GRADIENT_TOLERANCE},
    "Newton": {"method": "newton", "tol": 1e-2},
}


def estimators(problem: Problem) -> dict[str, Estimator]:
    assert problem.ordered is not None
    link = problem.ordered.link
    columns = np.stack([term.column for term in problem.wide]).T

    def fit(setting: str) -> Fit:
        model = OrderedModel(problem.chosen, columns, distr=link, hasconst=False)
        model.cdf, model.pdf = DISTRIBUTIONS[link]
        model.score_obs = partial(_scores, model)
        model.score = lambda parameters: model.score_obs(parameters).sum(axis=0)
        results = model.fit(disp=False, skip_hessian=True, **SETTINGS[setting])
        return Fit(results.llf, results.bsejac)

    return {setting: partial(fit, setting) for setting in SETTINGS}


def _scores(model: Any, parameters: Array) -> Array:
    """OrderedModel takes differences in every parameter, though it has analytic scores for the coefficients."""
    coefficients, thresholds = np.split(parameters, [model.k_vars])
    differences = approx_fprime(thresholds, lambda moved: model.loglikeobs(np.append(coefficients, moved)))
    return np.hstack([model.score_obs_(parameters), differences])


def _logistic_density(x: Array) -> Any:
    probability = special.expit(x)
    return probability * (1 - probability)


def _normal_density(x: Array) -> Any:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


# Distribution and density, without the checks of arguments on which scipy.stats spends most of its time.
DISTRIBUTIONS: dict[str, tuple[Callable[[Array], Any], ...]] = {
    "logit": (special.expit, _logistic_density),
    "probit": (special.ndtr, _normal_density),
}
