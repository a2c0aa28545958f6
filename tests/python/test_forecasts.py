import tomllib

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest

import logsum

DEARER = {"train_cost": "1.1 * train_cost"}


@pytest.fixture(scope="module")
def region():
    generator = np.random.default_rng(1)
    zones = pd.DataFrame({"zone": np.arange(10, 130, 10), "jobs": generator.uniform(1, 9, 12)})
    minutes = generator.uniform(1, 4, (12, 12))
    homes = generator.integers(12, size=600)
    chosen = (np.log(zones.jobs.to_numpy()) - minutes[homes] + generator.gumbel(size=(600, 12))).argmax(axis=1)
    model = {
        "data": {"choice": "to", "alternatives": "zones"},
        "tables": {
            "zones": {"on": {"zone": "alternative"}},
            "skims": {"on": {"origin": "home", "destination": "alternative"}},
        },
        "parameters": {"b": 0},
        "every_alternative": {"utility": "b * skims.minutes + log(zones.jobs)"},
    }
    trips = pd.DataFrame({"home": 10 + 10 * homes, "to": 10 + 10 * chosen})
    return model, trips, {"zones": zones, "skims": {"origin": zones.zone, "minutes": minutes}}


def test_skims_give_the_same_as_matrices_frames_and_files(region, tmp_path):
    model, trips, tables = region
    result = logsum.estimate(model, trips, tables=tables)
    assert abs(result.parameters.value["b"] + 1) < 3 * result.parameters.std_err["b"]
    ids = tables["zones"].zone
    pairs = pd.DataFrame(
        {"origin": np.repeat(ids, 12), "destination": np.tile(ids, 12), "minutes": tables["skims"]["minutes"].ravel()}
    )
    pairs.to_csv(tmp_path / "skims.csv", index=False)
    for skims in (pairs.sample(frac=1, random_state=1), pl.from_pandas(pairs), tmp_path / "skims.csv"):
        again = logsum.estimate(model, trips, tables=tables | {"skims": skims})
        assert again.log_likelihood == pytest.approx(result.log_likelihood, rel=1e-12)
    assert logsum.validate(model, trips, tables=tables).log_likelihood < result.log_likelihood
    with pytest.raises(logsum.InputError, match="skims"):
        logsum.estimate(model, trips, tables={"zones": tables["zones"]})


@pytest.mark.parametrize("kind", ["int32", "float64", "S5", h5py.string_dtype(), "column"])
def test_any_lookup_of_integers_numbers_an_omx_file(region, tmp_path, kind):
    model, trips, tables = region
    ids = tables["zones"].zone.to_numpy()[::-1]
    with h5py.File(tmp_path / "skims.omx", "w") as file:
        file["data/minutes"] = tables["skims"]["minutes"][::-1, ::-1]
        file["lookup/taz"] = ids[:, None] if kind == "column" else ids.astype("S5").astype(kind)
    found = logsum.estimate(model, trips, tables=tables | {"skims": tmp_path / "skims.omx"})
    assert found.log_likelihood == pytest.approx(logsum.estimate(model, trips, tables=tables).log_likelihood)


def test_a_trip_table_adds_up(region, tmp_path):
    model, trips, tables = region
    prediction = logsum.estimate(model, trips, tables=tables).predict(trips, tables=tables, trips=True)
    matrix = prediction.trips.trips.unstack()
    np.testing.assert_allclose(matrix.sum(axis=1), prediction.origins.trips)
    np.testing.assert_allclose(sorted(matrix.sum()), sorted(600 * prediction.shares.value))
    prediction.save_trips(tmp_path / "trips.omx")
    assert (tmp_path / "trips.omx").read_bytes().startswith(b"\x89HDF")


def test_segments_surplus_and_totals(logit, tmp_path):
    frame = logit.frame()
    prediction = logit.result.predict(
        frame, set=DEARER, by="has_car", surplus="train_cost", total=1, effects="train_time"
    )
    shares = frame.has_car.value_counts(normalize=True)
    parts = [shares[int(level)] * segment.surplus.value for level, segment in prediction.segments.items()]
    assert sum(parts) == pytest.approx(prediction.surplus.value)
    assert prediction.surplus.high < 0
    assert prediction.totals.value.sum() == pytest.approx(len(frame))
    assert prediction.effects.value.sum() == pytest.approx(0, abs=1e-12)
    narrow = logit.result.predict(frame, set=DEARER, where="has_car == 1")
    pd.testing.assert_frame_equal(narrow.shares, prediction.segments["1"].shares)
    prediction.save_html(tmp_path / "page.html")
    assert "<svg" in (tmp_path / "page.html").read_text()
    with pytest.raises(logsum.InputError, match="is an input"):
        logit.result.predict().save_html(logit.data_file)


def test_calibration_meets_its_targets(logit):
    calibrated = logit.result.calibrate(targets={"coach": 0.2, "car": 0.4}, adjust=["asc_coach", "asc_car"])
    np.testing.assert_allclose(calibrated.predict().shares.value, [0.4, 0.2, 0.4], atol=1e-8)
    assert np.isnan(calibrated.log_likelihood)


def test_a_model_predicts_from_its_starting_values(logit):
    model = logit.model() | {"parameters": logit.result.parameters.value.to_dict()}
    np.testing.assert_allclose(logsum.predict(model, logit.frame()).shares.value, logit.result.predict().shares.value)


def test_earlier_choices_predict_later_ones_better(mixed):
    frame = mixed.frame()
    is_later = frame.groupby("person").cumcount() == 7
    known = mixed.result.predict(frame[is_later], given=frame[~is_later])
    assert known.log_likelihood > mixed.result.predict(frame[is_later]).log_likelihood


def test_amounts_spend_the_budget(tmp_path):
    file = logsum.example("time-use", tmp_path, rows=500)
    frame = pd.read_csv(tmp_path / tomllib.loads(file.read_text())["data"]["file"])
    prediction = logsum.estimate(file, frame).predict(frame)
    assert prediction.amounts.value.sum() == pytest.approx(frame.free_hours.mean())
    assert prediction.participation.value["home"] == pytest.approx(1)


def test_a_table_for_a_paper_has_the_digits_asked_for(logit, tmp_path):
    logsum.compare(logit.result, logit.result, names=["a", "b"]).save_table(tmp_path / "t.md", digits=2)
    assert f"{logit.result.parameters.value['b_time']:.2g} |" in (tmp_path / "t.md").read_text()
