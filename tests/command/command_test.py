"""The command as a user meets it: exit codes, messages and files."""

import gzip
import json
import os
import pty
import select
import signal
import subprocess
import unittest

from support import LOGSUM, CommandTest

WIDE = "choice,x1,x2,av2,w\n" + "".join(f"{1 + i * i % 3 % 2},{i % 5 + 1},{i % 7},1,1\n" for i in range(40))
WIDE_MODEL = """[data]
file = "data.csv"
choice = "choice"
[parameters]
asc = 0
b_time = 0
[alternatives.bus]
id = 1
utility = "b_time * x1"
[alternatives.car]
id = 2
available = "av2"
utility = \"\"\"
    asc
  + b_time * x2
\"\"\"
"""
LONG = "case,alt,chosen,x,w\n" + "".join(
    f"{i // 2},{i % 2},{int(i % 2 == i // 2 % 3 % 2)},{i % 7},1\n" for i in range(40)
)
LONG_MODEL = """[data]
file = "data.csv"
situation = "case"
alternative = "alt"
choice = "chosen"
weight = "w"
[parameters]
b = 0
[every_alternative]
utility = "b * x"
"""


def with_key(line):
    return WIDE_MODEL.replace("[parameters]", f"{line}\n[parameters]")


def with_nests(text):
    return WIDE_MODEL + "".join(
        f"[nests.{name}]\nlambda = 0.5\nmembers = {members}\n" for name, members in text.items()
    )


MANY_PARAMETERS = "".join(f"p{k} = 0\n" for k in range(5001))
FAULTS = {
    "missing file": (WIDE_MODEL.replace("data.csv", "absent.csv"), WIDE, ["absent.csv"]),
    "missing column": (
        WIDE_MODEL.replace("* x2", "* xx2"),
        WIDE,
        ["model.toml, line 15", "'xx2'", "Did you mean 'x2'"],
    ),
    "syntax": (WIDE_MODEL.replace("* x2", "* * x2"), WIDE, ["line 15", "+ b_time * * x2\n" + " " * 17 + "^"]),
    "not TOML": (WIDE_MODEL.replace('"av2"', "av2"), WIDE, ["line 12", "TOML"]),
    "unknown key": (WIDE_MODEL.replace("available", "availble"), WIDE, ["line 12", "Did you mean 'available'"]),
    "no number": (WIDE_MODEL, WIDE + "1,abc,1,1,1\n" * 3, ["data.csv, line 42", "'x1'", "'abc'", "3 such rows"]),
    "missing value": (WIDE_MODEL, WIDE + "1,1,NA,1,1\n", ["line 42", "'x2'", "missing value"]),
    "missing code": (with_key("missing = { x1 = [-1] }"), WIDE + "1,-1,1,1,1\n", ["line 42", "'-1'", "missing value"]),
    "codes for no column": (with_key("missing = { xx1 = [-1] }"), WIDE, ["data.missing", "Did you mean 'x1'"]),
    "missing in keep": (with_key('keep = "w > 0"'), WIDE + "1,1,1,1,\n", ["line 42", "'w' is empty", "data.keep"]),
    "unclear decimal": (WIDE_MODEL, WIDE + '1,"1,234",1,1,1\n', ["line 42", "'1,234'", "data.decimal"]),
    "not UTF-8": (with_key("keep = \"w != 'é'\""), WIDE + "1,1,1,1,é\n", ["'w'", "data.encoding"]),
    "unknown choice": (WIDE_MODEL, WIDE + "7,1,1,1,1\n", ["line 42", "choice = 7", "1 and 2"]),
    "unavailable choice": (
        WIDE_MODEL,
        WIDE + "2,1,1,0,1\n" * 2,
        ["line 42", "'car' is unavailable", "av2 = 0", "2 such"],
    ),
    "log of zero": (WIDE_MODEL.replace("x2", "log(x2)"), WIDE, ["line 2:", "x2 = 0", "6 such rows", "if(x > 0"]),
    "Box-Cox of zero": (WIDE_MODEL.replace("x2", "boxcox(x2, asc)"), WIDE, ["line 2:", "boxcox(x, shape), 0)"]),
    "negative weight": (with_key('weight = "w"'), WIDE + "1,1,1,1,-2\n", ["line 42", "negative", "w = -2"]),
    "keeps nothing": (with_key('keep = "w > 5"'), WIDE, ["keeps none", "w = 1"]),
    "cut off": (WIDE_MODEL, WIDE + "1,1", ["line 42", "cut off"]),
    "too many cells": (WIDE_MODEL, WIDE + "1,1,1,1,1,1\n", ["line 42", "6 cells"]),
    "repeated column": (WIDE_MODEL, WIDE.replace(",w", ",x1"), ["'x1' is repeated"]),
    "two things at once": (WIDE_MODEL, WIDE.replace(",w", ",asc"), ["line 5", "both a parameter and a column"]),
    "circular definitions": (WIDE_MODEL + "[definitions]\np = 'q'\nq = 'p + 1'\n", WIDE, ["p and q is circular"]),
    "circular nests": (with_nests({"m": ["n", "bus"], "n": ["m"]}), WIDE, ["m and n is circular"]),
    "unknown member": (with_nests({"m": ["buss"]}), WIDE, ["Did you mean 'bus'"]),
    "two nests": (with_nests({"m": ["bus"], "n": ["bus"]}), WIDE, ["also in the nest 'm'"]),
    "start out of bounds": (
        WIDE_MODEL.replace("asc = 0", "asc = { start = 2, upper = 1 }"),
        WIDE,
        ["line 5", "outside"],
    ),
    "unused parameter": (
        WIDE_MODEL.replace("asc = 0", "asc = 0\nidle = 0"),
        WIDE,
        ["line 6", "'idle'", "nothing uses"],
    ),
    "undefined start": (WIDE_MODEL.replace("* x1", "* x1 / asc"), WIDE, ["starting values"]),
    "too many parameters": (WIDE_MODEL.replace("asc = 0\n", MANY_PARAMETERS), WIDE, ["limit of 5,000"]),
    "too deep": (WIDE_MODEL.replace("x1", "(" * 999 + "x1" + ")" * 999), WIDE, ["limit of 200"]),
    "no choice": (LONG_MODEL, LONG + "77,0,0,1,1\n", ["line 42", "case = 77", "no chosen row"]),
    "two choices": (LONG_MODEL, LONG + "3,2,1,1,1\n", ["case = 3", "2 chosen rows"]),
    "repeated alternative": (
        LONG_MODEL,
        LONG + "3,1,0,1,1\n",
        ["line 42", "repeats the alternative alt = 1", "line 9"],
    ),
    "varying weight": (LONG_MODEL, LONG + "3,2,0,1,5\n", ["line 42", "w = 5", "must not vary"]),
}


