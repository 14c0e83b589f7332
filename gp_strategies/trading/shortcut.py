"""The account's shortcut for one symbol that is all in or out: it visits only the ends of each trade.

A search scores a whole generation with it in one call. The tests hold it to the same trades as the account's.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.lib.stride_tricks import sliding_window_view

from gp_strategies.compiled import kernel
from gp_strategies.features.bits import pack
from gp_strategies.market.market import Market
from gp_strategies.rules.deciding import ALL, NONE, Workspace, evaluate
from gp_strategies.rules.opcodes import NO_VALUE, Trees
from gp_strategies.trading.costs import Costs
from gp_strategies.trading.exits import BARS, DAILY, RULE, Ranges, levels, reached
from gp_strategies.trading.tallying import BAR, ONE, TALLY, TOP_BIT, Stretch, next_bit, next_entry, with_trade

SAFE_WORDS = 16
NEAR = 1e-9  # wider than any tie with a level


class Guards(NamedTuple):
    """The exits of a generation's trees."""

    fixed: np.ndarray  # a plan
    genes: np.ndarray  # by opcode, the limit that a gene puts in its place in the plan
    ranges: Ranges  # from the stretch's first bar


def stretch_of(market: Market, first: int, last: int, ready: int) -> Stretch:
    base, quotes = first - first % 64, market.quotes
    closes, bars = quotes.closes[base : last + 1, 0].copy(), np.zeros(last + 2 - base, BAR)
    bars["open"], bars["close"][:-1] = np.append(quotes.opens[base : last + 1, 0], closes[-1]), closes
    inside = np.arange(base, last + 1) < last
    live = inside & (np.arange(base, last + 1) >= max(first, ready))
    # Inverted after packing, so that nothing fills in the padding after the last bar either.
    waiting = ~pack(np.append(quotes.tradable[base + 1 : last + 1, 0], False))
    words = np.arange(0, len(closes), 64)
    peaks, doubles = np.maximum.reduceat(closes, words), 2 * np.minimum.reduceat(bars["open"][:-1], words)
    ahead = sliding_window_view(np.append(peaks, np.full(SAFE_WORDS, np.inf)), SAFE_WORDS + 1)
    is_near = np.append(ahead[:, :-1] >= doubles[:, None], np.ones((len(words), 1), bool), axis=1)
    safe_until = (words + 64 * is_near.argmax(axis=1)).astype(np.uint64)
    return Stretch(first - base, pack(live), waiting, pack(inside), bars, closes, safe_until)


def tally(
    trees: Trees,
    space: Workspace,
    stretch: Stretch,
    guards: Guards | None,
    costs: Costs,
    wants: int,
    returns: np.ndarray,
) -> np.ndarray:
    """For RETURNS, each rule's go in its row of `returns`, which starts at the stretch's first bar."""
    tallies = np.empty(len(trees.ends), TALLY)
    _tally(trees, space, stretch, guards, guards and guards.fixed.copy(), costs, wants, returns, tallies)
    return tallies


