"""Newton's method for the multinomial logit on NumPy, tuned as far as NumPy allows.

The Hessian is exact and comes from BLAS, on slices of the data that stay in cache. Wide data is multiplied term by
term, so no alternative pays for another's parameters, and many rare dummies go in sparse matrices.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from problem import Array, Estimator, Fit, Problem

RARE = 0.02  # the share of rows below which a column may be stored as sparse

Derivatives = tuple[float, Array, Array]  # the log likelihood, its gradient, and minus its Hessian


def estimators(problem: Problem) -> dict[str, Estimator]:
    situations, alternatives = problem.available.shape
    size = len(problem.coefficients)
    passes: dict[str, Callable[[Array], Derivatives]] = {}
    if problem.long is not None:
        for rows in (8_000, 64_000):
            passes[f"slices of {rows} rows"] = partial(long_pass, problem.long, problem.chosen, rows // alternatives)
    else:
        for rows in dict.fromkeys(min(rows, situations) for rows in (8_000, 2_000)):
            slices = [_slice(problem, slice(start, start + rows)) for start in range(0, situations, rows)]
            passes[f"slices of {rows} rows"] = partial(_wide_pass, slices)
    pools = ThreadpoolController()

    def fit(derivatives: Callable[[Array], Derivatives], threads: int | None) -> Fit:
        with pools.limit(limits=threads):
            return newton(derivatives, size)

    return {
        f"{setting}, {label}": partial(fit, derivatives, threads)
        for label, threads in (("one thread", 1), ("all threads", None))
        for setting, derivatives in passes.items()
    }


def newton(derivatives: Callable[[Array], Derivatives], size: int) -> Fit:
    beta = np.zeros(size)
    value, gradient, information = derivatives(beta)
    for _ in range(100):
        step = np.linalg.solve(information, gradient)
        if gradient @ step < 1e-6:
            break
        while (trial := derivatives(beta + step))[0] < value:
            step /= 2
        beta += step
        value, gradient, information = trial
    return Fit(value, np.sqrt(np.linalg.inv(information).diagonal()))


def long_pass(cube: Array, chosen: Array, situations_at_once: int, beta: Array) -> Derivatives:
    size = len(beta)
    value, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
    for start in range(0, len(cube), situations_at_once):
        x = cube[start : start + situations_at_once]
        choices = np.arange(len(x)), chosen[start : start + situations_at_once]
        utility = (x.reshape(-1, size) @ beta).reshape(len(x), -1)
        probability = softmax(utility, axis=1)
        mean = (probability[:, None, :] @ x)[:, 0]
        weighted = (x * probability[:, :, None]).reshape(-1, size)
        value += np.log(probability[choices]).sum()
        gradient += (x[choices] - mean).sum(axis=0)
        information += weighted.T @ x.reshape(-1, size) - mean.T @ mean
    return value, gradient, information


class Block(NamedTuple):
    """Terms of one alternative, a row for each, in a dense or a sparse matrix."""

    alternative: int
    coefficients: Array
    terms: Any


class Slice(NamedTuple):
    blocks: list[Block]
    picked: Array  # J x N, true at the chosen alternative
    barrier: Array  # J x N, minus infinity at an unavailable alternative and otherwise 0


def _slice(problem: Problem, rows: slice) -> Slice:
    index = {name: k for k, name in enumerate(problem.coefficients)}
    rare = [np.count_nonzero(term.column[:10_000]) < RARE * len(term.column[:10_000]) for term in problem.wide]
    use_sparse = sum(rare) > len(rare) / 2
    groups: dict[tuple[int, bool], dict[int, Array]] = {}
    for term, is_rare in zip(problem.wide, rare, strict=True):
        group = groups.setdefault((term.alternative, bool(use_sparse and is_rare)), {})
        group[index[term.coefficient]] = term.column[rows]
    blocks = []
    for (alternative, is_sparse), columns in sorted(groups.items(), key=lambda group: not group[0][1]):
        matrix = np.stack(list(columns.values()))
        terms = sparse.csr_array(matrix) if is_sparse else matrix
        blocks.append(Block(alternative, np.array(list(columns)), terms.astype(float)))
    available = np.ascontiguousarray(problem.available[rows].T)
    picked = problem.chosen[rows] == np.arange(len(available))[:, None]
    return Slice(blocks, picked, np.where(available, 0, -np.inf))


def _wide_pass(slices: list[Slice], beta: Array) -> Derivatives:
    layout = slices[0].blocks
    products: dict[tuple[int, int], Any] = dict.fromkeys(combinations_with_replacement(range(len(layout)), 2), 0)
    value, gradient = 0.0, np.zeros(len(beta))
    for blocks, picked, barrier in slices:
        utility = barrier.copy()
        for block in blocks:
            utility[block.alternative] += beta[block.coefficients] @ block.terms
        probability = softmax(utility, axis=0)
        value += np.log((probability * picked).sum(axis=0)).sum()
        residual = picked - probability
        for block in blocks:
            gradient[block.coefficients] += block.terms @ residual[block.alternative]
        weighted = [_scale(block.terms, probability[block.alternative]) for block in blocks]
        for a, b in products:
            same = blocks[a].alternative == blocks[b].alternative
            products[a, b] -= weighted[a] @ (weighted[b] - blocks[b].terms if same else weighted[b]).T

    information = np.zeros((len(beta), len(beta)))
    for (a, b), product in products.items():
        dense = product.toarray() if sparse.issparse(product) else product
        information[layout[a].coefficients[:, None], layout[b].coefficients] += dense
        if a != b:
            information[layout[b].coefficients[:, None], layout[a].coefficients] += dense.T
    return value, gradient, information


def _scale(terms: Any, factors: Array) -> Any:
    if sparse.issparse(terms):
        return sparse.csr_array((terms.data * factors[terms.indices], terms.indices, terms.indptr), terms.shape)
    return terms * factors


def softmax(utility: Array, axis: int) -> Array:
    """Turns utilities into probabilities, in place."""
    utility -= utility.max(axis, keepdims=True)
    np.exp(utility, out=utility)
    utility /= utility.sum(axis, keepdims=True)
    return utility
