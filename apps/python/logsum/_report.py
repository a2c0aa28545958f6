"""What results, predictions and comparisons share: they show the command's report, and pass on the engine's figures."""

from __future__ import annotations

import html
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar, overload

from . import _engine

Value = TypeVar("Value")


class HasText(Protocol):
    def to_text(self) -> str: ...


Held = TypeVar("Held", bound=HasText)


class Report(Generic[Held]):
    def __init__(self, held: Held) -> None:
        self._held = held

    def __repr__(self) -> str:
        return self._held.to_text().rstrip("\n")


class Figure(Generic[Value]):
    """A read-only attribute of a report: the one of the same name in the engine's value."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, report: None, owner: type) -> Self: ...
    @overload
    def __get__(self, report: Report[Any], owner: type) -> Value: ...
    def __get__(self, report: Report[Any] | None, owner: type) -> Self | Value:
        return self if report is None else getattr(report._held, self._name)

    def __set__(self, report: Report[Any], value: Value) -> None:
        raise AttributeError(f"{self._name} is read-only.")


def in_frame(page: str, title: str) -> str:
    """In a frame of its own, a page's style does not reach the notebook."""
    style = "width: 100%; height: 40em; border: 0; resize: vertical"
    return f'<iframe title="{title}" sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def apart_from(inputs: Iterable[str], file: Path) -> Path:
    """The file, which is refused if it is one of the inputs."""
    if file.is_file() and any(Path(used).is_file() and file.samefile(used) for used in inputs):
        raise _engine.InputError(f"{file} is an input, and will not be overwritten. Choose another name.")
    return file


def write_apart(file: Path, text: str, inputs: Iterable[str]) -> None:
    _engine.write_file(apart_from(inputs, file), text)
