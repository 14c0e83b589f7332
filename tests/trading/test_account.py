"""The account against known answers, a slow simulator, backtesting.py and empyrical."""

import os
import subprocess
import sys
from pathlib import Path

import empyrical
import numpy as np
import pandas as pd
import pytest
from backtesting import Backtest, Strategy
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.config import Trading
from gp_strategies.trading.ratios import Ratios
from tests import slow
from tests.made_up import prices_from, random_prices, rules, with_halts

FREE = {"trading.fee": 0, "data.adjust": False}
IN_THEN_OUT = "LONG if Close < 210 else CLOSE_LONG"
accounts = st.builds(
    Trading,
    cash=st.sampled_from([52.0, 10_000.0]),
    fee=st.sampled_from([0, 0.002]),
    fixed_fee=st.sampled_from([0, 3]),
    shares=st.sampled_from(["whole", "fractional"]),
    risk_free=st.sampled_from([0, 0.025]),
)
lengths = st.sampled_from([2, 3, 63, 64, 65, 127, 128, 129, 191, 192, 193, 300])


def replayed(rule, prices, trading, **window):
    changes = {"trading": trading.model_dump(), "levels.window": 10}
    return gps.backtest(gps.Strategy(rule), prices, settings=changes, **window)


def test_an_order_fills_at_the_next_open():
    result = gps.backtest("LONG", prices_from([10, 25, 50], [12, 30, 45]), settings=FREE)
    assert result.equity.strategy.tolist() == [10000, 12000, 18000]
    assert result.trades[["shares", "entry_price"]].to_numpy().tolist() == [[400, 25]]


def test_fees_turn_a_small_gain_into_a_losing_trade():
    prices = prices_from([200, 200, 201], [200, 211, 201])
    result = gps.backtest(IN_THEN_OUT, prices, settings=FREE | {"trading.fee": 0.004})
    assert result.strategy.final_equity == pytest.approx(9969.92, abs=0.005)
    assert result.strategy.win_rate_pct == 0
    assert result.trades.pnl.sum() == pytest.approx(result.strategy.final_equity - 10000)


def test_the_fixed_fee_is_paid_on_both_sides():
    prices = prices_from([200, 200, 200], [200, 211, 200])
    result = gps.backtest(IN_THEN_OUT, prices, settings=FREE | {"trading.fixed_fee": 3})
    assert result.strategy.final_equity == pytest.approx(9994)


def test_an_open_trade_counts_at_the_last_close():
    result = gps.backtest("LONG", prices_from([80, 80, 60], [80, 60, 40]), settings=FREE)
    assert (result.strategy.return_pct, result.strategy.trades, result.strategy.win_rate_pct) == (-50, 1, 0)
    assert result.trades[["exit_time", "exit_price"]].isna().all(axis=None)


@pytest.mark.parametrize(("volume", "exit_price"), [(500, 70), (0, 90)])
def test_an_order_waits_through_a_halt_if_the_file_has_had_volume(volume, exit_price):
    bars = prices_from([100, 100, 100, 90, 90, 70], [100, 100, 90, 90, 90, 72]).bars
    bars["Volume"] = np.array([1, 1, 1, 0, 0, 1]) * volume
    trades = gps.backtest("LONG if Close > 95 else CLOSE_LONG", bars, settings=FREE).trades
    assert trades.exit_price.tolist() == [exit_price]


def test_an_order_that_still_waits_on_the_last_bar_is_never_filled():
    bars = prices_from([100, 100, 100, 90, 90], [100, 100, 90, 90, 90]).bars.assign(Volume=[1, 1, 1, 0, 0])
    assert gps.backtest("LONG if Close < 95 else HOLD", bars, settings=FREE).strategy.trades == 0
    held = gps.backtest("LONG if Close > 95 else CLOSE_LONG", bars, settings=FREE)
    assert (held.strategy.final_equity, held.trades.exit_time.isna().tolist()) == (9000, [True])


def test_an_entry_that_cash_cannot_pay_for_is_named():
    result = gps.backtest("LONG", prices_from([65000] * 3, [65000] * 3), settings={"trading.shares": "whole"})
    assert result.strategy.trades == 0
    assert "could not pay for one whole share" in " ".join(result.notes)


