"""Models, options and scenarios, as Python callers write them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from . import _engine
from ._data import File, suggestion
from ._toml import as_toml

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
    classes: int | Sequence[int] | None
    bootstrap: int | None
    seed: int | None
    threads: int | None
    on_progress: Callable[[_engine.Iteration], object] | None
    on_status: Callable[[str], object] | None


def make_options(given: Mapping[str, object]) -> _engine.Options:
    options = _engine.Options()
    for name, value in given.items():
        if name not in Options.__annotations__:
            raise TypeError(f"'{name}' is not an option.{suggestion(name, list(Options.__annotations__))}")
        try:
            if value is not None:
                setattr(options, name, [value] if name == "classes" and not isinstance(value, Iterable) else value)
        except TypeError:
            raise _engine.InputError(f"The option {name} cannot be {value!r}.") from None
    return options


def make_model(model: ModelLike) -> _engine.Model:
    """A dict becomes the text of a model file, which is how results hold their model."""
    if isinstance(model, Mapping):
        return _engine.parse_model(as_toml(model))
    return _engine.read_model(Path(model))


def as_list(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def as_settings(scenario: Scenario) -> list[str]:
    """Each as "COLUMN = EXPRESSION"."""
    if not isinstance(scenario, Mapping):
        return as_list(scenario)
    return [f"`{name.strip('`')}` = {to if isinstance(to, str) else float(to)}" for name, to in scenario.items()]
