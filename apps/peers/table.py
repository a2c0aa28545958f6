"""The results as Markdown."""

from collections.abc import Iterable

from results import TOLERANCE, Forecasts, Reference, Row, Status, Timing


def header(peers: list[str]) -> str:
    titles = ["case", "situations", "parameters", "logsum", "whole process", "all starts", *peers]
    titles += ["NumPy / logsum", "tuned NumPy / logsum", "fastest package / logsum"]
    return _cells(titles) + "\n" + _cells(["---"] + ["--:"] * (len(titles) - 1))


def line(row: Row, peers: list[str]) -> str:
    ours = row.logsum
    return _cells(
        [
            row.case,
            f"{ours.observations:,}",
            f"{ours.parameters:,}",
            _estimation(ours),
            _duration(ours.process_seconds),
            _all_starts(row.all_starts, ours) if row.all_starts else "",
            *(_outcome(row.peers[peer], ours) if peer in row.peers else "" for peer in peers),
            _ratio([timing for peer, timing in row.peers.items() if peer == "numpy"], ours.seconds),
            _ratio([timing for peer, timing in row.peers.items() if peer == "numpy_tuned"], ours.seconds),
            _ratio([timing for peer, timing in row.peers.items() if not peer.startswith("numpy")], ours.seconds),
        ]
    )


def footer(rows: list[Row], versions: dict[str, dict[str, str]]) -> str:
    notes = [
        f"- {row.case}, {peer}: {timing.status} ({timing.note})"
        for row in rows
        for peer, timing in row.peers.items()
        if timing.note
    ]
    notes += [f"- {row.case}, forecast: {_forecasts(row.forecasts)}" for row in rows if row.forecasts]
    installed = [", ".join(f"{name} {version}" for name, version in found.items()) for found in versions.values()]
    return "\n".join(["", *notes, f"- Versions: {'; '.join(installed)}"])


def _forecasts(seconds: Forecasts) -> str:
    ratio = _figure(seconds.biogeme / seconds.logsum)
    return f"logsum {_duration(seconds.logsum)}, biogeme {_duration(seconds.biogeme)}, ratio {ratio}"


def _estimation(ours: Reference) -> str:
    return _duration(ours.seconds) + ("" if ours.converged else " (not converged)")


def _all_starts(search: Reference, one: Reference) -> str:
    return f"{_estimation(search)} ({search.starts} starts, LL {search.log_likelihood - one.log_likelihood:+.2f})"


def _outcome(timing: Timing, ours: Reference) -> str:
    if timing.seconds is None:
        return timing.status
    text = _qualified(_duration(timing.seconds), timing)
    gain = timing.best.log_likelihood - ours.log_likelihood if timing.best else 0
    if timing.status is Status.DISAGREES or (ours.classes and gain > TOLERANCE):
        text += f" (**LL {gain:+.2f}**)"
    return text


def _ratio(timings: list[Timing], seconds: float) -> str:
    """The shortest of the times over logsum's. A peer that missed the optimum counts too, in its favour."""
    times = [(timing.seconds, timing) for timing in timings if timing.seconds is not None]
    if not times:
        return ""
    shortest, timing = min(times, key=lambda time: time[0])
    return _qualified(_figure(shortest / seconds), timing)


def _qualified(figure: str, timing: Timing) -> str:
    return ("> " if timing.status is Status.OVER_LIMIT else "") + figure + (" (cold)" if timing.cold else "")


def _duration(seconds: float) -> str:
    return f"{_figure(seconds)} s" if seconds >= 1 else f"{_figure(1000 * seconds)} ms"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _cells(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"
