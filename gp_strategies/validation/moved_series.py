"""Columns and inputs in a shuffled market.

A series that wanders as a price does is rebuilt from its changes, each moved with its bar, so that it still
goes with the market. Any other stays in place, which keeps its level and its values. Neither foretells a bar.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gp_strategies.market.further_columns import Columns, Parsed
from gp_strategies.market.inputs import Input
from gp_strategies.market.prices import Prices, bars_table

FEW_VALUES = 20
# Dickey and Fuller's 5% bound: a series with less pull to its mean, over all bars, is a random walk.
LEAST_PULL = 14


def moved_input(source: Input, origin: np.ndarray) -> Input:
    """Each bar takes the change, shape and volume of the bar in `origin`."""
    prices = source.prices
    bars = prices.arrays.T
    if not _wanders(bars[:, 3]):
        return source
    moved, closes = bars[origin], _rebuilt(bars[:, 3], origin)
    if bars[:, 3].min() > 0:
        moved[:, :4] *= (closes / moved[:, 3])[:, None]
    else:
        moved[:, :4] += (closes - moved[:, 3])[:, None]
    frame, columns = (
        bars_table(moved.T, prices.times),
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
    if (origin[:first] != np.arange(first)).any() or not len(own):
        return values
    # A column at the level of the price, such as an average or a target, must follow the new price.
    if min(own.min(), real.min()) > 0 and np.log(own / real).std() < np.log(own).std() / 2:
        growth = _rebuilt(own / real, origin[first:] - first) / (own / real) * (closes / real)
        return np.append(values[:first], own * growth)
    return np.append(values[:first], _rebuilt(own, origin[first:] - first))


def _wanders(values: np.ndarray) -> bool:
    """Flags and figures that seldom change don't count: rebuilt, they would take values they never have."""
    if len(np.unique(values)) <= FEW_VALUES or 2 * np.count_nonzero(np.diff(values)) < len(values):
        return False
    series = np.log(values) if values.min() > 0 else values
    distance = series[:-1] - series[:-1].mean()
    pull = -(distance * np.diff(series)).sum() / (distance * distance).sum()
    return bool(pull * len(series) < LEAST_PULL)


def _rebuilt(values: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """A wandering series with its changes in another order, in percent if it is positive."""
    if not _wanders(values):
        return values
    is_positive = values.min() > 0
    changes = np.append(0, np.diff(np.log(values) if is_positive else values))
    # As a difference from the real series, which so stays exactly as it was until the first bar that moves.
    apart = np.cumsum(changes[origin] - changes)
    return values * np.exp(apart) if is_positive else values + apart
