"""Adjusting prices for splits and dividends."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.market.cells import refuse
from gp_strategies.market.notes import count, some_of
from gp_strategies.market.prices import Prices, bars_before, bars_table
from gp_strategies.market.splits import large_gaps, overnight_gaps

# How far a known split's gap may be from its ratio: the stock also moves that night.
MAX_OWN_MOVE = 1.25


def adjusted_by_file(bars: pd.DataFrame, rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """`bars` scaled by the adjusted close or the split column in `rows`."""
    if "adj_close" in rows:
        return _by_adjusted_close(bars, rows["adj_close"], notes)
    return _by_split_column(bars, rows["split"].to_numpy(), notes) if "split" in rows else bars


def adjusted_by_settings(prices: Prices, data: Data) -> Prices:
    """Applies `data.splits` and `data.gaps`, once the prices have the symbol that the user will see."""
    if not data.adjust:
        return prices
    bars, notes = prices.ohlcv, list(prices.notes)
    for date, ratio in data.splits_of(prices.symbol).items():
        bar = bars_before(prices.times, date)
        if ratio == 1:
            continue
        if 0 < bar < len(bars) and _shows(overnight_gaps(bars)[bar], ratio):
            bars = _split(bars, np.where(np.arange(len(bars)) == bar, ratio, 1))
            notes.append(f"Adjusted for a split of {ratio:g} on {date}, from data.splits.")
        else:
            notes.append(f"Left out the split of {ratio:g} on {date} in data.splits: there is no such gap.")
    prices = replace(prices, bars=bars, notes=tuple(notes))
    return _without_large_gaps(prices, data) if data.gaps == "skip" else prices


def _without_large_gaps(prices: Prices, data: Data) -> Prices:
    gaps, skipped, notes = overnight_gaps(prices.ohlcv), large_gaps(prices, data), list(prices.notes)
    if prices.suspect_last_bar:  # Skipping its gap would hide the doubt.
        skipped[-1] = False
    nights = [f"{1 / gaps[bar] - 1:+.0%} on {prices.stamp(int(bar))}" for bar in np.flatnonzero(skipped)]
    count(notes, f"Skipped {{}}, as data.gaps asks: {some_of(nights)}.", len(nights), "overnight gap")
    return replace(prices, bars=_split(prices.ohlcv, np.where(skipped, gaps, 1)), notes=tuple(notes))


def _by_adjusted_close(bars: pd.DataFrame, adj_close: pd.Series, notes: list[str]) -> pd.DataFrame:
    refuse(
        adj_close <= 0,
        adj_close,
        "is an adjusted close at or below 0. Correct or delete the row, or set data.adjust = false.",
    )
    factor = (adj_close / bars["Close"].to_numpy()).ffill().bfill().to_numpy()
    count(notes, "Scaled the prices of {} by the adjusted close.", np.count_nonzero(factor != 1))
    count(notes, "Used the neighbouring adjustment for {} with no adjusted close.", adj_close.isna().sum())
    return _scaled(bars, factor, 1)


def _by_split_column(bars: pd.DataFrame, column: np.ndarray, notes: list[str]) -> pd.DataFrame:
    ratios = np.where(column > 0, column, 1)
    shown = _shows(overnight_gaps(bars), ratios)
    # An ordinary night can mimic a small ratio, so those follow the verdict on the large ones.
    large = np.abs(np.log(ratios)) >= np.log(MAX_OWN_MOVE)
    if (large & ~shown).any():
        shown &= large
    count(notes, "Adjusted for {} in the split column.", np.count_nonzero(shown), "split")
    count(notes, "Left out {} that the prices don't show.", np.count_nonzero(ratios[~shown] != 1), "split")
    return _split(bars, np.where(shown, ratios, 1))


def _split(bars: pd.DataFrame, ratios: np.ndarray) -> pd.DataFrame:
    later_splits = np.cumprod(np.append(ratios[1:], 1)[::-1])[::-1]
    return _scaled(bars, 1 / later_splits, later_splits)


def _scaled(bars: pd.DataFrame, prices: np.ndarray, volume: np.ndarray | int) -> pd.DataFrame:
    arrays = bars.to_numpy().T.copy()
    arrays[:4] *= prices
    arrays[4] *= volume
    return bars_table(arrays, bars.index)


def _shows(gap: np.ndarray, ratio: np.ndarray | float) -> np.ndarray:
    miss = np.abs(np.log(gap / ratio))
    return (miss < np.abs(np.log(gap))) & (miss < np.log(MAX_OWN_MOVE))
