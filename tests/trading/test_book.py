"""A portfolio's signals, and the holdings that they start from."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.market.holdings import read_holdings
from gp_strategies.trading.replay import Replay
from tests.made_up import exit_plans, full_accounts, prices_from, random_bars, rules, sizings, uneven_stocks

BOTH = "LONG if Close < 95 else SHORT if Close > 105 else FLAT"
FREE = {"trading.fee": 0}


def market(**closes):
    return {symbol: prices_from(own, own).bars for symbol, own in closes.items()}


def account(strategy, symbols):
    replay = Replay(strategy.rule, symbols, strategy.settings)
    return replay.ledgers(0, replay.last)[0]


def orders(book):
    return {one.symbol: (one.action, pytest.approx(one.shares_to_trade)) for one in book}


def test_the_replays_book_is_scaled_to_the_starting_cash():
    prices = market(A=[90, 90, 90], B=[100, 100, 120], C=[90, 100, 100], D=[90, 90, 100])
    book = gps.book(BOTH, prices, settings=FREE)
    assert [one.weight for one in book] == [0.25, -0.25, 0, 0]
    held = 2500 / 90 * 10_000 / (7500 + 2500 / 90 * 100)
    assert [one.shares_held for one in book] == pytest.approx([held, 0, 0, held])
    assert orders(book) == {
        "A": ("HOLD", 0),
        "B": ("SHORT", -2500 / 120),
        "C": ("HOLD", 0),
        "D": ("SELL", -held),
    }


def test_orders_lead_from_the_holdings_to_the_weights():
    prices = market(A=[80, 80], B=[125, 125], C=[100, 100], D=[50, 50])
    holdings = {"a": 10, "B": 8, "C": -5, "D": np.int64(45), "Cash": 6450}
    assert orders(gps.book(BOTH, prices, holdings=holdings, settings=FREE | {"trading.shares": "whole"})) == {
        "A": ("HOLD", 21),
        "B": ("SHORT", -28),
        "C": ("COVER", 5),
        "D": ("HOLD", 0),
    }


def test_a_book_never_buys_more_than_the_cash_pays_for():
    book = gps.book("LONG", market(A=[100, 100], B=[100, 100]), holdings={"A": 58, "cash": 4200})
    assert orders(book) == {"A": ("HOLD", 0), "B": ("BUY", 42 / 1.0005)}


def test_a_book_of_one_symbol_counts_shares_too():
    book = gps.book("LONG", market(A=[100, 100]), holdings={"cash": 5000}, settings=FREE)
    assert orders(book) == {"A": ("BUY", 50)}


def test_holdings_that_are_worth_nothing_are_refused():
    with pytest.raises(gps.InputError, match=r"worth -1,000\.00"):
        gps.book("LONG", market(A=[100, 100], B=[100, 100]), holdings={"A": -10, "cash": 0})


def test_a_symbol_on_holiday_is_kept_and_a_delisted_one_is_sold():
    prices = {"A": random_bars(60), "B": random_bars(57, 1), "C": random_bars(30, 2)}
    prices["C"].iloc[-1, :4] /= 100  # A collapse long ago is no doubt on today's prices.
    assert [(one.symbol, one.weight) for one in gps.book("LONG", prices)] == [("A", 0.5), ("B", 0.5)]
    _, resting, ended = gps.book("LONG", prices, holdings={"C": 3, "cash": 1000})
    assert (resting.action, "on holiday" in resting.warnings[0]) == ("BUY", True)
    assert (ended.action, ended.shares_to_trade, "have ended" in ended.why) == ("SELL", -3, True)


def test_one_suspect_last_bar_stops_every_order():
    prices = {"A": random_bars(60), "B": random_bars(60, 1)}
    prices["B"].iloc[-1, :4] /= 100
    book = gps.book("LONG", prices, holdings={"cash": 1000})
    assert [(one.abstains, one.shares_to_trade, one.why[:3]) for one in book] == [(True, 0, "B: ")] * 2


@settings(max_examples=80)
@given(rules(both_sides=True), exit_plans, sizings, full_accounts, st.integers(150, 290))
def test_the_account_trades_at_the_next_open_what_the_book_said(rule, exits, sizing, trading, last):
    tables = {"exits": exits.given | {"daily": False}, "levels": {"window": 10}}
    tables |= {
        "sizing": sizing.model_dump(exclude_none=True),
        "trading": trading.model_dump(exclude_none=True),
    }
    strategy, times = gps.Strategy(rule, tables), random_bars(300).index
    today = [one.between(0, one.span(None, str(times[last].date()))[1]) for one in uneven_stocks()[:2]]
    before = account(strategy, today)
    assume(not before.totals["ruined_at"] and not before.totals["skipped"])
    holdings = {one.symbol: count for one, count in zip(today, before.holdings)}
    book = gps.book(strategy, today, holdings=holdings | {"cash": before.totals["cash"]})
    # The next bar stays at the last close.
    still = [one.bars.iloc[[-1]].set_axis([times[last + 1]]) for one in today]
    still = [bar.assign(Open=bar.Close, High=bar.Close, Low=bar.Close) for bar in still]
    tomorrow = gps.load_prices({one.symbol: pd.concat([one.bars, bar]) for one, bar in zip(today, still)})
    after = account(strategy, tomorrow)
    assume(not after.totals["ruined_at"])
    assert [one.shares_to_trade for one in book] == pytest.approx(after.holdings - before.holdings, abs=1e-7)


@pytest.mark.parametrize(
    "text",
    [
        "symbol,shares\nA,1200.5\nB,-3\ncash,100\n",
        "symbol,shares\nA,1200.5\nB,(1)\nB,2-\ncash,100\nTotal,1297.5\n",
        "My account\n\nTicker;Name;Quantity\na;Acme;1.200,5\nb;;-1\nB;;-2\n;;\nCASH;;100\n",
        'Qty\tSymbol\r\n"1,200.5"\tA\r\n-3\tB\r\n100\tCash\r\n',
    ],
)
def test_holdings_are_read_as_people_save_them(text, tmp_path):
    (file := tmp_path / "held.csv").write_text(text)
    assert read_holdings(file, ["A", "B"]) == ({"A": 1200.5, "B": -3}, 100)


@pytest.mark.parametrize(
    ("text", "decimal", "shares", "cash"),
    [
        ("symbol,shares\nA,2.125\ncash,120", None, 2.125, 120),
        ('symbol,shares\nA,"1,200"\ncash,15000', None, 1200, 15000),
        ('symbol,shares\nA,10\ncash,"$15,000"', None, 10, 15000),
        ("symbol\tshares\nA\t1,200\ncash\t$15,000", None, 1200, 15000),
        ("symbol;shares\nA;10\ncash;15.000 €", None, 10, 15000),
        ("symbol;shares\nA;1.200\ncash;15.000,-", None, 1200, 15000),
        ('symbol,shares,last\nA,"1,200","35,20"\ncash,5', None, 1.2, 5),
        ("symbol;shares\nA;1.200\ncash;5", ",", 1200, 5),
        ("symbol;shares\nA;1.200\ncash;5", ".", 1.2, 5),
        ("symbol;shares\nA;1.2000\ncash;5", None, 1.2, 5),
        ("symbol,shares\nA,2.5\ncash,5", ",", 2.5, 5),
    ],
)
def test_the_decimal_mark_of_holdings(text, decimal, shares, cash, tmp_path):
    (file := tmp_path / "held.csv").write_text(text, encoding="utf-8")
    assert read_holdings(file, ["A"], decimal) == ({"A": shares}, cash)


@pytest.mark.parametrize(
    "debt",
    ["-$1,200.50", "$-1,200.50", "($1,200.50)", "$ (1,200.50)", "$1,200.50-", "1.200,50- €", "-EUR 1200.5"],
)
def test_a_margin_balance(debt, tmp_path):
    (file := tmp_path / "held.csv").write_text(f'symbol,shares\ncash,"{debt}"\n', encoding="utf-8")
    assert read_holdings(file, []) == ({}, -1200.5)


def test_the_decimal_setting_reaches_the_holdings(tmp_path):
    (file := tmp_path / "held.csv").write_text("symbol;shares\ncash;5.000\n")
    [one] = gps.book("LONG", market(A=[100, 100]), holdings=file, settings=FREE | {"data.decimal": ","})
    assert one.shares_to_trade == pytest.approx(50)


def test_the_ticker_cash_is_told_from_the_cash():
    assert read_holdings(pd.Series({"CASH": 2, "cash": 9}), ["CASH"]) == ({"CASH": 2}, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("symbol,shares\nA,1\n", "a row named cash"),
        ("symbol,shares\nZ,1\ncash,0\n", "Give its prices too"),
        ("symbol,shares\nA,\ncash,0\n", "no number for A"),
        ("symbol,shares\nA,1,200\ncash,0\n", "row 2 has more cells"),
        ("symbol;shares\nA;1.200\ncash;0\n", "row 2: '1.200' has a decimal mark or .* Write thousands"),
        ("symbol,shares\nA,1\ncash,$150.125\n", "row 3: .* has a decimal mark or"),
        ("symbol,shares\nA,ten\ncash,0\n", "row 2: 'ten' .* Correct the cell.$"),
        ("symbol,shares\nA,1\ncash,-$-5\n", "row 3: .* is not a number"),
        ("A,1\ncash,0\n", "not a table of holdings"),
        ("", "not a table of holdings"),
    ],
)
def test_bad_holdings_are_refused_with_the_cause(text, cause, tmp_path):
    (file := tmp_path / "held.csv").write_text(text)
    with pytest.raises(gps.InputError, match=cause):
        read_holdings(file, ["A"])


def test_the_command_gives_the_book(command, tmp_path):
    for symbol, bars in market(A=[80, 80], B=[125, 125]).items():
        bars.to_csv(f"{symbol}.csv")
    (tmp_path / "held.txt").write_text("symbol,shares\nB,8\ncash,1000\n")
    words = "signal", BOTH, "A.csv", "B.csv", "--set", "trading.fee=0"
    replayed = command(*words, "--together", "--json").json["signals"]
    assert [(one["position"], one["shares_held"]) for one in replayed] == [("LONG", 62.5), ("SHORT", -40)]
    own = command(*words, "--holdings", "held.txt", "--json")
    assert [(one["action"], one["shares_to_trade"]) for one in own.json["signals"]] == [
        ("BUY", 12.5),
        ("SHORT", -16),
    ]
    assert "no effect" not in own.err
    refused = command(*words, "--together", "--position", "long")
    assert (refused.status, "--holdings" in refused.err) == (2, True)
