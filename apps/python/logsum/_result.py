"""What an estimation found, and what can be done with it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from . import _engine
from ._arguments import as_list, make_options
from ._data import Data, File, Tables, load_table
from ._frames import estimates, records
from ._prediction import Prediction
from ._question import Question, answer
from ._report import Figure, Report, in_frame, write_apart
from ._snapshot import Snapshot
from ._wald import WaldTest

ESTIMATE = ("value", "std_err", "robust_std_err", "t", "p", "low", "high", "status")
BOOTSTRAP = ("bootstrap_std_err", "bootstrap_low", "bootstrap_high")


class Result(Report[_engine.Results]):
    """An estimated model. A number that does not exist, or cannot be trusted, is NaN."""

    name = Figure[str]()
    family = Figure[str]()
    converged = Figure[bool]()
    calibrated = Figure[bool]()
    problems = Figure[list[str]]()
    notes = Figure[list[str]]()

    observations = Figure[int]()
    people = Figure[int]()
    degrees_of_freedom = Figure[int]()
    log_likelihood = Figure[float]()
    null_log_likelihood = Figure[float]()
    constants_log_likelihood = Figure[float]()
    rho_squared = Figure[float]()
    adjusted_rho_squared = Figure[float]()
    aic = Figure[float]()
    bic = Figure[float]()

    simulation = Figure[dict[str, float]]()
    bootstrap = Figure[dict[str, int]]()
    starts = Figure[int]()
    iterations = Figure[int]()
    epochs = Figure[float]()
    passes = Figure[float]()
    seconds = Figure[dict[str, float]]()

    @property
    def parameters(self) -> pd.DataFrame:
        """A row for each parameter, in the model's order. t, p and the 95 % interval use the robust error."""
        return estimates(self._held.parameters, self._figures(), "parameter")

    @property
    def derived(self) -> pd.DataFrame:
        """The model's `[derived]` values, with delta-method errors."""
        return estimates(self._held.derived, self._figures(), "derived")

    @property
    def outcomes(self) -> pd.DataFrame:
        """The family and the observations of each of the model's `[outcomes]`."""
        names = pd.Index([outcome.name for outcome in self._held.outcomes], name="outcome")
        return records(self._held.outcomes, ("family", "observations"), names)

    @property
    def classes(self) -> pd.DataFrame:
        """Each latent class's share with its errors, and its means of the columns that the membership reads."""
        held = self._held.classes
        numbers = pd.RangeIndex(1, len(held) + 1, name="class")
        profiles = pd.DataFrame([dict(own.profile) for own in held], numbers).add_prefix("mean_")
        return records(held, ("share", "std_err", "robust_std_err"), numbers).join(profiles)

    @property
    def class_counts(self) -> pd.DataFrame:
        """The fit with each number of classes, if several were tried."""
        return records(self._held.class_counts, ("count", "log_likelihood", "degrees_of_freedom", "bic", "converged"))

    @property
    def tastes(self) -> pd.DataFrame:
        """The mean and the deviation of each coefficient that varies between people, with their errors."""
        pairs = [(taste.name, each) for taste in self._held.tastes for each in (taste.mean, taste.deviation)]
        levels = [[name for name, _ in pairs], [each.name for _, each in pairs]]
        index = pd.MultiIndex.from_arrays(levels, names=["taste", "statistic"])
        return records((each for _, each in pairs), ESTIMATE, index)

    @property
    def optima(self) -> pd.DataFrame:
        """Where several starts ended, the best first, and how many ended at each."""
        return records(self._held.optima, ("log_likelihood", "starts", "converged"))

    @property
    def covariance(self) -> pd.DataFrame:
        """The inverse of the negative Hessian. It is 0 for a parameter that is fixed or at a bound."""
        return self._by_parameter(self._held.covariance)

    @property
    def robust_covariance(self) -> pd.DataFrame:
        """The sandwich estimate, clustered if the model has clusters or a panel."""
        return self._by_parameter(self._held.robust_covariance)

    def predict(self, data: Data = None, **question: Unpack[Question]) -> Prediction:
        """Apply the model to data, which needs no choices.

        Args:
            data: As for `estimate`. None is the file that the model was estimated from.
            **question: What to work out, such as `set`, `by`, `surplus` and `elasticities`. See `logsum.Question`.
        """
        warn_if_failed(self)
        return answer(_engine.model_of(self._held), self._held, data, question)

    def calibrate(
        self,
        data: Data = None,
        *,
        targets: Mapping[Any, float] | pd.Series[float],
        adjust: str | Sequence[str],
        tables: Tables = None,
        keep: str | None = None,
        where: str | None = None,
        draws: int | None = None,
        threads: int | None = None,
    ) -> Result:
        """Move the parameters in `adjust` until the shares meet the `targets`. The result has no fit and no errors."""
        model = _engine.model_of(self._held)
        question = _engine.Question()
        question.keep, question.where = keep, where
        options = make_options({"draws": draws, "threads": threads})
        table = load_table(model, data, _engine.columns_to_predict(model, question), options, tables)
        shares = [(str(alternative), float(share)) for alternative, share in targets.items()]
        return Result(
            _engine.calibrate(self._held, table, _engine.Targets(shares, as_list(adjust), keep, where), options)
        )

    def test(self, *equations: str) -> WaldTest:
        """Test equations such as "b_bus = b_rail" jointly. They may be nonlinear, and may use derived values."""
        return WaldTest(Snapshot(_engine.wald_test(self._held, equations)))

    def save(self, file: File) -> None:
        """Write the results file, which `load` and the command read."""
        self._write(Path(file), self._held.to_json())

    def save_html(self, file: File) -> None:
        """Write the report as one self-contained page."""
        self._write(Path(file), self._held.to_html())

    def save_table(self, file: File, digits: int | None = None) -> None:
        """Write the estimates in the format of the file's extension: .csv, .md, .html or .tex."""
        self._write(Path(file), self._held.to_table(Path(file), digits))

    def _repr_html_(self) -> str:
        return in_frame(self._held.to_html(), "Estimation report")

    def _figures(self) -> tuple[str, ...]:
        figures = (*ESTIMATE, "simulation_error") if self.simulation["draws"] else ESTIMATE
        return (*figures, *BOOTSTRAP) if self.bootstrap["replicates"] else figures

    def _by_parameter(self, matrix: list[list[float]]) -> pd.DataFrame:
        names = [parameter.name for parameter in self._held.parameters]
        return pd.DataFrame(matrix or None, names, names, dtype=float)

    def _write(self, file: Path, text: str) -> None:
        write_apart(file, text, self._held.input_files)


class EstimationError(RuntimeError):
    """The run ended, but not at an identified optimum. `result` has the report, and can start another run."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "\n".join(self.result.problems)


def warn_if_failed(result: Result) -> None:
    """Warn the caller's caller."""
    if not result.converged:
        message = f"The estimation of '{result.name}' did not end at an identified optimum, so it cannot be trusted."
        warnings.warn(message, RuntimeWarning, stacklevel=3)
