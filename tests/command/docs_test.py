"""Runs every `sh` block of the worked pages, in order, as a reader would."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from support import LOGSUM, PROJECT, CommandTest

BLOCK = re.compile(r"^```(sh|text)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https:)([^)#]*)#?([^)]*)\)")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Docs(CommandTest):
    def follow(self, page):
        """A `text` block shows lines from the output of the `sh` block before it."""
        environment = os.environ | {"PATH": f"{Path(LOGSUM).parent}:{os.environ['PATH']}"}
        blocks = BLOCK.findall((PROJECT / "docs" / page).read_text())
        self.assertTrue(blocks)
        output = []
        for kind, text in blocks:
            if kind == "sh":
                run = subprocess.run(
                    ["bash", "-ec", text], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
                )
                self.assertEqual(run.returncode, 0, text + run.stderr)
                output = run.stdout.splitlines()
            else:
                for line in filter(None, text.splitlines()):
                    self.assertIn(line, output, "\n".join(output))

    def test_every_link_leads_to_a_page_and_its_heading(self):
        for page in [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]:
            for file, anchor in LINK.findall(page.read_text()):
                target = page.parent / file if file else page
                with self.subTest(page=page.name, link=f"{file}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_tutorial(self):
        self.follow("tutorial.md")

    def test_nested_models(self):
        self.follow("nested.md")

    def test_nonlinear_models(self):
        self.follow("nonlinear.md")

    def test_families_of_parameters(self):
        self.follow("segments.md")

    def test_rankings(self):
        self.follow("rankings.md")

    def test_outcomes(self):
        self.follow("outcomes.md")

    def test_latent_classes(self):
        self.follow("classes.md")

    def test_hybrid_choice(self):
        self.follow("hybrid.md")

    def test_destinations(self):
        self.follow("zones.md")

    def test_forecasts(self):
        self.follow("forecasts.md")

    def test_amounts(self):
        self.follow("amounts.md")

    def test_mixed_models(self):
        self.follow("mixed.md")

    def test_search(self):
        self.follow("search.md")

    def test_checking(self):
        self.follow("checking.md")


if __name__ == "__main__":
    unittest.main()
