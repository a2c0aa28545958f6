"""Times one peer inside its environment: worker.py PEER PROBLEM JOURNAL SECONDS.

The journal is created when the data is ready and gains a line for each run, so what has finished survives a kill.
A peer is a module `peer_NAME` with `estimators(problem)`, which gives its settings, the most promising first.
"""

import importlib
import json
import math
import os
import sys
import time
import warnings
from dataclasses import asdict
from pathlib import Path

import numpy as np

from problem import Estimator, Problem
from results import Run, compiles

MOST_RUNS = 20  # of one setting
ENOUGH_SECONDS = 1  # of warm runs of one setting

# The peers on JAX trace their model anew for each estimation. With this cache, only the first also compiles it.
JAX_SETTINGS = {
    "JAX_ENABLE_X64": "1",
    "JAX_COMPILATION_CACHE_DIR": "compiled",
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
}


def timed(setting: str, estimate: Estimator, cold: bool) -> Run:
    start = time.perf_counter()
    fit = estimate()
    seconds = time.perf_counter() - start
    if not math.isfinite(fit.log_likelihood) or not np.isfinite(fit.standard_errors).any():
        raise ArithmeticError(f"no finite log likelihood and standard errors with {setting}")
    return Run(setting, seconds, float(fit.log_likelihood), cold)


def main(name: str, problem_file: Path, journal_file: Path, limit: float) -> None:
    warnings.simplefilter("ignore")
    os.environ.update(JAX_SETTINGS)
    peer = importlib.import_module(f"peer_{name}")
    problem = Problem.load(problem_file)
    compiling = compiles(name, problem.classes is not None)
    estimators: dict[str, Estimator] = peer.estimators(problem)
    with journal_file.open("w", buffering=1) as journal:
        remaining, shortest = limit, 0.0
        for setting, estimate in estimators.items():
            warm: list[float] = []
            for count in range(MOST_RUNS):
                if shortest > remaining:
                    return
                run = timed(setting, estimate, cold=compiling and count == 0)
                print(json.dumps(asdict(run)), file=journal)
                if not run.cold:
                    warm.append(run.seconds)
                    shortest = min(shortest or math.inf, run.seconds)
                if shortest:
                    remaining -= run.seconds
                if count > 0 and sum(warm) > ENOUGH_SECONDS:
                    break


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4]))
