"""Prices, their averages, and measures of trend."""

import numpy as np

from gp_strategies.features.indicators.bars import Bars, typical_price
from gp_strategies.features.indicators.catalogue import builtin
from gp_strategies.features.indicators.smoothing import exp_mean, mean, wilder
from gp_strategies.features.indicators.ties import TIE, excess
from gp_strategies.features.indicators.volatility import true_range
from gp_strategies.features.indicators.windows import (
    bottom,
    lagged,
    percent_change,
    top,
    total,
)


@builtin("Close", "the close", pine="close", has_unit=True, tie=TIE)
def close(bars: Bars) -> np.ndarray:
    return bars.Close


@builtin("Open", "the open", pine="open", has_unit=True, tie=TIE)
def opening(bars: Bars) -> np.ndarray:
    return bars.Open


@builtin("High", "the high", pine="high", has_unit=True, tie=TIE)
def high(bars: Bars) -> np.ndarray:
    return bars.High


@builtin("Low", "the low", pine="low", has_unit=True, tie=TIE)
def low(bars: Bars) -> np.ndarray:
    return bars.Low


@builtin("HIGHEST", "the {n}-bar high", pine="top(high, n)", has_unit=True, tie=TIE)
def highest(bars: Bars, n: int) -> np.ndarray:
    return top(bars.High, n)


@builtin("LOWEST", "the {n}-bar low", pine="bottom(low, n)", has_unit=True, tie=TIE)
def lowest(bars: Bars, n: int) -> np.ndarray:
    return bottom(bars.Low, n)


@builtin("SMA", "the {n}-bar average close", pine="mean(close, n)", has_unit=True, tie=TIE)
def sma(bars: Bars, n: int) -> np.ndarray:
    return mean(bars.Close, n)


@builtin("EMA", "the {n}-bar exponential average close", pine="expMean(close, n)", has_unit=True, tie=TIE)
def ema(bars: Bars, n: int) -> np.ndarray:
    return exp_mean(bars.Close, n)


@builtin(
    "MACD",
    "the {fast}/{slow} MACD line",
    pine="excess(expMean(close, fast), expMean(close, slow))",
    has_unit=True,
)
def macd(bars: Bars, fast: int, slow: int) -> np.ndarray:
    return excess(ema(bars, fast), ema(bars, slow))


@builtin(
    "MACD_SIGNAL",
    "the {m}-bar signal line of the {fast}/{slow} MACD",
    pine="expMean(MACD(fast, slow), m)",
    has_unit=True,
)
def macd_signal(bars: Bars, fast: int, slow: int, m: int) -> np.ndarray:
    return exp_mean(macd(bars, fast, slow), m)


@builtin("TRIX", "the {n}-bar TRIX", pine="percentChange(expMean(expMean(expMean(close, n), n), n), 1)")
def trix(bars: Bars, n: int) -> np.ndarray:
    return percent_change(exp_mean(exp_mean(ema(bars, n), n), n), 1)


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
def cci(bars: Bars, n: int) -> np.ndarray:
    typical = typical_price(bars)
    centre, padded = mean(typical, n), np.append(np.full(n - 1, np.nan), typical)
    distance = sum(np.abs(padded[lag : lag + len(typical)] - centre) for lag in range(n)) / n
    return excess(typical, centre) / (0.015 * np.where(distance > TIE * centre, distance, np.nan))


def peak_age(values: np.ndarray, n: int) -> np.ndarray:
    """The bars since the top of the last n + 1 values. The oldest of equal ones counts."""
    padded, peak = np.append(np.full(n, np.nan), values), top(values, n + 1)
    age = np.full(len(values), np.nan)
    for lag in range(n + 1):
        age[padded[n - lag : len(padded) - lag] == peak] = lag
    return age


@builtin(
    "AROON",
    "the {n}-bar Aroon oscillator",
    pine="100.0 * (peakAge(-low, n) - peakAge(high, n)) / n",
    loops=True,
)
def aroon(bars: Bars, n: int) -> np.ndarray:
    return 100 * (peak_age(-bars.Low, n) - peak_age(bars.High, n)) / n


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
def adx(bars: Bars, n: int) -> np.ndarray:
    # The true range cancels out of the directional index.
    up, down = bars.High - lagged(bars.High, 1), lagged(bars.Low, 1) - bars.Low
    ends = bars.High + bars.Low
    lead = excess(ends, lagged(ends, 1))  # up less down, tied on the scale of the prices
    plus, minus = wilder(np.maximum(up, 0) * (lead > 0), n), wilder(np.maximum(down, 0) * (lead < 0), n)
    both = plus + minus
    return wilder(100 * np.abs(plus - minus) / np.where(both == 0, 1, both), n)


@builtin(
    "VORTEX",
    "the gap between the {n}-bar vortex lines",
    pine="ratio(total(math.abs(high - low[1]) - math.abs(low - high[1]), n), total(trueRange(high, low), n))",
)
def vortex(bars: Bars, n: int) -> np.ndarray:
    rise, fall = np.abs(bars.High - lagged(bars.Low, 1)), np.abs(bars.Low - lagged(bars.High, 1))
    return total(rise - fall, n) / total(true_range(bars), n)
