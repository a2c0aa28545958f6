"""The everyday model in one line."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

from . import _engine
from ._arguments import ModelLike, Options, as_list, make_model, make_options
from ._data import Data, from_memory, suggestion
from ._toml import as_toml


class FormulaOptions(TypedDict, total=False):
    """What a formula does not say. None leaves the default.

    Attributes:
        situation: Its column, or several. It makes the data long.
        alternative: Its column, in long data.
        panel: The column of the person, or several.
        cluster: Likewise, for the robust errors.
        weight: An expression for sampling weights.
        available: An expression, whose variables are found as the formula's are.
        alternatives: Their names, or their ids by name. By default they are those in the data, in ascending order.
        reference: The alternative without a constant. By default it is the first.
        nests: The alternatives in each, by its name.
        random: Terms of the first part, whose tastes are then normal, or a distribution for each.
        correlated: Whether those tastes are.
        membership: Terms that explain a person's class, such as "income + age".
    """

    situation: str | Sequence[str] | None
    alternative: str | None
    panel: str | Sequence[str] | None
    cluster: str | Sequence[str] | None
    weight: str | None
    available: str | None
    alternatives: Iterable[str | float] | Mapping[str, str | float] | None
    reference: str | float | None
    nests: Mapping[str, Sequence[str | float]] | None
    random: str | Sequence[str] | Mapping[str, str] | None
    correlated: bool | None
    membership: str | None


class Model(dict[str, Any]):
    """A dict with the keys of a model file, which prints as that file."""

    def __repr__(self) -> str:
        return as_toml(self).rstrip("\n")


def formula(
    text: str, data: Data, *, classes: int | Sequence[int] | None = None, **options: Unpack[FormulaOptions]
) -> Model:
    """The ordinary model that a formula such as "choice ~ cost + time | income" stands for.

    Args:
        text: Terms with one coefficient, then terms with one for each alternative but the reference, and then terms
            with one for every alternative.
        data: A frame or a dict of arrays, which tells the alternatives, their columns and the levels of categories.
        classes: A number of latent classes, each with all coefficients to itself. Of several, the largest.
        **options: See `logsum.FormulaOptions`.
    """
    model = _expand(text, data, {**options, "classes": classes})
    del model["name"]  # It is the formula, which a model that grows would belie.
    return model


class FitOptions(Options, FormulaOptions, total=False):
    """All that may go with a model or a formula."""


def model_and_options(
    model: ModelLike, data: Data, keep: str | None, options: Mapping[str, Any]
) -> tuple[_engine.Model, _engine.Options]:
    """A formula takes its own share of the options."""
    given = dict(options)
    if isinstance(model, str) and _is_formula(model):
        own = {name: given.pop(name) for name in FormulaOptions.__annotations__ if name in given}
        model = _expand(model, data, {**own, "classes": given.get("classes")})
    settings = make_options(given)
    parsed = make_model(model)
    if keep is not None:
        parsed.replace_keep(keep)
    return parsed, settings


def _expand(text: str, data: Data, options: Mapping[str, object]) -> Model:
    if data is None or isinstance(data, str | os.PathLike):
        raise _engine.InputError("A formula needs its data as a data frame.")
    parsed = _engine.Formula(text)
    for name, value in options.items():
        known = [*FormulaOptions.__annotations__, "classes"]
        if name not in known:
            raise TypeError(f"'{name}' is not an option.{suggestion(name, known)}")
        try:
            if value is not None:
                setattr(parsed, name, _as_engines(name, value))
        except (TypeError, AttributeError, ValueError):
            raise _engine.InputError(f"The option {name} cannot be {value!r}.") from None
    wanted = parsed.columns(from_memory(data, [], "the data").names)
    return Model(tomllib.loads(parsed.expand(from_memory(data, wanted, "the data"))))


def _is_formula(text: str) -> bool:
    """A path may have a tilde too."""
    return re.match(r"[^/~]+~.", text, re.DOTALL) is not None and not os.path.exists(text)


def _as_engines(name: str, value: Any) -> object:
    match name:
        case "situation" | "panel" | "cluster":
            return as_list(value)
        case "alternatives" | "random" if isinstance(value, Mapping):
            return [(str(key), str(each)) for key, each in value.items()]
        case "alternatives":
            return [(str(each), str(each)) for each in as_list(value)]
        case "random":
            return [(term, "normal") for term in as_list(value)]
        case "nests":
            return [(nest, [str(each) for each in as_list(members)]) for nest, members in value.items()]
        case "reference":
            return str(value)
        case "classes" if isinstance(value, Iterable):
            return max(value)
    return value
