"""The goods of an MDCEV model with a γ profile, from wide or long data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from expressions import Expander, Sum
from problem import Goods


def read_goods(
    model: dict[str, Any], rows: pl.DataFrame, expander_of: Callable[[pl.DataFrame], Expander]
) -> tuple[Goods, list[Sum]]:
    """The goods, with any outside good last, and the utility of each."""
    data, common, listed = model["data"], model["every_alternative"], model["alternatives"]
    inside = {name: keys for name, keys in listed.items() if not keys.get("outside")}
    if any("alpha" in keys for keys in (common, *listed.values())):
        raise NotImplementedError("the benchmark takes only the γ profile")
    if "situation" in data:
        parts = {label: part for (label,), part in rows.group_by(data["alternative"], maintain_order=True)}
    else:
        parts = dict.fromkeys(inside, rows)

    spending, prices, gammas, utilities = [], [], [], []
    for name, part in parts.items():
        expander = expander_of(part.with_columns(alternative=pl.lit(name)))
        own = inside.get(name, {})
        keys = common | own
        prices.append(np.broadcast_to(expander.value(keys.get("price", 1)), len(part)))
        spending.append(prices[-1] * expander.value(keys["amount"]))
        (gamma,) = expander.expand(keys["gamma"])
        gammas.append(min(gamma.unknowns))
        utilities.append(expander.expand(" + ".join(each["utility"] for each in (common, own) if "utility" in each)))

    weight = np.broadcast_to(expander.value(data.get("weight", 1)), len(part))
    if len(inside) < len(listed):
        spending.append(expander.value(model["mdcev"]["budget"]) - sum(spending))
        prices.append(np.ones(len(part)))
        utilities.append({})
    goods = Goods(np.stack(spending, 1), np.stack(prices, 1), gammas, model["mdcev"]["scale"], weight / weight.mean())
    return goods, utilities
