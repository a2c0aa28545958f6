"""jaxlogit: mixed logit on JAX, in double precision, from the model's starting values."""

from functools import partial

import numpy as np
from jaxlogit.mixed_logit import ConfigData, MixedLogit

from problem import Estimator, Fit, Problem


def estimators(problem: Problem) -> dict[str, Estimator]:
    data = problem.long_columns()
    available, person = problem.long_availability(), problem.long_person()

    def fit(method: str, differences: bool) -> Fit:
        config = ConfigData(
            avail=available,
            panels=person,
            n_draws=problem.draws,
            init_coeff=problem.mixed_start(),
            optim_method=method,
            finite_diff_hessian=differences,
        )
        model = MixedLogit()
        model.fit(**data, randvars=dict.fromkeys(problem.deviations, "n"), config=config, verbose=0)
        return Fit(float(model.loglikelihood), np.asarray(model.stderr))

    return {
        f"{method}, Hessian by {'differences' if differences else 'autodiff'}": partial(fit, method, differences)
        for method, differences in (("L-BFGS-scipy", True), ("BFGS-scipy", True), ("L-BFGS-scipy", False))
    }
