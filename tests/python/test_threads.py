import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import logsum


def test_ctrl_c_from_another_thread_stops_a_long_run(mixed):
    """The timer can only fire if the run has released the GIL."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        logsum.estimate(mixed.model_file, draws=50_000, starts=100)
    signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - started < 5


def test_an_error_in_the_progress_callback_ends_the_run(logit):
    with pytest.raises(ZeroDivisionError):
        logsum.estimate(logit.model_file, on_progress=lambda iteration: 1 / 0)


def test_threads_may_estimate_side_by_side(logit):
    frame = logit.frame()
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: logsum.estimate(logit.model_file, frame), range(8))
    assert len({result.log_likelihood for result in results}) == 1


EXIT_DURING_A_RUN = """
import sys, threading, time, logsum

class SlowToDie:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)  # So that the threads ask for the GIL while the interpreter exits.

def run():
    endless = dict(method="sgd", batch="fixed", max_epochs=1e9)
    logsum.estimate(sys.argv[1], on_progress={on_progress}, **endless)

threading.Thread(target=run, daemon=True).start()
time.sleep(0.3)
sys.last_to_go = SlowToDie()
"""


@pytest.mark.parametrize("on_progress", ["None", "id", "lambda _: time.sleep(0.1)", "lambda _: time.sleep(1000)"])
def test_python_exits_cleanly_while_a_daemon_thread_estimates(logit, on_progress):
    script = EXIT_DURING_A_RUN.format(on_progress=on_progress)
    run = subprocess.run([sys.executable, "-c", script, logit.model_file], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr) == (0, "")


FORK = """
import os, sys, logsum

def threads_while_estimating():
    counts = []
    logsum.estimate(sys.argv[1], threads=2, on_progress=lambda _: counts.append(len(os.listdir("/proc/self/task"))))
    return max(counts)

for _ in range(3):
    threads_while_estimating()
    child = os.fork()
    if child == 0:
        os._exit(threads_while_estimating())
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) >= 3  # Python's own, the call's and a worker.
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")
def test_a_forked_worker_has_threads_of_its_own(tmp_path):
    subprocess.run([sys.executable, "-c", FORK, logsum.example("mixed", tmp_path)], check=True, timeout=60)
