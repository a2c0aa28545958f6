import gc

import numpy as np
import pandas as pd
import pytest

import logsum


def test_a_logit_with_constants_gives_back_the_observed_shares(logit):
    frame = logit.frame()
    prediction = logit.result.predict(frame)
    observed = frame["mode"].value_counts(normalize=True)[prediction.shares.index]
    np.testing.assert_allclose(prediction.shares.value, observed, atol=1e-6)
    np.testing.assert_allclose(prediction.shares.observed, observed)
    assert prediction.log_likelihood == pytest.approx(logit.result.log_likelihood)
    assert prediction.elasticities.empty
    assert "coach" in str(prediction)


def test_an_elasticity_is_a_small_scenario(logit):
    elasticities = logit.result.predict(elasticities="train_cost").elasticities
    scenario = logit.result.predict(set={"train_cost": "1.00001 * train_cost"})
    relative_change = scenario.shares.change / scenario.shares.base
    np.testing.assert_allclose(elasticities.value["train_cost"], relative_change / 1e-5, rtol=1e-3)
    assert scenario.logsum["change"] < 0


@pytest.mark.parametrize("scenario", [{"has_car": 0}, {"has_car": False}, "has_car = 0", ["has_car = 0"]])
def test_a_scenario_may_close_a_mode(logit, scenario):
    assert logit.result.predict(set=scenario).shares.value["car"] == 0


def test_probabilities_have_the_index_of_the_rows_kept(logit):
    frame = logit.frame().drop(columns="mode").rename(index="trip {}".format).sample(frac=1, random_state=1)
    rows = logit.result.predict(frame, keep="survey == 2", ids="person").probabilities
    gc.collect()
    kept = frame[frame.survey == 2]
    assert list(rows) == ["person", "p_train", "p_coach", "p_car", "logsum"]
    pd.testing.assert_series_equal(rows.person, kept.person)
    b = logit.result.parameters.value
    np.testing.assert_allclose(
        np.log(rows.p_train) + rows.logsum, b.b_time * kept.train_time + b.b_cost * kept.train_cost
    )


def test_an_id_may_be_called_row(logit):
    rows = logit.result.predict(logit.frame().assign(row=7), ids="row").probabilities
    assert set(rows["row"]) == {7}


def test_long_data_has_a_probability_for_each_row(long):
    frame = long.frame().sample(frac=1, random_state=1)
    rows = long.result.predict(frame).probabilities
    pd.testing.assert_frame_equal(rows[["situation", "alternative"]], frame[["situation", "alternative"]])
    assert np.log(rows.probability[frame.chosen == 1]).sum() == pytest.approx(long.result.log_likelihood)


def test_each_person_has_tastes_on_request(mixed):
    tastes = mixed.result.predict(individual=True).individual
    assert (tastes.index.name, len(tastes)) == ("person", 250)
    assert (tastes.time_taste < 0).all()
    with pytest.raises(logsum.InputError, match="individual=True"):
        _ = mixed.result.predict().individual


def test_simulated_choices_give_the_model_back(logit):
    frame = logit.frame().drop(columns="mode").rename(index=lambda row: -row)
    simulated = logsum.simulate(logit.result, frame, ids="person", seed=5)
    pd.testing.assert_series_equal(simulated.person, frame.person)
    assert not simulated.equals(logsum.simulate(logit.result, frame, ids="person", seed=6))
    again = logsum.estimate(logit.model_file, simulated).parameters
    assert (abs(again.value - logit.result.parameters.value) < 4 * again.std_err).all()


def test_an_unknown_id_is_refused(logit):
    with pytest.raises(logsum.InputError, match="Did you mean 'person'"):
        logit.result.predict(logit.frame(), ids="persn")
    with pytest.raises(logsum.InputError, match="Did you mean 'person'"):
        logsum.simulate(logit.model_file, ids="persn")
