"""The tables for a paper, and the pages that stand as a record."""

import csv
import os
import shutil
import subprocess
import unittest

from support import CommandTest

LABELS = """
[labels]
b_time = "β temps de parcours (é, ü, ñ) & 100 %"
b_cost = "=Coût Δ"
"""


class Paper(CommandTest):
    def setUp(self):
        super().setUp()
        for name in ("logit", "london"):
            self.logsum("example", name, ".", "--rows", "20000")
        model = self.folder / "logit.toml"
        model.write_text(model.read_text() + LABELS)
        self.logsum("estimate", "logit.toml", "--json", "logit.json", "--table", "one.tex")
        self.logsum("estimate", "london.toml", "--json", "london.json", "--table", "long.tex")

    def table(self, file, *options):
        self.logsum("compare", "logit.json", "london.json", "--table", file, *options)
        return (self.folder / file).read_text()

    def test_every_format_has_the_labels_the_sample_and_the_fit(self):
        for file in ("t.md", "t.html", "t.tex"):
            self.assert_says(self.table(file), "temps de parcours", "Observations", "20,000", "Log likelihood", "BIC")
        rows = {row[0]: row[1:] for row in csv.reader(self.table("t.csv", "--digits", "6").splitlines())}
        results = self.json("estimate", "logit.toml")
        cost = next(each for each in results["parameters"] if each["name"] == "b_cost")
        self.assertEqual(rows["'=Coût Δ"][0], f"{cost['value']:#.6g}")
        self.assertEqual(rows["'=Coût Δ: robust error"][0], f"{cost['robust_std_err']:#.6g}")
        self.assertEqual(rows["Observations"], ["20000", "20000"])
        value = results["derived"][0]
        self.assertEqual(rows[f"{value['name']}: 95 % interval"][0], f"[{value['low']:#.6g}, {value['high']:#.6g}]")

    @unittest.skipUnless(shutil.which("pdflatex") or os.environ.get("CI"), "needs pdflatex")
    def test_the_latex_compiles_without_packages_and_stays_on_its_pages(self):
        self.table("both.tex")
        inputs = "\n\n".join(rf"\input{{{name}}}" for name in ("one", "long", "both"))
        (self.folder / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{inputs}\end{{document}}")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, errors="replace", check=False)
        self.assertEqual(run.returncode, 0, run.stdout)
        self.assertNotIn("Overfull \\vbox", run.stdout)

    def test_the_pages_have_the_model_its_data_and_plots(self):
        page = self.logsum("estimate", "logit.toml", "--keep", "income > 30", "--html", "-").stdout
        self.assert_says(page, "logit_simulated.csv", "income &gt; 30", "b_time * train_time")
        scenario = ("--set", "train_cost = 0", "--by", "if(has_car, '<car>', 'none')")
        page = self.logsum("predict", "logit.json", *scenario, "--html", "-").stdout
        self.assert_says(page, "Changes from the base", "train: &lt;car&gt;")
        page = self.logsum("predict", "logit.json", "--by", "has_car", "--html", "-").stdout
        self.assert_says(page, "Observed against predicted, by segment")


if __name__ == "__main__":
    unittest.main()
