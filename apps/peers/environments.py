"""A virtual environment for each peer, since their dependencies disagree."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from commands import output_of

REQUIREMENTS = {
    "numpy": ("numpy", "scipy", "threadpoolctl", "polars", "h5py"),  # this environment also reads the models
    "numpy_tuned": ("numpy", "scipy", "threadpoolctl"),
    "biogeme": ("biogeme==3.3.2", "jax"),
    "larch": ("larch==6.0.46", "numba", "jax==0.6.2", "ipython"),
    "lcl": ("lcl-choice==0.1.46", "jax"),
    "xlogit": ("xlogit==0.2.7",),
    "jaxlogit": ("jaxlogit==1.0.0", "jax"),
    "statsmodels": ("statsmodels==0.15.0", "scipy"),
    "torchdcm": ("torchdcm==0.1.2", "torch"),
}


@dataclass(frozen=True)
class Environments:
    folder: Path

    def python(self, peer: str) -> Path:
        return self.folder / peer / "bin" / "python"

    def install(self, peer: str) -> dict[str, str]:
        """Installs what the peer's environment lacks, and returns the versions of its requirements."""
        if not self.python(peer).exists():
            output_of(sys.executable, "-m", "venv", self.folder / peer)
        versions = self._versions(peer)
        installed = {*versions, *(f"{package}=={version}" for package, version in versions.items())}
        if not installed.issuperset(REQUIREMENTS[peer]):
            print(f"Installing {peer}", file=sys.stderr)
            self._pip(peer, "install", *REQUIREMENTS[peer])
            versions = self._versions(peer)
        packages = [requirement.partition("==")[0] for requirement in REQUIREMENTS[peer]]
        return {package: versions[package] for package in packages}

    def _versions(self, peer: str) -> dict[str, str]:
        packages = json.loads(self._pip(peer, "list", "--format=json"))
        return {package["name"].lower(): package["version"] for package in packages}

    def _pip(self, peer: str, *arguments: str) -> str:
        return output_of(self.python(peer), "-m", "pip", "--disable-pip-version-check", *arguments)
