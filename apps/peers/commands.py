"""Running a command that has to succeed."""

import subprocess
from pathlib import Path


def output_of(*command: str | Path, accept: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in accept:
        raise RuntimeError(f"{' '.join(map(str, command))} ended with code {done.returncode}\n{done.stderr}")
    return done.stdout
