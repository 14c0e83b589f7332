"""The account's shortcut for one symbol that is never resized: it visits only the ends of each trade.

A search scores a whole generation with it in one call. The tests hold it to the same trades as the account's.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gp_strategies.compiled import kernel
from gp_strategies.features.bits import pack
from gp_strategies.market.market import Market
from gp_strategies.rules.deciding import NONE, Workspace, evaluate
from gp_strategies.rules.opcodes import Trees
from gp_strategies.trading.costs import Costs, affordable_shares, cost_a_share
from gp_strategies.trading.orders import is_set

ONE, TOP_BIT = np.uint64(1), np.uint64(63)
# What to work out beside each rule's growth and trades.
GROWTH, MOMENTS, TIMING, RETURNS = range(4)
# All that a trade needs of a bar, in one cache line. `total` and `squares` are running sums: of the symbol's
# returns up to the bar's close for MOMENTS, and of its gains before the bar's open for TIMING.
BAR = np.dtype([(name, "f8") for name in ("open", "close", "total", "squares", "scale")])
# `total` and `squares` are of the account's returns, or of its gains.
TALLY = np.dtype([(name, "f8") for name in ("growth", "trades", "total", "squares", "bars_long")])


class Stretch(NamedTuple):
    """A window's bars, from the start of its first word. A last `BAR` beyond them opens at the last close."""

    first: int
    live: np.ndarray  # bits: the closes that decide
    waiting: np.ndarray  # bits: the closes after which nothing fills
    inside: np.ndarray  # bits: the closes before the last, after which every trade ends
    bars: np.ndarray
    closes: np.ndarray

    @classmethod
    def of(cls, market: Market, first: int, last: int, ready: int) -> "Stretch":
        base, quotes = first - first % 64, market.quotes
        closes, bars = quotes.closes[base : last + 1, 0].copy(), np.zeros(last + 2 - base, BAR)
        bars["open"], bars["close"][:-1] = np.append(quotes.opens[base : last + 1, 0], closes[-1]), closes
        live = np.zeros(len(closes), bool)
        live[max(first, ready) - base : -1] = True
        # Inverted after packing, so that nothing fills in the padding after the last bar either.
        waiting = ~pack(np.append(quotes.tradable[base + 1 : last + 1, 0], False))
        return cls(
            first - base, pack(live), waiting, pack(np.arange(len(closes)) < last - base), bars, closes
        )


def tally(
    trees: Trees, space: Workspace, stretch: Stretch, costs: Costs, wants: int, returns: np.ndarray
) -> np.ndarray:
    """For RETURNS, each rule's go in its row of `returns`, which starts at the stretch's first bar."""
    tallies = np.empty(len(trees.ends), TALLY)
    _tally(trees, space, stretch, costs, wants, returns, tallies)
    return tallies


@kernel(fastmath={"contract"})
def _tally(
    trees: Trees,
    space: Workspace,
    stretch: Stretch,
    costs: Costs,
    wants: int,
    returns: np.ndarray,
    tallies: np.ndarray,
) -> None:
    for rule in range(len(trees.ends)):
        evaluate(trees.opcodes, trees.ends[rule - 1] if rule else 0, trees.ends[rule], space)
        enters, leaves = space.rows[space.stack[0]], space.rows[space.stack[1]]
        sums = (costs.cash, 0.0, 0.0, 0.0, 0.0)
        wanted = held = entry = NONE
        for word in range(len(stretch.live)):
            enter, waiting = enters[word] & stretch.live[word], stretch.waiting[word]
            after = _carried(enter, ~(enter | leaves[word] & stretch.live[word]), wanted)
            wanted = after >> TOP_BIT
            if waiting:
                after = _carried(after & ~waiting, waiting, held) & stretch.inside[word]
            held, flips = after >> TOP_BIT, after ^ (after << ONE | held)
            while flips:
                bar = np.uint64(64 * word + 1) + trailing_zeros(flips)  # type: ignore[call-arg]
                flips &= flips - ONE
                if entry:
                    sums = _with_trade(sums, entry, bar, enters, stretch, costs, wants, returns, rule)
                entry = NONE if entry else bar
        result = tallies[rule]
        cash, result.trades, result.total, result.squares, result.bars_long = sums
        result.growth = cash / costs.cash


