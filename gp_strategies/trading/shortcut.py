"""The account's shortcut for one symbol that is all in or out: it visits only the ends of each trade.

A search scores a whole generation with it in one call. The tests hold it to the same trades as the account's.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.lib.stride_tricks import sliding_window_view

from gp_strategies.compiled import kernel
from gp_strategies.features.bits import pack
from gp_strategies.market.market import Market
from gp_strategies.rules.deciding import ALL, NONE, ONE, Workspace, evaluate
from gp_strategies.rules.opcodes import Trees
from gp_strategies.trading.costs import Costs
from gp_strategies.trading.exits import DAILY, RULE
from gp_strategies.trading.guards import Guards, first_exit, read_genes
from gp_strategies.trading.tallying import (
    BAR,
    SIX,
    TALLY,
    TOP_BIT,
    Stretch,
    next_bit,
    next_entry,
    paid_entry,
    store,
    sums_in,
    with_trade,
)

SAFE_WORDS = 16
# A long window doesn't fit in the processor's cache, so a group of rules trades one block of words at a time.
GROUP, BLOCK = 64, np.uint64(128)


def stretch_of(market: Market, first: int, last: int, ready: int, may_short: bool) -> Stretch:
    base, quotes = first - first % 64, market.quotes
    closes, bars = quotes.closes[base : last + 1, 0], np.zeros(last + 2 - base, BAR)
    opens = np.append(quotes.opens[base : last + 1, 0], closes[-1])
    bars["open"], bars["close"][:-1] = opens, closes
    live, inside, fills = flags = np.zeros((3, len(closes)), bool)
    live[max(first, ready) - base : -1] = inside[:-1] = True
    fills[:-1] = quotes.tradable[base + 1 : last + 1, 0]
    live, inside, fills = pack(flags)
    safe_until = _safe_until(opens[:-1], closes) if may_short else np.zeros(len(live), np.uint64)
    enters = np.empty((GROUP if len(live) > BLOCK else 1, 2, len(live)), np.uint64)
    # Inverted after packing, so that nothing fills in the padding after the last bar either.
    return Stretch(first - base, live, ~fills, inside, bars, closes.copy(), safe_until, enters)


def _safe_until(opens: np.ndarray, closes: np.ndarray) -> np.ndarray:
    words = np.arange(0, len(closes), 64)
    peaks, doubles = np.maximum.reduceat(closes, words), 2 * np.minimum.reduceat(opens, words)
    ahead = sliding_window_view(np.append(peaks, np.full(SAFE_WORDS, np.inf)), SAFE_WORDS + 1)
    is_near = np.append(ahead[:, :-1] >= doubles[:, None], np.ones((len(words), 1), bool), axis=1)
    return (words + 64 * is_near.argmax(axis=1)).astype(np.uint64)


def tally(
    trees: Trees,
    space: Workspace,
    stretch: Stretch,
    guards: Guards | None,
    costs: Costs,
    may_short: bool,
    wants: int,
    returns: np.ndarray,
) -> np.ndarray:
    """For RETURNS, each rule's go in its row of `returns`, which starts at the stretch's first bar."""
    tallies = np.zeros(len(trees.ends), TALLY)
    tallies["cash"] = costs.cash
    plan, is_lumpy = guards and guards.fixed.copy(), costs.whole_shares or costs.fixed_fee > 0 or None
    _tally(trees, space, stretch, guards, plan, costs, is_lumpy, may_short or None, wants, returns, tallies)
    return tallies


@kernel()
def _tally(
    trees: Trees,
    space: Workspace,
    stretch: Stretch,
    guards: Any,
    plan: Any,
    costs: Costs,
    is_lumpy: Any,
    may_short: Any,
    wants: int,
    returns: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """numba compiles no code for what is None: exits, whole shares and fixed fees, or the short side."""
    if is_lumpy is None:
        costs = Costs(costs.cash, costs.buying, costs.selling, 0.0, costs.borrow, False)
    length, together = np.uint64(len(stretch.live)), len(stretch.enters)
    for group in range(0, len(tallies), together):
        for block in range(NONE, length, BLOCK):
            words = block, min(block + BLOCK, length)
            for rule in range(group, min(group + together, len(tallies))):
                start, stop = trees.ends[rule - 1] if rule else 0, trees.ends[rule]
                evaluate(trees.opcodes, start, stop, space, words)
                if guards is not None:
                    read_genes(trees.opcodes[start:stop], space.meanings, guards, plan)
                so_far, said = tallies[rule], stretch.enters[rule - group]
                _trade(
                    so_far, said, words, space, stretch, guards, plan, costs, may_short, wants, returns, rule
                )


@kernel(forceinline=True, fastmath={"contract"})
def _trade(
    so_far: Any,
    said: np.ndarray,
    words: tuple,
    space: Workspace,
    stretch: Stretch,
    guards: Any,
    plan: Any,
    costs: Costs,
    may_short: Any,
    wants: int,
    returns: np.ndarray,
    rule: int,
) -> None:
    """Add to a rule's TALLY `so_far` the trades that end in `words`, where `evaluate` left its decisions."""
    rows, planes = space.rows, (space.stack[0], space.stack[1], space.stack[2], space.stack[3])
    sums, entered = sums_in(so_far), so_far.entered
    is_long, wants_long = np.uint64(so_far.is_long), np.uint64(so_far.wants_long)
    is_short, wants_short = np.uint64(so_far.is_short), np.uint64(so_far.wants_short)
    for word in range(*words):
        live = stretch.live[word]
        buys, sells = rows[planes[0], word] & live, rows[planes[1], word] & live
        short = was_short = NONE
        if may_short is not None:
            shorts, covers = rows[planes[2], word] & live, rows[planes[3], word] & live
            short, wants_short = _held(shorts, covers | buys, wants_short, is_short, stretch, word)
            was_short, is_short = short << ONE | is_short, short >> TOP_BIT
            said[1, word], sells = shorts, sells | shorts
        long, wants_long = _held(buys, sells, wants_long, is_long, stretch, word)
        said[0, word], was_long, is_long = buys, long << ONE | is_long, long >> TOP_BIT
        entries, exits = long & ~was_long | short & ~was_short, was_long & ~long | was_short & ~short
        while exits:
            place: Any = trailing_zeros(exits)  # type: ignore[call-arg]
            entry = _latest_entry(entries & (ONE << place) - ONE, word, entered)
            end, exits = (word << SIX) + place + ONE, exits & exits - ONE
            side, enters = (-1, said[1]) if was_short >> place & ONE else (1, said[0])
            while True:  # After an exit, the rule may enter again before it would have left.
                entry, shares = paid_entry(sums[0], side, entry, end, enters, stretch, costs)
                if entry >= end:
                    break
                exit, price, reason = end, stretch.bars[end].open, RULE
                if guards is not None:
                    exit, price, reason = first_exit(side, entry, end, stretch, plan, guards.ranges)
                is_later = reason != RULE and (
                    reason == DAILY or exit == entry or price != stretch.bars[exit].open
                )
                sums = with_trade(
                    sums, side, shares, entry, exit, price, is_later, stretch, costs, wants, returns, rule
                )
                if reason == RULE:
                    break
                # But for a daily exit, the word must first be left unsaid.
                close = exit if reason == DAILY else next_bit(enters, exit - ONE, end, ALL) + ONE
                entry = next_entry(enters, stretch, close, end)
        entered = _latest_entry(entries, word, entered)
    store(sums, so_far)
    so_far.growth, so_far.entered = max(so_far.cash, 0.0) / costs.cash, entered
    so_far.is_long, so_far.wants_long = is_long, wants_long
    so_far.is_short, so_far.wants_short = is_short, wants_short


@kernel(forceinline=True)
def _latest_entry(entries: Any, word: Any, earlier: Any) -> Any:
    """The bar after the last of a word's closes in `entries`, or `earlier` if there is none."""
    return (word + ONE << SIX) - leading_zeros(entries) if entries else earlier  # type: ignore[call-arg]


@kernel(forceinline=True)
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
