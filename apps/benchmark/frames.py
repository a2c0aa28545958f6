"""Times a model from data frames beside the command: frames.py LOGSUM MODEL DATA. It needs the package and Polars."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import pandas as pd
import polars as pl

import logsum

RUNS = 31


def command_seconds(command: str, model: str, data: str) -> tuple[float, float]:
    arguments = [command, "estimate", model, "--data", data, "--json", "-"]
    seconds = json.loads(subprocess.run(arguments, capture_output=True, check=True).stdout)["seconds"]
    return seconds["estimate"], seconds["read"] + seconds["estimate"]


def frame_seconds(model: str, frame: object) -> tuple[float, float]:
    start = time.perf_counter()
    result = logsum.estimate(model, data=frame)
    return result.seconds["estimate"], time.perf_counter() - start


def main(command: str, model: str, data: str) -> None:
    text = pd.read_csv(data)
    categories = text.astype(dict.fromkeys(text.select_dtypes(exclude="number").columns, "category"))
    timers: dict[str, Callable[[], tuple[float, float]]] = {
        "the command, from the file": partial(command_seconds, command, model, data),
        "pandas, with categories": partial(frame_seconds, model, categories),
        "pandas, with text": partial(frame_seconds, model, text),
        "Polars, with text": partial(frame_seconds, model, pl.read_csv(data, infer_schema_length=None)),
    }
    print("| data | seconds.estimate, ms | with reading or converting, ms |\n|---|--:|--:|")
    for name, timer in timers.items():
        medians = [1000 * statistics.median(column) for column in zip(*(timer() for _ in range(RUNS)), strict=True)]
        print(f"| {name} | {medians[0]:.1f} | {medians[1]:.1f} |")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
