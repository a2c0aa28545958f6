"""Newton's method for the multinomial logit as one would write it by hand: whole arrays, and BLAS for the Hessian."""

from functools import partial

import numpy as np

from peer_numpy_tuned import Derivatives, long_pass, newton, softmax
from problem import Array, Estimator, Problem


def estimators(problem: Problem) -> dict[str, Estimator]:
    size = len(problem.coefficients)
    if problem.long is not None:
        return {
            "whole arrays": partial(newton, partial(long_pass, problem.long, problem.chosen, len(problem.long)), size)
        }

    columns = np.stack([term.column for term in problem.wide], axis=1).astype(float)
    owners = np.array([term.alternative for term in problem.wide])
    coefficients = np.array([problem.coefficients.index(term.coefficient) for term in problem.wide])
    is_owner = owners[:, None] == np.arange(problem.available.shape[1])
    merge = np.identity(size)[coefficients]  # adds up the terms of a generic coefficient
    observed = np.where(problem.chosen[:, None] == owners, columns, 0).sum(axis=0)
    choices = np.arange(len(columns)), problem.chosen

    def derivatives(beta: Array) -> Derivatives:
        utility = np.where(problem.available, columns @ (is_owner * beta[coefficients, None]), -np.inf)
        probability = softmax(utility, axis=1)
        expected = columns * probability[:, owners]
        information = np.where(owners[:, None] == owners, expected.T @ columns, 0) - expected.T @ expected
        gradient = merge.T @ (observed - expected.sum(axis=0))
        return np.log(probability[choices]).sum(), gradient, merge.T @ information @ merge

    return {"whole arrays": partial(newton, derivatives, size)}
