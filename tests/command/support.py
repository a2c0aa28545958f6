"""Running the logsum command, named by the environment variable LOGSUM, in a scratch folder."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

LOGSUM = os.environ["LOGSUM"]
PROJECT = Path(__file__).resolve().parents[2]


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def logsum(self, *arguments, code=0, **options):
        command = [LOGSUM, *map(str, arguments)]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, check=False, **options)
        run.stdout, run.stderr = run.stdout.decode(), run.stderr.decode()
        self.assertEqual(run.returncode, code, f"{arguments}: {run.stderr}")
        return run

    def json(self, *arguments, **options):
        return json.loads(self.logsum(*arguments, "--json", "-", **options).stdout)

    def assert_says(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)