@pytest.mark.parametrize(("bars_per_year", "sharpe"), [(252, 6.1482), (52, 2.7928), (12, 1.3416)])
def test_sharpe_scales_with_the_bar_size(bars_per_year, sharpe):
    ratios = Ratios.of(np.array([0.01, -0.01, 0.02, 0]), bars_per_year, 0)
    assert ratios.sharpe()[0] == pytest.approx(sharpe, abs=5e-5)


@pytest.mark.parametrize("rate", [0, 0.025])
def test_returns_that_never_vary_have_a_sharpe_of_exactly_zero(rate):
    idle = gps.backtest("CLOSE_LONG", random_prices(100), settings={"trading.risk_free": rate}).strategy
    assert (idle.sharpe, idle.calmar, idle.win_rate_pct) == (0, None, None)
    assert Ratios.of(np.full(5000, 0.0013), 252, rate).sharpe()[0] == 0


def test_a_negated_test_does_not_enter_while_warming_up():
    result = gps.backtest(
        gps.Strategy.parse(buy="not RSI(14) > 70", sell="False"), prices := random_prices(60)
    )
    assert result.trades.entry_time[0] >= prices.times[14]


def test_buy_and_hold_does_not_depend_on_the_rule():
    prices = random_prices(200)
    quick, late = (
        gps.backtest(f"LONG if Close > SMA({n}) else HOLD", prices, start="2001-01-20") for n in (5, 50)
    )
    assert quick.buy_and_hold == late.buy_and_hold


def test_stability_is_the_share_of_years_with_a_gain():
    result = gps.backtest("LONG", random_prices(1500))
    year_ends = result.equity.strategy.resample("YE").last()
    assert result.strategy.stability == (year_ends > year_ends.shift(fill_value=10000)).mean()


