"""One trade in the account's shortcut: its cash, and what it adds to the sums that a fitness needs."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gp_strategies.compiled import kernel
from gp_strategies.rules.deciding import ALL, NONE, ONE
from gp_strategies.trading.costs import Costs, affordable_shares, cost_a_share

SIX, TOP_BIT = np.uint64(6), np.uint64(63)
LARGEST_GAIN = 2  # in standard deviations: a few wild bars would otherwise decide the timing fitness
# What to work out beside each rule's growth and trades.
GROWTH, MOMENTS, TIMING, RETURNS = range(4)
# All that a trade needs of a bar, side by side. `total` and `squares` are running sums: of the symbol's
# returns up to the bar's close for MOMENTS, and of its gains before the bar's open for TIMING.
BAR = np.dtype([(name, "f8") for name in ("open", "close", "total", "squares", "scale")])
# `total` and `squares` are of the account's returns, or of its gains. `signed_squares` sums each of its gains
# times the symbol's, and `exposure` its sides. `marked` is the equity at the close before the bar `exited`.
# That bar and `entered` are those of the latest exit and entry. A ruined account's `cash` may be below 0.
# The flags are as of the last close so far.
TALLY = np.dtype(
    [(name, "f8") for name in ("growth", "cash", "trades", "total", "squares", "signed_squares", "exposure")]
    + [("marked", "f8"), ("exited", "u8"), ("entered", "u8")]
    + [(name, "?") for name in ("is_long", "is_short", "wants_long", "wants_short")],
    align=True,
)


class Stretch(NamedTuple):
    """A window's bars, from the start of its first word. A last `BAR` beyond them opens at the last close."""

    first: int
    live: np.ndarray  # bits: the closes that decide
    waiting: np.ndarray  # bits: the closes after which nothing fills
    inside: np.ndarray  # bits: the closes before the last, after which every trade ends
    bars: np.ndarray
    closes: np.ndarray
    safe_until: np.ndarray  # by word: a bar before which no close is twice any of its opens, as ruins a short
    enters: np.ndarray  # room for bits, by rule of a group and side: the closes at which it says to enter


@kernel(forceinline=True)
def sums_in(tally: Any) -> tuple:
    """As a tuple, they stay in the processor's registers from trade to trade."""
    moments = tally.total, tally.squares, tally.signed_squares, tally.exposure
    return (tally.cash, tally.trades, *moments, tally.marked, tally.exited)


@kernel(forceinline=True)
def store(sums: tuple, tally: Any) -> None:
    tally.cash, tally.trades, tally.total, tally.squares = sums[:4]
    tally.signed_squares, tally.exposure, tally.marked, tally.exited = sums[4:]


@kernel(forceinline=True, fastmath={"contract"})
def paid_entry(
    cash: float, side: int, entry: Any, end: Any, enters: np.ndarray, stretch: Stretch, costs: Costs
) -> tuple:
    """The first entry from `entry` on that the cash pays for, and its shares; or a bar from `end` on."""
    shares = 0.0
    while entry < end:
        price = stretch.bars[entry].open
        shares = affordable_shares(cash - costs.fixed_fee, price + cost_a_share(price, side, costs), costs)
        if shares > 0:
            break
        entry = next_entry(enters, stretch, entry, end)
    return entry, shares


