"""Markets with their bars in another order, in which there is nothing to find."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.market.bar_size import usual_step
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices, bars_table
from gp_strategies.validation.moved_series import moved_columns, moved_input


def shuffled(
    market: Market, after: int, block: int, rng: np.random.Generator, mirror: bool = False
) -> Market:
    """The market with the slots after `after` in another order, the same for every stock and input.

    A bar keeps its time of day, so each hour keeps its volatility, but also its drift. With `mirror`, half
    of the bars are turned upside down, which ends that drift.
    """
    inputs = dict.fromkeys(source for stock in market.prices for source in stock.inputs)
    # An input with bars of another size has no bar to go with each slot, and stays in place.
    input_slots = {
        source: market.times.get_indexer(source.stamps)
        for source in inputs
        if 2 / 3 <= source.step / usual_step(market.times) <= 3 / 2
    }
    present = [*market.slots, *(slots[slots >= 0] for slots in input_slots.values())]
    origin = np.arange(len(market.times))
    origin[after + 1 :] = after + 1 + _permutation(market.times, present, after, block, rng)
    signs = np.where(np.arange(len(origin)) > after, rng.choice([-1, 1], len(origin)), 0) if mirror else None
    moved = {}
    for source, slots in input_slots.items():
        own, shared = np.arange(len(slots)), np.flatnonzero(slots >= 0)
        own[shared] = shared[slots[shared].searchsorted(origin[slots[shared]])]
        moved[source] = moved_input(source, own)
    return Market(
        tuple(
            replace(
                _rebuilt(stock, slots.searchsorted(origin[slots]), None if signs is None else signs[slots]),
                inputs=tuple(moved.get(source, source) for source in stock.inputs),
            )
            for stock, slots in zip(market.prices, market.slots)
        )
    )


def _permutation(
    calendar: pd.DatetimeIndex,
    present: Sequence[np.ndarray],
    after: int,
    block: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """A slot moves only among those on which the same stocks and inputs have bars."""
    times = calendar[after + 1 :]
    # A block's slots draw one lot, and so stay together.
    day, _ = pd.factorize(days := times.normalize())
    kind, clocks = pd.factorize(times - days, sort=True)
    # An intraday block is part of a day, or whole days.
    blocks = day // max(1, block // len(clocks)) * len(clocks) + kind // block
    for slots in present:
        traded = np.zeros(len(calendar), bool)
        traded[slots] = True
        kind, _ = pd.factorize(2 * kind + traded[after + 1 :])
    blocks, distinct = pd.factorize(blocks)
    lots = rng.permutation(len(distinct))[blocks]
    source = np.empty(len(times), int)
    source[np.argsort(kind, kind="stable")] = np.lexsort((lots, kind))
    return source


def _rebuilt(stock: Prices, source: np.ndarray, signs: np.ndarray | None) -> Prices:
    """Each bar takes the gap, shape and volume of the bar in `source`, starting from the last close."""
    bars = stock.arrays.T
    opens, closes = bars[:, 0], bars[:, 3]
    before = np.append(opens[0], closes[:-1])
    # The scale is exactly 1 until the first bar that moves.
    scale = np.cumprod(np.append(before[0], closes[source[:-1]]) / before[source])
    moved = bars[source]
    moved[:, :4] *= scale[:, None]
    if signs is not None:
        moved[signs != 0, :4] = _mirrored(moved[:, :4], signs)
    columns = moved_columns(stock, source, moved[:, 3])
    return replace(stock, bars=bars_table(moved.T, stock.times), columns=columns)


def _mirrored(bars: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The last bars, which have a sign, with those of -1 upside down. They still end on the same close."""
    opens, highs, lows, closes = np.log(bars).T
    before, own = np.append(opens[0], closes[:-1]), signs != 0
    moves = np.array([opens - before, closes - opens])[:, own]
    wicks = np.array([highs - np.maximum(opens, closes), np.minimum(opens, closes) - lows])[:, own]
    above, below = np.where(signs[own] > 0, wicks, wicks[::-1])
    # The return that mirroring took goes back in proportion to each move, so that a halt stays one.
    lost, size = (moves * (1 - signs[own])).sum(), np.abs(moves)
    gaps, bodies = moves * signs[own] + lost * size / (size.sum() or 1)
    closes = before[own][:1] + np.cumsum(gaps + bodies)
    opens = closes - bodies
    return np.exp([opens, np.maximum(opens, closes) + above, np.minimum(opens, closes) - below, closes]).T
