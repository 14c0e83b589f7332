"""A search that starts from the user's rule holds it, and gets no credit for it."""

import numpy as np
import pytest

import gp_strategies as gps
from tests.made_up import SMALL, SMALL_OPTIONS, random_bars, trending_bars, write_prices

TREND = "LONG if Close > SMA(10) else FLAT"
QUICK = SMALL | {"search.fitness": "sharpe", "validation.shuffles": 19}


@pytest.mark.parametrize(
    ("rule", "search"),
    [
        ("LONG if RSI(7) < 53 and not ROC(9) > 1 and Close < SMA(30) else SHORT if ROC(3) > 2 else HOLD", {}),
        ("buy: not RSI(7) > 33; sell: xor(ROC(9) > 1, Close > Open)", {}),
        ("buy: RSI(7) < 33; sell: ROC(9) > 1", {"sides": "both", "exits": {"bars": ["none", 4]}}),
        ("short: RSI(7) > 66; cover: ROC(9) < -1", {}),
    ],
)
def test_generation_0_holds_the_rule_and_its_neighbours(rule, search):
    bars = random_bars(600)
    toolbox = gps.toolbox(bars, settings=SMALL | {"search": {"start_from": rule, **search}})
    first, *others = map(toolbox.strategy, toolbox.population(30))
    ours, theirs = (gps.backtest(one, bars, start="2001-06-01").trades for one in (first, rule))
    assert len(ours) > 3
    assert ours.equals(theirs)
    assert any("RSI(8)" in str(one) for one in others)
    assert any("ROC(7)" in str(one) for one in others)


def test_the_neighbours_owe_nothing_to_the_test_windows():
    bars = random_bars(600)
    wild = bars.assign(Volume=np.where(np.arange(600) < 320, 1, 50) * bars.Volume)
    settings = SMALL | {"search.start_from": "LONG if Volume > 400000 else FLAT"}
    assert (
        gps.study(bars, settings=settings).pset.pool.predicates
        == gps.study(wild, settings=settings).pset.pool.predicates
    )


@pytest.mark.parametrize("symbols", [1, 3])
def test_an_edge_that_the_original_already_had_is_not_the_searchs(symbols):
    prices = {f"S{n}": trending_bars(900, n) for n in range(symbols)}
    settings = QUICK | {"search.pool": ["Close > Close[5]"], "search.generations": 0}
    assert gps.evolve(prices, settings=settings, together=True).verdict == "edge"
    seeded = gps.evolve(
        prices, settings=settings, together=True, start_from="LONG if Close > Close[5] else FLAT"
    )
    assert seeded.verdict == "no evidence"
    assert (
        f"started from had a Sharpe ratio of {seeded.original.out_of_sample.sharpe:.2f}"
        in seeded.verdict_text
    )


def test_a_true_improvement_passes():
    settings = QUICK | {"search.pool": ["Close > SMA(10)"]}
    assert (
        gps.evolve(trending_bars(), settings=settings, start_from="LONG if WEEKDAY < 3 else FLAT").verdict
        == "edge"
    )


def test_the_command_shows_the_original_with_its_exits(command, tmp_path):
    write_prices(tmp_path, "prices", 600)
    words = "evolve", "prices.csv", "--from", f"{TREND}; bars: 4", *SMALL_OPTIONS
    (result,) = command(*words, "--json").json["results"]
    assert (result["original"]["rule"], result["original"]["exits"]) == ({"rule": TREND}, {"bars": 4})
    own = gps.backtest(f"{TREND}; bars: 4", "prices.csv", start=result["out_of_sample"]["start"])
    assert result["original"]["out_of_sample"]["final_equity"] == pytest.approx(own.strategy.final_equity)
    assert "The original" in command(*words, "--out", "run").out
    assert "The rule that the search started from" in (tmp_path / "run/report.html").read_text("utf-8")


def test_a_committee_of_both_kinds_is_refused():
    with pytest.raises(gps.InputError, match="not both"):
        gps.evolve(random_bars(600), start_from=f"{TREND} | buy: True; sell: False")


@pytest.mark.parametrize(
    ("changes", "searched"), [({"exits.bars": "none"}, {}), ({"exits.stop": "1%"}, {"stop": "1%", "bars": 4})]
)
def test_changing_the_searchs_exits_leaves_the_originals_alone(changes, searched):
    result = gps.evolve(
        random_bars(600), "buy-sell", settings=SMALL | changes, start_from=f"{TREND}; bars: 4"
    )
    assert (result.original.exits, result.settings.exits.given) == ({"bars": 4}, searched)


def test_every_predicate_that_a_start_adds_to_a_pool_can_be_nudged():
    search = {"pool": "trend", "start_from": "buy: RSI(2) < 20; sell: RSI(2) > 60"}
    pool = gps.study(random_bars(900), settings={"search": search}).pset.pool
    assert len(set(pool.places.values())) == len(pool.neighbours) == len(pool.predicates)
