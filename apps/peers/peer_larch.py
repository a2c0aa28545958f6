"""Larch: multinomial and nested logit on its Numba engine, which is compiled on a few rows before the clock starts."""

from functools import partial
from typing import Any

import larch
import numpy as np
import pandas as pd

from problem import Estimator, Fit, Problem

OPTIONS = {"bhhh": {}, "slsqp": {"ftol": 1e-9, "maxiter": 1000}}  # by default SLSQP stops short of the optimum


def estimators(problem: Problem) -> dict[str, Estimator]:
    data = _dataset(problem)
    sample = _model(problem, data.isel(situation=slice(100)))
    sample.loglike()
    sample.d_loglike()
    sample.bhhh()
    return {method: partial(_fit, problem, data, method) for method in OPTIONS}


def _dataset(problem: Problem) -> Any:
    situations, alternatives = problem.available.shape
    codes = np.arange(1, alternatives + 1)
    if problem.long is None:
        frame = pd.DataFrame(problem.wide_columns()).rename_axis("situation")
        return larch.Dataset.construct.from_idco(frame, alts={int(code): f"option{code}" for code in codes})
    axes = ("situation", "alternative")
    columns = {f"term{k}": (axes, problem.long[:, :, k].copy()) for k in range(len(problem.coefficients))}
    columns["picked"] = (axes, (codes == problem.chosen[:, None] + 1).astype(float))
    data = larch.Dataset(columns, coords={"situation": np.arange(situations), "alternative": codes})
    data.dc.CASEID, data.dc.ALTID = axes
    return data


def _model(problem: Problem, data: Any) -> Any:
    model = larch.Model(data, compute_engine="numba")
    if problem.long is None:
        utilities: dict[int, list[Any]] = {}
        for t, term in enumerate(problem.wide):
            utilities.setdefault(term.alternative + 1, []).append(larch.P(term.coefficient) * larch.X(f"term{t}"))
        for code, terms in utilities.items():
            model.utility_co[code] = sum(terms)
        model.choice_co_code = "chosen"
        model.availability_co_vars = {j + 1: f"available{j}" for j in range(problem.available.shape[1])}
    else:
        model.utility_ca = sum(larch.P(name) * larch.X(f"term{k}") for k, name in enumerate(problem.coefficients))
        model.choice_ca_var = "picked"
        model.availability_any = True
    for nest in problem.nests:
        model.graph.new_node(parameter=nest.scale, children=[j + 1 for j in nest.members])
    return model


def _fit(problem: Problem, data: Any, method: str) -> Fit:
    model = _model(problem, data)
    result = model.maximize_loglike(method=method, options=dict(OPTIONS[method]), stderr=True, quiet=True)
    return Fit(result.loglike, np.asarray(model.pstderr))
