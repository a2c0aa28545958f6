"""Surveys as they come, and the advice that they get: it must be true, and it must work."""

import json
import os
import random
import re
import unittest

from support import CommandTest

BRANDS = ["Acme", "Bolt", "None"]
MODEL = """[data]
file = "data.csv"
situation = "case"
alternative = "alt"
choice = "chosen"
[parameters]
b_price = 0
b_bolt = 0
[every_alternative]
utility = "b_price * price + b_bolt * (brand == 'Bolt')"
"""


def survey(people=60):
    """Four tasks for each person, each among three shops."""
    dice = random.Random(1)
    rows = []
    for case in range(4 * people):
        prices = [round(dice.uniform(1, 4), 2) for _ in BRANDS]
        chosen = min(range(3), key=lambda alt: prices[alt] + dice.gauss(0, 1))
        common = {"case": case, "person": case // 4, "task": case % 4, "day": f"2024-{case % 12 + 1:02}-05"}
        for alt, brand in enumerate(dice.sample(BRANDS, 3)):
            own = {"alt": alt, "brand": brand, "price": prices[alt], "chosen": int(alt == chosen)}
            rows.append(common | own | {"w": 1 + case % 3, "jobs": 1 + (case + alt) % 5})
    return rows


def with_keys(*lines, model=MODEL):
    return model.replace("[parameters]", "\n".join([*lines, "[parameters]"]))


class Surveys(CommandTest):
    def write(self, rows, name="data.csv"):
        lines = [rows[0].keys(), *(row.values() for row in rows)]
        (self.folder / name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))

    def estimate(self, model=MODEL, rows=None, *options, code=0):
        (self.folder / "model.toml").write_text(model)
        self.write(rows or survey())
        return self.logsum("estimate", "model.toml", "--json", "r.json", *options, code=code)

    def results(self):
        return json.loads((self.folder / "r.json").read_text())

    def fit(self, *arguments):
        self.estimate(*arguments)
        return round(self.results()["log_likelihood"], 6)

    def test_a_key_may_have_several_columns_or_restart_for_each_person(self):
        for keys in ('situation = ["person", "task"]', 'situation = "task"\npanel = "person"'):
            self.assertEqual(self.fit(MODEL.replace('situation = "case"', keys)), self.fit())
        self.estimate(with_keys('cluster = ["task", "w"]'))
        self.assertEqual(self.results()["clusters"], 12)
        run = self.estimate(MODEL.replace('"case"', '"task"').replace('alternative = "alt"\n', ""), code=2)
        self.assert_says(run.stderr, "list all the columns")

    def test_dates_compare_in_order(self):
        early = [row for row in survey() if row["case"] % 12 < 6]
        self.assertEqual(self.fit(with_keys("keep = \"day < '2024-07-01'\"")), self.fit(MODEL, early))

    def test_a_list_of_missing_codes_applies_to_every_column(self):
        rows = survey()
        rows[7]["price"] = -1
        run = self.estimate(with_keys("missing = [-1]"), rows, code=2)
        self.assert_says(run.stderr, "line 9", "'price'", "missing")

    def test_none_is_a_label_like_any_other(self):
        renamed = [row | {"brand": row["brand"].replace("None", "Nil")} for row in survey()]
        self.assertEqual(self.fit(MODEL.replace("Bolt", "None")), self.fit(MODEL.replace("Bolt", "Nil"), renamed))
        renamed[3]["brand"] = "NA"
        self.assert_says(self.estimate(MODEL, renamed, code=2).stderr, "line 5", "missing")

    def test_an_empty_zone_is_advised_to_be_unavailable(self):
        rows = [row | {"jobs": 0} if row["jobs"] == 1 and not row["chosen"] else row for row in survey()]
        model = MODEL.replace("b_price * price", "b_price * price + log(jobs)")
        advice = re.search(r'\w+ = ".*?"', self.estimate(model, rows, code=2).stderr).group()
        self.assertEqual(advice, 'available = "jobs > 0"')
        self.assertEqual(self.fit(model + advice, rows), self.fit(with_keys('keep = "jobs > 0"', model=model), rows))

        # With `keep`, a scenario cannot bring such a zone back.
        scenario = ["predict", "r.json", "--set", "jobs = jobs + 1"]
        self.assert_says(self.logsum(*scenario).stdout, "keep")
        self.estimate(model + advice, rows)
        self.assertNotIn("keep", self.logsum(*scenario).stdout)

    def test_the_first_advice_for_blank_attributes_works(self):
        rows = [row | {"price": ""} if row["alt"] == 2 else row for row in survey()]
        message = self.estimate(MODEL, rows, code=2).stderr
        advice = re.search(r"if\(missing.*?price\)(?!,)|data.keep", message).group()
        self.estimate(MODEL.replace("* price", f"* {advice}"), rows)

    def test_a_sampled_set_may_hold_a_zone_twice(self):
        rows = [row | {"alt": min(row["alt"], 1)} for row in survey()]
        self.assert_says(self.estimate(MODEL, rows, code=2).stderr, "leave out data.alternative")
        self.assertEqual(self.fit(MODEL.replace('alternative = "alt"\n', ""), rows), self.fit())

    def test_a_mark_is_0_or_1(self):
        for mark in (2, -1, 0.5):
            rows = [row | {"chosen": mark * row["chosen"]} for row in survey()]
            self.assert_says(self.estimate(MODEL, rows, code=2).stderr, f"is {mark}", 'count = "chosen"')

    def test_a_label_that_the_estimation_never_saw_is_refused(self):
        self.estimate()
        rows = [row | {"case": f"new {row['case']}", "alt": row["alt"] + 10} for row in survey()]
        self.write(rows, "new.csv")
        self.logsum("predict", "r.json", "--data", "new.csv")
        self.write([row | {"brand": row["brand"].replace("Bolt", "Blot")} for row in rows], "new.csv")
        run = self.logsum("predict", "r.json", "--data", "new.csv", code=2)
        self.assert_says(run.stderr, "'Blot'", "Did you mean 'Bolt'", "--new-labels")
        self.logsum("predict", "r.json", "--data", "new.csv", "--new-labels")

    def test_a_model_with_labels_has_elasticities_by_segment(self):
        self.logsum("example", "london", ".", "--rows", "20000")
        self.logsum("estimate", "london.toml", "--json", "r.json")
        whole = self.json("predict", "r.json", "--elasticity", "dur_driving", "--by", "purpose")
        part = self.json("predict", "r.json", "--elasticity", "dur_driving", "--where", "purpose == 'HBW'")
        elasticity = part["elasticities"]["dur_driving"]["drive"]
        self.assertLess(elasticity, 0)
        self.assertAlmostEqual(whole["segments"]["HBW"]["elasticities"]["dur_driving"]["drive"], elasticity)

    def test_a_prediction_goes_without_weights_or_choices_and_says_so(self):
        self.estimate(with_keys('weight = "w"'))
        self.write([{key: row[key] for key in row if key != "w"} for row in survey()], "new.csv")
        self.assert_says(" ".join(self.json("predict", "r.json", "--data", "new.csv")["notes"]), "without data.weight")
        self.write([row | {"chosen": 0} for row in survey()], "new.csv")
        prediction = self.json("predict", "r.json", "--data", "new.csv")
        self.assertNotIn("log_likelihood", prediction)
        self.assert_says(" ".join(prediction["notes"]), "chosen")

    def test_a_dummy_has_no_elasticity(self):
        self.estimate(MODEL.replace("brand == 'Bolt'", "jobs > 2"))
        self.assert_says(
            self.logsum("predict", "r.json", "--elasticity", "jobs", code=2).stderr, "'jobs'", "only through"
        )

    def test_equal_rows_keep_their_draws_in_a_scenario(self):
        mixed = MODEL.replace("b_price * price", "(b_price + z) * price") + '[draws]\nz = "normal"\n'
        self.estimate(mixed, [row | {"price": row["alt"] + row["case"] % 2} for row in survey()], "--draws", "8")
        self.logsum("predict", "r.json", "--out", "base.csv")
        self.logsum("predict", "r.json", "--out", "same.csv", "--set", "price = price")
        without_base = [line.rsplit(",", 2)[0] for line in (self.folder / "same.csv").read_text().splitlines()]
        self.assertEqual((self.folder / "base.csv").read_text().splitlines(), without_base)

    def test_damaged_results_are_refused(self):
        self.estimate()
        for path, value in [
            (["parameters", 0, "value"], None),
            (["parameters", 1, "name"], "b_other"),
            (["parameters", 1, "name"], "b_price"),
            (["robust_covariance", 0, 0], -1),
            (["robust_covariance", 0, 1], 1e3),
            (["robust_covariance"], [[1]]),
        ]:
            with self.subTest(path=path):
                results = place = self.results()
                for key in path[:-1]:
                    place = place[key]
                place[path[-1]] = value
                (self.folder / "damaged.json").write_text(json.dumps(results))
                self.assert_says(self.logsum("predict", "damaged.json", code=2).stderr, "damaged.json")

    def test_a_prediction_reads_the_file_that_the_estimation_did(self):
        for folder in ("real/models", "real/data", "data"):
            (self.folder / folder).mkdir(parents=True)
        (self.folder / "models").symlink_to("real/models")
        (self.folder / "models/m.toml").write_text(MODEL.replace("data.csv", "../data/d.csv"))
        self.write(survey(), "real/data/d.csv")
        self.write(survey(10), "data/d.csv")
        not_utf8 = os.fsdecode(b"caf\xe9.csv")
        self.write(survey(20), not_utf8)
        for options, size in ([], 240), (["--data", not_utf8], 80):
            self.logsum("estimate", "models/m.toml", "--json", "r.json", *options)
            self.assertEqual(self.results()["observations"], size)
            self.assertEqual(self.json("predict", "r.json")["observations"], size)

    def test_odd_toml_is_read_or_refused(self):
        self.assertEqual(self.fit(MODEL.replace("b_bolt = 0", "b_bolt = { upper = 100000000000000000 }")), self.fit())
        for key in ("a." * 200_000 + "a = 1", "[" + "a." * 200_000 + "a]", "x = {" + "'a' . " * 200_000 + "a = 1}"):
            self.assert_says(self.estimate(MODEL + key, code=2).stderr, "line 11")

    def test_a_dummy_trap_with_many_levels_is_named(self):
        model = """[data]\nfile = "data.csv"\nchoice = "choice"\n[parameters]\nasc = 0\nb = 0\n[alternatives]
            no = { id = 0, utility = "0" }\nyes = { id = 1, utility = "asc + b[zone]" }"""
        rows = [{"zone": row % 450, "choice": row // 450 % 2} for row in range(1350)]
        self.assert_says(self.estimate(model, rows, code=3).stderr, "asc, b[0]", "not identified")


if __name__ == "__main__":
    unittest.main()
