import numpy as np
import pytest

import logsum


def test_the_best_number_of_classes_is_kept_with_its_shares_and_people(tmp_path):
    model = logsum.example("classes", tmp_path, rows=4000)
    result = logsum.estimate(model, classes=[1, 2, 3])
    assert result.class_counts["count"].tolist() == [1, 2, 3]
    assert result.log_likelihood == pytest.approx(logsum.estimate(model, classes=2).log_likelihood)
    assert result.classes.mean_income[2] > result.classes.mean_income[1]
    people = result.predict(individual=True).individual
    np.testing.assert_allclose(people[["p_class_1", "p_class_2"]].mean(), result.classes.share, atol=1e-4)


def test_a_hybrid_model_states_its_accuracy(tmp_path):
    result = logsum.estimate(logsum.example("hybrid", tmp_path, rows=2000))
    assert result.simulation["error"] < 0.02
    assert (result.parameters.simulation_error < 0.01 * result.parameters.std_err).all()


def test_tastes_have_means_with_errors(mixed):
    m, s = mixed.result.parameters.value[["time_mean", "time_sd"]]
    assert mixed.result.tastes.value["time_taste", "mean"] == pytest.approx(-np.exp(m + s**2 / 2), rel=1e-4)
