"""Real data with known answers, from the folder `shared` beside the project. Without it these are skipped."""

import json
import os
import subprocess
import sys
import unittest

from support import LOGSUM, PROJECT, CommandTest

SHARED = PROJECT.parent / "shared"
CASES = SHARED / "cases"
PAPER = ["swissmetro_mnl", "swissmetro_nested", "bike_logit", "london_100_small", "london_100"]
FIRST_ORDER = "sgd,momentum,nesterov,averaged,adagrad,rmsprop,adadelta,adam,adamax,nadam,amsgrad,sag,saga"
SEEDS = os.environ.get("LOGSUM_SEEDS", "20")


def names_in(folder):
    names = sorted(f"{folder}/{case.stem}" for case in (CASES / folder).glob("*.toml"))
    assert names, folder
    return names


def expected(name):
    return json.loads((CASES / f"{name}.expected.json").read_text())


class SharedCases(CommandTest):
    def check(self, names, *options):
        cases = [CASES / f"{name}.toml" for name in names]
        command = [sys.executable, SHARED / "check_cases.py", LOGSUM, *cases, "--", *options]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, f"{options}\n{run.stdout}")

    def study(self, name, methods, batches, seeds=SEEDS):
        return self.json("study", CASES / f"{name}.toml", "--method", methods, "--batch", batches, "--seeds", seeds)[
            "cells"
        ]

    def test_every_case_gets_its_answer_and_predicts_its_own_fit(self):
        names = names_in(".") + names_in("hard") + names_in("outcomes")
        self.check(names)
        for name in names:
            self.logsum("estimate", CASES / f"{name}.toml", "--json", "r.json", "--draws", "100")
            fit = json.loads((self.folder / "r.json").read_text())["log_likelihood"]
            self.assertAlmostEqual(self.json("predict", "r.json")["log_likelihood"], fit, 6, name)

    def test_zones_and_amounts_get_their_answers_and_predict_their_own_fit(self):
        names = names_in("zones") + names_in("mdcev")
        self.check(names)
        for name in names:
            self.logsum("estimate", CASES / f"{name}.toml", "--json", "r.json")
            self.assertAlmostEqual(
                self.json("predict", "r.json")["log_likelihood"], expected(name)["log_likelihood"], 3
            )

    def test_skims_give_the_same_from_omx(self):
        name = "zones/exampville_destination"
        model = (CASES / f"{name}.toml").read_text().replace("../..", str(SHARED))
        (self.folder / "m.toml").write_text(model.replace("otaz =", "origin =").replace("dtaz =", "destination ="))
        results = self.json("estimate", "m.toml", "--table-file", f"skims={SHARED}/data/exampville_skims.omx")
        self.assertAlmostEqual(results["log_likelihood"], expected(name)["log_likelihood"], 3)

    def test_the_hard_cases_pass_on_every_seed(self):
        for seed in range(1, int(SEEDS) + 1):
            self.check(names_in("hard"), "--seed", str(seed))

    def test_mixtures_get_their_answers_by_default(self):
        self.check(name for name in names_in("mixtures") if not name.endswith("routes_mixed_classes"))
        # This answer's errors of spread[2] come from a grid too coarse for them. One of 241 points gives 0.0801.
        name = "mixtures/routes_mixed_classes"
        results = self.json("estimate", CASES / f"{name}.toml")
        self.assertAlmostEqual(results["log_likelihood"], expected(name)["log_likelihood"], delta=0.05)
        found = {parameter["name"]: parameter for parameter in results["parameters"]}
        for right in expected(name)["parameters"]:
            error = 0.0801 if right["name"] == "spread[2]" else right["std_err"]
            self.assertAlmostEqual(found[right["name"]]["value"], right["value"], delta=0.02 * error)
            self.assertAlmostEqual(found[right["name"]]["std_err"], error, delta=0.02 * error)

    def test_released_results_predict_what_they_did(self):
        for folder in (SHARED / "released").iterdir():
            for name, right in json.loads((folder / "predictions.json").read_text()).items():
                with self.subTest(release=folder.name, results=name):
                    file = folder / f"{name}.json"
                    has_draws = "[draws]" in json.loads(file.read_text())["model"]["text"]
                    found = self.json("predict", file, "--data", SHARED / "data" / right["data"])
                    fit, logsum = (1.5, 0.01) if has_draws else (1e-6, 1e-6)
                    self.assertAlmostEqual(found["log_likelihood"], right["log_likelihood"], delta=fit)
                    self.assertAlmostEqual(found["logsum"], right["logsum"], delta=logsum)

    def test_a_share_at_its_bound_is_named_unless_a_better_optimum_is_found(self):
        command = [LOGSUM, "estimate", SHARED / "faults/share_at_bound.toml", "--json", "-"]
        results = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        if results["converged"]:
            self.assertGreater(results["log_likelihood"], -36650.45)
            self.assert_says(" ".join(results["notes"]), "The nest b has collapsed")
        else:
            self.assert_says(" ".join(results["problems"]), "lam2", "lam_a at its bound of 1")

    def test_the_faults_get_their_exit_codes_and_true_reasons(self):
        for name, (code, *phrases) in {
            "redundant_scale": (3, "b_cost and mu are not identified"),
            "counts_as_choice": (2, "line 6", 'count = "count"'),
            "parameter_in_test": (2, "'share' appears only inside comparisons"),
            "zero_power": (2, "line 2064", "distance_km = 0"),
            "empty_zone": (0,),
            "redundant_component": (3, "s3 and s4 are not identified"),
        }.items():
            self.assert_says(self.logsum("estimate", SHARED / f"faults/{name}.toml", code=code).stderr, *phrases)

    def test_the_papers_models_under_each_method_and_schedule(self):
        for method in ("trust-region", "newton", "bfgs", "hybrid"):
            for batch in ("full", "wma-abs", "auto"):
                self.check([*PAPER, "london_13"], "--method", method, "--batch", batch)
        for name in PAPER:
            methods = "trust-region,newton,bfgs,hybrid" + (",gd" if name.startswith("swissmetro") else "")
            for cell in self.study(name, methods, "wma-abs,auto"):
                with self.subTest(case=name, method=cell["method"], batch=cell["batch"]):
                    self.assertEqual(cell["converged"], int(SEEDS))
                    self.assertAlmostEqual(min(cell["log_likelihood"]["values"]), expected(name)["log_likelihood"], 3)

    def test_batch_growth_saves_on_london(self):
        full, wma_abs, auto = self.study("london_100", "trust-region", "full,wma-abs,auto", "20")
        self.assertLessEqual(wma_abs["epochs"]["mean"], 9.17)
        self.assertLessEqual(auto["epochs"]["mean"], 4)
        self.assertLessEqual(1.8 * auto["passes"]["mean"], full["passes"]["mean"])

    def test_fixed_batches_close_the_gap_but_stall(self):
        right = expected("swissmetro_mnl")
        enough = right["log_likelihood"] - 0.01 * (right["log_likelihood"] - right["null_log_likelihood"])
        for cell in self.study("swissmetro_mnl", FIRST_ORDER, "fixed:100", "1"):
            self.assertGreater(cell["log_likelihood"]["mean"], enough, cell["method"])
        run = self.logsum("estimate", CASES / "swissmetro_mnl.toml", "--method", "newton", "--batch", "fixed", code=3)
        self.assert_says(run.stderr, "stalled")

    def test_the_shipped_models_fit_the_published_files(self):
        models, data = PROJECT / "apps/models", SHARED / "data"
        london = self.json("estimate", models / "london.toml", "--data", data / "london.csv.gz")
        self.assertAlmostEqual(london["log_likelihood"], -35086.9995, 4)
        value = self.json("estimate", models / "swissmetro.toml", "--data", data / "swissmetro.dat")["derived"][0]
        self.assertEqual(
            [round(value[key], 3) for key in ("value", "std_err", "robust_std_err")], [70.744, 4.170, 6.104]
        )
        sample = self.json("estimate", models / "london_epfl.toml", "--data", data / "london_sample.dat", "--keep", "1")
        self.assertAlmostEqual(sample["rho_squared"], london["rho_squared"], delta=0.02)

    def test_a_third_constant_leaves_the_other_errors(self):
        model = (CASES / "swissmetro_mnl.toml").read_text()
        (self.folder / "m.toml").write_text(
            model.replace('"b_time *', '"asc_sm + b_time *').replace("b_time = 0", "b_time = 0\nasc_sm = 0")
        )
        results = self.json("estimate", "m.toml", "--data", SHARED / "data/swissmetro.dat", code=3)
        self.assert_says(results["problems"][0], "asc_train, asc_car and asc_sm", "constant")
        self.assertAlmostEqual(results["parameters"][2]["std_err"], 0.0569, 4)


if __name__ == "__main__":
    if not CASES.is_dir():
        print(f"Skipped the tests on real data: {SHARED} is not there.")
        sys.exit(1 if os.environ.get("CI") else 77)
    unittest.main()
