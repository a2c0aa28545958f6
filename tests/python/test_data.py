import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import logsum


def as_lists(frame):
    return {name: [None if pd.isna(cell) else cell for cell in column.tolist()] for name, column in frame.items()}


def as_polars(frame):
    return pl.DataFrame(as_lists(frame))


FORMS = {
    "pandas": lambda frame: frame,
    "categories": lambda frame: frame.astype({"mode": "category", "has_car": "category"}),
    "objects": lambda frame: frame.astype(object),
    "nullable": lambda frame: frame.convert_dtypes(),
    "bools": lambda frame: frame.astype({"has_car": bool}),
    "other case": lambda frame: frame.rename(columns=str.upper),
    "unused oddities": lambda frame: frame.assign(odd=[{}] * len(frame)).rename(columns={"survey": 0}),
    "arrays": lambda frame: {name: column.to_numpy() for name, column in frame.items()},
    "strided": lambda frame: {name: np.repeat(column.to_numpy(), 2)[::2] for name, column in frame.items()},
    "lists": as_lists,
    "polars": as_polars,
    "polars categories": lambda frame: as_polars(frame).cast({"mode": pl.Categorical, "has_car": pl.Boolean}),
    "polars enum": lambda frame: as_polars(frame).cast({"mode": pl.Enum(["ship", "car", "coach", "train"])}),
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@each_form
def test_the_form_of_the_data_changes_nothing(logit, form):
    result = logsum.estimate(logit.model_file, form(logit.frame()))
    assert result.log_likelihood == pytest.approx(logit.result.log_likelihood, rel=1e-12)


@each_form
def test_missing_values_stay_missing(logit, form):
    frame = logit.frame()
    frame.loc[3, "train_time"] = None
    frame.loc[5, "mode"] = None
    with pytest.raises(logsum.InputError, match=r"the data, row [46]"):
        logsum.estimate(logit.model_file, form(frame))
    keep = "not missing(train_time) and not missing(mode)"
    assert logsum.estimate(logit.model_file, form(frame), keep=keep).observations == len(frame) - 2


@each_form
def test_ids_that_no_float_holds_stay_apart(mixed, form):
    frame = mixed.frame()
    frame["person"] += 2**62
    tastes = mixed.result.predict(form(frame), individual=True).individual
    assert sorted(tastes.index) == sorted(set(frame.person))


def test_equal_texts_are_one_person(mixed):
    frame = mixed.frame()
    frame["person"] = [f"person {id}" + " " * (row % 2) for row, id in enumerate(frame.person)]
    assert len(mixed.result.predict(frame, individual=True).individual) == mixed.result.people


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, dict])
def test_float_columns_are_not_copied(container):
    rows = 200_000
    random = np.random.default_rng(1)
    data = container({"x": random.normal(size=rows), "choice": random.integers(0, 2, rows).astype(float)})
    model = {
        "data": {"choice": "choice"},
        "parameters": {"b": 0},
        "alternatives": {"no": {"id": 0}, "yes": {"id": 1, "utility": "b * x"}},
    }
    tracemalloc.start()
    logsum.estimate(model, data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * rows


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.rename(columns={"car_time": "car_tiem"}), "car_tiem"),
        (lambda frame: frame.rename(columns={"income": "car_time"}), "repeated"),
        (lambda frame: frame.assign(car_time="slow"), "slow"),
        (lambda frame: frame[:0], "no rows"),
        (lambda frame: as_lists(frame) | {"car_time": [1, 2]}, "'car_time' has 2 rows"),
        (lambda frame: as_lists(frame) | {"car_time": np.ones((len(frame), 1))}, "one-dimensional"),
    ],
)
def test_bad_data_is_refused_in_its_own_terms(logit, spoil, message):
    with pytest.raises(logsum.InputError, match=message):
        logsum.estimate(logit.model_file, spoil(logit.frame()))


def test_other_things_are_not_data(logit):
    with pytest.raises(TypeError, match="LazyFrame"):
        logsum.estimate(logit.model_file, pl.scan_csv(logit.data_file))
