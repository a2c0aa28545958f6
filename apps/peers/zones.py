"""Destination choice from a table of zones and OMX skims, laid out as trips times zones for the peers."""

import re
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import polars as pl

from problem import Array, Size

SIZE_TERM = re.compile(r"\+\s*(\w+) \* log\(zones\.(\w+) \+ exp\((\w+)\) \* zones\.(\w+)\)\s*$")


class Zones:
    """The trips go down and the zones across, so that NumPy broadcasts any expression. Zones count from 1."""

    def __init__(self, model: dict[str, Any], folder: Path, trips: pl.DataFrame) -> None:
        tables = model["tables"]
        self._trips = trips
        self._zones = pl.read_csv(folder / tables["zones"]["file"])
        self._skims = h5py.File(folder / tables["skims"]["file"])["data"]
        self._origins = trips[tables["skims"]["on"]["origin"]].to_numpy() - 1
        self.count = len(self._zones)
        self.chosen = trips[model["data"]["choice"]].to_numpy() - 1

    def column(self, name: str) -> Array:
        table, _, column = name.rpartition(".")
        if table == "skims":
            return np.asarray(self._skims[column][:][self._origins])
        if table == "zones" or name == "alternative":
            return np.reshape(self._zones[column if table else "zone"].to_numpy(), (1, -1))
        return np.reshape(self._trips[name].to_numpy(), (-1, 1))

    def split(self, utility: str) -> tuple[str, Size]:
        """The linear part of the utility, and the size term that ends it."""
        found = SIZE_TERM.search(utility)
        if not found:
            raise NotImplementedError("among zones the benchmark needs a utility that ends with a size term")
        scale, first, weight, second = found.groups()
        return utility[: found.start()], Size(
            scale, weight, self.column(f"zones.{first}"), self.column(f"zones.{second}")
        )
