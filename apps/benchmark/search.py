"""Measures `logsum search` on choices that NumPy simulates.

search.py LOGSUM planted [SEEDS]   how many planted terms it finds, and how many false ones
search.py LOGSUM scaling           its time with ten times the rows, and with ten times the candidates
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]

TRIPS_EACH = 5
MODES = ("walk", "bus", "rail", "car")
BASE = {"cost": -0.8, "asc_bus": 0.3, "asc_rail": 0.2, "asc_car": 0.5} | {f"time_{mode}": -1.0 for mode in MODES}
PLANTED = [
    ("cost", "income < 30", -0.5),
    ("cost", "purpose == 1 and female == 1", 0.8),
    ("asc_car", "cars == 0", -1.0),
    ("asc_car", "licence == 1 and age >= 60", 1.0),
    ("asc_bus", "age < 25", 0.9),
    ("asc_rail", "region == 2", 0.8),
    ("time_walk", "purpose == 3", -0.9),
    ("time_bus", "region == 0 and cars == 1", -1.2),
    ("time_rail", "female == 1", 0.6),
    ("time_car", "licence == 0 and income >= 60", -1.1),
]
SEGMENTS = ["purpose", "region", "cars", "female", "licence"]
THRESHOLDS = "thresholds = { age = [25, 35, 45, 60], income = [30, 45, 60] }"
NEST_SCALE = 0.5
KINDS = {  # What each adds to [data], to [parameters], and at the end.
    "logit": ("", "", ""),
    "correlated": ('cluster = "person"', "", ""),
    "nested": ("", "scale = 1", '[nests.transit]\nlambda = "scale"\nmembers = ["bus", "rail"]'),
    "mixed": ('panel = "person"', "spread = 0.5", '[draws]\nz = "normal"'),
}


def travellers(people: int, extra: int, random: np.random.Generator) -> Columns:
    """Only the purpose varies within a person. The extra columns mean nothing."""
    levels = {"region": 4, "cars": 3, "female": 2, "licence": 2} | {f"extra_{k}": 4 for k in range(extra)}
    own = {name: random.integers(0, count, people) for name, count in levels.items()}
    own |= {"person": np.arange(people), "age": random.integers(16, 80, people)}
    own |= {"income": random.integers(15, 90, people)}
    columns: Columns = {name: np.repeat(values, TRIPS_EACH) for name, values in own.items()}
    rows = people * TRIPS_EACH
    columns |= {f"{what}_{mode}": random.uniform(0, 2, rows).round(3) for what in ("t", "c") for mode in MODES}
    return columns | {"purpose": random.integers(0, 5, rows)}


def holds(segment: str, columns: Columns) -> NDArray[np.bool_]:
    tests = {"==": np.equal, "<": np.less, ">=": np.greater_equal}
    conditions = (condition.split() for condition in segment.split(" and "))
    return np.asarray(np.all([tests[test](columns[name], float(value)) for name, test, value in conditions], axis=0))


def choose(kind: str, columns: Columns, has_planted: bool, random: np.random.Generator) -> NDArray[Any]:
    person = columns["person"]
    taste = {name: np.full(len(person), value) for name, value in BASE.items()}
    for name, segment, value in PLANTED if has_planted else []:
        taste[name] += value * holds(segment, columns)
    if kind == "mixed":
        taste["cost"] += 0.8 * random.normal(size=person[-1] + 1)[person]
    times = [taste[f"time_{mode}"] * columns[f"t_{mode}"] + taste.get(f"asc_{mode}", 0) for mode in MODES]
    utility = np.stack(
        [time + taste["cost"] * columns[f"c_{mode}"] for mode, time in zip(MODES, times, strict=True)], 1
    )
    if kind == "nested":
        inclusive = np.logaddexp.reduce(utility[:, 1:3] / NEST_SCALE, axis=1, keepdims=True)
        utility[:, 1:3] = utility[:, 1:3] / NEST_SCALE + (NEST_SCALE - 1) * inclusive
    errors = random.gumbel(size=utility.shape)
    if kind == "correlated":  # Most of a person's trips share their errors, and each trip is still a logit.
        habits = random.gumbel(size=(person[-1] + 1, len(MODES)))[person]
        errors = np.where(random.random((len(person), 1)) < 0.8, habits, errors)
    return np.asarray((utility + errors).argmax(1))


def model_file(kind: str, extra: int) -> str:
    data, parameters, rest = KINDS[kind]
    cost = "(cost + spread * z)" if kind == "mixed" else "cost"
    lines = ["[data]", 'file = "trips.csv"', 'choice = "choice"', data]
    lines += ["[search]", f"segments = {SEGMENTS + [f'extra_{k}' for k in range(extra)]}", THRESHOLDS, "depth = 2"]
    lines += ["[parameters]", *(f"{name} = 0" for name in BASE), parameters]
    for number, mode in enumerate(MODES):
        utility = f"time_{mode} * t_{mode} + {cost} * c_{mode}" + (f" + asc_{mode}" if number else "")
        lines += [f"[alternatives.{mode}]", f"id = {number}", f'utility = "{utility}"']
    return "\n".join([*lines, rest])


def search(logsum: str, kind: str, has_planted: bool, seed: int, people: int = 4000, extra: int = 0) -> Any:
    random = np.random.default_rng(seed)
    columns = travellers(people, extra, random)
    columns["choice"] = choose(kind, columns, has_planted, random)
    with tempfile.TemporaryDirectory() as folder:
        table = np.column_stack(list(columns.values()))
        np.savetxt(Path(folder, "trips.csv"), table, "%.10g", ",", header=",".join(columns), comments="")
        Path(folder, "model.toml").write_text(model_file(kind, extra))
        command = [logsum, "search", str(Path(folder, "model.toml")), "--threads", "1", "--json", "-"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def planted(logsum: str, seeds: int) -> None:
    for kind in KINDS:
        for truth in ({(name, segment) for name, segment, _ in PLANTED}, set()):
            runs = [search(logsum, kind, bool(truth), seed) for seed in range(seeds)]
            found = [{(term["parameter"], term["segment"]) for term in run["terms"]} for run in runs]
            seconds = np.median([run["seconds"]["search"] for run in runs])
            print(f"{kind}, {len(truth)} planted among {runs[0]['candidates']}, {seconds:.2f} s")
            print("  true ", *(len(terms & truth) for terms in found))
            print("  false", *(len(terms - truth) for terms in found), flush=True)


def scaling(logsum: str) -> None:
    for people, extra in ((10_000, 0), (100_000, 0), (10_000, 16)):
        runs = [search(logsum, "correlated", True, 0, people, extra) for _ in range(5)]
        seconds = min(run["seconds"]["search"] for run in runs)
        print(f"{runs[0]['observations']} rows, {runs[0]['candidates']} candidates: at best {seconds:.3f} s")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [program, "planted", *count]:
            planted(program, int(count[0]) if count else 20)
        case [program, "scaling"]:
            scaling(program)
        case _:
            sys.exit(__doc__)
