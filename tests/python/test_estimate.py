import pickle
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

import logsum
from logsum._toml import as_toml


def test_london_from_a_frame_equals_london_from_its_file(tmp_path):
    model = logsum.example("london", tmp_path)
    result = logsum.estimate(model, pd.read_csv(tmp_path / "london_simulated.csv"))
    assert result.converged
    assert len(result.parameters) == 100
    assert result.log_likelihood == pytest.approx(logsum.estimate(model).log_likelihood, rel=1e-12)


def test_estimates_are_near_the_truth_and_agree_with_the_covariances(logit):
    result = logit.result
    table = result.parameters
    assert list(table.index) == ["asc_coach", "asc_car", "b_time", "b_cost"]
    assert (abs(table.value - [-0.6, 0.4, -1.2, -0.06]) < 4 * table.std_err).all()
    np.testing.assert_allclose(np.diag(result.covariance), table.std_err**2)
    np.testing.assert_allclose(np.diag(result.robust_covariance), table.robust_std_err**2)
    assert result.derived.value["value_of_time"] == pytest.approx(table.value["b_time"] / table.value["b_cost"])
    assert result.aic == pytest.approx(8 - 2 * result.log_likelihood)


def test_a_dict_is_a_model_and_may_hold_paths_and_numpy_numbers(logit):
    model = logit.model()
    model["data"] |= {"file": logit.data_file, "keep": None}
    model["parameters"]["b_cost"] = {"start": np.float32(-0.0625), "fixed": np.True_}
    b_cost = logsum.estimate(model).parameters.loc["b_cost"]
    assert (b_cost.value, b_cost.status) == (-0.0625, "fixed")
    assert np.isnan(b_cost.std_err)


def test_keywords_reach_the_engine(logit):
    assert logsum.estimate(logit.model_file, keep="person <= 100").observations == 800
    assert logsum.estimate(logit.model_file, start=logit.result).iterations < logit.result.iterations
    seen = []
    logsum.estimate(logit.model_file, method="bfgs", batch="wma-abs", batch_size=200, on_progress=seen.append)
    assert (seen[0].share, seen[-1].share) == (0.1, 1)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "newtn"}, logsum.InputError, "Did you mean 'newton'"),
        ({"threads": -1}, logsum.InputError, "threads cannot be -1"),
        ({"max_epoch": 3}, TypeError, "Did you mean 'max_epochs'"),
        ({"start": "absent.json"}, logsum.InputError, "absent.json"),
    ],
)
def test_a_bad_option_is_named(logit, options, error, message):
    with pytest.raises(error, match=message):
        logsum.estimate(logit.model_file, **options)


def test_a_failed_estimation_never_passes_for_a_good_one(logit, tmp_path):
    model = logit.model()
    model["parameters"]["asc_train"] = 0
    model["alternatives"]["train"]["utility"] += " + asc_train"
    with pytest.raises(logsum.EstimationError, match="asc_train") as raised:
        logsum.estimate(model, logit.data_file)
    failed = pickle.loads(pickle.dumps(raised.value)).result
    assert not failed.converged
    with pytest.warns(RuntimeWarning, match="cannot be trusted"):
        failed.predict()
    failed.save(tmp_path / "failed.json")
    with pytest.raises(logsum.EstimationError):
        logsum.load(tmp_path / "failed.json")


def test_saved_results_are_enough_to_predict(logit, tmp_path):
    result = logsum.estimate(logit.model(), logit.frame())
    result.save(tmp_path / "results.json")
    loaded = logsum.load(tmp_path / "results.json")
    pd.testing.assert_frame_equal(loaded.parameters, result.parameters)
    assert loaded.predict(logit.frame()).log_likelihood == pytest.approx(result.log_likelihood)
    with pytest.raises(logsum.InputError, match="no data file"):
        loaded.predict()


def test_reports_and_tables_are_written_but_never_over_an_input(logit, tmp_path):
    logit.result.save_html(tmp_path / "report.html")
    logit.result.save_table(tmp_path / "table.csv")
    assert "b_time" in (tmp_path / "report.html").read_text()
    assert "b_time" in list(pd.read_csv(tmp_path / "table.csv").name)
    data = shutil.copy(logit.data_file, tmp_path)
    with pytest.raises(logsum.InputError, match="is an input"):
        logsum.estimate(logit.model_file, data).save_table(data)


def test_a_full_disk_is_an_os_error(logit):
    with pytest.raises(OSError, match="No space"):
        logit.result.save("/dev/full")


def test_the_report_leaves_the_notebook_its_style(logit):
    shown = logit.result._repr_html_()
    assert "b_time" in shown
    assert "b_time" in str(logit.result)
    assert shown.count("<") == 2  # The frame's own tags.


def test_compare_tests_a_restriction(logit):
    model = logit.model()
    model["parameters"]["asc_car"] = {"start": 0, "fixed": True}
    small = logsum.estimate(model, logit.data_file)
    comparison = logsum.compare(logit.result, small, names=["full", "small"])
    test = comparison.tests.iloc[0]
    assert (test.restricted, test.unrestricted, test.degrees_of_freedom) == ("small", "full", 1)
    assert test.statistic == pytest.approx(2 * (logit.result.log_likelihood - small.log_likelihood))
    assert comparison.models.aic["small"] == small.aic


def test_compare_gives_another_test_to_models_that_are_not_nested(logit):
    model = logit.model()
    model["alternatives"]["car"]["utility"] = model["alternatives"]["car"]["utility"].replace("car_time", "1")
    other = logsum.estimate(model, logit.data_file)
    comparison = logsum.compare(other, logit.result, names=["other", "true"])
    assert "same number" in comparison.tests.withheld[0]
    test = comparison.non_nested_tests.iloc[0]
    assert (test.preferred, test.other) == ("true", "other")
    assert test.difference == pytest.approx(logit.result.adjusted_rho_squared - other.adjusted_rho_squared)
    assert test.p < 0.01


def test_a_dict_keeps_its_order(logit):
    model = logit.model()
    names = list(model["parameters"])[::-1]
    model["parameters"] = {name: 0 if position % 2 else {"start": 0} for position, name in enumerate(names)}
    assert list(logsum.estimate(model, logit.data_file).parameters.index) == names


def test_every_table_of_a_dict_keeps_its_order_and_its_texts():
    table = {"z": {"y": {"a": 1}, "x": [{"b": {}, "a": 2}, 3]}, 'a "b".c': 'line\n"two"\\', "é": [0.5, True]}
    model = {"name": "m", "list": [table], "second": table, "first": {}}
    assert repr(tomllib.loads(as_toml(model))) == repr(model)
