"""Timing logsum, and timing a peer in a process that is held to limits of time and memory."""

import json
import os
import signal
import statistics
import subprocess
import time
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from commands import output_of
from results import Forecasts, Reference, Run, Status, Timing, compiles

HERE = Path(__file__).absolute().parent
SETUP_SECONDS = 300  # for a peer to be imported and to lay out its data, which is not timed
FORECAST_DRAWS = 256
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")  # these would keep a peer's BLAS from its best kernels


@dataclass(frozen=True)
class Limits:
    seconds: float
    gigabytes: float


def prepare(python: Path, model: Path, problem: Path) -> None:
    output_of(python, HERE / "prepare.py", model, problem)


def time_logsum(logsum: Path, model: Path, folder: Path, *settings: str) -> Reference:
    results = folder / "results.json"

    def process_seconds(*options: str | Path) -> float:
        start = time.perf_counter()
        output_of(logsum, "estimate", model, "--quiet", *settings, *options, accept=(0, 3))
        return time.perf_counter() - start

    def estimate_seconds() -> float:
        process_seconds("--json", results)
        return float(json.loads(results.read_text())["seconds"]["estimate"])

    seconds = _median(estimate_seconds)
    found = json.loads(results.read_text())
    sections = tomllib.loads(model.read_text()).keys()
    return Reference(
        seconds=seconds,
        process_seconds=_median(process_seconds),
        log_likelihood=found["log_likelihood"],
        converged=found["converged"],
        mixed="draws" in sections,
        hybrid=sections >= {"draws", "outcomes"},
        classes="classes" in sections,
        starts=found["starts"],
        observations=found["observations"],
        parameters=len(found["parameters"]),
    )


def time_forecasts(logsum: Path, python: Path, problem: Path, limits: Limits) -> Forecasts:
    """Of the results that `time_logsum` left beside the problem."""
    results = problem.with_name("results.json")

    def process_seconds() -> float:
        start = time.perf_counter()
        output_of(logsum, "predict", results, "--draws", str(FORECAST_DRAWS))
        return time.perf_counter() - start

    peer = output_of(python, HERE / "biogeme_goods.py", problem, results, str(FORECAST_DRAWS), str(limits.seconds / 4))
    return Forecasts(_median(process_seconds), float(peer))


def _median(measure: Callable[[], float]) -> float:
    """The median of three measurements, of up to fifteen if they fit in a second, or of fewer after ten seconds."""
    enough = time.monotonic() + 1
    samples: list[float] = []
    while (len(samples) < 3 and sum(samples) < 10) or (len(samples) < 15 and time.monotonic() < enough):
        samples.append(measure())
    return statistics.median(samples)


def time_peer(python: Path, peer: str, problem: Path, limits: Limits, reference: Reference) -> Timing:
    """The peer's fastest run that reaches the reference's log likelihood or, failing that, its closest."""
    journal, log = problem.with_name(f"{peer}.runs"), problem.with_name(f"{peer}.log")
    command = [str(part) for part in (python, HERE / "worker.py", peer, problem, journal, limits.seconds)]
    environment = {name: value for name, value in os.environ.items() if name not in BLAS_OVERRIDES}
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=problem.parent, env=environment, stdout=output, stderr=output) as worker,
    ):
        try:
            ending = _watch(worker, journal, limits)
        finally:
            worker.kill()

    runs = _read_runs(journal)
    if agreeing := [run for run in runs if reference.agrees_with(run.log_likelihood)]:
        best = min(agreeing, key=lambda run: run.seconds)
        return Timing(Status.AGREES, best.seconds, best, runs, cold=best.cold)
    if runs:
        best = min(runs, key=lambda run: (round(abs(run.log_likelihood - reference.log_likelihood), 2), run.seconds))
        return Timing(Status.DISAGREES, best.seconds, best, runs, cold=best.cold)
    if ending is Status.OVER_LIMIT and journal.exists():
        return Timing(ending, limits.seconds, cold=compiles(peer, reference.classes))
    last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
    if ending is Status.OUT_OF_MEMORY or any(sign in last_words for sign in ("MemoryError", "RESOURCE_EXHAUSTED")):
        return Timing(Status.OUT_OF_MEMORY)
    return Timing(Status.FAILED, note=last_words[:200] or f"exit code {worker.returncode}")


def _watch(worker: subprocess.Popen[bytes], journal: Path, limits: Limits) -> Status | None:
    """Waits for the worker to end or to pass a limit. The clock starts with its journal, and anew after a cold run."""
    deadline, stage = time.monotonic() + SETUP_SECONDS, (False, False)
    while worker.poll() is None:
        now = (journal.exists(), any(run.cold for run in _read_runs(journal)))
        if now != stage:
            deadline, stage = time.monotonic() + limits.seconds, now
        if time.monotonic() > deadline:
            return Status.OVER_LIMIT
        if _resident_gigabytes(worker.pid) > limits.gigabytes:
            return Status.OUT_OF_MEMORY
        time.sleep(0.1)
    return Status.OUT_OF_MEMORY if worker.returncode == -signal.SIGKILL else None


def _read_runs(journal: Path) -> tuple[Run, ...]:
    whole_lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
    return tuple(Run(**json.loads(line)) for line in whole_lines)


def _resident_gigabytes(pid: int) -> float:
    """Memory in use, where Linux tells. A cap on address space would not do: JAX reserves far more than it touches."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e9
