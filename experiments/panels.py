"""Made-up panels of daily prices: pure noise, and noise with a planted rule.

The symbols share a rising market, each with its own beta, and earn nothing else. Shocks have fat tails and
clustered volatility. Some symbols list late, some delist, and all miss bars. A planted rule tilts each bar's
move from open to close towards the side that the rule took at the close before. The tilts are worked out here
in plain NumPy, with periods and thresholds drawn for each panel, so they owe nothing to the search's grids.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

SYMBOLS, BARS = 20, 16 * 252
WARM_UP = 250
MARKET_DRIFT, MARKET_VOLATILITY = 0.0004, 0.01
OVERNIGHT = 0.2  # the share of a day's variance
MISSING = 0.005


class Planted(NamedTuple):
    preset: str
    rule: str
    sides: Callable  # from the listed symbols' log closes so far
    tilt: float  # in each symbol's own volatilities: what gives the rule's lead a t of about 4 in 7.5 years


def change(closes, n):
    return closes[-1] - closes[-1 - n]


def deviation(closes, n):
    return np.diff(closes[-1 - n :], axis=0).std(axis=0)


def percentile(values):
    return 100 * (values.argsort().argsort() + 0.5) / len(values)


# A family draws one rule.
def trend(rng):
    n = rng.integers(50, 230)
    return Planted("trend", f"LONG if ROC({n}) > 0 else SHORT", lambda c: np.sign(change(c, n)), 0.053)


def momentum(rng):
    n, least = rng.integers(100, 250), rng.integers(60, 81)
    rule = f"LONG if PERCENTILE(ROC({n})) > {least} else FLAT"
    return Planted("rotation", rule, lambda c: percentile(change(c, n)) > least, 0.066)


def reversal(rng):
    n, most = rng.integers(20, 45), rng.integers(20, 41)
    rule = f"LONG if PERCENTILE(ROC({n})) < {most} else FLAT"
    return Planted("rotation", rule, lambda c: percentile(change(c, n)) < most, 0.15)


def low_volatility(rng):
    n, most = rng.integers(40, 200), rng.integers(20, 41)
    rule = f"LONG if PERCENTILE(VOLATILITY({n})) < {most} else FLAT"
    return Planted("rotation", rule, lambda c: percentile(deviation(c, n)) < most, 0.057)


def two_ranks(rng):
    n, m = rng.integers(100, 250), rng.integers(40, 200)
    rule = f"(LONG if PERCENTILE(VOLATILITY({m})) < 50 else FLAT) if PERCENTILE(ROC({n})) > 50 else FLAT"
    return Planted(
        "rotation",
        rule,
        lambda c: (percentile(change(c, n)) > 50) & (percentile(deviation(c, m)) < 50),
        0.062,
    )


FAMILIES = [trend, momentum, reversal, low_volatility, two_ranks]


def noise_panel(seed, symbols=SYMBOLS, bars=BARS):
    """Each symbol's bars."""
    return _panel(np.random.default_rng([0, seed]), symbols, bars, None)


def planted_panel(family, seed, symbols=SYMBOLS, bars=BARS):
    """Each symbol's bars, and what was planted in them."""
    rng = np.random.default_rng([1 + FAMILIES.index(family), seed])
    planted = family(rng)
    return _panel(rng, symbols, bars, planted), planted


def _shocks(rng, bars, columns):
    """For the night and for the day. Together they have a variance of 1 in the long run."""
    shocks = rng.standard_t(6, (2, bars, columns)) / np.sqrt(1.5)
    shocks *= np.sqrt([OVERNIGHT, 1 - OVERNIGHT])[:, None, None]
    variances = np.ones((bars, columns))
    for bar, square in enumerate(shocks.sum(axis=0)[:-1] ** 2):
        variances[bar + 1] = 0.02 + (0.92 + 0.06 * square) * variances[bar]
    return shocks * np.sqrt(variances.clip(max=16))


def _panel(rng, symbols, bars, planted):
    betas, own = rng.uniform(0.4, 1.6, symbols), rng.uniform(0.008, 0.018, symbols)
    shocks = _shocks(rng, bars, 1 + symbols)
    nights, days = betas * (MARKET_DRIFT / 2 + MARKET_VOLATILITY * shocks[..., :1]) + own * shocks[..., 1:]
    firsts = np.where(rng.random(symbols) < 0.3, rng.integers(bars // 2, size=symbols), 0)
    ends = np.where(rng.random(symbols) < 0.15, rng.integers(2 * bars // 3, bars, symbols), bars)
    closes = np.log((1 + nights) * (1 + days)).cumsum(axis=0)
    for bar in range(WARM_UP + 1, bars) if planted else ():
        listed = (firsts + WARM_UP < bar) & (bar < ends)
        if listed.any():
            sides = planted.sides(closes[bar - WARM_UP - 1 : bar, listed])
            # Ranks move one symbol against another, and leave the market as it was.
            tilts = sides - sides.mean() if planted.preset == "rotation" else sides
            days[bar, listed] += planted.tilt * own[listed] * tilts
        closes[bar] = closes[bar - 1] + np.log((1 + nights[bar]) * (1 + days[bar]))
    opens, wicks = closes - np.log1p(days), own * rng.exponential(0.3, (2, bars, symbols))
    logs = [opens, np.maximum(opens, closes) + wicks[0], np.minimum(opens, closes) - wicks[1], closes]
    prices, times = 100 * np.exp(np.stack(logs, axis=2)), pd.bdate_range("2000-01-03", periods=bars)
    has_bar = rng.random((bars, symbols)) > MISSING
    return {
        f"S{symbol:02}": pd.DataFrame(prices[:, symbol], times, ["Open", "High", "Low", "Close"])[
            has_bar[:, symbol] & (firsts[symbol] <= np.arange(bars)) & (np.arange(bars) < ends[symbol])
        ]
        for symbol in range(symbols)
    }
