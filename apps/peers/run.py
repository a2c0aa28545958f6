"""Times logsum beside other estimators on the same models, and prints a Markdown table of times and ratios."""

import argparse
import json
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import table
from cases import Case, catalogue, write_model, write_one_start
from environments import REQUIREMENTS, Environments
from measure import Limits, prepare, time_forecasts, time_logsum, time_peer
from results import Row, Status, Timing


def names(text: str) -> list[str]:
    return text.split(",")


def path(text: str) -> Path:
    return Path(text).absolute()


def read_arguments() -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--logsum", type=path, required=True, metavar="BINARY", help="the command to time")
    add("--cases", type=path, metavar="DIR", help="a folder of model files on real data")
    add("--only", type=names, metavar="NAMES", help="cases, with commas; 'dense' brings 'dense/10' along")
    add("--peers", type=names, default=list(REQUIREMENTS), metavar="NAMES", help=f"of {','.join(REQUIREMENTS)}")
    add("--limit", type=float, default=60, metavar="SECONDS", help="for a peer on a case (default: 60)")
    add("--memory", type=float, default=16, metavar="GB", help="for a peer on a case (default: 16)")
    add("--environments", type=path, metavar="DIR", help="keep the peers' installations here, and reuse them")
    add("--json", type=path, metavar="FILE", help="write every run of every case")
    arguments = parser.parse_args()

    cases = catalogue(real_data=arguments.cases is not None)
    choices = {"case": (arguments.only or [], [c.name for c in cases]), "peer": (arguments.peers, list(REQUIREMENTS))}
    for kind, (wanted, known) in choices.items():
        for name in wanted:
            if name not in known:
                parser.error(f"there is no {kind} '{name}'; choose from {', '.join(known)}")
    if arguments.only:
        cases = [case for case in cases if case.name in arguments.only or case.tenth_of in arguments.only]
    if not arguments.logsum.is_file():
        parser.error(f"there is no file {arguments.logsum}")
    return arguments, cases


def benchmark(cases: list[Case], arguments: argparse.Namespace, environments: Environments) -> Iterator[Row]:
    limits = Limits(seconds=arguments.limit, gigabytes=arguments.memory)
    hopeless: dict[tuple[str, str], Timing] = {}  # by case and peer: a tenth of the data was already too much
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            model = write_model(case, arguments.logsum, arguments.cases, Path(folder))
            one_start = write_one_start(arguments.logsum, model, Path(folder))
            peers = [peer for peer in arguments.peers if peer in case.peers]
            problem = Path(folder) / "problem.pickle"
            forecasts = "biogeme" in peers and "mdcev" in tomllib.loads(model.read_text())
            if forecasts or any((case.name, peer) not in hopeless for peer in peers):
                prepare(environments.python("numpy"), one_start or model, problem)
            row = Row(case.name, time_logsum(arguments.logsum, model, Path(folder)))
            if one_start:
                alone = time_logsum(arguments.logsum, one_start, Path(folder), "--starts", "1")
                row = Row(case.name, alone, all_starts=row.logsum)
            if forecasts:
                row = replace(
                    row, forecasts=time_forecasts(arguments.logsum, environments.python("biogeme"), problem, limits)
                )
            for peer in peers:
                timing = hopeless.get((case.name, peer))
                if timing is None:
                    timing = time_peer(environments.python(peer), peer, problem, limits, row.logsum)
                if case.tenth_of and timing.status in (Status.OVER_LIMIT, Status.OUT_OF_MEMORY):
                    hopeless[case.tenth_of, peer] = replace(timing, note="already at a tenth")
                row.peers[peer] = timing
        yield row


def main() -> None:
    arguments, cases = read_arguments()
    peers = [peer for peer in arguments.peers if any(peer in case.peers for case in cases)]
    with tempfile.TemporaryDirectory() as throwaway:
        environments = Environments(arguments.environments or Path(throwaway))
        versions = {peer: environments.install(peer) for peer in dict.fromkeys(["numpy", *peers])}
        print(table.header(peers), flush=True)
        rows: list[Row] = []
        for row in benchmark(cases, arguments, environments):
            rows.append(row)
            print(table.line(row, peers), flush=True)
            if arguments.json:
                record = {"versions": versions, "limit": arguments.limit, "cases": [asdict(row) for row in rows]}
                arguments.json.write_text(json.dumps(record, indent=1) + "\n")
        print(table.footer(rows, versions))


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as error:
        sys.exit(f"error: {error}")