@kernel(inline="always")
def _with_trade(
    sums: tuple,
    entry: Any,
    exit: Any,
    enters: np.ndarray,
    stretch: Stretch,
    costs: Costs,
    wants: int,
    returns: np.ndarray,
    rule: int,
) -> tuple:
    """The cash and the tally's sums after one more trade. An entry that it can't pay for is tried later."""
    (before, trades, total, squares, bars_long), bars, closes = sums, stretch.bars, stretch.closes
    shares = price = 0.0
    while entry < exit:
        price = bars[entry].open + cost_a_share(bars[entry].open, costs)
        shares = affordable_shares(before - costs.fixed_fee, price, costs)
        if shares > 0:
            break
        entry = np.uint64(_next_try(enters, stretch.waiting, np.int64(entry), np.int64(exit)))
    if entry >= exit:
        return sums
    is_closed = exit < len(closes)
    exit_cost = cost_a_share(bars[exit].open, costs) if is_closed else 0.0
    fixed_fees = 2 * costs.fixed_fee if is_closed else costs.fixed_fee
    cash = before - fixed_fees + shares * (bars[exit].open - exit_cost - price)
    if wants == TIMING:
        fixed = costs.fixed_fee / shares if costs.fixed_fee else 0.0
        paid = (price - bars[entry].open + fixed) * bars[entry].scale + (exit_cost + fixed) * bars[exit].scale
        total += bars[exit].total - bars[entry].total - paid
        squares += bars[exit].squares - bars[entry].squares
        bars_long += np.int64(exit - entry)
    elif wants != GROWTH:
        last, left = exit - ONE, before - costs.fixed_fee - shares * price if costs.whole_shares else 0.0
        opening = (left + shares * bars[entry].close) / before - 1
        closing = cash / (left + shares * bars[last].close) - 1
        if wants == RETURNS:
            returns[rule, entry], returns[rule, exit] = opening, closing
            for bar in range(entry, last):
                returns[rule, bar + ONE] = _change(closes, bar, left / shares)
        # Fully invested, the account's returns are the symbol's.
        inside = bars[last].total - bars[entry].total, bars[last].squares - bars[entry].squares
        if left and wants == MOMENTS:
            inside = _moments(closes, entry, last, left / shares)
        total += opening + closing + inside[0]
        squares += opening * opening + closing * closing + inside[1]
    return cash, trades + 1, total, squares, bars_long


@kernel()
def _carried(enter: int, keep: int, before: int) -> int:
    """An addition's carry starts at an enter bit and runs through keep bits, just as a position does."""
    return enter | keep & (((enter | keep) + enter + before) ^ keep)


@kernel()
def _next_try(enter: np.ndarray, waiting: np.ndarray, close: int, exit: int) -> int:
    """The bar on which the next enter from `close` on would fill, or one at or after `exit`."""
    while close < exit and not is_set(enter, close):
        close += 1
    while close < exit and is_set(waiting, close):
        close += 1
    return close + 1


@kernel()
def _change(closes: np.ndarray, bar: int, idle: float) -> float:
    """The account's return from a close to the next, with `idle` cash for each share."""
    return (closes[bar + ONE] - closes[bar]) / (closes[bar] + idle)


@kernel(fastmath={"reassoc"})
def _moments(closes: np.ndarray, first: int, last: int, idle: float) -> tuple[float, float]:
    total = squares = 0.0
    for bar in range(first, last):
        change = _change(closes, bar, idle)
        total += change
        squares += change * change
    return total, squares
