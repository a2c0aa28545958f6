from collections.abc import Callable, Sequence
from pathlib import Path
from typing import overload

import numpy as np
from numpy.typing import NDArray

class InputError(ValueError): ...

def version() -> str: ...

# table.cpp

class ColumnRequest:
    name: str
    is_id: bool
    def __init__(self, name: str, is_id: bool) -> None: ...

class Table:
    rows: int
    names: list[str]
    held_names: list[str]
    axes: tuple[list[float], list[float]] | None
    @overload
    def __init__(self, rows: int, source: str, /) -> None: ...
    @overload
    def __init__(self, origins: Sequence[float], destinations: Sequence[float], source: str, /) -> None: ...
    def attach(self, name: str, table: Table, /) -> None: ...
    def borrow(self, name: str, numbers: NDArray[np.float64]) -> None: ...
    def add(self, name: str, codes: NDArray[np.int64], texts: Sequence[str], /) -> None: ...
    def mention(self, name: str, /) -> None: ...
    def column_at(self, position: int, /) -> NDArray[np.float64] | tuple[NDArray[np.int64], list[str]]: ...

def write_table(table: Table, file: Path, /) -> None: ...
def match_columns(wanted: Sequence[ColumnRequest], names: Sequence[str], /) -> list[int]: ...
def distinct_objects(objects: NDArray[np.object_], /) -> tuple[NDArray[np.int64], list[int]]: ...

# inputs.cpp

class Model:
    has_data_file: bool
    input_files: list[str]
    def replace_keep(self, expression: str, /) -> None: ...
    def replace_table_file(self, name: str, file: Path | None, /) -> None: ...
    def columns_of(self, name: str, wanted: Sequence[ColumnRequest], /) -> list[ColumnRequest]: ...
    def replace_data_file(self, file: Path | None, /) -> None: ...

class Options:
    method: str
    batch: str
    max_epochs: float | None
    batch_size: int | None
    preset: str | None
    window: int | None
    threshold: float | None
    count: int | None
    factor: float | None
    starts: int | None
    draws: int | None
    classes: list[int]
    bootstrap: int
    seed: int
    threads: int
    on_progress: Callable[[Iteration], object] | None
    on_status: Callable[[str], object] | None
    def start_from(self, start: Results, /) -> None: ...

class Question:
    keep: str | None
    where: str | None
    by: str | None
    set: list[str]
    surplus: str | None
    total: str | None
    elasticities: list[str]
    effects: list[str]
    ids: list[str]
    origin: str | None
    wants_rows: bool
    wants_people: bool
    wants_trips: bool
    allows_new_labels: bool
    def condition_on(self, earlier: Table, /) -> None: ...

class Targets:
    def __init__(
        self, shares: Sequence[tuple[str, float]], adjust: Sequence[str], keep: str | None, where: str | None, /
    ) -> None: ...

def read_model(file: Path, /) -> Model: ...
def parse_model(text: str, /) -> Model: ...
def model_of(results: Results, /) -> Model: ...
def columns_used(model: Model, /) -> list[ColumnRequest]: ...
def columns_to_predict(model: Model, question: Question, /) -> list[ColumnRequest]: ...

# outputs.cpp

class Estimate:
    name: str
    value: float
    std_err: float
    robust_std_err: float
    simulation_error: float
    bootstrap_std_err: float
    bootstrap_low: float
    bootstrap_high: float
    t: float
    p: float
    low: float
    high: float
    status: str

class Iteration:
    number: int
    epochs: float
    passes: float
    seconds: float
    share: float
    loss: float

class OutcomeSummary:
    name: str
    family: str
    observations: int

class Optimum:
    log_likelihood: float
    starts: int
    converged: bool

class Class:
    share: float
    std_err: float
    robust_std_err: float
    profile: list[tuple[str, float]]

class ClassCount:
    count: int
    log_likelihood: float
    degrees_of_freedom: int
    bic: float
    converged: bool

class Taste:
    name: str
    mean: Estimate
    deviation: Estimate

