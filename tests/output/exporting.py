"""What the tests of the indicators and exports share."""

import numpy as np
import pandas as pd

import gp_strategies as gps
from gp_strategies.features.bits import unpack
from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.values import Indicator
from gp_strategies.market.prices import Prices
from gp_strategies.rules.strategy import Strategy
from gp_strategies.trading.replay import Replay
from tests.made_up import random_bars

HOSTILE = '<b>&amp;"=1+1 \\N \'\'\' """ {0} \r\nraise SystemExit\n//@version=5\x00\x1b\u2028 é\\'
RECORD = dict.fromkeys(("symbol", "trained_from", "trained_to", "verdict", "verdict_text"), HOSTILE)
HOSTILE_ON_ONE_LINE = '<b>&amp;"=1+1 \\N \'\'\' """ {0} raise SystemExit //@version=5 é\\'
FLAT = slice(120, 160)
TWO_SIDED = "LONG if RSI(5) < 42 else SHORT if RSI(5) > 58 else HOLD"
TREND = "LONG if Close > SMA(10) else SHORT if Close < SMA(20) else FLAT"
COMMITTEE = [TWO_SIDED, TREND, "SHORT if ROC(3) < -1 else CLOSE_SHORT if ROC(3) > 0 else HOLD"]
# Every kind of value and sign that needs only one symbol's prices.
WIDE_POOL = (
    "Close > HIGHEST(5)[1]",
    "(High - Low) / ATR(3) >= 1",
    "(Close + Open)[2] * 0.5 <= Close",
    "CROSSES_ABOVE(RSI(3), 50)",
    "CROSSES_BELOW(Close, SMA(4))",
    "WEEKDAY == 3",
    "DAY > 2 * 7",
    "1 / (WEEKDAY - 2) > 0.4",
    "-ROC(2) > 0.3",
    "(Close - Open)[1] is High",
)
EXITS = [
    {"stop": "1%"},
    {"target": "0.5 ATR(5)"},
    {"trailing": "1.5%"},
    {"bars": 3},
    {"stop": "1.5 ATR(5)", "target": "4%", "trailing": "2 ATR(9)", "bars": 6},
]


def example(name, periods=(5, 8, 3)):
    return Indicator(name, periods[: len(BUILTIN[name].periods)])


def halted_bars(count=240, seed=0, halt=FLAT, **calendar):
    """Bars with a stretch in which nothing trades and the price stands still."""
    bars = random_bars(count, seed, **calendar)
    bars["Volume"] *= 1.37  # whole numbers would add up without rounding
    bars.iloc[halt] = [*[bars["Close"].iloc[halt.start - 1]] * 4, 0]
    return bars


def saved_rule(rule, window=20, **trading):
    return Strategy(rule, {"levels": {"window": window}, "trading": trading})


def strategy_of(rule, **tables):
    return Strategy(gps.Strategy.parse(rule).rule, {"levels": {"window": 20}, **tables})


def bars_for(name, bars):
    """HOUR needs bars at many times of day."""
    if name != "HOUR":
        return bars
    hours = np.random.default_rng(0).integers(1, 12, len(bars)).cumsum()
    return bars.set_axis(bars.index[0] + pd.to_timedelta(hours, "h"))


def gapless(bars):
    """Each opens at the last close."""
    bars = bars.assign(Open=bars.Close.shift().bfill())
    return bars.assign(High=bars.iloc[:, :4].max(axis=1), Low=bars.iloc[:, :4].min(axis=1))


def replayed(saved, bars):
    return Replay(saved.rule, [Prices("TEST", bars, 252)], saved.settings)


def our_ledger(saved, bars):
    return replayed(saved, bars).ledgers(0, len(bars) - 1)[0]


def our_decisions(saved, bars):
    """LONG is 1, CLOSE_LONG -1, SHORT -2, CLOSE_SHORT 2, FLAT 3, HOLD 0, and the warm-up NaN."""
    replay = replayed(saved, bars)
    long, sell, short, cover = unpack(replay.stint.decisions[0, :, 0], len(bars))
    words = np.select([long, short, sell & cover, sell, cover], [1, -2, 3, -1, 2])
    return np.where(np.arange(len(bars)) >= replay.ready, words, np.nan)


def rule_on(indicator, values):
    """Rule text that turns on both an indicator's level and its value."""
    threshold = float(np.nanmean(values))
    return f"LONG if {indicator} is VeryHigh else HOLD if {indicator} is Low else " + (
        f"LONG if {indicator} < {threshold!r} else CLOSE_LONG"
    )


def penny_bars(count=1500, seed=0, price=5, calm=1):
    """Prices in whole cents, which are full of ties, with round volumes and a halt."""
    bars = halted_bars(count, seed)
    prices = (price * (bars.drop(columns="Volume") / 50) ** (1 / calm)).round(2)
    return prices.assign(Volume=bars.Volume.round(-5))


def in_another_unit(bars, factor, seed=0):
    """Each price is also off by up to two of its last bits, as adjusting leaves it."""
    prices = bars.drop(columns="Volume") * factor
    prices += np.random.default_rng(seed).integers(-2, 3, prices.shape) * np.spacing(prices)
    return prices.assign(Volume=bars.Volume * factor**-0.5)


def rule_on_ties(name):
    """Rule text that turns on an indicator's level, its sign, and its order beside a quicker one."""
    slow, quick = example(name), example(name, (2, 3, 2))
    return f"LONG if xor({slow} is High, {slow} > {quick}) else CLOSE_LONG if {slow} > 0 else HOLD"
