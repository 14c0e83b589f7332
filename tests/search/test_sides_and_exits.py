"""The search with shorts, exits, columns, inputs and the calendar."""

import importlib

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.search.hurdle import hurdle
from gp_strategies.search.screening import simple_trees
from tests.made_up import SMALL, random_bars, trending_bars

SYSTEMS = ["decision-tree", "buy-sell"]
QUICK = {"search.population": 60, "search.generations": 2, "validation.split": 0.6}


@pytest.fixture
def wider(markets):
    return importlib.import_module("wider_search")


def rebounding_bars(count=1500):
    """Each fall of 3% is followed by five bars of gains and then by losses. Only the time tells which."""
    rng = np.random.default_rng(0)
    moves = rng.normal(0, 0.005, count)
    for start in np.arange(0, count - 25, 25) + rng.integers(0, 14, count // 25 - 1):
        moves[start : start + 11] += [-0.03, *[0.005] * 5, *[-0.002] * 5]
    closes = 100 * np.exp(moves.cumsum())
    ends = pd.DataFrame(
        {"Open": closes / np.exp(moves), "Close": closes}, pd.bdate_range("2001-01-01", periods=count)
    )
    return ends.assign(High=ends.max(axis=1), Low=ends.min(axis=1))


def screened(prices, **search):
    study = gps.study(prices, settings={"search": search})
    training = study.training(study.plan.folds[0][0])
    return [str(training.strategy_of(tree)) for tree in simple_trees(study.pset)]


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(("sides", "taken"), [("short", {"short"}), ("both", {"long", "short"})])
def test_both_kinds_of_tree_go_short(system, sides, taken):
    bars, search = trending_bars(), {"system": system, "sides": sides}
    walk = gps.walk_forward(gps.study(bars, settings=SMALL | QUICK | {"search": search}))
    assert set(gps.backtest(walk.strategies[0], bars).trades.side) == taken
    assert walk.out_of_sample.sharpe > 2


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("lengths", [["none", 2, 5, 10], ["none", 1, 5, 8, 10, 15, 20], [5]])
def test_both_kinds_of_tree_evolve_the_exit_that_an_edge_needs(system, lengths):
    search = {"system": system, "pool": ["ROC(1) > [-2, 0, 2]"], "exits": {"bars": lengths}}
    walk = gps.walk_forward(gps.study(rebounding_bars(), settings=QUICK | {"search": search}))
    assert walk.strategies[0].exits == {"bars": 5}
    assert walk.out_of_sample.sharpe > 3


@pytest.mark.parametrize("lengths", [[5], [5, 10], ["none", 1, 2, 3, 4, 5, 6]])
def test_generation_0_tries_each_entry_with_each_exit(lengths):
    rules = screened(random_bars(400), pool=["ROC(1) > 1"], exits={"bars": lengths})
    for length in set(lengths) - {"none"}:
        assert f"LONG if ROC(1) > 1 else HOLD; bars: {length}" in rules


def test_generation_0_tries_each_stretch_of_whole_hours():
    rules = screened(random_bars(600, freq="h"), pool=["calendar"])
    assert "CLOSE_LONG if HOUR >= 14 else LONG if HOUR >= 9 else CLOSE_LONG" in rules
    assert "LONG if HOUR >= 22 else CLOSE_LONG if HOUR >= 2 else LONG" in rules
    assert not any(".5" in rule for rule in rules)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_saved_rule_backtests_to_its_folds_figures(system, tmp_path):
    bars, exits = trending_bars(), {"stop": ["1%", "2 ATR(14)"], "target": ["none", "5%"], "bars": [10, 30]}
    search = {"system": system, "sides": "both", "exits": exits, "hurdle": -99}
    settings = SMALL | {"search": search, "validation.shuffles": 0}
    folds = gps.evolve(bars, settings=settings, out=tmp_path, jobs=1).folds
    for fold in folds:
        assert {"stop", "bars"} <= set(gps.Strategy.load(fold.rule_file).exits)
        for window in (fold.train, fold.test):
            again = gps.backtest(fold.rule_file, bars, start=window.start, end=window.end).strategy
            assert (again.trades, again.final_equity) == (window.trades, pytest.approx(window.final_equity))
    assert len(folds) == 5


@pytest.mark.parametrize("sides", ["short", "both"])
def test_with_shorts_a_search_that_finds_nothing_stays_flat_and_gives_no_order(sides):
    bars = random_bars(600)
    search = {"sides": sides, "exits": {"bars": [5]}, "hurdle": 99}
    result = gps.evolve(bars, settings=SMALL | {"search": search}, jobs=1)
    assert (result.out_of_sample.trades, result.out_of_sample.return_pct, result.p_value) == (0, 0, 1)
    for position in ("long", "flat", "short"):
        signal = gps.signal(result.strategy, bars, position=position)
        assert (signal.action, signal.position) == ("HOLD", position.upper())


def test_a_wider_search_must_clear_a_higher_hurdle(wider):
    market = wider.markets.noise_market(0)

    def needed(settings):
        study = wider.study_of(market, settings)
        return hurdle(study.settings.search, study.pset.pool)

    assert needed({}) == needed(wider.BOTH) == 3.75
    assert needed({"search.pool": ["trend"]}) == 3.5
    for wider_settings in (wider.CALENDAR, wider.VIX, wider.EXITS):
        assert 3.75 < needed(wider_settings) < needed(wider.EVERYTHING) < 4.25


@pytest.mark.parametrize("family", ["in_a_column", "in_another_market", "in_the_hour"])
def test_a_planted_edge_beats_every_shuffle(wider, family):
    family = getattr(wider.markets, family)
    settings = wider.FOR_FAMILY[family] | QUICK | {"validation.shuffles": 19}
    luck = gps.luck_test(wider.study_of(wider.markets.planted_market(family, 2), settings))
    assert luck.p_value == 0.05


def test_a_planted_rule_with_a_time_exit_has_its_stated_sharpe_in_our_account(wider):
    market = wider.markets.planted_market(wider.markets.timed_rebound, 0)
    bars = market.bars.assign(Entry=market.side.diff().fillna(0))
    length = int(market.side.groupby(market.side.diff().ne(0).cumsum()).sum().max())
    traded = gps.backtest(f'LONG if COLUMN("Entry") > 0 else HOLD; bars: {length}', bars).strategy
    assert 1.5 <= traded.sharpe <= 2
    assert traded.sharpe == pytest.approx(market.sharpe(), abs=1e-3)


@pytest.mark.parametrize("distance", [0.003, 0.01])
def test_made_up_wicks_give_a_stop_or_target_no_edge(wider, distance):
    bars = wider.markets.noise_market(0, 100_000, hourly=True).bars
    for wick, level in ((bars.High, 1 + distance), (bars.Low, 1 - distance)):
        touched = bars[(wick / bars.Open - level) * (level - 1) >= 0]
        rest = touched.Close / (touched.Open * level) - 1
        assert abs(rest.mean()) < 3 * rest.sem()


def test_the_broad_pool_has_finer_entries_only_when_exits_are_evolved():
    def texts(**search):
        return set(map(str, gps.study(random_bars(2100), settings={"search": search}).pset.pool.predicates))

    added = texts(exits={"bars": ["none", 5]}) - texts()
    assert {"ROC(1) > -1.5", "Close > HIGHEST(20)[1]"} <= added
    assert len(added) == 52
