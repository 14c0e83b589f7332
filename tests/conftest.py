import importlib
import json
import os
import signal
import sys
from pathlib import Path
from typing import NamedTuple
from unittest.mock import Mock

import pytest
from hypothesis import HealthCheck, settings

from gp_strategies import cli, plugins

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """A folder of real prices, which are not ours to redistribute."""
    folder = Path(os.environ.get("GP_STRATEGIES_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real prices: set GP_STRATEGIES_DATA")
    return folder


@pytest.fixture(autouse=True)
def no_leftover_plugins(monkeypatch):
    monkeypatch.setattr(plugins, "ADDED", {})


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *handler: None)
    monkeypatch.setattr(cli, "gc", Mock())

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["gp-strategies", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return Finished(stop.value.code, *capsys.readouterr())

    return call


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def markets(monkeypatch):
    """The made-up markets behind the published figures."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "experiments")
    return importlib.import_module("markets")


@pytest.fixture
def artefacts(markets):
    return importlib.import_module("artefacts")


@pytest.fixture
def families(markets):
    return importlib.import_module("families")
