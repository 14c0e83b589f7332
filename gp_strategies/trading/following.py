"""Following a rule's words and its exits to the side that each symbol should be on."""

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
        ("held", "i8"),  # not the side ordered, if that entry was skipped
        ("timed_out", "?"),  # it ends at the next open
        ("entry", "i8"),
        ("closes", "i8"),
        ("price", "f8"),  # the entry bar's open
        ("best", "f8"),
    ]
)
# A position that an exit ends: at a bar's open, before any order fills, or later in it.
EXIT = np.dtype(
    [(name, "i8") for name in ("slot", "is_later", "symbol", "side", "reason")] + [("price", "f8")]
)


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


class Watch(NamedTuple):
    """A stint's exits, and the prices that can trigger them."""

    plan: np.ndarray
    quotes: Quotes
    ranges: Ranges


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


@kernel(forceinline=True)
def side_after(
    course: Course, slot: int, decides: bool, symbol: int, members: np.ndarray, trade: Any, plan: np.ndarray
) -> float:
    """What a close orders, once the exits that go by time have had their say. NaN is no order."""
    side = _decide(course, slot, symbol, members, trade) if decides else np.nan
    if trade.held and trade.ordered == trade.held and trade.closes >= plan[BARS].size:
        trade.timed_out = True
        side = _end(members, trade, np.True_)
        trade.ordered = np.sign(side) if decides else 0
    if trade.held and not trade.ordered and plan[DAILY].size < np.inf and np.isnan(side):
        # The day ended in a halt, so its position leaves at the next open.
        side, trade.timed_out = 0.0, trade.timed_out or not decides
    return side


@kernel(forceinline=True)
def exit_at_open(
    slot: int, symbol: int, members: np.ndarray, trade: Any, watch: Watch, exits: np.ndarray, count: int
) -> int:
    """Before any order fills. Gives the new number of exits."""
    if not trade.held or not watch.quotes.tradable[slot, symbol]:
        return count
    opening = watch.quotes.opens[slot, symbol]
    if trade.timed_out:
        reason, trade.timed_out = BARS if trade.closes >= watch.plan[BARS].size else RULE, False
    else:
        reason, price = _level_reached(slot, symbol, trade, watch)
        if reason == RULE or price != opening or trade.ordered != trade.held:
            return count
        _end(members, trade, np.True_)
        trade.ordered = 0
    return note_exit(exits, count, slot, np.False_, symbol, trade, reason, opening)


@kernel(forceinline=True)
def side_if_filled(slot: int, symbol: int, trade: Any, watch: Watch) -> int:
    return trade.ordered if watch.quotes.tradable[slot, symbol] else trade.held


@kernel(forceinline=True)
def exit_later(
    slot: int,
    symbol: int,
    held: int,
    members: np.ndarray,
    trade: Any,
    watch: Watch,
    exits: np.ndarray,
    count: int,
) -> int:
    """In the rest of a bar whose open left the side `held`. Gives the new number of exits."""
    if trade.held != held:
        trade.held, trade.entry, trade.closes = held, slot, 0
        trade.price = trade.best = watch.quotes.opens[slot, symbol]
    if not held or not watch.ranges.has_bar[slot, symbol]:
        return count
    close, (reason, price) = watch.quotes.closes[slot, symbol], _level_reached(slot, symbol, trade, watch)
    if reason == RULE and watch.plan[DAILY].size < np.inf and watch.ranges.ends_day[slot, symbol]:
        reason, price = DAILY, close
    if reason != RULE:
        _end(members, trade, reason != DAILY)
        trade.ordered = 0
        if watch.quotes.tradable[slot, symbol]:
            return note_exit(exits, count, slot, np.True_, symbol, trade, reason, price)
    trade.closes += 1
    trade.best = held * max(held * trade.best, held * close)
    return count


@kernel(forceinline=True)
def note_exit(
    exits: np.ndarray,
    count: int,
    slot: int,
    is_later: bool,
    symbol: int,
    trade: Any,
    reason: int,
    price: float,
) -> int:
    exit = exits[count]
    exit.slot, exit.is_later, exit.symbol, exit.reason, exit.price = slot, is_later, symbol, reason, price
    exit.side, trade.held = trade.held, 0
    return count + 1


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
def _level_reached(slot: int, symbol: int, trade: Any, watch: Watch) -> tuple[int, float]:
    ranges, opening = watch.ranges, watch.quotes.opens[slot, symbol]
    at = levels(watch.plan, ranges, symbol, trade.held, trade.entry, trade.price, trade.best)
    return reached(at, trade.held, opening, ranges.highs[slot, symbol], ranges.lows[slot, symbol])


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


@kernel()
def _bit(word: Any, place: Any) -> Any:
    return np.int64(word >> place & np.uint64(1))
