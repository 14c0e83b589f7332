"""Following a rule's words and its exits to the side that each symbol should be on. Cash plays no part."""

from typing import Any, NamedTuple

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.market.market import Quotes
from gp_strategies.rules.deciding import ALL
from gp_strategies.rules.nodes import PLANES
from gp_strategies.trading.exits import BARS, DAILY, RULE, Ranges, levels, reached

# Each rule of a committee keeps its own side. After an exit, its word for that side is barred until it is
# fresh.
MEMBER = np.dtype([("side", "i8"), ("said", "i8"), ("barred", "i8")])
TRADE = np.dtype(
    [
        ("ordered", "i8"),  # the side to be on after the next open
        ("held", "i8"),
        ("timed_out", "?"),  # it ends at the next open
        ("entry", "i8"),
        ("closes", "i8"),
        ("price", "f8"),  # the entry bar's open
        ("best", "f8"),
    ]
)
# A position that an exit ends: at a bar's open, before any order fills, or later in it.
EXIT = np.dtype([("slot", "i8"), ("is_later", "i8"), ("symbol", "i8"), ("reason", "i8"), ("price", "f8")])


class Course(NamedTuple):
    """One stint: its closes from `first` to before `stop`, in a window that ends on `last`."""

    decisions: np.ndarray  # by member, plane, symbol and word
    first: int
    stop: int
    last: int
    deciding: np.ndarray  # the closes that decide
    ready: np.ndarray  # for each symbol, as is `until`
    until: np.ndarray
    resizes: bool  # if not, only a close that says enter or changes the side gives an order


@kernel()
def follow(course: Course, members: np.ndarray, trades: np.ndarray, sides: np.ndarray) -> None:
    """With no exits. Writes `sides`, by deciding close and symbol."""
    is_every_close = len(course.deciding) == course.stop - course.first
    for symbol in range(len(trades)):
        own, side, news = members[symbol], np.nan, ALL
        for close, slot in enumerate(course.deciding):
            if is_every_close and course.resizes and (slot & 63 == 0 or not close):
                news = _news(course, slot >> 6, symbol)
            if (
                _bit(news, np.uint64(slot & 63))
                or not close
                or slot == course.ready[symbol]
                or slot == course.until[symbol] + 1
            ):
                side = _decide(course, slot, symbol, own, trades[symbol])
            sides[close, symbol] = side


@kernel()
def follow_with_exits(
    course: Course,
    members: np.ndarray,
    trades: np.ndarray,
    sides: np.ndarray,
    plan: np.ndarray,
    quotes: Quotes,
    ranges: Ranges,
    exits: np.ndarray,
) -> int:
    """Also writes `exits`, and gives their number."""
    count = 0
    for symbol in range(len(trades)):
        own, trade, close = members[symbol], trades[symbol], 0
        for slot in range(course.first, course.stop):
            decides = close < len(course.deciding) and course.deciding[close] == slot
            side = _decide(course, slot, symbol, own, trade) if decides else np.nan
            if trade.held and trade.ordered == trade.held and trade.closes >= plan[BARS].size:
                trade.timed_out = True
                side = _end(own, trade, np.True_)
                trade.ordered = np.sign(side) if decides else 0
            if trade.held and not trade.ordered and plan[DAILY].size < np.inf and np.isnan(side):
                # The day ended in a halt, so its position leaves at the next open.
                side, trade.timed_out = 0.0, trade.timed_out or not decides
            if decides:
                sides[close, symbol] = side
                close += 1
            if slot < course.last:
                count = _next_bar(slot + 1, symbol, own, trade, plan, quotes, ranges, exits, count)
    return count


@kernel(forceinline=True)
def _news(course: Course, word: int, symbol: int) -> Any:
    """The closes at which some member says another word than before. Saying it again changes nothing."""
    news = np.uint64(1)
    for member in range(len(course.decisions)):
        for plane in range(PLANES):
            bits = course.decisions[member, plane, symbol, word]
            news |= bits ^ bits << np.uint64(1)
    return news


@kernel(forceinline=True)
def _decide(course: Course, slot: int, symbol: int, members: np.ndarray, trade: Any) -> float:
    """The mean of the members' sides after this close, or NaN for no order."""
    words, total, asks = course.decisions, 0, course.resizes
    is_ready, word, bit = (
        course.ready[symbol] <= slot <= course.until[symbol],
        slot >> 6,
        np.uint64(slot & 63),
    )
    for number in range(len(members)):
        member = members[number]
        said = _bit(words[number, 0, symbol, word], bit) - _bit(words[number, 2, symbol, word], bit)
        leaves = _bit(words[number, 1 if member.side > 0 else 3, symbol, word], bit)
        member.said = said if is_ready else 0
        member.barred = member.barred if member.said == member.barred else 0
        enters = member.said != member.barred
        member.side = said if enters else 0 if leaves or not is_ready else member.side
        total, asks = total + member.side, asks or enters
    asks, trade.ordered = asks or np.sign(total) != trade.ordered, np.sign(total)
    return total / len(members) if asks else np.nan


@kernel(forceinline=True)
def _next_bar(
    slot: int,
    symbol: int,
    members: np.ndarray,
    trade: Any,
    plan: np.ndarray,
    quotes: Quotes,
    ranges: Ranges,
    exits: np.ndarray,
    count: int,
) -> int:
    """Its open, its range and its close. Gives the new number of exits."""
    opening, close, is_tradable = (
        quotes.opens[slot, symbol],
        quotes.closes[slot, symbol],
        quotes.tradable[slot, symbol],
    )
    if is_tradable and trade.timed_out:
        count = _note(
            exits, count, slot, np.False_, symbol, BARS if trade.closes >= plan[BARS].size else RULE, opening
        )
        trade.held, trade.timed_out = 0, False
    if is_tradable and trade.held != trade.ordered:
        trade.held, trade.entry, trade.closes, trade.price, trade.best = (
            trade.ordered,
            slot,
            0,
            opening,
            opening,
        )
    if not trade.held or not ranges.has_bar[slot, symbol]:
        return count
    at = levels(plan, ranges, symbol, trade.held, trade.entry, trade.price, trade.best)
    reason, price = reached(at, trade.held, opening, ranges.highs[slot, symbol], ranges.lows[slot, symbol])
    if reason == RULE and plan[DAILY].size < np.inf and ranges.ends_day[slot, symbol]:
        reason, price = DAILY, close
    if reason != RULE:
        _end(members, trade, reason != DAILY)
        trade.ordered = 0
    if reason != RULE and is_tradable:
        trade.held = 0
        return _note(
            exits,
            count,
            slot,
            reason == DAILY or price != opening or trade.entry == slot,
            symbol,
            reason,
            price,
        )
    trade.closes += 1
    trade.best = trade.held * max(trade.held * trade.best, trade.held * close)
    return count


@kernel(forceinline=True)
def _end(members: np.ndarray, trade: Any, bars_the_word: bool) -> float:
    """Reset the members on the trade's side, and give the mean of the sides that are left."""
    total = 0
    for member in members:
        if member.side == trade.held:
            member.side = 0
            member.barred = member.said if bars_the_word else 0
        total += member.side
    return total / len(members)


@kernel(forceinline=True)
def _note(
    exits: np.ndarray, count: int, slot: int, is_later: bool, symbol: int, reason: int, price: float
) -> int:
    exit = exits[count]
    exit.slot, exit.is_later, exit.symbol, exit.reason, exit.price = slot, is_later, symbol, reason, price
    return count + 1


@kernel()
def _bit(word: Any, place: Any) -> Any:
    return np.int64(word >> place & np.uint64(1))
