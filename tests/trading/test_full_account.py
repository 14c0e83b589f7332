"""Shorts, exits, sizing and portfolios: known answers, the slow account, backtesting.py and vectorbt."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from backtesting import Backtest, Strategy
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.rules.language import committee
from tests import slow, slow_account
from tests.made_up import (
    exit_plans,
    full_accounts,
    prices_from,
    random_bars,
    random_prices,
    rules,
    sizings,
    uneven_stocks,
    with_halts,
)

FREE = {"trading.fee": 0, "data.adjust": False}
A, B = "LONG if Close > SMA(100) else SHORT", "LONG if RSI(2) < 10 else SHORT if RSI(2) > 90 else HOLD"


def bars_of(*rows):
    return pd.DataFrame(
        rows, pd.bdate_range("2020-01-06", periods=len(rows)), ["Open", "High", "Low", "Close"], float
    )


def figures(metrics):
    return (
        round(metrics.final_equity, 2),
        metrics.trades,
        round(metrics.sharpe, 4),
        round(metrics.max_drawdown_pct, 2),
    )


@pytest.mark.parametrize(
    ("rule", "changes", "expected"),
    [
        (A, {}, (15380.10, 110, 0.3144, 44.97)),
        (A, {"trading": {"slippage": 0.001, "borrow": 0.02, "fixed_fee": 1}}, (11390.91, 110, 0.1846, 49.77)),
        (A, {"sizing.volatility": 0.15}, (12342.50, 110, 0.2286, 31.53)),
        (A, {"exits.trailing": "3 ATR(14)"}, (21141.85, 110, 0.4969, 26.96)),
        (B, {"exits": {"stop": "3%", "target": "5%"}}, (5401.68, 229, -0.2596, 63.23)),
        (B, {"exits.bars": 5}, (9159.90, 240, 0.0595, 45.06)),
    ],
)
def test_known_answers_on_intel(real_data, rule, changes, expected):
    result = gps.backtest(
        rule, real_data / "papers/INTC.csv", start="2008-01-02", end="2016-12-30", settings=changes
    )
    assert figures(result.strategy) == expected


def test_known_answers_on_industries(real_data):
    def traded(**costs):
        monthly = {"sizing": {"divide": "held", "rebalance": "month", "band": 0}, "trading": costs}
        rule, dates = "LONG if RANK(ROC(250)) <= 3 else FLAT", {"start": "2000-01-03", "end": "2024-12-31"}
        return gps.backtest(rule, real_data / "industries", together=True, settings=monthly, **dates)

    result = traded()
    assert figures(result.strategy) == (123502.47, 200, 0.6258, 46.25)
    assert figures(result.buy_and_hold) == (89004.59, 10, 0.5677, 52.69)
    assert figures(traded(fee=0).strategy)[:2] == (132224.67, 200)


def test_known_answers_on_futures(real_data):
    changes = {"sizing": {"volatility": 0.1, "leverage": 3}, "trading": {"fee": 0.0002, "bars_per_year": 252}}
    dates = {"start": "2000-01-03", "end": "2020-12-31"}
    result = gps.backtest(
        "LONG if ROC(250) > 0 else SHORT", real_data / "futures", together=True, settings=changes, **dates
    )
    assert figures(result.strategy) == pytest.approx((17510, 4300, 0.80, 8.1), rel=0.012)
    assert figures(result.buy_and_hold) == pytest.approx((15630, 39, 0.59, 13.1), rel=0.012)


def test_a_short_is_not_rebalanced_by_itself():
    result = gps.backtest("SHORT", prices_from([100, 100, 110], [100, 110, 95]), settings=FREE)
    assert result.equity.strategy.tolist() == [10000, 9000, 10500]
    assert result.trades[["side", "shares", "return_pct", "reason"]].to_numpy().tolist() == [
        ["short", 100, 5, "open"]
    ]


def test_an_account_that_loses_everything_ends_at_zero():
    result = gps.backtest(
        "SHORT", prices_from([100, 100, 150, 200, 150], [100, 150, 205, 150, 100]), settings=FREE
    )
    assert result.equity.strategy.tolist() == [10000, 5000, 0, 0, 0]
    assert (result.trades.pnl.tolist(), result.trades.reason.tolist()) == ([-10000], ["ruin"])
    assert "lost all its money on 2020-01-08" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("later", "stop", "price", "reason"),
    [
        ([(100, 101, 99, 100), (85, 86, 84, 85)], "2.5%", 85, "stop"),
        ([(100, 104, 97, 100)], "2%", 98, "stop"),
        ([(100, 101, 99, 100), (104, 104, 97, 98)], "2%", 104, "target"),
        ([(100, 103, 99, 100)], "2%", 103, "target"),
    ],
)
def test_where_a_stop_or_target_fills(later, stop, price, reason):
    exits = {"exits": {"stop": stop, "target": "3%"}}
    (trade,) = gps.backtest(
        "LONG", bars_of((100, 101, 99, 100), *later), settings=FREE | exits
    ).trades.itertuples()
    assert (trade.exit_price, trade.reason) == (price, reason)


def test_after_a_stop_the_word_must_be_fresh():
    closes = [100, 100, 96, 97, 90, 97, 98]
    prices = prices_from([100, *closes[:-1]], closes)
    trades = gps.backtest("LONG if Close > 95 else FLAT", prices, settings=FREE | {"exits.stop": "2%"}).trades
    assert prices.times.get_indexer(trades.entry_time).tolist() == [1, 6]


def test_a_daily_exit_is_flat_every_night():
    result = gps.backtest("LONG", random_bars(72, freq="h"), settings={"exits.daily": True})
    assert result.trades.exit_time.dt.hour.tolist() == [23, 23, 23]
    assert result.trades.entry_time.dt.hour.tolist() == [1, 0, 0]


def test_equal_parts_cost_the_same_and_leave_no_debt():
    frames = {name: prices_from([price] * 3, [price] * 3).bars for name, price in zip("ABC", (7, 50, 300))}
    result = gps.backtest("LONG", frames, together=True, settings={"trading.fee": 0.001})
    assert (result.trades.shares * result.trades.entry_price).tolist() == pytest.approx([10000 / 3.003] * 3)
    assert result.equity.long.iloc[-1] == pytest.approx(1)


def test_a_halted_symbol_trades_at_its_next_real_open():
    moving = prices_from([10, 10, 20, 20, 20], [10, 20, 20, 20, 20]).bars.assign(Volume=1)
    halted = prices_from([10, 10, 10, 10, 8], [10, 10, 10, 10, 8]).bars.assign(Volume=[1, 1, 0, 0, 1])
    result = gps.backtest(
        "LONG", {"A": moving, "B": halted}, together=True, settings=FREE | {"sizing.band": 0}
    )
    assert result.equity.long.tolist() == pytest.approx([0, 1, 12500 / 15000, 12500 / 15000, 1])


def test_the_order_and_names_of_the_symbols_do_not_matter():
    frames, changes = {prices.symbol: prices.bars for prices in uneven_stocks()}, {"trading.fixed_fee": 1}
    one, other = (
        gps.backtest("LONG if ROC(3) > 0 else SHORT", given, together=True, settings=changes)
        for given in (frames, dict(zip("XYZ", reversed(frames.values()))))
    )
    np.testing.assert_allclose(one.equity.strategy, other.equity.strategy)
    assert "Prices end early" in " ".join(one.notes)
    assert sum(part.pnl for part in one.contributions) == pytest.approx(one.strategy.final_equity - 10000)


MARKETS = {
    "one": [random_prices(150)],
    "halted": [with_halts(random_prices(150, 1), 0.15)],
    "hours": [with_halts(replace(random_prices(144, 2, freq="3h"), bars_per_year=2920), 0.1)],
    "several": [replace(prices, bars=prices.bars[:"2001-11-01"]) for prices in uneven_stocks()],
}


@settings(max_examples=250)
@given(
    st.lists(rules(both_sides=True), min_size=1, max_size=3),
    st.sampled_from(list(MARKETS)),
    full_accounts,
    sizings,
    exit_plans,
    st.booleans(),
)
def test_the_account_equals_the_slow_one(members, market, trading, sizing, exits, alone):
    stocks, rule = MARKETS[market], committee(members[:1] if alone else members)
    exits = exits.model_copy(update={"daily": exits.daily and market == "hours"})
    in_force = gps.load_settings(settings={"levels.window": 10}).model_copy(
        update={"trading": trading, "sizing": sizing, "exits": exits}
    )
    start = stocks[-1].times[7]
    result = gps.backtest(rule, stocks, together=True, settings=in_force, start=start)
    equity, trades = slow_account.simulate(rule, stocks, in_force, start)
    np.testing.assert_allclose(result.equity.strategy, equity, rtol=1e-8, atol=1e-8)
    ours = result.trades.query("reason != 'open' and reason != 'ruin'")
    assert sorted(
        ours[["symbol", "side", "entry_time", "exit_time", "reason"]].itertuples(index=False, name=None)
    ) == sorted((*trade[:4], trade[5]) for trade in trades)
    assert result.trades.pnl.sum() == pytest.approx(equity[-1] - trading.cash, abs=1e-6)
    slipped = result.strategy.fees - result.trades.fees.sum()
    assert slipped > 0 if trading.slippage and len(result.trades) else slipped == pytest.approx(0, abs=1e-8)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=30)
@given(
    rules(both_sides=True),
    st.integers(0, 9),
    st.sampled_from([None, 0.01, 0.03]),
    st.sampled_from([None, 0.02]),
)
def test_shorts_stops_and_targets_equal_backtesting_py(rule, seed, stop, target):
    prices = random_prices(200, seed)
    words, opens = slow.words(rule, prices, 10), prices.bars.Open.tolist()

    class Follow(Strategy):
        side = barred = 0

        def init(self):
            pass

        def next(self):
            bar = len(self.data) - 1
            if self.side and not self.position:
                self.side, self.barred = 0, words[bar - 1] in ("LONG", "SHORT") and words[bar - 1]
            self.barred = self.barred == words[bar] and self.barred
            word, side = None if self.barred else words[bar], self.side
            ends = ("FLAT", "CLOSE_LONG" if side > 0 else "CLOSE_SHORT")
            self.side = {"LONG": 1, "SHORT": -1}.get(word, 0 if word in ends else side)
            if self.side != side and bar + 1 < len(opens):
                # Its levels and sizes are set when the order is placed, so this test's strategy is told the
                # open.
                price, equity = (
                    opens[bar + 1],
                    self.equity + self.position.size * (opens[bar + 1] - self.data.Close[-1]),
                )
                self.position.close()
                if self.side:
                    levels = (
                        stop and price * (1 - self.side * stop),
                        target and price * (1 + self.side * target),
                    )
                    order = self._broker.new_order(self.side * int(equity / price))
                    order._replace(sl_price=levels[0], tp_price=levels[1])
                    self._broker.orders.sort(key=lambda waiting: waiting is order)

    theirs = Backtest(prices.bars, Follow, cash=10_000, margin=0.5).run()
    exits = {"stop": stop and f"{100 * stop}%", "target": target and f"{100 * target}%"}
    changes = {"trading": {"fee": 0, "shares": "whole"}, "levels.window": 10, "exits": exits}
    ours = gps.backtest(rule, prices, start=prices.stamp(1), settings=changes)
    np.testing.assert_allclose(ours.equity.strategy, theirs._equity_curve.Equity[1:], atol=1e-6)
    np.testing.assert_allclose(ours.trades.dropna().pnl, theirs._trades.PnL.astype(float), atol=1e-6)


def test_a_rebalanced_portfolio_equals_bts():
    import bt

    closes = pd.DataFrame({name: random_bars(200, seed).Close for seed, name in enumerate("ABCD")})
    change = closes.pct_change(10)
    # A file of closes fills at the next close, and bt at the close for which it is given the weights.
    weights = (np.sign(change) / 4).shift().dropna()
    theirs = bt.run(
        bt.Backtest(
            bt.Strategy("s", [bt.algos.WeighTarget(weights), bt.algos.Rebalance()]),
            closes,
            initial_capital=10_000,
            integer_positions=False,
        )
    )
    frames = {name: closes[[name]].set_axis(["Close"], axis=1) for name in closes}
    ours = gps.backtest(
        "LONG if ROC(10) > 0 else SHORT", frames, together=True, settings=FREE | {"sizing.band": 0}
    )
    np.testing.assert_allclose(
        ours.equity.strategy[weights.index], 100 * theirs.prices["s"][weights.index], rtol=1e-9
    )


def test_the_further_measures():
    import empyrical
    from scipy.stats import linregress

    result = gps.backtest(
        "LONG if ROC(5) > 0 else SHORT", random_prices(400), settings={"trading.fixed_fee": 1}
    )
    ours, trades, market = result.strategy, result.trades, result.equity.buy_and_hold.pct_change().dropna()
    line = linregress(market, result.returns)
    assert ours.beta == pytest.approx(empyrical.beta(result.returns, market))
    assert (ours.alpha_pct, ours.alpha_t) == pytest.approx(
        (25200 * line.intercept, line.intercept / line.intercept_stderr)
    )
    assert ours.profit_factor == pytest.approx(
        trades.pnl.clip(lower=0).sum() / -trades.pnl.clip(upper=0).sum()
    )
    assert ours.average_trade_pct == pytest.approx(
        100 * (trades.pnl / trades.shares / trades.entry_price).mean()
    )
    value = (trades.shares * (trades.entry_price + trades.exit_price.fillna(0))).sum()
    assert ours.fees == pytest.approx(0.0005 * value + 2 * len(trades) - 1)
    assert ours.turnover == pytest.approx((2 * len(trades) - 1) * 252 / 399, rel=0.02)
    assert (result.buy_and_hold.beta, result.buy_and_hold.alpha_t) == (pytest.approx(1), None)


@pytest.mark.parametrize(
    ("changes", "bars", "cause"),
    [
        ({"exits.stop": 2}, random_bars(50), 'has a unit, as in "2%"'),
        ({"exits.target": "0%"}, random_bars(50), "above 0"),
        ({"exits.bars": 0}, random_bars(50), "exits.bars"),
        ({"exits.daily": True}, random_bars(50), "for intraday bars"),
        ({"exits.stop": "2 ATR(14)"}, random_bars(50).Close, "only closes"),
        ({"exits.trailing": "2 ATR(99)"}, random_bars(50), "never defined"),
        ({"search.exits.stopp": ["2%"]}, random_bars(50), "any of stop, target"),
        ({"search.exits.stop": ["none", 2]}, random_bars(50), "has a unit"),
    ],
)
def test_an_exit_that_makes_no_sense_is_refused(changes, bars, cause):
    with pytest.raises(gps.InputError, match=cause):
        gps.backtest("LONG", bars, settings=changes)


@pytest.mark.parametrize("rebalance", ["bar", "month"])
def test_a_day_that_ends_in_a_halt_is_left_at_the_next_open(rebalance):
    bars = random_bars(30, freq="4h")
    bars.iloc[5] = [bars.Close.iloc[4]] * 4 + [0]
    changes = {"exits.daily": True, "sizing.rebalance": rebalance}
    trades = gps.backtest("LONG if HOUR < 10 and DAY == 1 else HOLD", bars, settings=changes).trades
    assert trades.exit_time.tolist() == [bars.index[6]]


def test_the_costs_paid_are_all_that_the_account_lacks_of_its_profit_at_quoted_prices():
    prices = random_prices(400)
    trading = {"slippage": 0.001, "borrow": 0.02, "fixed_fee": 1}
    result = gps.backtest("LONG if ROC(5) > 0 else SHORT", prices, settings={"trading": trading})
    trades, bars = result.trades, prices.bars
    entries = bars.Open.reindex(trades.entry_time).to_numpy()
    exits = bars.Open.reindex(trades.exit_time).fillna(bars.Close.iloc[-1]).to_numpy()
    gross = (trades.shares * np.where(trades.side == "long", 1, -1) * (exits - entries)).sum()
    assert result.strategy.fees == pytest.approx(gross - trades.pnl.sum())
    assert result.strategy.fees > 1.5 * trades.fees.sum()
