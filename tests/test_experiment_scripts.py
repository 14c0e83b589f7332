"""The made-up markets behind the published figures, and the scripts' handling of missing prices."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import gp_strategies as gps

SCRIPTS = Path(__file__).parents[1] / "experiments"


def test_noise_has_fat_tails_and_clustered_volatility_but_no_memory(markets):
    returns = markets.noise_market(0, 20_000).Close.pct_change()
    assert returns.kurt() > 2
    assert returns.abs().autocorr() > 0.1
    assert abs(returns.autocorr()) < 0.03


@pytest.mark.parametrize("family", ["mean_reversion", "trend", "swing_with_memory", "heavy_selling"])
def test_a_planted_rule_has_its_stated_sharpe_in_our_account(markets, families, family):
    market = markets.planted_market(getattr(families, family), 0)

    @gps.indicator
    def planted(bars):
        return market.long.to_numpy()[: len(bars)]

    traded = gps.backtest("LONG if planted > 0 else CLOSE_LONG", market.bars).strategy
    assert 1.5 <= traded.sharpe <= 2
    assert traded.sharpe == pytest.approx(market.sharpe(), abs=1e-3)


def test_the_default_search_recovers_most_of_a_planted_edge(markets, families):
    shares = []
    for family in families.USUAL_FAMILIES[:5]:
        market = markets.planted_market(family, 0)
        found = gps.evolve(market.bars, settings={"validation.shuffles": 0}).out_of_sample
        shares.append(found.sharpe / market.sharpe(found.start))
    assert sum(shares) / len(shares) > 0.6


@pytest.mark.parametrize("script", ["level_trees", "buy_sell_trees", "parameter_grid"])
def test_a_script_says_how_to_fetch_missing_prices(script, tmp_path):
    done = subprocess.run(
        [sys.executable, SCRIPTS / f"{script}.py", tmp_path], capture_output=True, text=True
    )
    assert (done.returncode, "gp-strategies fetch" in done.stderr, "INTC" in done.stderr) == (2, True, True)


@pytest.mark.parametrize("script", sorted(SCRIPTS.rglob("*.py")), ids=lambda path: path.stem)
def test_a_script_uses_only_public_names(script):
    used = set()
    for node in ast.walk(ast.parse(script.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            used |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            used |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "gps":
            used.add(f"gp_strategies.{node.attr}")
    ours = {name.removeprefix("gp_strategies.") for name in used if name.startswith("gp_strategies.")}
    assert ours <= {*gps.__all__, "output.charts"}


def test_the_scripts_searches_are_the_walk_forwards_own(markets, families):
    script = importlib.import_module("default_search")
    study = gps.study(markets.planted_market(families.trend, 0).bars, settings={"search.generations": 1})
    own = gps.walk_forward(study).out_of_sample
    assert script.traded(study)[:2] == (own.start, own.sharpe)


def test_saving_one_part_keeps_the_others(markets, tmp_path):
    save, given = importlib.import_module("common").save, SimpleNamespace(results=tmp_path)
    for kind, value in (("b", 1), ("a", 2), ("b", 3)):
        save(given, "table", pd.DataFrame({"kind": [kind], "value": [value]}), part="kind")
    assert (tmp_path / "table.csv").read_text() == "kind,value\na,2\nb,3\n"
