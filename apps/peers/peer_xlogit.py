"""xlogit: multinomial and mixed logit.

Its errors come from the outer product of the scores, since its numerical Hessian takes K x K gradients.
"""

from functools import partial
from typing import Any

import xlogit

from problem import Estimator, Fit, Problem


def estimators(problem: Problem) -> dict[str, Estimator]:
    data = problem.long_columns() | {"avail": problem.long_availability(), "num_hess": False, "verbose": 0}
    if not problem.deviations:
        return {"BFGS": partial(_fit, xlogit.MultinomialLogit, data)}
    data |= {
        "panels": problem.long_person(),
        "randvars": dict.fromkeys(problem.deviations, "n"),
        "n_draws": problem.draws,
    }
    start = problem.mixed_start()
    settings: dict[str, dict[str, Any]] = {
        "BFGS from the model's start": {"init_coeff": start},
        "BFGS from a logit's estimates": {},
        "L-BFGS-B": {"init_coeff": start, "optim_method": "L-BFGS-B"},
    }
    return {name: partial(_fit, xlogit.MixedLogit, data | setting) for name, setting in settings.items()}


def _fit(family: Any, arguments: dict[str, Any]) -> Fit:
    model = family()
    model.fit(**arguments)
    return Fit(model.loglikelihood, model.stderr)
