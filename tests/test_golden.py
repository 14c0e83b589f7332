"""Rules that the presets once found on made-up markets still trade the same. Never regenerate the file."""

import json
from pathlib import Path

import pytest

import gp_strategies as gps
from gp_strategies.config import load_settings
from tests.made_up import bouncing_bars, random_bars, random_prices, with_halts

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())
MARKETS = {
    "noise": random_bars(1600, 1),
    "reverting": bouncing_bars(1600, 2),
    "halted": with_halts(random_prices(1600, 3), 0.05).bars,
}
each_run = pytest.mark.parametrize("run", GOLDEN, ids=lambda run: f"{run['preset']}-{run['market']}")


def strategy_of(fold):
    return gps.Strategy.parse(fold.get("rule"), buy=fold.get("buy"), sell=fold.get("sell"))


def assert_equal(metrics, golden):
    assert metrics.model_dump(include=set(golden)) == pytest.approx(golden, abs=1e-5)


@each_run
def test_each_windows_rule_backtests_as_it_did(run):
    settings = load_settings(run["preset"])
    for fold in run["folds"]:
        for golden in (fold["train"], fold["test"]):
            dates = {"start": golden["start"], "end": golden["end"]}
            assert_equal(
                gps.backtest(strategy_of(fold), MARKETS[run["market"]], settings=settings, **dates).strategy,
                golden,
            )


@each_run
def test_the_same_rules_walk_forward_as_they_did(run):
    by_last_training_bar = {fold["train"]["end"]: strategy_of(fold) for fold in run["folds"]}
    walk = gps.walk_forward(
        gps.study(MARKETS[run["market"]], run["preset"]),
        lambda training, seed: by_last_training_bar[training.end],
    )
    assert_equal(walk.out_of_sample, run["out_of_sample"])
    assert_equal(walk.buy_and_hold, run["buy_and_hold"])
