import math
import pickle
import signal
import time

import pytest
from distributed import Client, LocalCluster

import logsum


@pytest.fixture(scope="module")
def start(logit):
    """The example's model, with its costs optional and a segment that means nothing."""
    return logit.model() | {"search": {"optional": ["b_cost"], "segments": ["odd"]}}


@pytest.fixture(scope="module")
def trips(logit):
    return logit.frame().assign(odd=lambda frame: frame.index % 2)


def test_a_search_gives_a_model_that_gives_its_result(start, trips, tmp_path):
    found = pickle.loads(pickle.dumps(logsum.search(start, trips)))
    assert list(found.terms.index) == ["b_cost"]
    assert found.front["bic"].iloc[-1] == found.result.bic
    assert found.holdout["log_likelihood"] > found.holdout["base_log_likelihood"]
    assert found.rounds["entered"].sum() == 1
    assert "look better than they are" in found._repr_html_()
    found.save(tmp_path / "found.toml")
    for model in (found.model, tmp_path / "found.toml"):
        assert logsum.estimate(model, trips).log_likelihood == pytest.approx(found.result.log_likelihood)
    assert logsum.search(start, trips, holdout=0).holdout is None


def test_ctrl_c_keeps_the_best_model_so_far(start, trips):
    def press_ctrl_c(status):
        signal.raise_signal(signal.SIGINT)
        time.sleep(0.5)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    with pytest.raises(logsum.SearchInterrupted) as stopped:
        logsum.search(start, trips, on_status=press_ctrl_c)
    signal.signal(signal.SIGINT, previous)
    assert "b_cost" in logsum.estimate(stopped.value.search.model, trips).parameters.index


def test_validation_the_bootstrap_and_tests(logit):
    validation = pickle.loads(pickle.dumps(logsum.validate(logit.model_file, folds=4)))
    assert validation.folds["log_likelihood"].sum() == pytest.approx(validation.log_likelihood)
    assert validation.log_likelihood < validation.result.log_likelihood

    result = logsum.estimate(logit.model_file, bootstrap=200)
    assert result.bootstrap == {"replicates": 200, "failed": 0}
    assert ((result.parameters["bootstrap_std_err"] / result.parameters["robust_std_err"] - 1).abs() < 0.2).all()

    test = result.test("b_time = 0")
    assert test.statistic == pytest.approx(result.parameters.loc["b_time", "t"] ** 2)
    assert test.differences.loc["b_time = 0", "value"] == result.parameters.loc["b_time", "value"]


def test_a_fold_that_fails_gives_a_warning(logit):
    model = logit.model()
    model["parameters"]["b_rare"] = 0
    model["alternatives"]["car"]["utility"] += " + b_rare * rare"
    trips = logit.frame()
    by_car = trips[model["data"]["choice"]] == model["alternatives"]["car"].get("id", "car")
    trips["rare"] = (by_car & (by_car.cumsum() == 1)) | (~by_car & (trips.index % 2 == 0))
    with pytest.warns(RuntimeWarning, match="1 of the folds failed"):
        assert math.isnan(logsum.validate(model, trips).log_likelihood)


def test_many_models_spread_over_a_dask_cluster(start, trips):
    models = [start, start | {"data": start["data"] | {"keep": "odd"}}]
    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        data = client.scatter(trips, broadcast=True)
        results = client.gather([client.submit(logsum.estimate, model, data) for model in models])
        found = client.submit(logsum.search, start, data).result()
    assert [each.log_likelihood for each in results] == [logsum.estimate(m, trips).log_likelihood for m in models]
    assert list(found.terms.index) == ["b_cost"]
