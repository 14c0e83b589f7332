"""From trees to Sharpe ratios, beside backtesters that are handed ready-made signals."""

import random
import warnings

import numba
import numpy as np
import pandas as pd
import ta
from deap import gp

import gp_strategies as gps
from benchmarks import faster, gap, seconds, sizes, timed

POOLS = {
    "rarely": ["SMA([10, 20, 30]) > SMA([40, 50, 60])", "SMA([10, 20, 30]) < SMA([40, 50, 60])"],
    "often": ["RSI([2, 3, 5]) > [50, 60]", "ROC([1, 2, 3]) < 0", "CCI([5, 10]) < [-50, 0]"],
}
# A fee this low keeps a million bars of busy trading from rounding the account down to nothing.
CASH, FEE = 1e9, 0.00001
ENTER, LEAVE = 1, 2  # what a compiled tree gives
BARS_IN_A_BATCH = 20_000_000


@numba.njit
def plain_loop(enter, leave, opens, closes, cash, fee):
    """The same account and Sharpe ratio, bar by bar."""
    shares = total = squares = 0.0
    before = cash
    for bar in range(1, len(closes)):
        if shares == 0 and enter[bar - 1]:
            shares, cash = cash / (opens[bar] * (1 + fee)), 0.0
        elif shares > 0 and leave[bar - 1]:
            shares, cash = 0.0, shares * opens[bar] * (1 - fee)
        equity = cash + shares * closes[bar]
        change, before = equity / before - 1, equity
        total += change
        squares += change * change
    count = len(closes) - 1
    return total / count / np.sqrt((squares - total * total / count) / (count - 1))


def toolbox_for(prices, trades, fitness):
    search = {"pool": POOLS[trades], "initial_depth": [2, 3], "fitness": fitness}
    trading = {"cash": CASH, "fee": FEE, "shares": "fractional"}
    return gps.toolbox(prices, "buy-sell", settings={"search": search, "trading": trading})


def distinct_rules(toolbox, table, count, least_trades):
    """Random pruned trees that trade enough and differ in their signals, with those signals."""
    random.seed(0)
    truths, found = [column.to_numpy() for _, column in table.items()], {}
    while len(found) < count:
        decisions = gp.compile(tree := toolbox.individual(), toolbox.pset)(*truths)
        decisions = np.broadcast_to(decisions, len(table))
        signals = enter, leave = decisions == ENTER, decisions == LEAVE
        if entries(enter, leave) >= least_trades:
            found[np.packbits(signals).tobytes()] = tree, signals
    return zip(*found.values())


def entries(enter, leave):
    return np.count_nonzero(np.diff(enter[enter | leave])) // 2


def with_raptorbt(bars, signals):
    import raptorbt

    config = raptorbt.BacktestConfig(initial_capital=CASH, fees=FEE, fill_timing="next_bar_open")
    columns = [bars.index.as_unit("ns").asi8, *(bars[name].to_numpy(copy=True) for name in bars)]
    items = [raptorbt.BatchSingleItem(str(n), enter, leave) for n, (enter, leave) in enumerate(signals)]

    def work():
        results = raptorbt.batch_single_backtest(*columns, items, config)
        return [(result.metrics.end_value, result.metrics.sharpe_ratio) for _, result in results]

    spent, results = timed(work, 3)
    return spent, np.array(results)[:, 0]


def with_vectorbt(bars, signals):
    import vectorbt

    enter, leave = (pd.DataFrame(side.T, bars.index).shift(fill_value=False) for side in np.stack(signals, 1))

    def work():
        portfolio = vectorbt.Portfolio.from_signals(
            bars.Close, enter, leave, price=bars.Open, fees=FEE, init_cash=CASH, freq="1D"
        )
        portfolio.sharpe_ratio()
        return portfolio

    spent, portfolio = timed(work, 3)
    return spent, portfolio.final_value().to_numpy()


def score_population(prices, trades):
    toolbox = toolbox_for(prices, trades, "sharpe")
    table = toolbox.training.truths()
    bars = prices.bars.loc[table.index]
    count = min(1000, BARS_IN_A_BATCH // len(bars))
    thousands = count / 1000
    trees, signals = distinct_rules(toolbox, table, count, len(bars) / 10 if trades == "often" else 1)
    encoded = toolbox.encode(trees)
    ours = seconds(lambda: toolbox.score(encoded), 9) / thousands
    sharpes = toolbox.score(encoded)
    finals = CASH * (1 + toolbox_for(prices, trades, "return").score(trees))
    case = f"trades {trades} ({np.mean([entries(*pair) for pair in signals]):,.0f} a rule)"

    opens, closes = (bars[name].to_numpy(copy=True) for name in ("Open", "Close"))

    def loop():
        return [plain_loop(*pair, opens, closes, CASH, FEE) for pair in signals]

    theirs, their_sharpes = timed(loop, 9)
    difference = np.abs(np.array(their_sharpes) * prices.bars_per_year**0.5 - sharpes).max()
    yield case, "plain numba loop", ours, theirs / thousands, 2, f"{difference:.0e}"
    for peer, backtests in (("raptorbt batch", with_raptorbt), ("vectorbt", with_vectorbt)):
        theirs, their_finals = backtests(bars, signals)
        yield case, peer, ours, theirs / thousands, 100, gap(finals, their_finals)


def one_backtest(prices):
    from backtesting import Backtest, Strategy

    class Dip(Strategy):
        def init(self):
            close = self.data.Close.s
            self.rsi, self.sma = self.I(ta.momentum.rsi, close, 5), self.I(ta.trend.sma_indicator, close, 50)

        def next(self):
            if not (self.rsi[-1] < 40 and self.data.Close[-1] > self.sma[-1]):
                self.position.close()
            elif not self.position:
                self.buy()

    def theirs():
        return Backtest(prices.bars, Dip, cash=1e6).run()["Equity Final [$]"]

    def ours():
        """From the same pandas frame, so cleaning the prices is included."""
        account = {"trading": {"cash": 1e6, "fee": 0, "shares": "whole"}}
        rule = "LONG if RSI(5) < 40 and Close > SMA(50) else CLOSE_LONG"
        return gps.backtest(rule, prices.bars, settings=account).strategy.final_equity

    times, finals = zip(timed(ours, 9), timed(theirs))
    return faster("one backtest", f"{len(prices):,} bars", "backtesting.py", *times, 5, gap=gap(*finals))


def rows(daily, intraday):
    """`gap` is the largest disagreement: in Sharpe ratio with the loop, else in final equity as a share."""
    warnings.simplefilter("ignore")
    for prices in sizes(daily, intraday):
        for trades in POOLS:
            for case, *measured, disagreement in score_population(prices, trades):
                yield faster("1,000 rules", f"{len(prices):,} bars, {case}", *measured, gap=disagreement)
        yield one_backtest(prices)
