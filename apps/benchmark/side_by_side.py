"""Tells a machine's limits from the code's: side_by_side.py LOGSUM MODEL [THREADS] [REPEATS].

It runs one process on one thread, one process on THREADS threads, and THREADS processes on one thread each at the same
time. The last share no work and wait for nothing, so what they lose is lost to memory, caches and clocks. They also
need THREADS times the memory.
"""

import json
import os
import statistics
import subprocess
import sys

STAGES = ("read", "prepare", "minibatch", "full_batch", "total")


def run(logsum: str, model: str, processes: int, threads: int) -> dict[str, float]:
    """The mean seconds of each stage."""
    command = [logsum, "estimate", model, "--threads", str(threads), "--json", "-"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(processes)]
    found = [json.loads(process.communicate()[0])["seconds"] for process in running]
    for seconds in found:
        seconds["total"] = seconds["read"] + seconds["estimate"]
    return {stage: statistics.mean(seconds[stage] for seconds in found) for stage in STAGES}


def main(logsum: str, model: str, threads: int, repeats: int) -> None:
    layouts = ((1, 1), (1, threads), (threads, 1))
    rounds = [[run(logsum, model, *layout) for layout in layouts] for _ in range(repeats)]
    print(f"| stage | one thread | {threads} threads | speedup | speedup of {threads} processes |")
    print("|---|--:|--:|--:|--:|")
    for stage in STAGES:
        alone, shared, beside = (statistics.median(run[stage] for run in runs) for runs in zip(*rounds, strict=True))
        times = f"{1e3 * alone:.0f} ms | {1e3 * shared:.0f} ms"
        print(f"| {stage} | {times} | {alone / shared:.2f} | {threads * alone / beside:.2f} |")


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    counts = [int(argument) for argument in sys.argv[3:]]
    defaults = [len(os.sched_getaffinity(0)), 15]
    main(sys.argv[1], sys.argv[2], *counts, *defaults[len(counts) :])
