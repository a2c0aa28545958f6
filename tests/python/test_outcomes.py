import numpy as np
import pandas as pd
import pytest

import logsum

LEVELS = ["low", "middle", "high"]
RATING = {"family": "ordered-probit", "observed": "rating", "levels": LEVELS, "index": "b_x * x + b_region[region]"}
MODEL = {"parameters": {"b_x": 0, "b_region": {"base": "None"}}, "outcomes": {"rating": RATING}}


@pytest.fixture
def ratings():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"x": random.lognormal(size=3000), "region": random.choice(["None", "NA", "west"], 3000)})
    latent = 0.5 * frame.x + (frame.region == "west") + random.normal(size=3000)
    return frame.assign(rating=pd.cut(latent, [-np.inf, 0, 1.5, np.inf], labels=LEVELS), latent=latent)


def test_an_ordered_model_with_a_family_gives_back_the_truth(ratings):
    result = logsum.estimate(MODEL, ratings)
    truth = {"b_x": 0.5, "b_region[NA]": 0, "b_region[west]": 1, "rating_threshold[1]": 0, "rating_threshold[2]": 1.5}
    found = result.parameters.loc[list(truth)]
    assert (abs(found.value - pd.Series(truth)) < 4 * found.std_err).all()
    assert result.outcomes.observations["rating"] == 3000


def test_levels_have_probabilities_and_elasticities(ratings):
    result = logsum.estimate(MODEL, ratings)
    prediction = result.predict(ratings, elasticities="x")
    shares = prediction.outcomes["rating"].value
    np.testing.assert_allclose(shares, ratings.rating.value_counts(normalize=True)[LEVELS], atol=0.005)
    np.testing.assert_allclose(prediction.probabilities[[f"p_rating_{level}" for level in LEVELS]].mean(), shares)
    change = result.predict(ratings, set={"x": "x * 1.00001"}).outcomes["rating"].change
    np.testing.assert_allclose(prediction.outcome_elasticities["rating"].value["x"], change / shares / 1e-5, rtol=1e-3)


def test_a_normal_outcome_is_least_squares(ratings):
    spend = {"family": "normal", "observed": "latent", "index": "a + b * x", "scale": "s"}
    result = logsum.estimate({"parameters": {"a": 0, "b": 0, "s": 1}, "outcomes": {"spend": spend}}, ratings)
    np.testing.assert_allclose(result.parameters.value[["b", "a"]], np.polyfit(ratings.x, ratings.latent, 1), rtol=1e-4)
    assert result.predict(ratings).probabilities.spend_mean.mean() == pytest.approx(ratings.latent.mean(), rel=1e-4)


def test_simulated_levels_give_the_model_back(ratings):
    result = logsum.estimate(MODEL, ratings)
    simulated = logsum.simulate(result, ratings.drop(columns="rating"), seed=3)
    assert set(simulated.rating) == set(LEVELS)
    again = logsum.estimate(MODEL, simulated).parameters.dropna()
    assert (abs(again.value - result.parameters.value[again.index]) < 4 * again.std_err).all()


def test_a_new_label_is_refused_unless_it_is_allowed(ratings):
    rating = RATING | {"index": "b_x * x + b_west * (region == 'west')"}
    result = logsum.estimate({"parameters": {"b_x": 0, "b_west": 0}, "outcomes": {"rating": rating}}, ratings)
    new = ratings.replace({"region": {"NA": "east"}})
    with pytest.raises(logsum.InputError, match="'east'"):
        result.predict(new)
    assert result.predict(new, new_labels=True).log_likelihood == pytest.approx(result.log_likelihood)


def test_a_ranking_predicts_its_first_pick(tmp_path):
    result = logsum.estimate(logsum.example("ranking", tmp_path, rows=2000))
    assert result.converged
    assert result.predict().shares.value.sum() == pytest.approx(1)
    assert result.starts == 1