@kernel(fastmath={"contract"})
def _tally(
    trees: Trees,
    space: Workspace,
    stretch: Stretch,
    guards: Any,
    plan: Any,
    costs: Costs,
    wants: int,
    returns: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """Without `guards`, numba compiles none of the code for exits."""
    for rule in range(len(trees.ends)):
        start, stop = trees.ends[rule - 1] if rule else 0, trees.ends[rule]
        evaluate(trees.opcodes, start, stop, space)
        if guards is not None:
            _read_genes(trees.opcodes[start:stop], space.meanings, guards, plan)
        rows, planes = space.rows, space.stack
        goes_short, sums = planes[2] != space.predicates, (costs.cash, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, NONE)
        wants_long = wants_short = was_long = was_short = short = entry = NONE
        side = 0
        for word in range(len(stretch.live)):
            live = stretch.live[word]
            buys, shorts = rows[planes[0], word] & live, rows[planes[2], word] & live
            long, wants_long = _held(
                buys, shorts | rows[planes[1], word] & live, wants_long, was_long, stretch, word
            )
            was_long, flips = long >> TOP_BIT, long ^ (long << ONE | was_long)
            if goes_short:
                short, wants_short = _held(
                    shorts, buys | rows[planes[3], word] & live, wants_short, was_short, stretch, word
                )
                was_short, flips = short >> TOP_BIT, flips | short ^ (short << ONE | was_short)
            while flips:
                place: Any = trailing_zeros(flips)  # type: ignore[call-arg]
                flips, bar = flips & flips - ONE, np.uint64(64 * word + 1) + place
                while side:
                    enters = rows[planes[1 - side]]
                    exit, price, reason = bar, stretch.bars[bar].open, RULE
                    if guards is not None:
                        exit, price, reason = _first_exit(side, entry, bar, stretch, plan, guards.ranges)
                    is_later = reason != RULE and (
                        reason == DAILY or exit == entry or price != stretch.bars[exit].open
                    )
                    sums = with_trade(
                        sums, side, entry, exit, price, is_later, enters, stretch, costs, wants, returns, rule
                    )
                    if reason != RULE:  # But for a daily exit, the word must first be left unsaid.
                        entry = next_entry(
                            enters,
                            stretch,
                            exit if reason == DAILY else next_bit(enters, exit - ONE, bar, ALL) + ONE,
                            bar,
                        )
                    side = side if reason != RULE and entry < bar else 0
                side, entry = np.int64(long >> place & ONE) - np.int64(short >> place & ONE), bar
        result = tallies[rule]
        cash, result.trades, result.total, result.squares, result.signed_squares, result.exposure, _, _ = sums
        result.growth = cash / costs.cash


@kernel(inline="always")
def _held(enter: Any, leave: Any, wanted: Any, held: Any, stretch: Stretch, word: int) -> tuple:
    """For one side: the closes after whose next open it is held, and whether the word's last close wants
    it.
    """
    after, waiting = _carried(enter, ~(enter | leave), wanted), stretch.waiting[word]
    if waiting:
        return _carried(after & ~waiting, waiting, held) & stretch.inside[word], after >> TOP_BIT
    return after, after >> TOP_BIT


@kernel()
def _carried(enter: Any, keep: Any, before: Any) -> Any:
    """An addition's carry starts at an enter bit and runs through keep bits, just as a position does."""
    return enter | keep & (((enter | keep) + enter + before) ^ keep)


@kernel()
def _read_genes(opcodes: np.ndarray, meanings: np.ndarray, guards: Guards, plan: np.ndarray) -> None:
    for place in range(len(plan)):
        plan[place] = guards.fixed[place]
    for opcode in opcodes:
        if meanings[opcode].holds_genes and meanings[opcode].exit != NO_VALUE:
            plan[meanings[opcode].exit] = guards.genes[opcode]


@kernel(inline="always")
def _first_exit(side: int, entry: Any, end: Any, stretch: Stretch, plan: np.ndarray, ranges: Ranges) -> tuple:
    """The bar, price and reason of a trade's exit, if the rule itself ends it at the open of `end`."""
    bars, stop = stretch.bars, end
    if plan[BARS].size < end - entry:
        stop = min(next_bit(stretch.waiting, entry + np.uint64(plan[BARS].size) - ONE, end, ALL) + ONE, end)
    best, is_daily = bars[entry].open, plan[DAILY].size < np.inf
    at = levels(plan, ranges, 0, side, np.int64(entry), best, best)
    is_trailing = at[1] > -np.inf
    bar = entry if is_daily or is_trailing or at[0] > -np.inf or at[2] < np.inf else stop
    while bar < stop:
        # Most bars reach no level and make no new best, and this tight loop passes over those.
        below, above = max(at[0], at[1]), min(at[2], side * best if is_trailing else np.inf)
        below, above = (below, above) if side > 0 else (-above, -below)
        below, above = (np.inf, 0.0) if is_daily else (below + NEAR * abs(best), above - NEAR * abs(best))
        while bar + ONE < stop and ranges.lows[bar, 0] > below and ranges.highs[bar, 0] < above:
            bar += ONE
        reason, price = reached(at, side, bars[bar].open, ranges.highs[bar, 0], ranges.lows[bar, 0])
        if reason != RULE:
            return bar, price, reason
        if is_daily and ranges.ends_day[bar, 0]:
            return bar, bars[bar].close, DAILY
        if is_trailing:
            best = side * max(side * best, side * bars[bar].close)
            at = levels(plan, ranges, 0, side, np.int64(entry), bars[entry].open, best)
        bar += ONE
    return stop, bars[stop].open, BARS if stop < end else RULE
