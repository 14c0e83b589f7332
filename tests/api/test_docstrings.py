"""Each public name's docstring names its parameters, and has an example that gives what it shows."""

import doctest
import inspect
from pathlib import Path

import deap.gp
import pytest
from pydantic import BaseModel

import gp_strategies as gps
from gp_strategies.market import yahoo
from tests.made_up import write_prices

pytestmark = pytest.mark.parametrize("name", gps.__all__)


def test_the_parameters_are_described(name):
    public = getattr(gps, name)
    # Users are handed results and errors, and don't make them.
    handed_out = inspect.isclass(public) and issubclass(public, BaseModel | Exception | gps.Backtest)
    parameters = [] if handed_out else inspect.signature(public).parameters
    prose = public.__doc__.partition(">>>")[0]
    assert prose.strip()
    assert [parameter for parameter in parameters if f"`{parameter}`" not in prose] == []


def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(yahoo, "fetch", lambda ticker, out: (Path(out, f"{ticker}.csv"), []))
    write_prices(tmp_path, "prices", 1200)
    text, said = getattr(gps, name).__doc__, []
    example = doctest.DocTestParser().get_doctest(text, {"gps": gps, "deap": deap}, name, None, 0)
    outcome = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(example, out=said.append)
    assert outcome.attempted
    assert not outcome.failed, "".join(said)
