"""Ranges, bands and channels."""

import numpy as np
import ta

from gp_strategies.features.indicators.bars import Bars, typical_price
from gp_strategies.features.indicators.catalogue import builtin
from gp_strategies.features.indicators.smoothing import mean, series, wilder
from gp_strategies.features.indicators.windows import (
    bottom,
    deviation,
    extreme,
    lagged,
    percent_change,
    top,
)


def true_range(bars: Bars) -> np.ndarray:
    previous = lagged(bars.Close, 1)
    return np.fmax(bars.High, previous) - np.fmin(bars.Low, previous)


@builtin("ATR", "the {n}-bar average true range", pine="wilder(trueRange(high, low), n)", has_unit=True)
def atr(bars: Bars, n: int) -> np.ndarray:
    return wilder(true_range(bars), n)


@builtin("NATR", "the {n}-bar average true range in percent of the close", pine="100 * ATR(n) / close")
def natr(bars: Bars, n: int) -> np.ndarray:
    return 100 * atr(bars, n) / bars.Close


@builtin("VOLATILITY", "the {n}-bar standard deviation of percent changes", pine="deviation(ROC(1), n)")
def volatility(bars: Bars, n: int) -> np.ndarray:
    return deviation(percent_change(bars.Close, 1), n)


@builtin(
    "BB_PERCENT",
    "the close's place in the {n}-bar Bollinger bands (0 to 1)",
    pine="0.5 + ratio(close - SMA(n), 4 * deviation(close, n))",
)
def bb_percent(bars: Bars, n: int) -> np.ndarray:
    return 0.5 + (bars.Close - mean(bars.Close, n)) / (4 * deviation(bars.Close, n))


@builtin(
    "BB_WIDTH",
    "the width of the {n}-bar Bollinger bands in percent",
    pine="400 * deviation(close, n) / SMA(n)",
)
def bb_width(bars: Bars, n: int) -> np.ndarray:
    return 400 * deviation(bars.Close, n) / mean(bars.Close, n)


@builtin(
    "KELTNER_PERCENT",
    "the close's place in the {n}-bar Keltner channel (0 to 1)",
    pine="0.5 + ratio(close - mean(hlc3, n), 2 * mean(excess(high, low), n))",
)
def keltner_percent(bars: Bars, n: int) -> np.ndarray:
    return 0.5 + (bars.Close - mean(typical_price(bars), n)) / (2 * mean(bars.High - bars.Low, n))


@builtin(
    "DONCHIAN_WIDTH",
    "the width of the {n}-bar high-low channel in percent",
    pine="100 * (top(high, n) - bottom(low, n)) / SMA(n)",
)
def donchian_width(bars: Bars, n: int) -> np.ndarray:
    return (top(bars.High, n) - bottom(bars.Low, n)) / mean(bars.Close, n) * 100


@builtin(
    "MASS",
    "the {fast}/{slow} mass index",
    pine="""
    float span = expMean(excess(high, low), fast)
    total(ratio(span, expMean(span, fast)), slow)
    """,
)
def mass(bars: Bars, fast: int, slow: int) -> np.ndarray:
    return ta.trend.mass_index(series(bars.High), series(bars.Low), fast, slow).to_numpy()


@builtin(
    "ULCER",
    "the {n}-bar ulcer index",
    pine="""
    float peak = close
    for lag = 0 to n - 1
        peak := math.max(peak, nz(close[lag]))
    math.sqrt(mean(math.pow(100 * (close - peak) / peak, 2), n))
    """,
)
def ulcer(bars: Bars, n: int) -> np.ndarray:
    peak = extreme(np.fmax, bars.Close, n)  # of fewer closes at the start
    return mean((100 * (bars.Close - peak) / peak) ** 2, n) ** 0.5