@settings(max_examples=250)
@given(rules(), lengths, st.integers(0, 9), accounts, st.floats(0, 0.9), st.sampled_from([0, 0.3]))
def test_the_kernel_equals_a_slow_simulator(rule, length, seed, trading, late, halts):
    prices, first = with_halts(random_prices(length, seed), halts, seed), int(late * (length - 1))
    result = replayed(rule, prices, trading, start=prices.stamp(first))
    equity, trades, skipped = slow.simulate(slow.decisions(rule, prices, 10), prices, trading, first)
    np.testing.assert_allclose(result.equity.strategy, equity, rtol=1e-9, atol=1e-9)
    assert result.trades.entry_time.tolist() == [prices.times[entry] for entry, _, _ in trades]
    assert result.trades.exit_time.dropna().tolist() == [prices.times[exit] for _, exit, _ in trades if exit]
    np.testing.assert_allclose(result.trades.shares, [shares for *_, shares in trades], rtol=1e-9)
    assert result.strategy.skipped_entries == skipped
    bars_long = sum((exit or length) - entry for entry, exit, _ in trades)
    assert result.strategy.exposure_pct == pytest.approx(100 * bars_long / (length - 1 - first))


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=25)
@given(rules(), st.integers(0, 9), st.sampled_from([0, 0.002]))
def test_trades_and_equity_equal_backtesting_py(rule, seed, fee):
    prices = random_prices(200, seed)
    decided = slow.decisions(rule, prices, 10)

    class Follow(Strategy):
        def init(self):
            pass

        def next(self):
            decision = decided[len(self.data) - 1]
            if decision == slow.ENTER and not self.position:
                self.buy()
            elif decision == slow.LEAVE:
                self.position.close()

    theirs = Backtest(prices.bars, Follow, cash=10_000, commission=fee).run()
    # backtesting.py first decides on the second bar.
    ours = replayed(rule, prices, Trading(fee=fee, shares="whole"), start=prices.stamp(1))
    np.testing.assert_allclose(ours.equity.strategy, theirs._equity_curve.Equity[1:], atol=1e-6)
    closed = ours.trades.dropna()
    assert closed.shares.tolist() == theirs._trades.Size.tolist()
    np.testing.assert_allclose(closed.pnl, theirs._trades.PnL.astype(float), atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("rate", [0, 0.025])
def test_ratios_equal_empyrical(seed, rate):
    rule = "LONG if RSI(5) < 45 else CLOSE_LONG"
    result = gps.backtest(rule, random_prices(400, seed), settings={"trading.risk_free": rate})
    ours, returns = result.strategy, result.returns
    assert ours.sharpe == pytest.approx(empyrical.sharpe_ratio(returns, rate / 252))
    assert ours.sortino == pytest.approx(empyrical.sortino_ratio(returns, rate / 252))
    assert ours.calmar == pytest.approx(empyrical.calmar_ratio(returns))
    assert ours.max_drawdown_pct == pytest.approx(-100 * empyrical.max_drawdown(returns))
    assert ours.annual_return_pct == pytest.approx(100 * empyrical.annual_return(returns))


def test_quantstats_takes_the_daily_returns_of_hourly_bars():
    import quantstats

    result = gps.backtest("LONG", random_prices(500, freq="h"))
    assert len(result.returns) == 21
    assert 100 * quantstats.stats.comp(result.returns) == pytest.approx(result.strategy.return_pct)


LEVEL_TREE = gps.Strategy.parse(
    "LONG if RSI(5) is VeryLow else CLOSE_LONG if ATR(14) is VeryHigh "
    "else LONG if STOCH(5, 3) is Low else CLOSE_LONG"
)
PAIR = gps.Strategy.parse(
    buy="RSI(14) < 30 or xor(CCI(20) < -100, MACD(12, 26) > MACD_SIGNAL(12, 26, 9))",
    sell="RSI(14) > 60 or not Close > SMA(50)",
)
PAPER_COSTS = {"trading": {"shares": "whole", "fee": 0, "risk_free": 0.025}}


@pytest.mark.parametrize(
    ("rule", "costs", "expected"),
    [
        (LEVEL_TREE, {}, (18892.75, 243, 0.4916, 29.91)),
        (LEVEL_TREE, PAPER_COSTS, (24063.89, 243, 0.5026, 29.41)),
        (PAIR, {}, (15570.45, 56, 0.3643, 33.07)),
        (PAIR, PAPER_COSTS, (16454.77, 56, 0.2591, 32.85)),
        ("LONG", {}, (19139.58, 1, 0.3912, 50.61)),
        ("LONG", PAPER_COSTS, (19139.18, 1, 0.3073, 50.53)),
    ],
)
def test_known_answers_on_intel(real_data, rule, costs, expected):
    ours = gps.backtest(
        rule, real_data / "papers/INTC.csv", start="2008-01-02", end="2016-12-30", settings=costs
    ).strategy
    assert (
        round(ours.final_equity, 2),
        ours.trades,
        round(ours.sharpe, 4),
        round(ours.max_drawdown_pct, 2),
    ) == expected


def test_every_real_price_file_backtests(real_data):
    files = [file for file in real_data.glob("*/**/*") if file.is_file()]
    assert len(files) > 80
    skipping = {"data.gaps": "skip"}
    for file in files:
        for stock in gps.load_prices(file, skipping):
            result = gps.backtest("LONG if RSI(5) < 40 else CLOSE_LONG", stock, settings=skipping)
            # A few index members have only weeks of prices, and no dip in them.
            assert result.buy_and_hold.trades == 1, stock
            assert result.strategy.trades > 0 or len(stock) < 100, stock


def test_a_hole_in_the_dates_counts_in_the_yearly_return():
    months = pd.date_range("2015-01-31", periods=49, freq="ME")
    closes = pd.Series(100 * 1.1 ** (np.arange(49) / 12), months).drop(months[13:37])
    closes.iloc[1] = closes.iloc[0]
    assert gps.backtest("LONG", closes, settings=FREE).strategy.annual_return_pct == pytest.approx(10)


def test_the_measures_do_not_depend_on_the_number_of_threads():
    program = (
        "import gp_strategies as gps; from tests.made_up import random_bars\n"
        "print(repr(gps.backtest('LONG if RSI(3) < 40 else FLAT', random_bars(40_000, freq='h')).strategy))"
    )
    one, two = (
        subprocess.check_output(
            [sys.executable, "-c", program],
            env=os.environ | {"OPENBLAS_NUM_THREADS": threads},
            cwd=Path(__file__).parents[2],
        )
        for threads in "12"
    )
    assert b"alpha_t" in one and one == two