@kernel(forceinline=True, fastmath={"contract"})
def with_trade(
    sums: tuple,
    side: int,
    shares: float,
    entry: Any,
    exit: Any,
    price: float,
    is_later: bool,
    stretch: Stretch,
    costs: Costs,
    wants: int,
    returns: np.ndarray,
    rule: int,
) -> tuple:
    """The sums after a trade that ends at `price`: at the open of `exit`, or later in that bar."""
    before, trades, total, squares, signed_squares, exposure, marked, exited = sums
    bars, closes = stretch.bars, stretch.closes
    entry_cost = cost_a_share(bars[entry].open, side, costs)
    paid_in, pays_to_leave = side * bars[entry].open + entry_cost, exit < len(closes)
    left = before - costs.fixed_fee - shares * paid_in if costs.whole_shares | (side < 0) else 0.0
    if (side < 0) & (exit > stretch.safe_until[entry >> SIX]):
        ruin = _first_close_at(left / shares, entry, exit, closes)
        if ruin < exit:
            exit, price, pays_to_leave = ruin, closes[ruin], False
            is_later = ruin == entry or price != bars[ruin].open
    exit_cost = cost_a_share(price, -side, costs) if pays_to_leave else 0.0
    fixed_fees = 2 * costs.fixed_fee if pays_to_leave else costs.fixed_fee
    cash = before - fixed_fees + shares * (side * price - exit_cost - paid_in)
    if wants == TIMING:
        fixed = costs.fixed_fee / shares if costs.fixed_fee else 0.0
        total += side * (bars[exit].total - bars[entry].total) - (entry_cost + fixed) * bars[entry].scale
        total -= (exit_cost + fixed) * bars[exit].scale if pays_to_leave else 0.0
        squares += bars[exit].squares - bars[entry].squares
        signed_squares += side * (bars[exit].squares - bars[entry].squares)
        exposure += side * np.int64(exit - entry)
        if is_later:
            whole = bars[exit + ONE].total - bars[exit].total
            part = side * gain_until(price, whole, bars[exit + ONE].open, bars[exit].scale)
            total, squares, signed_squares, exposure = (
                total + part,
                squares + part**2,
                signed_squares + part * whole,
                exposure + side,
            )
    elif wants != GROWTH:
        if entry == exited:  # A reversal's two trades share one bar's return.
            total, squares = total - (before / marked - 1), squares - (before / marked - 1) ** 2
        else:
            marked = before
        if entry < exit:
            last, shares = exit - ONE, side * shares
            opening = (left + shares * bars[entry].close) / marked - 1
            marked = left + shares * bars[last].close
            if wants == RETURNS:
                returns[rule, entry] = opening
                for bar in range(entry, last):
                    returns[rule, bar + ONE] = _change(closes, bar, left / shares)
            # Fully invested, the account's returns are the symbol's.
            inside = bars[last].total - bars[entry].total, bars[last].squares - bars[entry].squares
            if left and wants == MOMENTS:
                inside = _moments(closes, entry, last, left / shares)
            total, squares = total + (opening + inside[0]), squares + (opening**2 + inside[1])
        closing = max(cash, 0.0) / marked - 1
        total, squares = total + closing, squares + closing**2
        if wants == RETURNS:
            returns[rule, exit] = closing
    return cash, trades + 1, total, squares, signed_squares, exposure, marked, exit


@kernel()
def gain_until(price: float, whole: float, next_open: float, scale: float) -> float:
    """The part of a bar's gain up to an exit at `price`.

    It is the whole less the rest, each capped by itself. Capping the part would favour near targets.
    """
    return whole - min(max((next_open - price) * scale, -LARGEST_GAIN), LARGEST_GAIN)


@kernel(forceinline=True)
def next_entry(enters: np.ndarray, stretch: Stretch, close: Any, end: Any) -> Any:
    """The bar on which the first enter from `close` on would fill, or one at or after `end`."""
    close = next_bit(enters, close, end, NONE)
    return next_bit(stretch.waiting, close, end, ALL) + ONE


@kernel(forceinline=True)
def next_bit(words: np.ndarray, start: Any, end: Any, inverted: Any) -> Any:
    """The first bit from `start` on that is set once it is xored with `inverted`, or one at or
    after `end`.
    """
    while start < end:
        found = (words[start >> SIX] ^ inverted) >> (start & TOP_BIT)
        if found:
            return start + trailing_zeros(found)  # type: ignore[call-arg]
        start = (start | TOP_BIT) + ONE
    return end


@kernel()
def _first_close_at(level: float, first: Any, stop: Any, closes: np.ndarray) -> Any:
    for bar in range(first, stop):
        if closes[bar] >= level:
            return bar
    return stop


@kernel()
def _change(closes: np.ndarray, bar: Any, idle: float) -> float:
    """The account's return from a close to the next, with `idle` cash for each share."""
    return (closes[bar + ONE] - closes[bar]) / (closes[bar] + idle)


@kernel(fastmath={"reassoc"})
def _moments(closes: np.ndarray, first: Any, last: Any, idle: float) -> tuple[float, float]:
    total = squares = 0.0
    for bar in range(first, last):
        change = _change(closes, bar, idle)
        total += change
        squares += change * change
    return total, squares
