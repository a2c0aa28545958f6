"""Reads a model file and its data into the arrays that the peers share: prepare.py MODEL PROBLEM."""

import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from expressions import PLAIN, Expander, Sum
from goods import read_goods
from hybrid import latent_name, read_hybrid
from ordered import standardised, start_from_shares
from problem import Array, Nest, Parameter, Problem, Share, Size, Term
from scaling import rescaled
from zones import Zones

Model = dict[str, Any]


def read_problem(path: Path) -> Problem:
    model = tomllib.loads(path.read_text())
    classes = _take_class_starts(model)
    data = model["data"]
    if data.keys() & {"weight", "frequency"} and "mdcev" not in model:
        raise NotImplementedError("the benchmark takes weights only in an MDCEV model")
    if set(model.get("draws", {}).values()) - {"normal"}:
        raise NotImplementedError("the benchmark takes only normal draws")
    rows = _read_rows(model, path.parent / data["file"])
    expander = _expander(model, _columns(rows), {})
    is_long = bool(data.keys() & {"situation", "alternatives"}) and "mdcev" not in model
    outcome = _ordered_outcome(model)
    hybrid = goods = size = None
    if "mdcev" in model:
        goods, utilities = read_goods(model, rows, lambda part: _expander(model, _columns(part), expander.members))
        chosen, available = goods.spending.argmax(axis=1), np.ones(goods.spending.shape, bool)
    elif "alternatives" in data:
        chosen, available, utilities, size = _zone_layout(model, Zones(model, path.parent, rows))
    else:
        layout = _ordered_layout if outcome else _long_layout if is_long else _wide_layout
        chosen, available, utilities = layout(model, rows, expander)
    if latent := latent_name(model):
        hybrid, utilities = read_hybrid(model, latent, utilities, expander, len(rows))

    terms, deviations = _terms(model, utilities, available.size if is_long else len(chosen))
    if outcome:
        terms = [standardised(term) for term in terms]
    parameters = _parameters(model, expander)
    used = {term.coefficient for term in terms}
    coefficients = [name for name in parameters if name in used]
    cube = None
    if is_long:
        columns = {term.coefficient: term.column for term in terms}
        cube = np.stack([columns[name] for name in coefficients], axis=1, dtype=float).reshape(*available.shape, -1)
    person = np.arange(len(chosen))
    if "panel" in data:
        person = np.unique(rows[data["panel"]].to_numpy()[:: len(rows) // len(chosen)], return_inverse=True)[1]
    problem = Problem(
        parameters=parameters,
        coefficients=coefficients,
        chosen=chosen,
        available=available,
        person=person,
        wide=[] if is_long else terms,
        long=cube,
        nests=[_nest(nest, list(model["alternatives"]), expander) for nest in model.get("nests", {}).values()],
        deviations=deviations,
        draws=model.get("simulation", {}).get("draws", 1000),
        ordered=start_from_shares(outcome["family"], chosen) if outcome else None,
        classes=np.array([classes[name] for name in coefficients]).T if classes else None,
        hybrid=hybrid,
        goods=goods,
        size=size,
    )
    return rescaled(problem) if classes or hybrid else problem


def _take_class_starts(model: Model) -> dict[str, list[float]]:
    """The starts of each coefficient by class. What stays in the model is the logit of one class."""
    if "classes" not in model:
        return {}
    if model["classes"].keys() != {"count"} or "every_alternative" not in model or "draws" in model:
        raise NotImplementedError("the benchmark takes latent classes only in long data, with constant shares")
    starts = {name: keys["start"] for name, keys in _declarations(model).items()}
    utility = model["every_alternative"]["utility"]
    if any(f"{name}[class]" not in utility for name in starts):
        raise NotImplementedError("with latent classes the benchmark needs every coefficient to differ by class")
    model["every_alternative"]["utility"] = utility.replace("[class]", "")
    model["parameters"] = dict.fromkeys(starts, 0)
    return starts


def _read_rows(model: Model, file: Path) -> pl.DataFrame:
    """The rows that the model keeps, with those of a person, and of a situation, together."""
    data = model["data"]
    rows = pl.read_csv(file, separator="\t" if file.suffix == ".dat" else ",", infer_schema_length=10_000)
    if "keep" in data:
        rows = rows.filter(_expander(model, _columns(rows), {}).value(data["keep"]) != 0)
    order = [data[key] for key in ("panel", "situation") if key in data]
    return rows if all(rows[column].is_sorted() for column in order) else rows.sort(order, maintain_order=True)


def _columns(rows: pl.DataFrame) -> Callable[[str], Array]:
    return lambda name: rows[name].to_numpy()


def _expander(model: Model, column: Callable[[str], Array], members: dict[str, list[str]]) -> Expander:
    unknowns = [*model["parameters"], *model.get("draws", {})]
    if latent := latent_name(model):
        unknowns.append(latent)
    bases = {name: keys["base"] for name, keys in _declarations(model).items() if "base" in keys}
    return Expander(column, model.get("definitions", {}), unknowns, bases, members)


def _wide_layout(model: Model, rows: pl.DataFrame, expander: Expander) -> tuple[Array, Array, list[Sum]]:
    """The choices, the availabilities and the utility of each alternative."""
    if "every_alternative" in model:
        raise NotImplementedError("in wide data the benchmark takes no [every_alternative]")
    choice = expander.value(model["data"]["choice"])
    picked, available, utilities = [], [], []
    for name, alternative in model["alternatives"].items():
        picked.append(choice == alternative.get("id", name))
        available.append(np.broadcast_to(expander.value(alternative.get("available", 1)) != 0, len(rows)))
        utilities.append(expander.expand(alternative.get("utility", 0)))
    return np.argmax(picked, axis=0), np.stack(available, axis=1), utilities


def _long_layout(model: Model, rows: pl.DataFrame, expander: Expander) -> tuple[Array, Array, list[Sum]]:
    """The choices, the availabilities and the one utility of all rows."""
    sizes = rows[model["data"]["situation"]].rle().struct.field("len")
    if "alternatives" in model or sizes.n_unique() != 1:
        raise NotImplementedError("in long data the benchmark takes only unlabelled sets of one size")
    picked = expander.value(model["data"]["choice"]).reshape(len(sizes), -1)
    return picked.argmax(axis=1), np.ones(picked.shape, bool), [expander.expand(model["every_alternative"]["utility"])]


def _zone_layout(model: Model, zones: Zones) -> tuple[Array, Array, list[Sum], Size]:
    """The choices, the availabilities, the linear part of the one utility of all trips and zones, and its size term."""
    linear, size = zones.split(model["every_alternative"]["utility"])
    available = np.broadcast_to(size.first + size.second > 0, (len(zones.chosen), zones.count))
    terms = _expander(model, zones.column, {}).expand(linear)
    return (
        zones.chosen,
        available,
        [{key: np.broadcast_to(x, available.shape).ravel() for key, x in terms.items()}],
        size,
    )


def _ordered_outcome(model: Model) -> Model:
    """The keys of the model's ordered outcome, or none if the model is a choice."""
    if "outcomes" not in model or latent_name(model):
        return {}
    outcome, *others = model["outcomes"].values()
    if others or "choice" in model["data"] or not outcome["family"].startswith("ordered-"):
        raise NotImplementedError("the benchmark takes only an ordered outcome that is the whole model")
    if outcome.keys() != {"family", "observed", "levels", "index"}:
        raise NotImplementedError("an outcome in the benchmark has exactly a family, observed, levels and an index")
    return dict(outcome)


def _ordered_layout(model: Model, rows: pl.DataFrame, expander: Expander) -> tuple[Array, Array, list[Sum]]:
    """The observed levels, which are all available, and the one index."""
    outcome = _ordered_outcome(model)
    picked = expander.value(outcome["observed"])[:, None] == np.array(outcome["levels"])
    return picked.argmax(axis=1), np.ones(picked.shape, bool), [expander.expand(outcome["index"])]


def _terms(model: Model, utilities: list[Sum], rows: int) -> tuple[list[Term], dict[str, str]]:
    """The terms without draws, and the standard deviation of each coefficient whose column also carries a draw."""
    draws = model.get("draws", {}).keys()
    terms: list[Term] = []
    spreads: list[Term] = []
    for alternative, utility in enumerate(utilities):
        for product, value in utility.items():
            if product == PLAIN and not np.any(value):
                continue
            parameters = product.unknowns - draws
            if len(parameters) != 1:
                raise NotImplementedError("the benchmark needs exactly one coefficient in each term")
            term = Term(alternative, min(parameters), np.array(np.broadcast_to(value, rows)), product.shape)
            (spreads if product.unknowns & draws else terms).append(term)
    deviations = {
        term.coefficient: spread.coefficient
        for spread in spreads
        for term in terms
        if term.alternative == spread.alternative and np.array_equal(term.column, spread.column)
    }
    return terms, deviations


def _declarations(model: Model) -> dict[str, Model]:
    """The keys of each parameter, of which a bare value is the start."""
    return {name: entry if isinstance(entry, dict) else {"start": entry} for name, entry in model["parameters"].items()}


def _parameters(model: Model, expander: Expander) -> dict[str, Parameter]:
    """The declared parameters, with the members of a family in its place."""
    return {
        member: _parameter(keys)
        for name, keys in _declarations(model).items()
        for member in expander.members.get(name, [name])
    }


def _parameter(keys: Model) -> Parameter:
    start = keys.get("start", 0)
    if keys.get("fixed") or ("base" in keys and start != 0):
        raise NotImplementedError("the benchmark takes no fixed parameters, other than a base at 0")
    if isinstance(start, list):
        raise NotImplementedError("the benchmark takes one start for a whole family")
    return Parameter(start, keys.get("lower"), keys.get("upper"))


def _nest(nest: Model, alternatives: list[str], expander: Expander) -> Nest:
    listed = nest["members"]
    members = {}
    for name, text in (listed if isinstance(listed, dict) else dict.fromkeys(listed, 1)).items():
        share = expander.expand(text)
        factors = {min(product.unknowns): factor for product, factor in share.items() if product != PLAIN}
        members[alternatives.index(name)] = Share(share.get(PLAIN, 0), factors)
    return Nest(nest["lambda"], members)


if __name__ == "__main__":
    read_problem(Path(sys.argv[1])).save(Path(sys.argv[2]))
