"""Models, options and scenarios, as Python callers write them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

import numpy as np
import tomli_w

from . import _engine
from ._data import File, suggestion

ModelLike: TypeAlias = File | Mapping[str, Any]
Scenario: TypeAlias = Mapping[str, str | float] | str | Sequence[str]


class Options(TypedDict, total=False):
    """The options of `logsum estimate`. None leaves the default."""

    method: str | None
    batch: str | None
    max_epochs: float | None
    batch_size: int | None
    preset: str | None
    window: int | None
    threshold: float | None
    count: int | None
    factor: float | None
    starts: int | None
    draws: int | None
    seed: int | None
    threads: int | None
    on_progress: Callable[[_engine.Iteration], object] | None


def make_options(given: Mapping[str, object]) -> _engine.Options:
    options = _engine.Options()
    for name, value in given.items():
        if name not in Options.__annotations__:
            raise TypeError(f"'{name}' is not an option.{suggestion(name, list(Options.__annotations__))}")
        try:
            if value is not None:
                setattr(options, name, value)
        except TypeError:
            raise _engine.InputError(f"The option {name} cannot be {value!r}.") from None
    return options


def make_model(model: ModelLike) -> _engine.Model:
    """A dict becomes the text of a model file, which is how results hold their model."""
    if isinstance(model, Mapping):
        return _engine.parse_model(tomli_w.dumps(_plain(model)))
    return _engine.read_model(Path(model))


def as_list(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def as_settings(scenario: Scenario) -> list[str]:
    """Each as "COLUMN = EXPRESSION"."""
    if not isinstance(scenario, Mapping):
        return as_list(scenario)
    return [f"`{name.strip('`')}` = {to if isinstance(to, str) else float(to)}" for name, to in scenario.items()]


def _plain(value: object) -> Any:
    """The value in the types that TOML has. A key whose value is None is left out."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value
