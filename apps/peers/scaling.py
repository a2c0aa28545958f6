"""Rescales the columns of a choice, so that the peers' quasi-Newton methods need fewer iterations."""

from dataclasses import replace

import numpy as np

from problem import Parameter, Problem


def rescaled(problem: Problem) -> Problem:
    """Gives each column a variance of 1 within situations. The starts make up for it, so they give the same model."""
    spreads = np.sqrt(problem.cube().var(axis=1).mean(axis=0))
    spread = dict(zip(problem.coefficients, spreads.tolist(), strict=True))
    parameters = {name: _scaled(parameter, spread.get(name, 1)) for name, parameter in problem.parameters.items()}
    return replace(
        problem,
        parameters=parameters,
        wide=[term._replace(column=term.column / spread[term.coefficient]) for term in problem.wide],
        long=None if problem.long is None else problem.long / spreads,
        classes=None if problem.classes is None else problem.classes * spreads,
    )


def _scaled(parameter: Parameter, factor: float) -> Parameter:
    lower, upper = (None if bound is None else bound * factor for bound in (parameter.lower, parameter.upper))
    return Parameter(parameter.start * factor, lower, upper)
