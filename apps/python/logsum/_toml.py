"""A dict as the text of a model file, with everything in the order given."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import tomli_w


def as_toml(model: Mapping[str, Any]) -> str:
    """Tables within a section are inline, because TOML would put sections of their own after all plain values."""
    sections = {name: value for name, value in model.items() if isinstance(value, Mapping)}
    lines = _pairs({name: value for name, value in model.items() if name not in sections})
    for name, section in sections.items():
        lines += ["", f"[{_key(name)}]", *_pairs(section)]
    return "\n".join(lines).lstrip() + "\n"


def _pairs(table: Mapping[Any, object]) -> list[str]:
    """A key whose value is None is left out."""
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items() if value is not None]


def _key(key: object) -> str:
    line: str = tomli_w.dumps({str(key): 0})
    return line.removesuffix(" = 0\n")


def _value(value: object) -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    line: str = tomli_w.dumps({"key": os.fspath(value) if isinstance(value, os.PathLike) else value})
    return line.removeprefix("key = ").removesuffix("\n")
