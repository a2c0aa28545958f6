"""The commands that choose and check a model."""

import json
import unittest

from support import PROJECT, CommandTest

CASES = PROJECT.parent / "shared/cases"


class Search(CommandTest):
    def write_start(self, business):
        self.logsum("example", "segments", "demo")
        data = self.folder / "demo/segments_simulated.csv"
        data.write_text(data.read_text().replace("business", business))
        (self.folder / "demo/start.toml").write_text(
            'extends = "segments.toml"\n[definitions]\ncost_taste = "b_cost"\n[derived]\nvalue_of_time = "b_cost"\n'
            '[search]\nsegments = ["income"]\n'
        )

    def test_the_found_model_finds_its_data_from_another_folder(self):
        self.write_start("<b>it's</b>")
        (self.folder / "out").mkdir()
        found = self.json("search", "demo/start.toml", "--out", "out/found.toml", "--html", "page.html")
        self.assertIn("b_cost", {term["parameter"] for term in found["terms"]})
        self.assertIn('file = "../demo/segments_simulated.csv"', (self.folder / "out/found.toml").read_text())
        self.assertAlmostEqual(self.json("estimate", "out/found.toml")["bic"], found["front"][-1]["bic"], 4)
        self.assert_says((self.folder / "page.html").read_text(), "<svg", "income &lt;", "look better than they are")
        self.assert_says(self.logsum("search", "demo/start.toml", "--out", "demo/start.toml", code=2).stderr, "input")

    def test_a_member_is_tested_by_the_name_that_the_report_gives_it(self):
        self.write_start("business")
        results = self.json("estimate", "demo/segments.toml")
        (self.folder / "r.json").write_text(json.dumps(results))
        t = {parameter["name"]: parameter["t"] for parameter in results["parameters"]}["b_cost[30 to 60]"]
        self.assertAlmostEqual(self.json("test", "r.json", "b_cost[30 to 60] = 0")["statistic"], t * t, 6)

    def test_bad_options_are_refused(self):
        self.write_start("business")
        for arguments in (
            ("validate", "--folds", 1),
            ("validate", "--folds", 10**9),
            ("estimate", "--bootstrap", 1),
            ("search", "--holdout", 20),
        ):
            self.logsum(arguments[0], "demo/start.toml", *arguments[1:], code=2)


@unittest.skipUnless(CASES.is_dir(), "needs ../shared")
class London(CommandTest):
    def search(self, *options):
        """The size, the BIC on years 1 and 2, and the prediction of year 3."""
        found = self.json("search", CASES / "search/london_search.toml", "--out", "found.toml", *options)
        self.logsum("estimate", "found.toml", "--json", "r.json")
        results = json.loads((self.folder / "r.json").read_text())
        self.assertAlmostEqual(results["bic"], found["bic"], 3)
        self.assertEqual([size["parameters"] for size in found["front"]], list(range(15, found["parameters"] + 1)))
        return found["parameters"], found["bic"], self.json("predict", "r.json", "--keep", "survey_year == 3")

    def test_sixty_parameters_beat_the_papers_hundred(self):
        parameters, bic, year_3 = self.search("--max-parameters", 60)
        self.assertLessEqual(parameters, 60)
        self.assertLess(bic, 71265)
        self.assertGreater(year_3["log_likelihood"], -17645)

    def test_without_a_limit_it_does_better_still(self):
        _, bic, year_3 = self.search()
        self.assertLess(bic, 70000)
        self.assertGreater(year_3["log_likelihood"], -17590)


if __name__ == "__main__":
    unittest.main()
