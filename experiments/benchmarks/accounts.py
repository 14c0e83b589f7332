"""What sides, exits and many symbols cost: beside long-only scoring, backtesting.py, vectorbt and bt."""

import random
import warnings
from functools import partial

import numpy as np
import pandas as pd
import ta
from deap import gp
from markets import noise_market

import gp_strategies as gps
from benchmarks import faster, gap, seconds, sizes, timed, within
from benchmarks.scoring import POOLS

WIDER = {
    "both sides": ({"search.sides": "both"}, 1.5),
    "a stop and a target": ({"exits": {"stop": "2 ATR(14)", "target": "4 ATR(14)"}}, 4),
    "a trailing stop": ({"exits.trailing": "3 ATR(14)"}, 4),
    "a time exit": ({"exits.bars": 5}, 4),
}
CASH, FEE = 10_000, 0.0005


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

    theirs = seconds(Backtest(prices.bars, Dip, cash=1e9).run)
    return faster(
        "a backtest with stops", f"{len(prices):,} bars", "backtesting.py", seconds(ours, 9), theirs, 5
    )


def with_vectorbt(weights, opens, closes):
    import vectorbt

    account = {"fees": FEE, "init_cash": CASH, "cash_sharing": True, "group_by": True, "call_seq": "auto"}
    traded = vectorbt.Portfolio.from_orders(
        closes, weights, "targetpercent", price=opens, val_price=opens, **account
    )
    return traded.value().iloc[-1]


def with_bt(weights, opens, closes):
    import bt

    strategy = bt.Strategy("weights", [bt.algos.WeighTarget(weights.dropna()), bt.algos.Rebalance()])
    backtest = bt.Backtest(strategy, closes, initial_capital=CASH, integer_positions=False)
    backtest.run()
    return backtest.strategy.value


# Each with the columns that we get, and the fee. bt has one price a bar, and takes its fee out of the order
# where we pay it on top, so against it both accounts fill at the next close and pay none.
PORTFOLIO_PEERS = {
    "vectorbt from_orders": (with_vectorbt, ["Open", "Close"], FEE),
    "bt": (with_bt, ["Close"], 0),
}


def portfolio(peer, symbols, bars, rebalance):
    """We go from a tree to the final equity. The peer is handed the weights."""
    trade, columns, fee = PORTFOLIO_PEERS[peer]
    frames = {f"S{seed:03}": noise_market(seed, bars)[columns] for seed in range(symbols)}
    settings = {
        "search": {"pool": ["ROC(20) > 0"], "fitness": "return"},
        # Half in cash, so that neither account has to cut an order to pay for it.
        "sizing": {"size": 0.5, "band": 0, "rebalance": rebalance},
        "validation.max_years": 0,
        "trading": {"cash": CASH, "fee": fee},
    }
    toolbox = gps.toolbox(frames, settings=settings)
    tree = gp.PrimitiveTree.from_string("if_then_else(ROC_20_above_0, LONG, CLOSE_LONG)", toolbox.pset)
    encoded = toolbox.encode([tree])

    opens, closes = (
        pd.DataFrame({name: one[side] for name, one in frames.items()}) for side in (columns[0], "Close")
    )
    weights = (0.5 / symbols * (closes.pct_change(20) > 0))[toolbox.training.start :]
    if rebalance == "month":
        weights[weights.index.to_period("M").duplicated()] = np.nan
    weights, opens, closes = weights.shift(), opens.loc[weights.index], closes.loc[weights.index]

    times, finals = zip(
        timed(lambda: CASH * (1 + toolbox.score(encoded)[0])), timed(lambda: trade(weights, opens, closes), 3)
    )
    case = f"{symbols:,} symbols, {bars:,} bars, rebalanced each {rebalance}"
    return faster("a portfolio account", case, peer, *times, 10, gap=gap(*finals))


def broad_pool(daily):
    """What a portfolio pays for each symbol before its search starts.

    Ten copies share the rest of the set-up.
    """
    bars = gps.load_prices(daily)[0].bars.tail(5_000)
    prepare = partial(
        gps.study, gps.load_prices(dict.fromkeys("ABCDEFGHIJ", bars)), settings={"sizing.together": True}
    )
    case = f"{len(prepare().pset.pool.predicates)} predicates, each of ten symbols, {len(bars):,} bars"
    return within("the broad pool's predicates", case, "0.03 s", seconds(prepare) / 10, 0.03, 1)


def rows(daily, intraday):
    warnings.simplefilter("ignore")
    for prices in sizes(daily, intraday):
        if len(prices) >= 2_500:
            yield from wider_scoring(prices)
            yield backtest_with_stops(prices)
    for rebalance in ("bar", "month"):
        for symbols, bars in ((30, 2_500), (500, 5_000)):
            yield portfolio("vectorbt from_orders", symbols, bars, rebalance)
        for symbols, bars in ((30, 2_500), (100, 2_500)):  # fewer, to keep the benchmark short
            yield portfolio("bt", symbols, bars, rebalance)
    yield broad_pool(daily)
