"""What the tests of the indicators and exports share."""

import numpy as np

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


def example(name, periods=(5, 8, 3)):
    return Indicator(name, periods[: len(BUILTIN[name].periods)])


def halted_bars(count=240, seed=0, halt=FLAT):
    """Bars with a stretch in which nothing trades and the price stands still."""
    bars = random_bars(count, seed)
    bars["Volume"] *= 1.37  # whole numbers would add up without rounding
    bars.iloc[halt] = [*[bars["Close"].iloc[halt.start - 1]] * 4, 0]
    return bars


def saved_rule(rule, window=20, **trading):
    return Strategy(rule, {"levels": {"window": window}, "trading": trading})


def replayed(saved, bars):
    return Replay(saved.rule, [Prices("TEST", bars, 252)], saved.settings)


def our_ledger(saved, bars):
    return replayed(saved, bars).ledgers(0, len(bars) - 1)[0]


def our_decisions(saved, bars):
    """1 to enter, -1 to leave, 0 to keep, and NaN while warming up."""
    replay = replayed(saved, bars)
    enter, leave = unpack(replay.stint.decisions[0, :2, 0], len(bars)).astype(float)
    return np.where(np.arange(len(bars)) >= replay.ready, enter - leave, np.nan)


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
