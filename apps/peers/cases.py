"""The models of the benchmark, and the peers that can estimate each."""

import json
import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from commands import output_of

LOGIT = ("numpy", "numpy_tuned", "biogeme", "larch", "xlogit")
NESTED = ("biogeme", "larch")
MIXED = ("biogeme", "xlogit", "jaxlogit")
GENERAL = ("biogeme",)
ORDERED = ("biogeme", "statsmodels", "torchdcm")
CLASSES = ("biogeme", "larch", "lcl")  # TorchDCM draws a class for each situation, not for each person
COMPLETE_ANSWERS = ("biogeme", "torchdcm")  # TorchDCM takes only normal indicators, none of them missing


@dataclass(frozen=True)
class Simulated:
    """What `logsum example` writes."""

    example: str
    rows: int | None = None


@dataclass(frozen=True)
class Real:
    """A model file in the user's folder, whole, with every second parameter left out, or on the complete answers."""

    stem: str
    halved: bool = False
    answered: bool = False


@dataclass(frozen=True)
class Case:
    name: str
    source: Simulated | Real
    peers: tuple[str, ...]
    tenth_of: str | None = None


SHAPES = (
    ("logit", 8_000, LOGIT),
    ("london", 54_766, LOGIT),
    ("london-nested", 54_766, NESTED),
    ("dense", 100_000, LOGIT),
    ("many-alternatives", 20_000, LOGIT),
    ("many-parameters", 200_000, LOGIT),
)

RATINGS = tuple(
    Case(f"{example}-{size}", Simulated(example, rows), ORDERED)
    for example in ("ordered-logit", "ordered-probit")
    for size, rows in (("small", 2_000), ("large", 200_000))
)

MANY_CLASSES = Case("many-classes", Simulated("many-classes"), CLASSES)

ZONES_AND_GOODS = (
    Case("destination/10", Simulated("destination", 2_000), ("larch",), tenth_of="destination"),
    Case("destination", Simulated("destination"), ("larch",)),
    Case("many-goods/10", Simulated("many-goods", 10_000), GENERAL, tenth_of="many-goods"),
    Case("many-goods", Simulated("many-goods"), GENERAL),
)

REAL_DATA = (
    Case("swissmetro_mnl", Real("swissmetro_mnl"), LOGIT),
    Case("london_100", Real("london_100"), LOGIT),
    Case("london_100_small", Real("london_100_small"), LOGIT),
    Case("london_100_nested", Real("london_100_nested"), NESTED),
    Case("london_50", Real("london_100", halved=True), LOGIT),
    Case("swissmetro_boxcox", Real("swissmetro_boxcox"), GENERAL),
    Case("swissmetro_cross_nested", Real("swissmetro_cross_nested"), GENERAL),
    Case("swissmetro_mixed", Real("swissmetro_mixed"), MIXED),
    Case("electricity_mixed", Real("electricity_mixed"), MIXED),
    Case("electricity_classes", Real("mixtures/electricity_classes"), CLASSES),
    Case("drugs_hybrid", Real("mixtures/drugs_hybrid"), GENERAL),
    Case("optima_hybrid", Real("mixtures/optima_hybrid"), GENERAL),
    Case("optima_answered", Real("mixtures/optima_hybrid", answered=True), COMPLETE_ANSWERS),
    Case("american_time_use", Real("mdcev/american_time_use"), GENERAL),
)

STAND_INS = (
    Case("boxcox", Simulated("boxcox", 8_000), GENERAL),
    Case("cross-nested", Simulated("cross-nested", 8_000), GENERAL),
    Case("many-tastes", Simulated("many-tastes", 2_000), MIXED),
)


def catalogue(real_data: bool) -> list[Case]:
    """Every case, a tenth of a shape coming just before the whole."""
    cases = []
    for name, rows, peers in SHAPES:
        cases.append(Case(f"{name}/10", Simulated(name, round(rows / 10)), peers, tenth_of=name))
        cases.append(Case(name, Simulated(name, rows), peers))
    return [*cases, *RATINGS, MANY_CLASSES, *ZONES_AND_GOODS, *(REAL_DATA if real_data else STAND_INS)]


def write_model(case: Case, logsum: Path, real_models: Path | None, folder: Path) -> Path:
    """Returns the case's model file, after writing into the folder whatever has to be made."""
    source = case.source
    if isinstance(source, Simulated):
        size = ("--rows", str(source.rows)) if source.rows else ()
        output_of(logsum, "example", source.example, folder, *size, "--quiet")
        return folder / f"{source.example}.toml"
    assert real_models is not None
    original = real_models / f"{source.stem}.toml"
    if not (source.halved or source.answered):
        return original
    model = _read(original)
    (_halve if source.halved else _keep_answered)(model)
    return _write(model, folder / f"{case.name}.toml")


def write_one_start(logsum: Path, original: Path, folder: Path) -> Path | None:
    """For latent classes, a copy that starts each coefficient at random within a fifth of its value in a logit."""
    model = _read(original)
    if "classes" not in model:
        return None
    results = folder / "one_class.json"
    output_of(logsum, "estimate", original, "--classes", "1", "--json", results, "--quiet")
    pooled = {entry["name"]: entry["value"] for entry in json.loads(results.read_text())["parameters"]}
    generator = random.Random(1)
    for name in model["parameters"]:
        starts = [generator.uniform(0.8, 1.2) * pooled[f"{name}[1]"] for _ in range(model["classes"]["count"])]
        model["parameters"][name] = {"start": starts}
    return _write(model, folder / "one_start.toml")


def _read(file: Path) -> dict[str, Any]:
    """The model, in a form that can be written to any folder."""
    model = tomllib.loads(file.read_text())
    model["data"]["file"] = str(file.parent / model["data"]["file"])
    return model


def _write(model: dict[str, Any], file: Path) -> Path:
    file.write_text("".join(f"{key} = {_toml(value)}\n" for key, value in model.items()))
    return file


def _halve(model: dict[str, Any]) -> None:
    """Drops every second parameter from utilities that are plain sums. What is left is still identified."""
    kept = model["parameters"] = dict(list(model["parameters"].items())[::2])
    for alternative in model["alternatives"].values():
        terms = [term.strip() for term in alternative["utility"].split("+")]
        alternative["utility"] = " + ".join(term for term in terms if kept.keys() & re.findall(r"\w+", term)) or "0"


def _keep_answered(model: dict[str, Any]) -> None:
    """Keeps the rows in which every outcome is observed."""
    conditions = [model["data"]["keep"], *(outcome.pop("when") for outcome in model["outcomes"].values())]
    model["data"]["keep"] = " and ".join(f"({condition})" for condition in conditions)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)
