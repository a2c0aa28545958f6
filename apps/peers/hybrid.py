"""Reads the latent variable of a hybrid choice model, with its causes, its effects and its indicators."""

import re
from typing import Any

import numpy as np

from expressions import Expander, Product, Sum
from ordered import start_from_shares
from problem import Hybrid, Indicator, Term


def latent_name(model: dict[str, Any]) -> str | None:
    """The definition that holds the draw, in a model that has both draws and outcomes."""
    if "draws" not in model or "outcomes" not in model:
        return None
    names = [name for name, text in model["definitions"].items() if model["draws"].keys() & re.findall(r"\w+", text)]
    if len(names) != 1 or len(model["draws"]) != 1:
        raise NotImplementedError("a hybrid model in the benchmark has one draw, in one definition")
    return str(names[0])


def read_hybrid(
    model: dict[str, Any], latent: str, utilities: list[Sum], expander: Expander, rows: int
) -> tuple[Hybrid, list[Sum]]:
    """The latent part of the model, and the utilities without it."""
    (draw,) = model["draws"]
    causes, deviation = _split(expander.expand(model["definitions"][latent]), draw)
    parts = [_split(utility, latent) for utility in utilities]
    hybrid = Hybrid(
        causes=[Term(0, _parameter(product), np.broadcast_to(x, rows).astype(float)) for product, x in causes.items()],
        deviation=deviation,
        effects={alternative: effect for alternative, (_, effect) in enumerate(parts) if effect},
        indicators=[
            _indicator(keys, "panel" in model["data"], latent, expander) for keys in model["outcomes"].values()
        ],
    )
    return hybrid, [rest for rest, _ in parts]


def _indicator(keys: dict[str, Any], panel: bool, latent: str, expander: Expander) -> Indicator:
    if keys.keys() - {"family", "observed", "index", "when", "scale", "per"} or panel != (keys.get("per") == "person"):
        raise NotImplementedError("an indicator in the benchmark is observed once a person, with default thresholds")
    rest, loading = _split(expander.expand(keys["index"]), latent)
    answers = np.where(expander.value(keys.get("when", 1)), expander.value(keys["observed"]), np.nan)
    if keys["family"] == "normal":
        # The intercepts and constants absorb the means, and then start close to their estimates.
        return Indicator(answers - np.nanmean(answers), _factor(rest), loading, keys["scale"], None)
    if rest or "when" in keys:
        raise NotImplementedError("an ordered indicator in the benchmark has no intercept and no missing answers")
    levels = np.unique(answers, return_inverse=True)[1]
    return Indicator(levels + 1.0, 0.0, loading, 1.0, start_from_shares(keys["family"], levels))


def _split(terms: Sum, name: str) -> tuple[Sum, str | float]:
    """The terms without the name, and what multiplies it."""
    factors = {Product(product.unknowns - {name}): x for product, x in terms.items() if name in product.unknowns}
    return {product: x for product, x in terms.items() if name not in product.unknowns}, _factor(factors)


def _factor(terms: Sum) -> str | float:
    if not terms:
        return 0.0
    (product, value), *others = terms.items()
    if others or np.ndim(value) or (product.unknowns and value != 1):
        raise NotImplementedError("the benchmark takes one parameter or one number as a loading or an intercept")
    return _parameter(product) if product.unknowns else float(value)


def _parameter(product: Product) -> str:
    (name,) = product.unknowns
    return name
