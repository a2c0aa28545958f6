"""Times each kind of model through the command, Python and R. It needs both packages.

Each cell gives the median `seconds.estimate`, and then that of the whole process or call. The packages get a data frame
with its text as text.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

import logsum

SMALL_ROWS = {
    "logit": 2_000,
    "london": 10_000,
    "nested": 2_000,
    "boxcox": 2_000,
    "ranking": 1_000,
    "ordered-probit": 2_000,
    "mixed": 2_000,
    "classes": 2_000,
    "hybrid": 2_000,
    "time-use": 2_000,
    "destination": 2_000,
}
"""By example. The large size is 50 times as many, and the seed moves both by up to a fifth."""

Seconds = tuple[float, float]


def medians(estimate: Callable[[], float], runs: int) -> Seconds:
    def once() -> Seconds:
        start = time.perf_counter()
        return estimate(), time.perf_counter() - start

    inner, whole = zip(*(once() for _ in range(runs)), strict=True)
    return statistics.median(inner), statistics.median(whole)


def output_of(*arguments: object) -> str:
    return subprocess.run([str(each) for each in arguments], capture_output=True, check=True, text=True).stdout


def row_of(command: Path, model: Path) -> str:
    data = model.parent / tomllib.loads(model.read_text())["data"]["file"]
    frame = pd.read_csv(data)
    first = logsum.estimate(model, frame)
    runs = min(31, max(3, round(0.5 / first.seconds["estimate"])))

    def from_file() -> float:
        return float(json.loads(output_of(command, "estimate", model, "--json", "-"))["seconds"]["estimate"])

    in_command = medians(from_file, runs)
    in_python = medians(lambda: logsum.estimate(model, frame).seconds["estimate"], runs)
    in_r = map(float, output_of("Rscript", Path(__file__).with_suffix(".R"), model, data, runs).split())
    cells = (" / ".join(f"{1000 * each:,.1f}" for each in seconds) for seconds in (in_command, in_python, in_r))
    return f"| `{model.stem}` | {first.observations:,} | {' | '.join(cells)} |"


def simulated(folder: str, seed: int) -> Iterator[Path]:
    generator = random.Random(seed)
    for name, rows in SMALL_ROWS.items():
        for size in (rows, 50 * rows):
            yield logsum.example(name, folder, rows=round(size * generator.uniform(0.8, 1.2)), seed=seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logsum", type=Path, help="the command")
    parser.add_argument("models", type=Path, nargs="*", help="model files on CSV data, in place of the examples")
    parser.add_argument("--seed", type=int, default=1, help="of the examples' sizes and data")
    arguments = parser.parse_args()
    print("| model | observations | command, ms | Python, ms | R, ms |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for model in arguments.models or simulated(folder, arguments.seed):
            print(row_of(arguments.logsum, model), flush=True)


if __name__ == "__main__":
    main()
