"""TorchDCM: ordered logit and probit on the CPU, in double precision, by L-BFGS on automatic derivatives."""

from functools import partial

import torch
import torchdcm

from problem import GRADIENT_TOLERANCE, Estimator, Fit, Problem

MODELS = {"logit": torchdcm.OrderedLogit, "probit": torchdcm.OrderedProbit}


def estimators(problem: Problem) -> dict[str, Estimator]:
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

    def fit(threads: int, iterations: int = 200) -> Fit:
        torch.set_num_threads(threads)
        model = MODELS[link](index, thresholds, max_iter=iterations, tolerance_grad=GRADIENT_TOLERANCE * situations)
        results = model.fit(data)
        return Fit(results.loglike, results.bse)

    settings = {"one thread": 1, "all threads": torch.get_num_threads()}
    fit(threads=1, iterations=1)  # PyTorch imports much of itself on first use
    return {f"L-BFGS, {label}": partial(fit, threads) for label, threads in settings.items()}
