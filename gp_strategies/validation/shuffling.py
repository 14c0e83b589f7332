"""Markets with their bars in another order, in which there is nothing to find."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.market.bar_size import usual_step
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices
from gp_strategies.validation.moved_series import moved_columns, moved_input


def shuffled(
    market: Market, after: int, block: int, rng: np.random.Generator, keep_clock: bool = True
) -> Market:
    """The market with the slots after `after` in another order, the same for every stock and input.

    With `keep_clock` a bar keeps its time of day, so each hour keeps its volatility, but also its drift.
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
    origin[after + 1 :] = after + 1 + _permutation(market.times, present, after, block, rng, keep_clock)
    moved = {}
    for source, slots in input_slots.items():
        own, shared = np.arange(len(slots)), np.flatnonzero(slots >= 0)
        own[shared] = shared[slots[shared].searchsorted(origin[slots[shared]])]
        moved[source] = moved_input(source, own)
    return Market(
        tuple(
            replace(
                _rebuilt(stock, slots.searchsorted(origin[slots])),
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
    keep_clock: bool,
) -> np.ndarray:
    """A slot moves only among those on which the same stocks and inputs have bars."""
    times = calendar[after + 1 :]
    # A block's slots draw one lot, and so stay together.
    if keep_clock:
        day, _ = pd.factorize(days := times.normalize())
        kind, clocks = pd.factorize(times - days, sort=True)
        # An intraday block is part of a day, or whole days.
        blocks = day // max(1, block // len(clocks)) * len(clocks) + kind // block
    else:
        # Blocks of one length could be whole days, which would keep the clock after all.
        kind, blocks = np.zeros(len(times), int), np.cumsum(rng.random(len(times)) < 1 / block)
    for slots in present:
        traded = np.zeros(len(calendar), bool)
        traded[slots] = True
        kind, _ = pd.factorize(2 * kind + traded[after + 1 :])
    blocks, distinct = pd.factorize(blocks)
    lots = rng.permutation(len(distinct))[blocks]
    source = np.empty(len(times), int)
    source[np.argsort(kind, kind="stable")] = np.lexsort((lots, kind))
    return source


def _rebuilt(stock: Prices, source: np.ndarray) -> Prices:
    """Each bar takes the gap, shape and volume of the bar in `source`, starting from the last close."""
    bars = stock.bars.to_numpy()
    opens, closes = bars[:, 0], bars[:, 3]
    before = np.append(opens[0], closes[:-1])
    # The scale is exactly 1 until the first bar that moves.
    scale = np.cumprod(np.append(before[0], closes[source[:-1]]) / before[source])
    moved = bars[source]
    moved[:, :4] *= scale[:, None]
    columns = moved_columns(stock, source, moved[:, 3])
    return replace(stock, bars=pd.DataFrame(moved, stock.times, stock.bars.columns), columns=columns)
