"""Columns and inputs in a shuffled market.

Each bar's surprise in a series moves with that bar, and the series is rebuilt from the surprises. So it still
reacts to the returns of its own bar and earlier ones, and comes back to its mean, but foretells nothing.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gp_strategies.market.further_columns import Columns, Parsed
from gp_strategies.market.inputs import Input
from gp_strategies.market.prices import Prices

FEW_VALUES = 20
# Dickey and Fuller's 5% bound: a series with less pull to its mean, over all bars, is a random walk.
LEAST_PULL = 14


def moved_input(source: Input, origin: np.ndarray) -> Input:
    """Each bar takes the surprise, shape and volume of the bar in `origin`."""
    prices = source.prices
    bars = prices.bars.to_numpy()
    if _stays(bars[:, 3]):
        return source
    moved, closes = bars[origin], _rebuilt(bars[:, 3], origin)
    if bars[:, 3].min() > 0:
        moved[:, :4] *= (closes / moved[:, 3])[:, None]
    else:
        moved[:, :4] += (closes - moved[:, 3])[:, None]
    frame, columns = (
        pd.DataFrame(moved, prices.times, prices.bars.columns),
        moved_columns(prices, origin, closes),
    )
    return replace(source, prices=replace(prices, bars=frame, columns=columns))


def moved_columns(prices: Prices, origin: np.ndarray, closes: np.ndarray) -> Columns:
    """`closes` are the new ones."""
    return Columns(partial(_moved_columns, prices, origin, closes))


def _moved_columns(prices: Prices, origin: np.ndarray, closes: np.ndarray) -> Parsed:
    real = prices.bars["Close"].to_numpy()
    columns = {
        name: _moved_column(column.to_numpy(), origin, real, closes)
        for name, column in prices.further.items()
    }
    return Parsed(pd.DataFrame(columns, prices.times), prices.columns.parsed.faults)


def _moved_column(values: np.ndarray, origin: np.ndarray, real: np.ndarray, closes: np.ndarray) -> np.ndarray:
    first = np.count_nonzero(np.isnan(values))
    own, real, closes = values[first:], real[first:], closes[first:]
    if (origin[:first] != np.arange(first)).any() or _stays(own):
        return values
    # A column at the level of the price, such as an average or a target, must follow the new price.
    if min(own.min(), real.min()) > 0 and np.log(own / real).std() < np.log(own).std() / 2:
        growth = _rebuilt(own / real, origin[first:] - first) / (own / real) * (closes / real)
        return np.append(values[:first], own * growth)
    return np.append(values[:first], _rebuilt(own, origin[first:] - first))


def _stays(values: np.ndarray) -> bool:
    """Rebuilt, flags and figures that seldom change would take values that they never have."""
    return len(np.unique(values)) <= FEW_VALUES or 2 * int(np.count_nonzero(np.diff(values))) < len(values)


def _rebuilt(values: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The same first-order autoregression, of the logs if any, with its residuals in another order."""
    is_positive = values.min() > 0
    series = np.log(values) if is_positive else values
    before, now = series[:-1] - series[:-1].mean(), series[1:] - series[1:].mean()
    pull = min(1 - (before * now).sum() / (before * before).sum(), 1)
    if pull * len(series) < LEAST_PULL:
        pull = 0
    surprises = np.append(0, now - (1 - pull) * before)
    # As a difference from the real series, which so stays exactly as it was until the first bar that moves.
    news = pd.Series(np.append(0, surprises[origin] - surprises))
    change = (news.ewm(alpha=pull, adjust=False).mean() / pull if pull else news.cumsum()).to_numpy()[1:]
    return values * np.exp(change) if is_positive else values + change
