"""Oscillators and rates of change."""

import numpy as np
import pandas as pd
import ta

from gp_strategies.features.indicators.catalogue import builtin
from gp_strategies.features.indicators.smoothing import thirds
from gp_strategies.features.indicators.ties import excess
from gp_strategies.features.indicators.volatility import true_range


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
def rsi(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula on plain arrays, in a third of the time.
    close = bars.Close.to_numpy()
    move = np.diff(close, prepend=close[0])
    sides = pd.DataFrame(np.maximum([move, -move], 0).T, copy=False)
    gain, loss = sides.ewm(alpha=1 / n, min_periods=n, adjust=False).mean().to_numpy().T
    with np.errstate(all="ignore"):
        strength = np.where(loss == 0, 100, 100 - 100 / (1 + gain / loss))
    # An unchanged close leaves the RSI as it was. ta's moves by rounding, which a level would magnify.
    bar = np.arange(len(close))
    latest = np.maximum.accumulate(np.where((move == 0) & (bar >= n) & (n > 1), 0, bar))
    return pd.Series(strength[latest], bars.index, copy=False)


@builtin("STOCH", "the {n}/{m} slow stochastic", pine="mean(100 + WILLIAMS_R(n), m)")
def stoch(bars: pd.DataFrame, n: int, m: int) -> pd.Series:
    return ta.momentum.stoch_signal(bars.High, bars.Low, bars.Close, n, m)


@builtin("KDJ_K", "the {n}-bar KDJ's K line", pine="thirds(100 + WILLIAMS_R(n))")
def kdj_k(bars: pd.DataFrame, n: int) -> pd.Series:
    return thirds(ta.momentum.stoch(bars.High, bars.Low, bars.Close, n))


@builtin("KDJ_D", "the {n}-bar KDJ's D line", pine="thirds(KDJ_K(n))")
def kdj_d(bars: pd.DataFrame, n: int) -> pd.Series:
    return thirds(kdj_k(bars, n))


@builtin("KDJ_J", "the {n}-bar KDJ's J line", pine="3 * KDJ_K(n) - 2 * KDJ_D(n)")
def kdj_j(bars: pd.DataFrame, n: int) -> pd.Series:
    k = kdj_k(bars, n)
    return 3 * k - 2 * thirds(k)


@builtin(
    "WILLIAMS_R",
    "the {n}-bar Williams %R",
    pine="100 * ratio(close - top(high, n), excess(top(high, n), bottom(low, n)))",
)
def williams_r(bars: pd.DataFrame, n: int) -> pd.Series:
    return ta.momentum.williams_r(bars.High, bars.Low, bars.Close, n)


@builtin(
    "STOCH_RSI",
    "the {n}-bar stochastic RSI",
    pine="""
    float strength = RSI(n)
    float least = bottom(strength, n)
    ratio(excess(strength, least), excess(top(strength, n), least))
    """,
)
def stoch_rsi(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula on our RSI, which stands still on a flat stretch.
    strength = rsi(bars, n)
    least = strength.rolling(n).min()
    return excess(strength, least) / excess(strength.rolling(n).max(), least)


@builtin("ROC", "the {n}-bar change in percent", pine="percentChange(close, n)")
def roc(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula on plain arrays, since ranks ask it of hundreds of symbols.
    close, before = bars.Close.to_numpy(), bars.Close.shift(n).to_numpy()
    with np.errstate(all="ignore"):
        return pd.Series((close - before) / before * 100, bars.index, copy=False)


@builtin("GAP", "the opening gap in percent", pine="math.round(1e6 * (open / close[1] - 1)) / 1e4")
def gap(bars: pd.DataFrame) -> pd.Series:
    # Rounded, so that no gap stays exactly 0 after prices are adjusted.
    return (100 * (bars.Open / bars.Close.shift() - 1)).round(4)


@builtin("BODY", "the change from open to close in percent", pine="100 * (close / open - 1)")
def body(bars: pd.DataFrame) -> pd.Series:
    return 100 * (bars.Close / bars.Open - 1)


@builtin(
    "TSI",
    "the {slow}/{fast} true strength index",
    pine="""
    float move = excess(close, close[1])
    100 * ratio(expMean(expMean(move, slow), fast), expMean(expMean(math.abs(move), slow), fast))
    """,
)
def tsi(bars: pd.DataFrame, slow: int, fast: int) -> pd.Series:
    return ta.momentum.tsi(bars.Close, slow, fast)


@builtin(
    "PPO",
    "the {fast}/{slow} percentage price oscillator",
    pine="100 * MACD(fast, slow) / expMean(close, slow)",
)
def ppo(bars: pd.DataFrame, fast: int, slow: int) -> pd.Series:
    return ta.momentum.ppo(bars.Close, slow, fast)


@builtin(
    "AWESOME",
    "the {fast}/{slow} awesome oscillator",
    pine="excess(mean(hl2, fast), mean(hl2, slow))",
    has_unit=True,
)
def awesome(bars: pd.DataFrame, fast: int, slow: int) -> pd.Series:
    middle = (bars.High + bars.Low) / 2
    return excess(middle.rolling(fast).mean(), middle.rolling(slow).mean())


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
def ultimate(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula over n, 2n and 4n bars, without its slow row-wise minimum.
    pressure, span = bars.Close - np.minimum(bars.Low, bars.Close.shift()), true_range(bars)
    return sum(4 / k * pressure.rolling(k * n).sum() / span.rolling(k * n).sum() for k in (1, 2, 4)) * 100 / 7
