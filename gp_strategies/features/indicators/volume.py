"""Indicators that need volume. They are undefined until some has traded."""

import numpy as np

from gp_strategies.features.indicators.bars import Bars, typical_price
from gp_strategies.features.indicators.catalogue import builtin
from gp_strategies.features.indicators.smoothing import exp_mean
from gp_strategies.features.indicators.ties import TIE, excess
from gp_strategies.features.indicators.windows import (
    lagged,
    total,
)


def by_volume(values: np.ndarray, bars: Bars, n: int) -> np.ndarray:
    return total(values * bars.Volume, n) / total(bars.Volume, n)


def once_traded(values: np.ndarray, bars: Bars) -> np.ndarray:
    return np.where(np.logical_or.accumulate(bars.Volume > 0), values, np.nan)


@builtin("Volume", "the volume", pine="onceTraded(nz(volume))", has_unit=True, tie=TIE)
def volume(bars: Bars) -> np.ndarray:
    return once_traded(bars.Volume, bars)


@builtin(
    "RELATIVE_VOLUME",
    "the volume as a multiple of its {n}-bar average",
    pine="ratio(nz(volume), total(nz(volume), n) / n)",
)
def relative_volume(bars: Bars, n: int) -> np.ndarray:
    return n * bars.Volume / total(bars.Volume, n)


@builtin(
    "PVO",
    "the {fast}/{slow} percentage volume oscillator",
    pine="100 * (ratio(expMean(nz(volume), fast), expMean(nz(volume), slow)) - 1)",
)
def pvo(bars: Bars, fast: int, slow: int) -> np.ndarray:
    usual = exp_mean(bars.Volume, slow)
    return (exp_mean(bars.Volume, fast) - usual) / usual * 100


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
def obv(bars: Bars) -> np.ndarray:
    move = np.append(1, np.diff(bars.Close))  # the first bar counts as a rise
    rising, falling = (bars.Volume * (move > 0)).cumsum(), (bars.Volume * (move < 0)).cumsum()
    return once_traded(excess(rising, falling), bars)


@builtin(
    "FORCE",
    "the {n}-bar force index",
    pine="onceTraded(expMean(excess(close, close[1]) * nz(volume), n))",
    has_unit=True,
)
def force(bars: Bars, n: int) -> np.ndarray:
    return once_traded(exp_mean((bars.Close - lagged(bars.Close, 1)) * bars.Volume, n), bars)


@builtin(
    "CMF",
    "the {n}-bar Chaikin money flow",
    pine="byVolume(nz(ratio((close - low) - (high - close), excess(high, low))), n)",
)
def cmf(bars: Bars, n: int) -> np.ndarray:
    place = ((bars.Close - bars.Low) - (bars.High - bars.Close)) / (bars.High - bars.Low)
    return by_volume(np.where(np.isnan(place), 0, place), bars, n)


@builtin(
    "VWAP", "the {n}-bar volume-weighted average price", pine="byVolume(hlc3, n)", has_unit=True, tie=TIE
)
def vwap(bars: Bars, n: int) -> np.ndarray:
    return by_volume(typical_price(bars), bars, n)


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
def mfi(bars: Bars, n: int) -> np.ndarray:
    typical = typical_price(bars)
    flow, change = typical * bars.Volume, excess(typical, lagged(typical, 1))
    rising, falling = total(flow * (change > 0), n), total(flow * (change < 0), n)
    return 100 - 100 / (1 + rising / falling)
