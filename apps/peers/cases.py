"""The models of the benchmark, and the peers that can estimate each."""

import json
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


@dataclass(frozen=True)
class Simulated:
    """What `logsum example` writes."""

    example: str
    rows: int


@dataclass(frozen=True)
class Real:
    """A model file in the user's folder, whole or with every second parameter left out."""

    stem: str
    halved: bool = False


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
    return [*cases, *RATINGS, *(REAL_DATA if real_data else STAND_INS)]


def write_model(case: Case, logsum: Path, real_models: Path | None, folder: Path) -> Path:
    """Returns the case's model file, after writing into the folder whatever has to be made."""
    source = case.source
    if isinstance(source, Simulated):
        output_of(logsum, "example", source.example, folder, "--rows", str(source.rows), "--quiet")
        return folder / f"{source.example}.toml"
    assert real_models is not None
    original = real_models / f"{source.stem}.toml"
    if not source.halved:
        return original
    model = tomllib.loads(original.read_text())
    model["data"]["file"] = str(real_models / model["data"]["file"])
    _halve(model)
    halved = folder / f"{case.name}.toml"
    halved.write_text("".join(f"{key} = {_toml(value)}\n" for key, value in model.items()))
    return halved


def _halve(model: dict[str, Any]) -> None:
    """Drops every second parameter from utilities that are plain sums. What is left is still identified."""
    kept = model["parameters"] = dict(list(model["parameters"].items())[::2])
    for alternative in model["alternatives"].values():
        terms = [term.strip() for term in alternative["utility"].split("+")]
        alternative["utility"] = " + ".join(term for term in terms if kept.keys() & re.findall(r"\w+", term)) or "0"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)
