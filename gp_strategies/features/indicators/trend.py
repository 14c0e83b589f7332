"""Prices, their averages, and measures of trend."""

import numpy as np
import pandas as pd
import ta

from gp_strategies.features.indicators.catalogue import builtin
from gp_strategies.features.indicators.smoothing import wilder
from gp_strategies.features.indicators.ties import TIE, excess
from gp_strategies.features.indicators.volatility import true_range


@builtin("Close", "the close", pine="close", has_unit=True, tie=TIE)
def close(bars: pd.DataFrame) -> pd.Series:
    return bars.Close


@builtin("Open", "the open", pine="open", has_unit=True, tie=TIE)
def opening(bars: pd.DataFrame) -> pd.Series:
    return bars.Open


@builtin("High", "the high", pine="high", has_unit=True, tie=TIE)
def high(bars: pd.DataFrame) -> pd.Series:
    return bars.High


@builtin("Low", "the low", pine="low", has_unit=True, tie=TIE)
def low(bars: pd.DataFrame) -> pd.Series:
    return bars.Low


@builtin("HIGHEST", "the {n}-bar high", pine="top(high, n)", has_unit=True, tie=TIE)
def highest(bars: pd.DataFrame, n: int) -> pd.Series:
    return bars.High.rolling(n).max()


@builtin("LOWEST", "the {n}-bar low", pine="bottom(low, n)", has_unit=True, tie=TIE)
def lowest(bars: pd.DataFrame, n: int) -> pd.Series:
    return bars.Low.rolling(n).min()


@builtin("SMA", "the {n}-bar average close", pine="mean(close, n)", has_unit=True, tie=TIE)
def sma(bars: pd.DataFrame, n: int) -> pd.Series:
    return ta.trend.sma_indicator(bars.Close, n)


@builtin("EMA", "the {n}-bar exponential average close", pine="expMean(close, n)", has_unit=True, tie=TIE)
def ema(bars: pd.DataFrame, n: int) -> pd.Series:
    return ta.trend.ema_indicator(bars.Close, n)


@builtin(
    "MACD",
    "the {fast}/{slow} MACD line",
    pine="excess(expMean(close, fast), expMean(close, slow))",
    has_unit=True,
)
def macd(bars: pd.DataFrame, fast: int, slow: int) -> pd.Series:
    return excess(ema(bars, fast), ema(bars, slow))


@builtin(
    "MACD_SIGNAL",
    "the {m}-bar signal line of the {fast}/{slow} MACD",
    pine="expMean(MACD(fast, slow), m)",
    has_unit=True,
)
def macd_signal(bars: pd.DataFrame, fast: int, slow: int, m: int) -> pd.Series:
    return ta.trend.ema_indicator(macd(bars, fast, slow), m)


@builtin("TRIX", "the {n}-bar TRIX", pine="percentChange(expMean(expMean(expMean(close, n), n), n), 1)")
def trix(bars: pd.DataFrame, n: int) -> pd.Series:
    # With a period of 1, ta measures the first bar against the mean of all closes, later ones included.
    return ta.trend.trix(bars.Close, n).where(np.arange(len(bars)) > 0)


@builtin(
    "CCI",
    "the {n}-bar commodity channel index",
    pine="""
    float typical = (high + low + close) / 3
    float centre = mean(typical, n)
    float distance = 0.0
    for lag = 0 to n - 1
        distance += math.abs(typical[lag] - centre)
    ratio(excess(typical, centre), 0.015 * excess(centre + distance / n, centre))
    """,
    loops=True,
)
def cci(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula, looping over the period instead of the bars.
    typical = (bars.High + bars.Low + bars.Close) / 3
    mean = typical.rolling(n).mean()
    padded, centre = np.r_[np.full(n - 1, np.nan), typical], mean.to_numpy()
    deviation = sum(np.abs(padded[lag : lag + len(bars)] - centre) for lag in range(n)) / n
    return excess(typical, mean) / (0.015 * np.where(deviation > TIE * centre, deviation, np.nan))


@builtin(
    "AROON",
    "the {n}-bar Aroon oscillator",
    pine="100.0 * (peakAge(-low, n) - peakAge(high, n)) / n",
    loops=True,
)
def aroon(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula, looping over the period instead of the bars. The oldest of equal extremes counts.
    ages = []
    for price in (bars.High, -bars.Low):
        padded, top = np.r_[np.full(n, np.nan), price], price.rolling(n + 1).max().to_numpy()
        age = np.full(len(bars), np.nan)
        for lag in range(n + 1):
            age[padded[n - lag : len(padded) - lag] == top] = lag
        ages.append(age)
    return pd.Series(100 * (ages[1] - ages[0]) / n, bars.index)


@builtin(
    "ADX",
    "the {n}-bar trend strength (ADX)",
    pine="""
    float lead = excess(high + low, high[1] + low[1])
    float plus = wilder(math.max(excess(high, high[1]), 0) * (lead > 0 ? 1 : 0), n)
    float minus = wilder(math.max(excess(low[1], low), 0) * (lead < 0 ? 1 : 0), n)
    wilder(na(plus) ? na : nz(100 * ratio(math.abs(plus - minus), plus + minus)), n)
    """,
)
def adx(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula without its loops. The true range cancels out of the directional index.
    up, down = bars.High.diff(), -bars.Low.diff()
    ends = bars.High + bars.Low
    lead = excess(ends, ends.shift())  # up less down, tied on the scale of the prices
    plus, minus = wilder(up.clip(lower=0) * (lead > 0), n), wilder(down.clip(lower=0) * (lead < 0), n)
    total = plus + minus
    return wilder(100 * (plus - minus).abs() / total.mask(total == 0, 1), n)


@builtin(
    "VORTEX",
    "the gap between the {n}-bar vortex lines",
    pine="ratio(total(math.abs(high - low[1]) - math.abs(low - high[1]), n), total(trueRange(high, low), n))",
)
def vortex(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula, which there starts from the mean of all closes, later ones included.
    rise, fall = (bars.High - bars.Low.shift()).abs(), (bars.Low - bars.High.shift()).abs()
    return (rise - fall).rolling(n).sum() / true_range(bars).rolling(n).sum()
