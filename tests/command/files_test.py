"""The command among pipes, mounts, limits and signals."""

import json
import os
import resource
import shlex
import signal
import subprocess
import time
import unittest

from support import LOGSUM, CommandTest


class Files(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.logsum("example", "logit", ".", "--rows", "500")
        self.logsum("estimate", "logit.toml", "--json", "r.json")

    def shell(self, script: str, code: int = 0, prefix: tuple[str, ...] = ()) -> subprocess.CompletedProcess[str]:
        command = [*prefix, "bash", "-ec", script.replace("logsum ", f"{shlex.quote(LOGSUM)} ")]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, code, f"{script}: {run.stderr}")
        return run

    def text(self, name: str) -> str:
        return (self.folder / name).read_text()

    def hidden_files(self) -> list[str]:
        return [name for name in os.listdir(self.folder) if name.startswith(".")]

    def test_results_and_models_come_through_pipes(self) -> None:
        for file, command in [
            ("r.json", "predict {} --out -"),
            ("r.json", "simulate {} --out -"),
            ("logit.toml", "simulate {} --out -"),
            ("logit.toml", "estimate {} --table t.csv --quiet; cat t.csv"),
            ("r.json", "estimate logit.toml --start {} --table t.csv --quiet; cat t.csv"),
            ("r.json", "compare r.json {} --json - | grep log_likelihood"),
            ("logit.toml", "study {} --method newton --batch full --seeds 1 --json - | grep converged"),
            ("logit.toml", "profile {} --threads 1 --repeats 1 --json - | grep converged"),
        ]:
            expected = self.shell(f"logsum {command.format(file)}").stdout
            for stream in ("-", "/dev/stdin", f"<(cat {file})"):
                with self.subTest(command.format(stream)):
                    self.assertEqual(self.shell(f"cat {file} | logsum {command.format(stream)}").stdout, expected)

    def test_standard_input_gives_only_one_input(self) -> None:
        for command in [
            "predict - --data - < r.json",
            "predict /dev/stdin --data - < r.json",
            "simulate - --data /dev/fd/0 --out o.csv < r.json",
            "compare - - < r.json",
            "estimate - --data - < logit.toml",
            "estimate logit.toml --start - --data - < r.json",
        ]:
            self.assert_says(self.shell(f"logsum {command}", code=2).stderr, "Only one input", "standard input")
        self.assert_says(self.shell("echo | logsum predict -", code=2).stderr, "standard input is not a results file")

    def test_an_open_stream_is_written_from_where_it_stands(self) -> None:
        (self.folder / "link").symlink_to("/dev/stderr")
        for name, redirection in [
            ("/dev/stderr", "2>>log"),
            ("link", "2>>log"),
            ("/dev/fd/1", ">>log"),
            ("/dev/fd/7", "7>>log"),
            ("/proc/self/fd/7", "7>>log"),
            ("/proc/$$/fd/7", "7>>log"),
        ]:
            with self.subTest(name):
                self.shell(f"echo before >log; {{ logsum estimate logit.toml --json {name}; :; }} {redirection}")
                before, written = self.text("log").split("\n", 1)
                self.assertEqual(before, "before")
                self.assertTrue(json.loads(written)["converged"])
        self.assert_says(self.shell("logsum estimate logit.toml --json /dev/fd/77", code=2).stderr, "Cannot write")

    def test_an_option_is_not_taken_for_a_value(self) -> None:
        before = sorted(os.listdir(self.folder))
        for option, following in [("--json", "--quiet"), ("--html", "--seed=2"), ("--keep", "--quite")]:
            self.assert_says(self.logsum("estimate", "logit.toml", option, following, code=2).stderr, "needs a value")
        self.logsum("estimate", "logit.toml", "--json", "-h", code=2)
        self.assertEqual(sorted(os.listdir(self.folder)), before)
        for keep in ("-1", "-income < 0", "--income > 0"):
            self.assertEqual(self.json("estimate", "logit.toml", "--keep", keep)["observations"], 500)

    def test_a_link_to_no_file_yet_stays_a_link(self) -> None:
        (self.folder / "link").symlink_to("new.json")
        self.logsum("estimate", "logit.toml", "--json", "link")
        self.assertTrue(json.loads(self.text("new.json"))["converged"])

    def test_a_bind_mounted_file_is_written(self) -> None:
        own_mounts = ("unshare", "--map-root-user", "--mount")
        try:
            self.shell("mount --bind r.json r.json", prefix=own_mounts)
        except (AssertionError, FileNotFoundError):
            self.skipTest("this system allows no mounts")
        for folder in (":", "mount --bind out out; mount -o remount,bind,ro out"):
            self.shell("mkdir -p out; touch out/r.json; seq 100000 >host.json")
            mount = f"{folder}; mount --bind host.json out/r.json"
            self.shell(f"{mount}; logsum estimate logit.toml --json out/r.json", prefix=own_mounts)
            self.assertTrue(json.loads(self.text("host.json"))["converged"])
            self.assertEqual(os.listdir(self.folder / "out"), ["r.json"])

    def test_leftovers_of_the_same_process_id_are_not_in_the_way(self) -> None:
        self.shell("touch .logsum-$$-{0..9}.part; exec logsum estimate logit.toml --json again.json")
        self.assertTrue(json.loads(self.text("again.json"))["converged"])
        self.assertEqual(len(self.hidden_files()), 10)

    def test_the_limit_on_file_size_gets_code_1_and_leaves_the_old_file(self) -> None:
        for command in ("estimate logit.toml --json old", "predict r.json --out old"):
            run = self.shell(f"echo old >old; ulimit -f 1; logsum {command}", code=1)
            self.assert_says(run.stderr, "Cannot write old", "ulimit -f")
            self.assertEqual((self.text("old"), self.hidden_files()), ("old\n", []))

    def start_long_write(self, script: str = "") -> subprocess.Popen[bytes]:
        command = ["bash", "-c", f'{script}\nexec "$0" example logit . --rows 1000000000', LOGSUM]
        run = subprocess.Popen(command, cwd=self.folder)
        self.addCleanup(run.kill)
        while not self.hidden_files() and run.poll() is None:
            time.sleep(0.01)
        return run

    def test_a_signal_during_a_write_leaves_the_old_file(self) -> None:
        old = self.text("logit_simulated.csv")
        self.addCleanup(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_DFL))
        for number in (signal.SIGTERM, signal.SIGHUP):
            run = self.start_long_write()
            run.send_signal(number)
            self.assertEqual(run.wait(), -number)
            self.assertEqual((self.text("logit_simulated.csv"), self.hidden_files()), (old, []))

    def test_an_ignored_hangup_stays_ignored(self) -> None:
        run = self.start_long_write("trap '' HUP")
        run.send_signal(signal.SIGHUP)
        run.send_signal(signal.SIGTERM)
        self.assertEqual(run.wait(), -signal.SIGTERM)

    def test_a_limit_on_memory_gets_fewer_threads(self) -> None:
        self.logsum("example", "logit", "large", "--rows", "100000")
        for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):

            def limit(kind: int = kind) -> None:
                resource.setrlimit(kind, (400_000_000, 400_000_000))

            if subprocess.run([LOGSUM, "--version"], preexec_fn=limit, capture_output=True, check=False).returncode:
                self.skipTest("a sanitizer needs more memory than that")
            self.assertLess(self.json("estimate", "large/logit.toml", "--threads", 64, preexec_fn=limit)["threads"], 64)


if __name__ == "__main__":
    unittest.main()