class Command(CommandTest):
    def write(self, model=WIDE_MODEL, data=WIDE):
        (self.folder / "model.toml").write_text(model, encoding="utf-8")
        (self.folder / "data.csv").write_text(data, encoding="latin-1")

    def test_each_fault_gets_code_2_a_message_and_no_file(self):
        for name, (model, data, phrases) in FAULTS.items():
            with self.subTest(name):
                self.write(model, data)
                self.assert_says(self.logsum("estimate", "model.toml", "--json", "r.json", code=2).stderr, *phrases)
                self.assertEqual(sorted(os.listdir(self.folder)), ["data.csv", "model.toml"])

    def test_a_wrong_command_line_gets_code_2(self):
        self.write()
        self.assert_says(self.logsum("estimat", code=2).stderr, "Did you mean 'estimate'")
        for options, phrase in [
            (["--methd", "newton"], "Did you mean '--method'"),
            (["--method", "nwton"], "Did you mean 'newton'"),
            (["--threads", "-1"], "whole number"),
            (["--window", "5"], "only to --batch wma-abs"),
            (["--table", "t.xlsx"], ".csv, .md, .html or .tex"),
            (["--json", "no/such/folder.json"], "Cannot write"),
        ]:
            self.assert_says(self.logsum("estimate", "model.toml", *options, code=2).stderr, phrase)

    def test_inputs_are_never_overwritten(self):
        self.write()
        (self.folder / "link.csv").symlink_to("data.csv")
        for target in ("model.toml", "./data.csv", "link.csv"):
            self.assert_says(self.logsum("estimate", "model.toml", "--json", target, code=2).stderr, "an input")
        self.logsum("estimate", "model.toml", "--json", "r", "--html", "r", code=2)
        self.logsum("estimate", "model.toml", "--json", "r.json")
        self.logsum("predict", "r.json", "--out", "data.csv", code=2)
        self.logsum("simulate", "r.json", "--out", "r.json", code=2)
        self.assertEqual((self.folder / "data.csv").read_text(), WIDE)
        (self.folder / "logit.toml").write_text("my own")
        self.logsum("example", "logit", ".", code=2)

    def test_a_full_disk_gets_code_1(self):
        self.write()
        self.assert_says(self.logsum("estimate", "model.toml", "--json", "/dev/full", code=1).stderr, "/dev/full")

    def test_a_run_that_fails_gets_code_3_and_says_so_everywhere(self):
        self.write()
        run = self.logsum("estimate", "model.toml", "--max-epochs", "1", "--json", "r.json", "--html", "r.html", code=3)
        self.assert_says(run.stdout + (self.folder / "r.html").read_text(), "NOT CONVERGED")
        results = json.loads((self.folder / "r.json").read_text())
        self.assertFalse(results["converged"])
        self.assertIsNone(results["parameters"][0]["std_err"])
        self.assert_says(self.logsum("predict", "r.json", code=3).stdout, "THE ESTIMATION FAILED")

    def test_gzip_and_standard_input_give_the_plain_result(self):
        self.write()
        expected = self.json("estimate", "model.toml")["parameters"]
        packed = gzip.compress(WIDE[:100].encode()) + gzip.compress(WIDE[100:].encode())
        (self.folder / "data.gz").write_bytes(packed)
        self.assertEqual(self.json("estimate", "model.toml", "--data", "data.gz")["parameters"], expected)
        for piped in (WIDE.encode(), packed):
            self.assertEqual(self.json("estimate", "model.toml", "--data", "-", input=piped)["parameters"], expected)
        run = self.logsum("estimate", "model.toml", "--data", "-", input=packed[:-12], code=2)
        self.assert_says(run.stderr, "cut off")

    def test_a_long_run_shows_progress_and_ctrl_c_saves_it(self):
        self.logsum("example", "logit", ".")
        screen, terminal = pty.openpty()
        endless = ["estimate", "logit.toml", "--method", "sgd", "--batch", "fixed", "--max-epochs", "1e9"]
        with subprocess.Popen(
            [LOGSUM, *endless, "--json", "r.json"], cwd=self.folder, stdout=subprocess.DEVNULL, stderr=terminal
        ) as run:
            shown = os.read(screen, 200) if select.select([screen], [], [], 60)[0] else b""
            run.send_signal(signal.SIGINT)
        os.close(screen)
        os.close(terminal)
        self.assertIn(b"iteration", shown)
        self.assertEqual(run.returncode, 3)
        self.assertEqual(json.loads((self.folder / "r.json").read_text())["stop"], "interrupted")
        self.logsum("estimate", "logit.toml", "--start", "r.json")

    def test_simulated_choices_give_back_the_estimates(self):
        self.logsum("example", "nested", ".")
        self.logsum("estimate", "nested.toml", "--json", "r.json")
        self.logsum("simulate", "r.json", "--out", "again.csv", "--seed", "7")
        first = json.loads((self.folder / "r.json").read_text())["parameters"]
        second = self.json("estimate", "nested.toml", "--data", "again.csv")["parameters"]
        self.assertNotEqual(first, second)
        for a, b in zip(first, second, strict=True):
            self.assertLess(abs(a["value"] - b["value"]), 4 * b["std_err"])

    def test_a_model_reads_its_own_simulation(self):
        self.write(with_key('decimal = ","'), WIDE.replace(",", ";").replace(";3;", ";3,125;") + "1;1;-;0;1\n")
        self.logsum("simulate", "model.toml", "--out", "again.csv")
        self.assert_says((self.folder / "again.csv").read_text(), "3,125")
        self.assertEqual(self.json("estimate", "model.toml", "--data", "again.csv")["observations"], 41)

    def test_a_study_and_a_profile_measure_what_they_are_asked(self):
        self.logsum("example", "logit", ".", "--rows", "1500")
        plan = [
            "--method",
            "newton",
            "--batch",
            "full,wma-abs,fixed:200",
            "--seeds",
            "3",
            "--sweep",
            "count",
            "--search",
        ]
        study = self.json("study", "logit.toml", *plan, "--trials", "4", "--html", "s.html")
        self.assertEqual([cell["converged"] for cell in study["cells"]], [3, 3, 0])
        counts = [runs["epochs"]["mean"] for runs in study["sweeps"][0]["runs"]]
        self.assertLess(counts[0], counts[-1])
        self.assertEqual(study["searches"][0]["converged"], 3)
        self.assertEqual((self.folder / "s.html").read_text().count("<svg"), 5)
        profile = self.json("profile", "logit.toml", "--threads", "3", "--repeats", "2", "--html", "p.html")
        self.assertEqual([timing["threads"] for timing in profile["stages"]["one pass"]], [1, 3])
        self.assertEqual(len(profile["stages"]["read"][1]["runs"]), 2)


if __name__ == "__main__":
    unittest.main()