class Results:
    name: str
    converged: bool
    problems: list[str]
    notes: list[str]
    family: str
    observations: int
    people: int
    log_likelihood: float
    null_log_likelihood: float
    constants_log_likelihood: float
    degrees_of_freedom: int
    rho_squared: float
    adjusted_rho_squared: float
    aic: float
    bic: float
    parameters: list[Estimate]
    derived: list[Estimate]
    covariance: list[list[float]]
    robust_covariance: list[list[float]]
    outcomes: list[OutcomeSummary]
    classes: list[Class]
    class_counts: list[ClassCount]
    tastes: list[Taste]
    simulation: dict[str, float]
    bootstrap: dict[str, int]
    starts: int
    optima: list[Optimum]
    iterations: int
    epochs: float
    passes: float
    seconds: dict[str, float]
    input_files: list[str]
    calibrated: bool
    def to_text(self) -> str: ...
    def to_html(self) -> str: ...
    def to_json(self) -> str: ...
    def to_table(self, file: Path, digits: int | None, /) -> str: ...

class Outcome:
    shares: list[Estimate]
    participation: list[Estimate]
    totals: list[Estimate]
    logsum: Estimate

class Elasticity:
    column: str
    shares: list[Estimate]

class PredictedPart:
    name: str
    observations: int
    total_weight: float
    outcome: Outcome
    base: Outcome | None
    change: Outcome | None
    elasticities: list[Elasticity]
    effects: list[Elasticity]
    surplus: Estimate | None
    observed: list[float]
    segments: list[PredictedPart]
    level: str

class Prediction(PredictedPart):
    notes: list[str]
    outcomes: list[PredictedPart]
    log_likelihood: float
    null_log_likelihood: float
    rows: Table | None
    people: Table | None
    trips: Table | None
    origins: Table | None
    def to_html(self) -> str: ...
    def to_text(self) -> str: ...

class Test:
    restricted: int
    unrestricted: int
    statistic: float
    degrees_of_freedom: int
    p: float
    withheld: str
    caution: str

class NonNestedTest:
    preferred: int
    other: int
    difference: float
    p: float

class Comparison:
    names: list[str]
    models: list[Results]
    tests: list[Test]
    non_nested_tests: list[NonNestedTest]
    same_observations: bool
    def to_table(self, file: Path, digits: int | None, /) -> str: ...
    def to_text(self) -> str: ...

def load_results(file: Path, /) -> Results: ...
def write_file(file: Path, text: str, /) -> None: ...

# checking.cpp

class Search:
    results: Results
    is_interrupted: bool
    input_files: list[str]
    def to_toml(self) -> str: ...
    def to_text(self) -> str: ...
    def to_html(self) -> str: ...
    def to_json(self) -> str: ...

class Validation:
    results: Results
    def to_text(self) -> str: ...
    def to_json(self) -> str: ...

class WaldTest:
    def to_text(self) -> str: ...
    def to_json(self) -> str: ...

def columns_to_search(model: Model, /) -> list[ColumnRequest]: ...
def search(
    model: Model, table: Table, criterion: str, max_parameters: int | None, holdout: float, options: Options, /
) -> Search: ...
def validate(model: Model, table: Table, folds: int, options: Options, /) -> Validation: ...
def wald_test(results: Results, equations: Sequence[str], /) -> WaldTest: ...

# module.cpp

def read_data(model: Model, columns: Sequence[ColumnRequest], options: Options, /) -> Table: ...
def attach_tables(model: Model, columns: Sequence[ColumnRequest], table: Table, options: Options, /) -> None: ...
def estimate(model: Model, table: Table, options: Options, /) -> Results: ...
def calibrate(results: Results, table: Table, targets: Targets, options: Options, /) -> Results: ...
def predict(source: Results | Model, table: Table, question: Question, options: Options, /) -> Prediction: ...
def simulate(model: Model, table: Table, options: Options, /) -> Table: ...
def example(name: str, folder: Path, rows: int | None, options: Options, /) -> Path: ...
def compare(models: Sequence[Results], names: Sequence[str], /) -> Comparison: ...

# formula.cpp

class Formula:
    def __init__(self, text: str, /) -> None: ...
    def columns(self, names: Sequence[str], /) -> list[ColumnRequest]: ...
    def expand(self, table: Table, /) -> str: ...
