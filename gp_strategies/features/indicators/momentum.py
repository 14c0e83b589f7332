"""Oscillators and rates of change."""

import numpy as np
import ta

from gp_strategies.features.indicators.bars import Bars
from gp_strategies.features.indicators.catalogue import builtin
from gp_strategies.features.indicators.smoothing import mean, series, smooth, thirds
from gp_strategies.features.indicators.ties import excess
from gp_strategies.features.indicators.volatility import true_range
from gp_strategies.features.indicators.windows import (
    bottom,
    lagged,
    percent_change,
    top,
    total,
)


@builtin(
    "RSI",
    "the {n}-bar relative strength index",
    pine="""
    float move = nz(excess(close, close[1]))
    float gain = smooth(math.max(move, 0), 1.0 / n, n)
    float loss = smooth(math.max(-move, 0), 1.0 / n, n)
    var float strength = na
    if not na(loss) and (move != 0 or n == 1 or na(strength))
        strength := nz(100 * ratio(gain, gain + loss), 100)
    strength
    """,
)
def rsi(bars: Bars, n: int) -> np.ndarray:
    move = bars.Close - lagged(bars.Close, 1)
    move[0] = 0
    gain, loss = smooth(np.maximum(move, 0), 1 / n, n), smooth(np.maximum(-move, 0), 1 / n, n)
    strength = np.where(loss == 0, 100, 100 - 100 / (1 + gain / loss))
    # An unchanged close leaves the RSI as it was. ta's moves by rounding, which a level would magnify.
    bar = np.arange(len(move))
    return strength[np.maximum.accumulate(np.where((move == 0) & (bar >= n), 0, bar))] if n > 1 else strength


def fast_stochastic(bars: Bars, n: int) -> np.ndarray:
    least = bottom(bars.Low, n)
    return 100 * (bars.Close - least) / (top(bars.High, n) - least)


@builtin("STOCH", "the {n}/{m} slow stochastic", pine="mean(100 + WILLIAMS_R(n), m)")
def stoch(bars: Bars, n: int, m: int) -> np.ndarray:
    return mean(fast_stochastic(bars, n), m)


@builtin("KDJ_K", "the {n}-bar KDJ's K line", pine="thirds(100 + WILLIAMS_R(n))")
def kdj_k(bars: Bars, n: int) -> np.ndarray:
    return thirds(fast_stochastic(bars, n))


@builtin("KDJ_D", "the {n}-bar KDJ's D line", pine="thirds(KDJ_K(n))")
def kdj_d(bars: Bars, n: int) -> np.ndarray:
    return thirds(kdj_k(bars, n))


@builtin("KDJ_J", "the {n}-bar KDJ's J line", pine="3 * KDJ_K(n) - 2 * KDJ_D(n)")
def kdj_j(bars: Bars, n: int) -> np.ndarray:
    k = kdj_k(bars, n)
    return 3 * k - 2 * thirds(k)


@builtin(
    "WILLIAMS_R",
    "the {n}-bar Williams %R",
    pine="100 * ratio(close - top(high, n), excess(top(high, n), bottom(low, n)))",
)
def williams_r(bars: Bars, n: int) -> np.ndarray:
    peak = top(bars.High, n)
    return -100 * (peak - bars.Close) / (peak - bottom(bars.Low, n))


@builtin(
    "STOCH_RSI",
    "the {n}-bar stochastic RSI",
    pine="""
    float strength = RSI(n)
    float least = bottom(strength, n)
    ratio(excess(strength, least), excess(top(strength, n), least))
    """,
)
def stoch_rsi(bars: Bars, n: int) -> np.ndarray:
    strength = rsi(bars, n)
    least = bottom(strength, n)
    return excess(strength, least) / excess(top(strength, n), least)


@builtin("ROC", "the {n}-bar change in percent", pine="percentChange(close, n)")
def roc(bars: Bars, n: int) -> np.ndarray:
    return percent_change(bars.Close, n)


@builtin("GAP", "the opening gap in percent", pine="math.round(1e6 * (open / close[1] - 1)) / 1e4")
def gap(bars: Bars) -> np.ndarray:
    # Rounded, so that no gap stays exactly 0 after prices are adjusted.
    return (100 * (bars.Open / lagged(bars.Close, 1) - 1)).round(4)


@builtin("BODY", "the change from open to close in percent", pine="100 * (close / open - 1)")
def body(bars: Bars) -> np.ndarray:
    return 100 * (bars.Close / bars.Open - 1)


@builtin(
    "TSI",
    "the {slow}/{fast} true strength index",
    pine="""
    float move = excess(close, close[1])
    100 * ratio(expMean(expMean(move, slow), fast), expMean(expMean(math.abs(move), slow), fast))
    """,
)
def tsi(bars: Bars, slow: int, fast: int) -> np.ndarray:
    return ta.momentum.tsi(series(bars.Close), slow, fast).to_numpy()


@builtin(
    "PPO",
    "the {fast}/{slow} percentage price oscillator",
    pine="100 * MACD(fast, slow) / expMean(close, slow)",
)
def ppo(bars: Bars, fast: int, slow: int) -> np.ndarray:
    return ta.momentum.ppo(series(bars.Close), slow, fast).to_numpy()


@builtin(
    "AWESOME",
    "the {fast}/{slow} awesome oscillator",
    pine="excess(mean(hl2, fast), mean(hl2, slow))",
    has_unit=True,
)
def awesome(bars: Bars, fast: int, slow: int) -> np.ndarray:
    middle = (bars.High + bars.Low) / 2
    return excess(mean(middle, fast), mean(middle, slow))


@builtin(
    "ULTIMATE",
    "the {n}-bar ultimate oscillator",
    pine="""
    float pressure = close - math.min(low, close[1])
    float span = trueRange(high, low)
    float quick = ratio(total(pressure, n), total(span, n))
    float middle = ratio(total(pressure, 2 * n), total(span, 2 * n))
    float slow = ratio(total(pressure, 4 * n), total(span, 4 * n))
    100 * (4 * quick + 2 * middle + slow) / 7
    """,
)
def ultimate(bars: Bars, n: int) -> np.ndarray:
    pressure, span = bars.Close - np.minimum(bars.Low, lagged(bars.Close, 1)), true_range(bars)
    quick, middle, slow = (total(pressure, k * n) / total(span, k * n) for k in (1, 2, 4))
    return 100 * (4 * quick + 2 * middle + slow) / 7
