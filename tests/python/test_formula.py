import pickle
import tomllib

import pandas as pd
import polars as pl
import pytest

import logsum

FORMULA = "mode ~ time + cost"


def test_a_formula_gives_the_examples_own_model(logit):
    frame = logit.frame()
    for data in (frame, pl.from_pandas(frame), frame.astype({"mode": "category"})):
        result = logsum.estimate(FORMULA, data, available="has", reference="train", threads=1)
        assert result.log_likelihood == pytest.approx(logit.result.log_likelihood, abs=1e-5)
        assert result.parameters.value["asc[car]"] == pytest.approx(logit.result.parameters.value["asc_car"], abs=1e-3)


def test_long_data_gives_what_wide_data_does(logit):
    frame = logit.frame().rename_axis("trip").reset_index()
    long = pd.concat(
        frame.assign(option=name, time=frame[f"{name}_time"], cost=frame[f"{name}_cost"], chosen=frame["mode"] == name)
        for name in ("train", "coach", "car")
    ).query("option != 'car' or has_car == 1")
    result = logsum.estimate("chosen ~ time + cost", long, situation="trip", alternative="option")
    assert result.log_likelihood == pytest.approx(logit.result.log_likelihood, abs=1e-5)


def test_the_model_prints_as_its_file_and_can_be_grown(logit):
    model = logsum.formula(FORMULA, logit.frame(), available="has")
    assert tomllib.loads(repr(model)) == model == pickle.loads(pickle.dumps(model))
    model["derived"] = {"ratio": "b_time / b_cost"}
    result = logsum.estimate(model, logit.frame())
    assert result.derived.value["ratio"] == pytest.approx(
        result.parameters.value["b_time"] / result.parameters.value["b_cost"]
    )


def test_random_tastes_and_classes_fit_better_where_tastes_vary(mixed):
    frame = mixed.frame()
    shared = {"available": "has", "panel": "person"}
    plain = logsum.estimate(FORMULA, frame, **shared)
    random = logsum.estimate(FORMULA, frame, random={"time": "negative-lognormal"}, draws=50, **shared)
    classes = logsum.estimate(FORMULA, frame, classes=[1, 2], **shared)
    assert random.log_likelihood > plain.log_likelihood + 5
    assert classes.class_counts.log_likelihood[0] == pytest.approx(plain.log_likelihood, abs=1e-4)
    assert len(classes.classes) == 2


def test_codes_and_nests(logit):
    codes = {"train": 1, "coach": 2, "car": 3}
    frame = logit.frame().assign(mode=lambda frame: frame["mode"].map(codes))
    result = logsum.estimate(FORMULA, frame, alternatives=codes, available="has", nests={"public": ["train", "coach"]})
    assert result.log_likelihood >= logit.result.log_likelihood - 1e-5
    assert "lambda_public" in result.parameters.index


def test_mistakes(logit):
    with pytest.raises(logsum.InputError, match="data frame"):
        logsum.estimate(FORMULA, logit.data_file)
    with pytest.raises(logsum.InputError, match="cannot be 3"):
        logsum.formula(FORMULA, logit.frame(), nests=3)
    with pytest.raises(TypeError, match="Did you mean 'random'"):
        logsum.formula(FORMULA, logit.frame(), rando="time")


def test_validation_takes_a_formula_and_a_model_to_grow_is_not_named_after_it(logit):
    validation = logsum.validate(FORMULA, logit.frame(), available="has", folds=3)
    assert validation.result.log_likelihood == pytest.approx(logit.result.log_likelihood)
    assert validation.result.name == FORMULA
    assert "name" not in logsum.formula(FORMULA, logit.frame())
