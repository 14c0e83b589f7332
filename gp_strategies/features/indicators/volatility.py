"""Ranges, bands and channels."""

import numpy as np
import pandas as pd
import ta

from gp_strategies.features.indicators.catalogue import builtin
from gp_strategies.features.indicators.smoothing import wilder
from gp_strategies.features.indicators.windows import deviation


def true_range(bars: pd.DataFrame) -> pd.Series:
    high, low, previous = bars.High.to_numpy(), bars.Low.to_numpy(), bars.Close.shift().to_numpy()
    return pd.Series(np.fmax(high, previous) - np.fmin(low, previous), bars.index)


@builtin("ATR", "the {n}-bar average true range", pine="wilder(trueRange(high, low), n)", has_unit=True)
def atr(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula without its loop, and undefined rather than 0 while warming up.
    return wilder(true_range(bars), n)


@builtin("NATR", "the {n}-bar average true range in percent of the close", pine="100 * ATR(n) / close")
def natr(bars: pd.DataFrame, n: int) -> pd.Series:
    return 100 * atr(bars, n) / bars.Close


@builtin("VOLATILITY", "the {n}-bar standard deviation of percent changes", pine="deviation(ROC(1), n)")
def volatility(bars: pd.DataFrame, n: int) -> pd.Series:
    return deviation(ta.momentum.roc(bars.Close, 1), n)


@builtin(
    "BB_PERCENT",
    "the close's place in the {n}-bar Bollinger bands (0 to 1)",
    pine="0.5 + ratio(close - SMA(n), 4 * deviation(close, n))",
)
def bb_percent(bars: pd.DataFrame, n: int) -> pd.Series:
    return 0.5 + (bars.Close - bars.Close.rolling(n).mean()) / (4 * deviation(bars.Close, n))


@builtin(
    "BB_WIDTH",
    "the width of the {n}-bar Bollinger bands in percent",
    pine="400 * deviation(close, n) / SMA(n)",
)
def bb_width(bars: pd.DataFrame, n: int) -> pd.Series:
    return 400 * deviation(bars.Close, n) / bars.Close.rolling(n).mean()


@builtin(
    "KELTNER_PERCENT",
    "the close's place in the {n}-bar Keltner channel (0 to 1)",
    pine="0.5 + ratio(close - mean(hlc3, n), 2 * mean(excess(high, low), n))",
)
def keltner_percent(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula, which there has values while warming up.
    centre = ((bars.High + bars.Low + bars.Close) / 3).rolling(n).mean()
    return 0.5 + (bars.Close - centre) / (2 * (bars.High - bars.Low).rolling(n).mean())


@builtin(
    "DONCHIAN_WIDTH",
    "the width of the {n}-bar high-low channel in percent",
    pine="100 * (top(high, n) - bottom(low, n)) / SMA(n)",
)
def donchian_width(bars: pd.DataFrame, n: int) -> pd.Series:
    return ta.volatility.donchian_channel_wband(bars.High, bars.Low, bars.Close, n)


@builtin(
    "MASS",
    "the {fast}/{slow} mass index",
    pine="""
    float span = expMean(excess(high, low), fast)
    total(ratio(span, expMean(span, fast)), slow)
    """,
)
def mass(bars: pd.DataFrame, fast: int, slow: int) -> pd.Series:
    return ta.trend.mass_index(bars.High, bars.Low, fast, slow)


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
def ulcer(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula without its loop.
    peak = bars.Close.rolling(n, min_periods=1).max()
    return ((100 * (bars.Close - peak) / peak) ** 2).rolling(n).mean() ** 0.5
