"""Markets with their bars in another order, in which there is nothing to find."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices


def shuffled(market: Market, after: int, block: int, rng: np.random.Generator) -> Market:
    """The market with the slots after `after` in another order, the same for every stock."""
    source = np.arange(len(market.times))
    source[after + 1 :] = after + 1 + _permutation(market, after, block, rng)
    return Market(
        tuple(
            _rebuilt(stock, slots.searchsorted(source[slots]))
            for stock, slots in zip(market.prices, market.slots)
        )
    )


def _permutation(market: Market, after: int, block: int, rng: np.random.Generator) -> np.ndarray:
    """A slot moves only among those with the same time of day, on which the same stocks traded."""
    times = market.times[after + 1 :]
    day, _ = pd.factorize(days := times.normalize())
    clock, clocks = pd.factorize(times - days, sort=True)
    kind = clock
    for slots in market.slots:
        traded = np.zeros(len(market.times), bool)
        traded[slots] = True
        kind, _ = pd.factorize(2 * kind + traded[after + 1 :])
    # A block's slots draw one lot, and so stay together. An intraday block is part of a day, or whole days.
    blocks, distinct = pd.factorize(day // max(1, block // len(clocks)) * len(clocks) + clock // block)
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
    return replace(stock, bars=pd.DataFrame(moved, stock.times, stock.bars.columns))
