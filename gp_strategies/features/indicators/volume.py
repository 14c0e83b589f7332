"""Indicators that need volume. They are undefined until some has traded."""

import pandas as pd
import ta

from gp_strategies.features.indicators.catalogue import builtin
from gp_strategies.features.indicators.ties import TIE, excess
from gp_strategies.features.indicators.windows import total


def by_volume(values: pd.Series, bars: pd.DataFrame, n: int) -> pd.Series:
    return total(values * bars.Volume, n) / total(bars.Volume, n)


@builtin("Volume", "the volume", pine="onceTraded(nz(volume))", has_unit=True, tie=TIE)
def volume(bars: pd.DataFrame) -> pd.Series:
    return bars.Volume.where(bars.Volume.cummax() > 0)


@builtin(
    "RELATIVE_VOLUME",
    "the volume as a multiple of its {n}-bar average",
    pine="ratio(nz(volume), total(nz(volume), n) / n)",
)
def relative_volume(bars: pd.DataFrame, n: int) -> pd.Series:
    return n * bars.Volume / total(bars.Volume, n)


@builtin(
    "PVO",
    "the {fast}/{slow} percentage volume oscillator",
    pine="100 * (ratio(expMean(nz(volume), fast), expMean(nz(volume), slow)) - 1)",
)
def pvo(bars: pd.DataFrame, fast: int, slow: int) -> pd.Series:
    return ta.momentum.pvo(bars.Volume, slow, fast)


@builtin(
    "OBV",
    "on-balance volume",
    pine="""
    float move = nz(excess(close, close[1]), 1)
    float rising = ta.cum(move > 0 ? nz(volume) : 0)
    float falling = ta.cum(move < 0 ? nz(volume) : 0)
    onceTraded(excess(rising, falling))
    """,
    has_unit=True,
    tie=TIE,
)
def obv(bars: pd.DataFrame) -> pd.Series:
    move = bars.Close.diff().fillna(1)  # the first bar counts as a rise
    rising, falling = (bars.Volume * (move > 0)).cumsum(), (bars.Volume * (move < 0)).cumsum()
    return excess(rising, falling).where(bars.Volume.cummax() > 0)


@builtin(
    "FORCE",
    "the {n}-bar force index",
    pine="onceTraded(expMean(excess(close, close[1]) * nz(volume), n))",
    has_unit=True,
)
def force(bars: pd.DataFrame, n: int) -> pd.Series:
    return ta.volume.force_index(bars.Close, bars.Volume, n).where(bars.Volume.cummax() > 0)


@builtin(
    "CMF",
    "the {n}-bar Chaikin money flow",
    pine="byVolume(nz(ratio((close - low) - (high - close), excess(high, low))), n)",
)
def cmf(bars: pd.DataFrame, n: int) -> pd.Series:
    place = ((bars.Close - bars.Low) - (bars.High - bars.Close)) / (bars.High - bars.Low)
    return by_volume(place.fillna(0), bars, n)


@builtin(
    "VWAP", "the {n}-bar volume-weighted average price", pine="byVolume(hlc3, n)", has_unit=True, tie=TIE
)
def vwap(bars: pd.DataFrame, n: int) -> pd.Series:
    return by_volume((bars.High + bars.Low + bars.Close) / 3, bars, n)


@builtin(
    "MFI",
    "the {n}-bar money flow index",
    pine="""
    float typical = (high + low + close) / 3
    float move = excess(typical, typical[1])
    float rising = total(move > 0 ? typical * nz(volume) : 0, n)
    float falling = total(move < 0 ? typical * nz(volume) : 0, n)
    100 * ratio(rising, rising + falling)
    """,
)
def mfi(bars: pd.DataFrame, n: int) -> pd.Series:
    # ta's formula without its loop, and with no direction on a tie.
    typical = (bars.High + bars.Low + bars.Close) / 3
    flow, change = typical * bars.Volume, excess(typical, typical.shift())
    rising, falling = total(flow * (change > 0), n), total(flow * (change < 0), n)
    return 100 - 100 / (1 + rising / falling)
