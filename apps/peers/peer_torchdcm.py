"""TorchDCM: ordered and hybrid models on the CPU, in double precision, by L-BFGS on automatic derivatives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torchdcm

from problem import GRADIENT_TOLERANCE, Estimator, Fit, Hybrid, Problem

MODELS = {"logit": torchdcm.OrderedLogit, "probit": torchdcm.OrderedProbit}
DRAWS = (100, 50, 200)


def estimators(problem: Problem) -> dict[str, Estimator]:
    data, models = _hybrid(problem, problem.hybrid) if problem.hybrid else _ordered(problem)

    def fit(model: Callable[..., Any], threads: int, iterations: int = 1000) -> Fit:
        torch.set_num_threads(threads)
        results = model(max_iter=iterations, tolerance_grad=GRADIENT_TOLERANCE * len(problem.chosen)).fit(data)
        return Fit(results.loglike, results.bse)

    settings = {"one thread": 1, "all threads": torch.get_num_threads()}
    fit(next(iter(models.values())), threads=1, iterations=1)  # PyTorch imports much of itself on first use
    return {
        f"{name}, {label}": partial(fit, model, threads)
        for name, model in models.items()
        for label, threads in settings.items()
    }


def _ordered(problem: Problem) -> tuple[Any, dict[str, Callable[..., Any]]]:
    assert problem.ordered is not None
    link, thresholds = problem.ordered
    situations, levels = problem.available.shape
    data = torchdcm.OrderedChoiceDataset(
        y=torch.as_tensor(problem.chosen),
        x={term.coefficient: torch.as_tensor(term.column) for term in problem.wide},
        weights=torch.ones(situations, dtype=torch.float64),
        categories=list(range(levels)),
    )
    index = sum(torchdcm.Beta(name, problem.parameters[name].start) * name for name in problem.coefficients)
    return data, {"L-BFGS": partial(MODELS[link], index, thresholds)}


def _hybrid(problem: Problem, hybrid: Hybrid) -> tuple[Any, dict[str, Callable[..., Any]]]:
    """For normal indicators, without a panel."""

    def scalar(factor: str | float) -> Any:
        return torchdcm.Beta(factor, problem.parameters[factor].start) if isinstance(factor, str) else factor

    def sigma(factor: str | float) -> dict[str, Any]:
        if isinstance(factor, str):
            return {"sigma_name": factor, "sigma_init": problem.parameters[factor].start, "sigma_fixed": False}
        return {"sigma_init": factor, "sigma_fixed": True}

    utilities = torchdcm.UtilitySpec()
    for j in range(problem.available.shape[1]):
        names = [term.coefficient for term in problem.wide if term.alternative == j]
        utilities.utility(str(j), sum(scalar(name) * name for name in names))
    causes = {f"cause{c}": scalar(cause.coefficient) for c, cause in enumerate(hybrid.causes)}
    model = partial(
        torchdcm.HybridChoiceModel,
        utilities,
        latent_variables=[torchdcm.LatentVariable("latent", coefficients=causes, **sigma(hybrid.deviation))],
        choice_effects=[torchdcm.ChoiceLatentEffect(str(j), "latent", scalar(b)) for j, b in hybrid.effects.items()],
        indicators=[
            torchdcm.ContinuousIndicator(
                f"answer{i}", "latent", scalar(each.intercept), scalar(each.loading), **sigma(each.scale)
            )
            for i, each in enumerate(hybrid.indicators)
        ],
    )
    return _choices(problem, hybrid), {f"L-BFGS, {n} draws": partial(model, draws=_quantiles(n)) for n in DRAWS}


def _choices(problem: Problem, hybrid: Hybrid) -> Any:
    situations, alternatives = problem.available.shape
    long = problem.long_columns()
    return torchdcm.ChoiceDataset(
        obs_ptr=torch.arange(situations + 1) * alternatives,
        alt_id=torch.as_tensor(long["alts"]),
        chosen_row=torch.as_tensor(np.flatnonzero(long["y"])),
        x_alt=dict(zip(problem.coefficients, torch.as_tensor(long["X"].T.copy()), strict=True)),
        weights=torch.ones(situations, dtype=torch.float64),
        availability=torch.as_tensor(problem.available.ravel()),
        obs_ids=list(range(situations)),
        alt_names=[str(j) for j in range(alternatives)],
        x_obs={name: torch.as_tensor(column) for name, column in hybrid.columns().items()},
    )


def _quantiles(count: int) -> Any:
    """All people share TorchDCM's draws, which have equal weights. Even quantiles do far better than random ones."""
    points = torch.special.ndtri((torch.arange(count, dtype=torch.float64) + 0.5) / count)
    return (points / points.std(correction=0))[:, None]
