"""An ordered outcome, laid out so that the peers' optimisers have the easiest start."""

import numpy as np
from scipy import special

from problem import Array, Ordered, Term


def start_from_shares(family: str, chosen: Array) -> Ordered:
    """The thresholds that give the observed shares when the index is 0."""
    link = family.removeprefix("ordered-")
    quantile = {"logit": special.logit, "probit": special.ndtri}[link]
    shares = np.bincount(chosen) / len(chosen)
    return Ordered(link, quantile(shares.cumsum()[:-1]).tolist())


def standardised(term: Term) -> Term:
    """The coefficient absorbs the scale and the thresholds the mean, so the best log likelihood stays the same."""
    return term._replace(column=(term.column - term.column.mean()) / term.column.std())
