"""What sides, exits and many symbols cost: beside long-only scoring, backtesting.py and vectorbt."""

import random
import warnings

import numpy as np
import pandas as pd
import ta
from deap import gp
from markets import noise_market

import gp_strategies as gps
from benchmarks import faster, seconds, sizes, within
from benchmarks.scoring import POOLS

WIDER = {
    "both sides": ({"search.sides": "both"}, 1.5),
    "a stop and a target": ({"exits": {"stop": "2 ATR(14)", "target": "4 ATR(14)"}}, 4),
    "a trailing stop": ({"exits.trailing": "3 ATR(14)"}, 4),
    "a time exit": ({"exits.bars": 5}, 4),
}
FEE = 0.0005


def scoring_seconds(prices, pool, changes):
    search = {"pool": pool, "start": "ramped", "initial_depth": [1, 3]}
    toolbox = gps.toolbox(prices, settings={"search": search, "trading.fee": 0.00001, **changes})
    random.seed(0)
    trees = toolbox.encode(toolbox.population(min(1000, 20_000_000 // len(prices))))
    return seconds(lambda: toolbox.score(trees))


def wider_scoring(prices):
    for trades, pool in POOLS.items():
        plain = scoring_seconds(prices, pool, {})
        for name, (changes, target) in WIDER.items():
            case = f"{len(prices):,} bars, trades {trades}"
            yield within(
                f"scoring with {name}",
                case,
                "long only",
                scoring_seconds(prices, pool, changes),
                plain,
                target,
            )


def backtest_with_stops(prices):
    """The peer's levels are from the deciding close, where ours are from the fill, so the trades differ."""
    from backtesting import Backtest, Strategy

    class Dip(Strategy):
        def init(self):
            self.rsi = self.I(ta.momentum.rsi, self.data.Close.s, 5)

        def next(self):
            close = self.data.Close[-1]
            if not self.position and self.rsi[-1] < 30:
                self.buy(sl=0.98 * close, tp=1.02 * close)

    def ours():
        return gps.backtest("LONG if RSI(5) < 30 else HOLD; stop: 2%; target: 2%", prices.bars)

    theirs = seconds(Backtest(prices.bars, Dip, cash=1e9).run, 1 if len(prices) > 10_000 else 5)
    return faster(
        "a backtest with stops", f"{len(prices):,} bars", "backtesting.py", seconds(ours, 9), theirs, 5
    )


def portfolio(symbols, bars, rebalance):
    """We go from a tree to a Sharpe ratio. vectorbt is handed the weights, and gives the equity."""
    import vectorbt

    frames = {f"S{seed:03}": noise_market(seed, bars) for seed in range(symbols)}
    # Half in cash, so that neither account has to cut an order to pay for it.
    sizing = {"size": 0.5, "band": 0, "rebalance": rebalance}
    settings = {
        "search.pool": ["ROC(20) > 0"],
        "sizing": sizing,
        "validation.max_years": 0,
        "trading.fee": FEE,
    }
    toolbox = gps.toolbox(frames, settings=settings | {"search.fitness": "return"})
    tree = gp.PrimitiveTree.from_string("if_then_else(ROC_20_above_0, LONG, CLOSE_LONG)", toolbox.pset)
    encoded = toolbox.encode([tree])

    opens, closes = (
        pd.DataFrame({name: one[side] for name, one in frames.items()}) for side in ("Open", "Close")
    )
    weights = (0.5 / symbols * (closes.pct_change(20) > 0))[toolbox.training.start :]
    if rebalance == "month":
        weights[weights.index.to_period("M").duplicated()] = np.nan
    weights, opens, closes = weights.shift(), opens.loc[weights.index], closes.loc[weights.index]

    def theirs():
        account = {
            "fees": FEE,
            "init_cash": 10_000,
            "cash_sharing": True,
            "group_by": True,
            "call_seq": "auto",
        }
        traded = vectorbt.Portfolio.from_orders(
            closes, weights, "targetpercent", price=opens, val_price=opens, **account
        )
        return traded.value().iloc[-1]

    gap = abs(theirs() / (10_000 * (1 + toolbox.score(encoded)[0])) - 1)
    times = seconds(lambda: toolbox.score(encoded)), seconds(theirs, 3)
    case = f"{symbols:,} symbols, {bars:,} bars, rebalanced each {rebalance}"
    return faster("a portfolio account", case, "vectorbt from_orders", *times, 10, gap=f"{gap:.0e}")


def rows(daily, intraday):
    warnings.simplefilter("ignore")
    for prices in sizes(daily, intraday):
        if len(prices) >= 2_500:
            yield from wider_scoring(prices)
            yield backtest_with_stops(prices)
    for symbols, bars in ((30, 2_500), (500, 5_000)):
        for rebalance in ("bar", "month"):
            yield portfolio(symbols, bars, rebalance)
