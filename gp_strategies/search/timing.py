"""The timing fitness: the t-statistic of the bars that a rule is long against the others, after costs.

A bar's *gain* runs from its open to the next, over the volatility known before it, less the mean of all. Its
*edge* is that times the weight less the mean weight. The statistic is the sum of the edges, less the costs on
the same scale, over the root of their sum of squares.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gp_strategies.compiled import kernel
from gp_strategies.search.training import Training
from gp_strategies.trading.exits import BARS, DAILY, RULE
from gp_strategies.trading.ratios import returns_of
from gp_strategies.trading.tallying import LARGEST_GAIN, gain_until

VOLATILITY_SPAN = 30
TIE_BREAK = 0.01


class Gains(NamedTuple):
    """By symbol and slot, from the window's first. 0 where the symbol has no bar or hasn't joined."""

    gains: np.ndarray
    scales: np.ndarray  # the gain for each unit of price
    opens: np.ndarray
    next_opens: np.ndarray
    spans: np.ndarray  # for each symbol, the slots from its first gain to its last
    means: np.ndarray  # for each symbol, what was taken off its gains

    @classmethod
    def of(cls, training: Training) -> "Gains":
        market, first, last = training.features.market, training.first, training.last
        symbols = len(market.prices)
        found = cls(*np.zeros((4, symbols, last + 1 - first)), np.ones(symbols), np.zeros(symbols))  # type: ignore[call-arg]
        for symbol, joins in enumerate(training.joins):
            start, stop = market.bars(symbol, max(first, joins), last)
            if start < stop:
                slots = market.slots[symbol][start : stop + 1]
                closes, own = market.quotes.closes[slots, symbol], (symbol, slots[1:] - first)
                opens, scale = (
                    np.append(market.quotes.opens[slots[1:], symbol], closes[-1]),
                    _one_over_volatility(closes),
                )
                gain = (returns_of(opens) * scale).clip(-LARGEST_GAIN, LARGEST_GAIN)
                found.gains[own], found.scales[own] = gain - gain.mean(), scale / opens[:-1]
                found.opens[own], found.next_opens[own] = opens[:-1], opens[1:]
                found.spans[symbol], found.means[symbol] = slots[-1] + 1 - slots[1], gain.mean()
        return found


def timing_score(
    total: np.ndarray,
    squares: np.ndarray,
    drift: np.ndarray,
    own_squares: np.ndarray,
    repeats: np.ndarray,
    sides: str,
) -> np.ndarray:
    """`total` and `squares` are of the edges, `own_squares` of the rule's gains, and `drift` is what the
    means took. A rule that `repeats` trades some symbol twice. Any other scores 0: one that enters and never
    leaves would be paid only for where the window began.

    Long or short, and long or flat, time the market equally well. So a search that may go short also asks for
    the t-statistic of the gains against staying flat, and the lower of the two counts.
    """
    timing = np.where(repeats, _t_statistic(total, squares), 0)
    if sides == "long":
        return timing
    surplus = np.where(timing, _t_statistic(total + drift, own_squares) - timing, 0)
    return timing + np.where(surplus < 0, surplus, TIE_BREAK * surplus)


def _t_statistic(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    varies = squares > 1e-9
    return np.where(varies, total, 0) / np.sqrt(np.where(varies, squares, 1))


def _one_over_volatility(closes: np.ndarray) -> np.ndarray:
    """As known at each close but the last."""
    squares = returns_of(closes) ** 2
    recent = pd.Series(squares, copy=False).ewm(span=VOLATILITY_SPAN).mean().to_numpy()
    # The floor keeps a quiet stretch from magnifying the move that ends it.
    variance = np.maximum(recent, squares.cumsum() / np.arange(1, len(squares) + 1) / 16)
    if not variance[-1]:
        return np.zeros(len(squares))
    # The first bars' estimates rest on too few returns, so they borrow a later one from the same window.
    settled = max(min(VOLATILITY_SPAN // 2, len(variance) - 1), int((variance > 0).argmax()))
    return 1 / np.sqrt(np.append(np.full(settled + 1, variance[settled]), variance[settled:-1]))


@kernel(allocates=True)
def sum_edges(
    fills: np.ndarray, first: int, market: Gains, is_sized_by_risk: bool
) -> tuple[float, float, float, float]:
    """What `timing_score` needs of an account's fills.

    Edges are added up by date before they are squared: symbols that move together are not separate evidence.
    """
    symbols, slots = market.gains.shape
    own, costs = np.zeros(slots), 0.0
    since, sides, exposure = np.zeros(symbols, np.int64), np.zeros(symbols), np.zeros(symbols)
    for fill in fills:
        symbol, slot, side = fill.symbol, fill.slot - first, sides[fill.symbol]
        for bar in range(since[symbol], slot):
            own[bar] += side * market.gains[symbol, bar]
        exposure[symbol] += side * (slot - since[symbol])
        is_at_open = (
            fill.price == market.opens[symbol, slot] and fill.reason != DAILY and since[symbol] != slot
        )
        if fill.reason != RULE and fill.reason != BARS and not is_at_open:
            whole = market.gains[symbol, slot]
            own[slot] += side * gain_until(
                fill.price, whole, market.next_opens[symbol, slot], market.scales[symbol, slot]
            )
            exposure[symbol] += side
        # Gains are over their volatility already, so a weight that is too must not count that twice.
        per_weight = market.scales[symbol, slot] * market.opens[symbol, slot] if is_sized_by_risk else 1.0
        since[symbol], sides[symbol] = slot, fill.weight / per_weight if per_weight else 0.0
        stake = max(abs(fill.held), abs(fill.held - fill.shares))
        costs += (
            (fill.cost + fill.interest)
            / stake
            * market.scales[symbol, slot]
            * max(abs(side), abs(sides[symbol]))
        )
    edges, drift = np.zeros(slots), 0.0
    for symbol in range(symbols):
        exposure[symbol] += sides[symbol] * (slots - since[symbol])
        drift += exposure[symbol] * market.means[symbol]
        for bar in range(slots):
            own[bar] += sides[symbol] * market.gains[symbol, bar] if bar >= since[symbol] else 0.0
            edges[bar] -= exposure[symbol] / market.spans[symbol] * market.gains[symbol, bar]
    edges += own
    return edges.sum() - costs, (edges * edges).sum(), drift, (own * own).sum()
