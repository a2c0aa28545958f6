"""Larch: logit and nested logit on Numba, compiled on a few rows before the clock starts, and latent classes on JAX."""

from functools import partial
from typing import Any

import larch
import numpy as np
import pandas as pd

from problem import GRADIENT_TOLERANCE, Estimator, Fit, Problem

OPTIONS = {"bhhh": {}, "slsqp": {"ftol": 1e-9, "maxiter": 1000}}  # by default SLSQP stops short of the optimum


def estimators(problem: Problem) -> dict[str, Estimator]:
    data = _dataset(problem)
    if problem.classes is not None:
        return _class_estimators(problem, data)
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
    if problem.size:
        columns["available"] = (axes, problem.available.astype(np.int8))
        columns["first"] = (axes, np.repeat(1.0 * problem.size.first, situations, axis=0))
        columns["second"] = (axes, np.repeat(1.0 * problem.size.second, situations, axis=0))
    data = larch.Dataset(columns, coords={"situation": np.arange(situations), "alternative": codes})
    data.dc.CASEID, data.dc.ALTID = axes
    return data


def _model(problem: Problem, data: Any, suffix: str = "") -> Any:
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
        model.utility_ca = sum(
            larch.P(name + suffix) * larch.X(f"term{k}") for k, name in enumerate(problem.coefficients)
        )
        model.choice_ca_var = "picked"
        model.availability_any = True
    if problem.size:
        model.quantity_ca = larch.P("zero") * larch.X("first") + larch.P(problem.size.weight) * larch.X("second")
        model.quantity_scale = problem.size.scale
        model.availability_ca_var = "available"
        model.lock_value("zero", 0)
    for nest in problem.nests:
        model.graph.new_node(parameter=nest.scale, children=[j + 1 for j in nest.members])
    return model


def _fit(problem: Problem, data: Any, method: str) -> Fit:
    model = _model(problem, data)
    result = model.maximize_loglike(method=method, options=dict(OPTIONS[method]), stderr=True, quiet=True)
    return Fit(result.loglike, np.asarray(model.pstderr))


def _class_estimators(problem: Problem, data: Any) -> dict[str, Estimator]:
    """All runs share one model, because Larch keeps what it has traced and compiled there."""
    assert problem.classes is not None
    # Only Numba needs these arrays, and Larch fails to size them for a panel's membership model.
    larch.Model._rebuild_work_arrays = lambda *_, **__: None
    codes = range(1, len(problem.classes) + 1)
    data["person"] = ("situation", problem.person)
    membership = larch.Model()
    for code in codes[1:]:
        membership.utility_co[code] = larch.P(f"share{code}")
    logits = {code: _model(problem, data, suffix=f"_{code}") for code in codes}
    model = larch.LatentClass(membership, logits, datatree=data, groupid="person", float_dtype=np.float64)
    model.unmangle()
    starts = {f"{problem.coefficients[k]}_{c + 1}": start for (c, k), start in np.ndenumerate(problem.classes)}

    def fit(method: str, options: dict[str, float]) -> Fit:
        model.pvals = np.array([starts.get(name, 0) for name in model.pnames])
        result = model.jax_maximize_loglike(method=method, options=options, stderr=True, quiet=True)
        return Fit(float(result.loglike), result.stderr)

    gradient = GRADIENT_TOLERANCE * len(problem.chosen)
    methods: dict[str, dict[str, float]] = {
        "L-BFGS-B": {"gtol": gradient, "maxcor": 50},
        "BFGS": {"gtol": gradient},
        "SLSQP": {"maxiter": 1000},
    }
    return {method: partial(fit, method, options) for method, options in methods.items()}
