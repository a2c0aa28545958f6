"""A joint test of equations among the parameters."""

from __future__ import annotations

import pandas as pd

from ._report import Figure, Report
from ._snapshot import Snapshot


class WaldTest(Report[Snapshot]):
    """It uses the robust covariance. A small `p` speaks against the equations."""

    statistic = Figure[float]()
    degrees_of_freedom = Figure[int]()
    p = Figure[float]()

    @property
    def differences(self) -> pd.DataFrame:
        """The left side of each equation less its right, with a test of its own."""
        return self._held.frame("differences", ("name", "value", "robust_std_err", "t", "p"))
