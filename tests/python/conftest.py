import tomllib

import pandas as pd
import pytest

import logsum


class Example:
    """An example's files, with a fresh copy of its model and its data on each request."""

    def __init__(self, name, folder, rows):
        self.model_file = logsum.example(name, folder, rows=rows)
        self.data_file = folder / f"{name}_simulated.csv"
        self.result = logsum.estimate(self.model_file, draws=50)

    def model(self):
        return tomllib.loads(self.model_file.read_text())

    def frame(self):
        return pd.read_csv(self.data_file)


@pytest.fixture(scope="session")
def logit(tmp_path_factory):
    return Example("logit", tmp_path_factory.mktemp("logit"), rows=2000)


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    return Example("mixed", tmp_path_factory.mktemp("mixed"), rows=2000)


@pytest.fixture(scope="session")
def long(tmp_path_factory):
    return Example("many-alternatives", tmp_path_factory.mktemp("long"), rows=60)
