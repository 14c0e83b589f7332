"""Portfolios whose positions fill the leverage, so that entries are skipped with any amount of cash."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.rules.parsing import parse_rule
from tests.made_up import exit_plans, prices_from, random_bars
from tests.output.test_export_python import imported

STOCKS = {f"S{seed}": random_bars(160, seed) for seed in range(9)}
TIMES = STOCKS["S0"].index
RULES = ["LONG if ROC(20) > -4 else FLAT", "LONG if ROC(20) > -3 else SHORT if ROC(20) < -6 else FLAT"]
CROWDED = {"trading": {"fee": 0}, "sizing": {"divide": "held", "band": 0.9, "together": True}}
CHEAP = "LONG if Close < 95 else FLAT"
WIDE_BAND = {"trading.fee": 0, "sizing.divide": "held", "sizing.band": 2, "sizing.together": True}


def strategy_of(rule, exits, rebalance="bar"):
    tables = CROWDED | {"exits": exits, "sizing": CROWDED["sizing"] | {"rebalance": rebalance}}
    return gps.Strategy(parse_rule(rule), tables)


def assert_book_is_the_backtests(strategy, count):
    """Gives the book. The backtest's last bar stays at the close before it."""
    today = {symbol: bars.iloc[:count] for symbol, bars in STOCKS.items()}
    tomorrow = {symbol: bars.iloc[: count + 1].copy() for symbol, bars in STOCKS.items()}
    for bars in tomorrow.values():
        bars.iloc[-1, :4] = bars.Close.iloc[-2]
    book, trades, opening = gps.book(strategy, today), gps.backtest(strategy, tomorrow).trades, TIMES[count]
    for one in book:
        own = trades[(trades.symbol == one.symbol) & ~(trades.exit_time < opening)]
        before, after = own[own.entry_time < opening], own[own.reason == "open"]
        assert np.sign(one.shares_held) == sum(1 if side == "long" else -1 for side in before.side)
        assert [one.position] == ([*after.side.str.upper()] or ["FLAT"])
        assert (one.action == "HOLD") == before.index.equals(after.index)
        assert one.action == "HOLD" or one.shares_to_trade
        if strategy.settings.exits.given == {"stop": "4%"} and len(after):
            (trade,) = after.itertuples()
            level = trade.entry_price * (0.96 if trade.side == "long" else 1.04)
            assert one.stop == ("4%" if trade.entry_time == opening else pytest.approx(level))
    return book


@settings(max_examples=40)
@given(st.sampled_from(RULES), exit_plans, st.sampled_from(["bar", "week"]), st.integers(30, 159))
def test_the_backtest_does_at_the_next_open_what_the_book_said(rule, exits, rebalance, count):
    assert_book_is_the_backtests(strategy_of(rule, exits.given | {"daily": False}, rebalance), count)


@pytest.mark.parametrize(
    ("exits", "rebalance"), [({"stop": "4%"}, "bar"), ({"bars": 25}, "bar"), ({"bars": 25}, "week")], ids=str
)
def test_exits_count_from_the_entries_that_had_room(exits, rebalance):
    strategy = strategy_of(RULES[0], exits, rebalance)
    books = [assert_book_is_the_backtests(strategy, count) for count in range(30, 160, 3)]
    assert any(one.skipped == "no room" for book in books for one in book)


@pytest.mark.parametrize("exits", [{"stop": "4%"}, {"trailing": "8%", "bars": 25}], ids=str)
@pytest.mark.parametrize("rule", RULES)
def test_the_exported_exits_are_the_backtests(rule, exits):
    strategy = strategy_of(rule, exits)
    ours, theirs = gps.backtest(strategy, STOCKS), imported(strategy).instructions(STOCKS).exits
    ended = ours.trades[ours.trades.reason.isin(exits)][["exit_time", "symbol", "reason", "exit_price"]]
    assert ours.strategy.skipped_entries and len(ended)
    assert sorted(theirs.iloc[:, :4].itertuples(index=False)) == sorted(ended.itertuples(index=False))


def full_market():
    """A's position is all the equity, and within its band, when B's entry comes."""
    return {"A": prices_from([90] * 3, [90] * 3).bars, "B": prices_from([99, 99, 90], [99, 99, 90]).bars}


def test_an_entry_with_no_room_is_no_order_in_any_door(command, tmp_path):
    for symbol, bars in full_market().items():
        bars.to_csv(f"{symbol}.csv")
    changes = ("sizing.divide=held", "sizing.band=2", "exits.stop=8%")
    words = ["signal", CHEAP, "A.csv", "B.csv", "--together", *(f"--set={change}" for change in changes)]
    entry = command(*words, "--json").json["signals"][1]
    fields = "position", "action", "weight", "stop", "shares_to_trade", "skipped"
    assert [entry[name] for name in fields] == ["FLAT", "HOLD", 0, None, 0, "no room"]
    assert "no room" in entry["why"]
    text = " ".join(command(*words, "--report", "page.html").out.split())
    assert "1 long, 1 flat; no orders" in text and "B flat 0 no room" in text
    page = (tmp_path / "page.html").read_text()
    assert "No orders for the next open" in page and "no room" in page
    many = gps.signals({"cheap": CHEAP}, full_market(), settings=WIDE_BAND)
    assert (many.table.skipped[1], many.table.action[1]) == ("no room", "HOLD")
    assert str(many).startswith("No orders") and "no room" in str(many)


def test_a_reversal_with_no_room_only_closes():
    holdings, changes = {"A": 100, "B": -10, "cash": 0}, WIDE_BAND
    _, entry = gps.book(CHEAP, full_market(), holdings=holdings, settings=changes)
    assert (entry.action, entry.position, entry.shares_to_trade) == ("COVER", "FLAT", 10)
    assert entry.skipped == "no room"


def test_a_weight_of_less_than_a_share_is_no_order():
    book = gps.book(CHEAP, full_market(), holdings={"cash": 100}, settings={"trading.shares": "whole"})
    assert [(one.action, one.position, one.skipped) for one in book] == [("HOLD", "FLAT", "too small")] * 2


def test_a_price_that_has_stood_still_gets_no_order_under_a_volatility_aim():
    bars = pd.DataFrame({"Close": 50.0}, TIMES)
    signal = gps.signal("LONG", bars, position="flat", settings={"sizing.volatility": 0.1})
    assert (signal.action, signal.position, signal.skipped) == ("HOLD", "FLAT", "too small")
