"""Accounts so small that entries are skipped, or so poor that an open finds them with nothing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.config import Exits, Sizing, Trading
from gp_strategies.market.prices import Prices
from gp_strategies.rules.language import committee
from gp_strategies.rules.parsing import parse_rule
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.fitness import Scorer, ShortcutScorer
from gp_strategies.trading.account import trade
from gp_strategies.trading.replay import Replay
from tests import slow_account
from tests.made_up import exit_plans, prices_from, random_prices, rules, with_halts
from tests.output.exporting import our_ledger
from tests.output.test_export_python import imported
from tests.trading.test_fitness import scored

ONE_SHARE = {"trading": {"cash": 100, "shares": "whole", "fee": 0}, "data.adjust": False}
PRICES = ["Open", "High", "Low", "Close"]


def around_50(seed, **options):
    """Its price crosses 50 every few bars, so that a cash of about 50 pays for every other entry."""
    bars = random_prices(150, seed, **options).bars
    bars[PRICES] = bars[PRICES].div(bars.Close.rolling(6, min_periods=1).mean() / 50, axis="index")
    return Prices(f"S{seed}", bars, 252)


DAYS, HALTED, HOURS = around_50(0), with_halts(around_50(1), 0.15), around_50(2, freq="4h")
BUSY = ["LONG", "SHORT", "LONG if ROC(1) > 0 else HOLD", "LONG if ROC(2) > 0 else SHORT"]
busy_rules = st.sampled_from(BUSY).map(parse_rule) | rules(both_sides=True)
some_exits = exit_plans.filter(lambda exits: exits.model_copy(update={"daily": False}).given)
small_accounts = st.builds(
    Trading, cash=st.sampled_from([49.5, 50.2]), fee=st.sampled_from([0, 0.002]), shares=st.just("whole")
)


def fitted(exits, prices):
    return exits.model_copy(update={"daily": exits.daily and prices.intraday})


@pytest.mark.parametrize(
    ("rule", "closes", "entry", "exit", "reason"),
    [
        ("LONG if Close > 100 else CLOSE_LONG; stop: 2%", [104, 104, 104, 99, 95, 90, 55], 3, 4, "rule"),
        ("LONG; bars: 3", [104, 104, 104, 99, 99, 99, 99, 99], 3, 6, "bars"),
        ("LONG; stop: 2%", [101, 101, 101, 99.5, 98.8, 97, 99], 3, 5, "stop"),
        ("SHORT; target: 2%", [101, 101, 101, 99.5, 98.8, 97, 99], 3, 5, "target"),
        ("LONG; trailing: 2%", [104, 104, 110, 99, 99, 97, 99], 3, 5, "trailing"),
    ],
)
def test_exits_count_from_the_entry_that_was_paid_for(rule, closes, entry, exit, reason):
    prices = prices_from(closes, closes)
    result = gps.backtest(rule, prices, settings=ONE_SHARE)
    (made,) = result.trades.itertuples()
    assert (made.entry_time, made.exit_time, made.reason) == (*prices.times[[entry, exit]], reason)
    assert result.strategy.skipped_entries == 2


def test_an_exit_cancels_its_sides_order_in_an_account_that_skipped_the_entry():
    closes = [99, 99, 90, 80, 70]
    in_force = gps.load_settings(settings=ONE_SHARE | {"exits.stop": "2%"})
    traded, _ = Replay(parse_rule("LONG"), [prices_from(closes, closes)], in_force).ledgers(0, 4)
    dearer = trade(traded.market, traded.orders, traded.trading.model_copy(update={"fee": 0.05}))
    assert (len(traded.fills), len(dearer.fills)) == (2, 0)


def test_a_short_with_no_equity_at_an_open_lasts_if_the_close_restores_it():
    prices = prices_from([100, 100, 210, 120], [100, 150, 120, 90])
    result = gps.backtest("SHORT", prices, settings={"trading.fee": 0, "data.adjust": False})
    assert result.equity.strategy.tolist() == [10000, 5000, 8000, 11000]
    assert scored(parse_rule("SHORT"), [prices], "return", Trading(fee=0), 0)[0] == pytest.approx(0.1)


def test_a_ruin_on_a_bar_of_one_price_scores_as_in_the_account():
    closes = [100, 101, 99, 102, 100, 103, 105, 130, 170, 230, 240, 250]
    rule, prices = parse_rule("SHORT if ROC(1) > 0 else FLAT"), prices_from(closes, closes)
    quick, plain = (scored(rule, [prices], "timing", None, 1, scorer) for scorer in (ShortcutScorer, Scorer))
    assert plain[2].totals["ruined_at"] and plain[0]
    assert quick[0] == pytest.approx(plain[0], rel=1e-9)


@settings(max_examples=120)
@given(
    st.lists(busy_rules, min_size=1, max_size=2),
    st.sampled_from([[DAYS], [HALTED], [HOURS], [DAYS, HALTED]]),
    small_accounts,
    st.builds(Sizing, band=st.sampled_from([None, 0]), rebalance=st.sampled_from(["bar", "bar", "week"])),
    some_exits,
)
def test_the_account_equals_the_slow_one(members, stocks, trading, sizing, exits):
    rule, trading = committee(members), trading.model_copy(update={"cash": trading.cash * len(stocks)})
    in_force = gps.load_settings(settings={"levels.window": 10}).model_copy(
        update={"trading": trading, "sizing": sizing, "exits": fitted(exits, stocks[0])}
    )
    result = gps.backtest(rule, stocks, together=True, settings=in_force)
    equity, trades = slow_account.simulate(rule, stocks, in_force)
    np.testing.assert_allclose(result.equity.strategy, equity, rtol=1e-8)
    ours = result.trades.dropna()[["symbol", "side", "entry_time", "exit_time", "reason"]]
    assert sorted(ours.itertuples(index=False)) == sorted((*made[:4], made[5]) for made in trades)


@settings(max_examples=150)
@given(busy_rules, st.sampled_from([DAYS, HALTED, HOURS]), small_accounts, some_exits)
def test_the_shortcut_scores_as_the_account_does(rule, prices, trading, exits):
    for fitness in ("sharpe", "timing"):
        quick, plain = (
            scored(rule, [prices], fitness, trading, 20, scorer, exits=fitted(exits, prices))[:2]
            for scorer in (ShortcutScorer, Scorer)
        )
        assert quick == pytest.approx(plain, abs=1e-6)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore:::backtesting._stats")
@settings(max_examples=25)
@given(busy_rules, st.sampled_from([DAYS, HALTED, HOURS]), small_accounts, some_exits)
def test_the_exported_module_skips_the_same_entries(rule, prices, trading, exits):
    pytest.importorskip("backtesting")
    tables = {"trading": vars(trading), "exits": vars(fitted(exits, prices)), "levels": {"window": 20}}
    saved = Strategy(rule, tables)
    theirs = imported(saved).backtest(prices.bars)["_equity_curve"].Equity
    np.testing.assert_allclose(theirs[1:], our_ledger(saved, prices.bars).equity[1:], rtol=1e-8)


def test_these_accounts_do_skip_entries_between_their_trades():
    trading, exits = Trading(cash=50.2, shares="whole"), Exits(bars=4)
    ledger = scored(parse_rule(BUSY[2]), [DAYS], "return", trading, exits=exits)[2]
    assert ledger.totals["skipped"] > 2 and ledger.totals["trades"] > 2
