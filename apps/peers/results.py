"""What the benchmark finds out."""

from dataclasses import dataclass, field
from enum import StrEnum

TOLERANCE = 0.1  # in log likelihood: far less than any test could notice
SIMULATION_TOLERANCE = 0.003  # relative: each program has its own draws
HYBRID_TOLERANCE = 0.5  # in log likelihood: a peer may integrate as coarsely as this allows


def compiles(peer: str, classes: bool) -> bool:
    """Whether the peer's first run of a setting is cold. Larch is on JAX only for latent classes."""
    return peer in ("biogeme", "jaxlogit", "lcl") or (peer == "larch" and classes)


@dataclass(frozen=True)
class Reference:
    """logsum on a case. The times are medians."""

    seconds: float
    process_seconds: float
    log_likelihood: float
    converged: bool
    mixed: bool
    hybrid: bool
    classes: bool
    starts: int
    observations: int
    parameters: int

    def agrees_with(self, log_likelihood: float) -> bool:
        """Latent classes have many optima, so there a higher one is as good."""
        if self.classes:
            return log_likelihood >= self.log_likelihood - TOLERANCE
        tolerance = SIMULATION_TOLERANCE * abs(self.log_likelihood) if self.mixed else TOLERANCE
        return abs(log_likelihood - self.log_likelihood) <= (HYBRID_TOLERANCE if self.hybrid else tolerance)


@dataclass(frozen=True)
class Run:
    """One estimation by a peer. A cold one had to compile."""

    setting: str
    seconds: float
    log_likelihood: float
    cold: bool


class Status(StrEnum):
    AGREES = "agrees"
    DISAGREES = "disagrees"
    OVER_LIMIT = "over the limit"
    OUT_OF_MEMORY = "out of memory"
    FAILED = "failed"


@dataclass(frozen=True)
class Timing:
    """A peer on a case. Over the limit, the seconds are a lower bound; if cold, only for a run that compiles."""

    status: Status
    seconds: float | None = None
    best: Run | None = None
    runs: tuple[Run, ...] = ()
    note: str = ""
    cold: bool = False


@dataclass(frozen=True)
class Forecasts:
    """The seconds for an MDCEV forecast: logsum's whole process, and Biogeme's as judged from some of the people."""

    logsum: float
    biogeme: float


@dataclass(frozen=True)
class Row:
    case: str
    logsum: Reference
    peers: dict[str, Timing] = field(default_factory=dict)
    all_starts: Reference | None = None  # logsum's default run, where the row compares one start
    forecasts: Forecasts | None = None
