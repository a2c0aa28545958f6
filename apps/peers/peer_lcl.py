"""lcl-choice: latent classes on JAX, by EM and then by Newton's method on the whole likelihood."""

from functools import partial

import jax.numpy as jnp
import lcl
import numpy as np
import polars as pl
from lcl import _em_alg_startup

from problem import Array, Estimator, Fit, Problem

EM_STEPS = (5, 1, 25, 2000)  # at most, before Newton's method takes over; the last is the default


def estimators(problem: Problem) -> dict[str, Estimator]:
    assert problem.classes is not None
    _start_from(problem.classes)
    long = problem.long_columns()
    keys = {"alt": long["alts"], "case": long["ids"], "panel": problem.long_person(), "choice": long["y"] == 1}
    frame = pl.DataFrame(keys | dict(zip(problem.coefficients, long["X"].T, strict=True)))
    ids = lcl.ChoiceIds(**{key: key for key in keys})
    model = lcl.LCLSpec(ids=ids, utility=problem.coefficients, classes=len(problem.classes))

    def fit(steps: int) -> Fit:
        results = lcl.fit(
            frame,
            model,
            fit_options=lcl.FitOptions(max_em_iter=steps, polish_maxiter=200),
            inference=lcl.InferenceOptions(covariance="unadjusted"),
            diagnostics=lcl.DiagnosticsOptions(check_separation=False, check_collinearity=False),
        )
        return Fit(float(results.em_res.unconditional_loglik), np.sqrt(np.diagonal(results.cov_matrix)))

    return {f"EM for at most {steps} steps, then Newton": partial(fit, steps) for steps in EM_STEPS}


def _start_from(classes: Array) -> None:
    """The package has no setting for starting values. These replace its logits on a random partition of people."""
    vars(_em_alg_startup)["_fit_starting_betas"] = lambda *_: jnp.asarray(classes.T)
