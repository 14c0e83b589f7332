"""The timing fitness: the t-statistic of the bars that a rule is long against the others, after costs.

A bar's *gain* runs from its open to the next, over the volatility known before it, less the mean of all. Its
*edge* is that times the position less the mean position. The statistic is the sum of the edges, less the
costs on the same scale, over the root of their sum of squares.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gp_strategies.compiled import kernel
from gp_strategies.search.training import Training
from gp_strategies.trading.ratios import returns_of

VOLATILITY_SPAN = 30
LARGEST_GAIN = 2  # in standard deviations: a few wild bars would otherwise decide the fitness


class Gains(NamedTuple):
    """By symbol and slot, from the window's first. 0 where the symbol has no bar or hasn't joined."""

    gains: np.ndarray
    scales: np.ndarray  # the gain for each unit of price
    spans: np.ndarray  # for each symbol, the slots from its first gain to its last

    @classmethod
    def of(cls, training: Training) -> "Gains":
        market, first, last = training.features.market, training.first, training.last
        gains, scales = np.zeros((2, len(market.prices), last + 1 - first))
        spans = np.ones(len(market.prices))
        for symbol, joins in enumerate(training.joins):
            start, stop = market.bars(symbol, max(first, joins), last)
            if start < stop:
                slots = market.slots[symbol][start : stop + 1]
                opens, closes = market.quotes.opens[slots[1:], symbol], market.quotes.closes[slots, symbol]
                scale = _one_over_volatility(closes)
                gain = (returns_of(np.append(opens, closes[-1])) * scale).clip(-LARGEST_GAIN, LARGEST_GAIN)
                gains[symbol, slots[1:] - first], scales[symbol, slots[1:] - first] = (
                    gain - gain.mean(),
                    scale / opens,
                )
                spans[symbol] = slots[-1] + 1 - slots[1]
        return cls(gains, scales, spans)


def t_statistic(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    varies = squares > 1e-9
    return np.where(varies, total, 0) / np.sqrt(np.where(varies, squares, 1))


def _one_over_volatility(closes: np.ndarray) -> np.ndarray:
    """As known at each close but the last."""
    squares = pd.Series(returns_of(closes) ** 2)
    # The floor keeps a quiet stretch from magnifying the move that ends it.
    variance = np.fmax(squares.ewm(span=VOLATILITY_SPAN).mean(), squares.expanding().mean() / 16)
    # The first bars' estimates rest on too few returns, so they borrow a later one from the same window.
    settled = variance.iloc[min(VOLATILITY_SPAN // 2, len(variance) - 1) :]
    return np.nan_to_num(
        settled.where(settled > 0).reindex(range(-1, len(variance) - 1)).bfill().to_numpy() ** -0.5
    )


@kernel(allocates=True)
def sum_edges(fills: np.ndarray, first: int, market: Gains) -> tuple[float, float]:
    """An account's edges less its costs, and their squares.

    They are added up by date before they are squared: symbols that move together are not separate evidence.
    """
    gains, scales, spans = market
    symbols, slots = gains.shape
    edges, since, bars_long, costs = np.zeros(slots), np.full(symbols, slots), np.zeros(symbols), 0.0
    for fill in fills:
        symbol, slot, before = fill.symbol, fill.slot - first, fill.held - fill.shares
        costs += fill.cost / max(fill.held, before) * scales[symbol, slot]
        if not before:
            since[symbol] = slot
        elif not fill.held:
            edges[since[symbol] : slot] += gains[symbol, since[symbol] : slot]
            bars_long[symbol] += slot - since[symbol]
            since[symbol] = slots
    for symbol in range(symbols):
        edges[since[symbol] :] += gains[symbol, since[symbol] :]
        edges -= (bars_long[symbol] + slots - since[symbol]) / spans[symbol] * gains[symbol]
    return edges.sum() - costs, (edges * edges).sum()
