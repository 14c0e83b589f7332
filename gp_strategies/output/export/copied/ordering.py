"""From a rule's words to its orders, by the desk's own kernels, which here run as plain Python."""

from collections import defaultdict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gp_strategies.features.bits import pack
from gp_strategies.market.frequency import bars_per_year
from gp_strategies.market.halts import halted
from gp_strategies.market.market import Quotes
from gp_strategies.market.prices import COLUMNS
from gp_strategies.output.export.copied.values import Symbols, clock, lacking
from gp_strategies.rules.nodes import PLANES
from gp_strategies.trading.account import Book
from gp_strategies.trading.costs import Costs
from gp_strategies.trading.desk import _ends_day, period_starts
from gp_strategies.trading.exits import BARS, DAILY, DELISTED, NO_ATR, REASONS, RULE, Ranges
from gp_strategies.trading.following import EXIT, Course, Watch, follow
from gp_strategies.trading.lockstep import trade_with_exits
from gp_strategies.trading.orders import Orders, Weighing, weigh

Records = list[SimpleNamespace]
Limits = dict[str, tuple[float, np.ndarray | None]]


class Sizing(NamedTuple):
    divide: str
    leverage: float
    band: float | None  # None if a position is never resized
    rebalance: str


class Reading(NamedTuple):
    """What the rule makes of the bars. The arrays are by symbol and slot."""

    words: list[np.ndarray]  # for each rule of a committee
    ready: np.ndarray
    scale: np.ndarray | float  # the weight of a symbol that is traded alone
    limits: Limits  # each exit's size, and the ATR that it multiplies, if any


class Instructions(NamedTuple):
    """The first three are by close and symbol."""

    orders: pd.DataFrame  # the weight to trade to at the next open, or NaN for no order
    weights: pd.DataFrame  # the weight that is wanted after the close
    decisions: pd.DataFrame  # the side that is wanted after it, or NaN where the rule just keeps it
    exits: pd.DataFrame  # the positions that a stop, a target or time ended


def instruct(
    market: Symbols, reading: Reading, sizing: Sizing, follower: Callable[..., Records]
) -> Instructions:
    course, members, trades = course_of(market, reading, sizing)
    words, deciding = np.array(reading.words), course.deciding
    decided = np.empty((len(deciding), len(market.names)))
    exits = follower(market, reading, sizing, course, members, trades, decided) if len(deciding) else []

    # An exit ends a side without an order, and so does delisting.
    ended = ~market.listed.T
    ended[-1:] |= np.array([not trade.ordered for trade in trades])
    for exit in exits:
        is_timed = REASONS[exit.reason] == "bars"  # settled at the close before
        own = market.slots[exit.symbol]
        ended[own[own.searchsorted(exit.slot) - is_timed], exit.symbol] = True

    def by_close(rows: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(rows, market.times[deciding], market.names, copy=True).reindex(market.times)

    def in_force(orders: pd.DataFrame) -> pd.DataFrame:
        return orders.mask(orders.isna() & ended, 0.0).ffill().fillna(0.0)

    sides = in_force(by_close(decided))
    speaks = by_close((words.any(axis=0) & reading.ready).T[deciding]).eq(True)
    weigh(decided, deciding, weighing_of(market, reading, sizing, course))
    rows = [
        (market.times[e.slot], market.names[e.symbol], REASONS[e.reason], e.price, not e.is_later)
        for e in exits
    ]
    return Instructions(
        by_close(decided),
        in_force(by_close(decided)),
        sides.where(speaks | (sides != sides.shift(fill_value=0.0))),
        pd.DataFrame(rows, columns=["time", "symbol", "reason", "price", "before_orders"]),
    )


def course_of(market: Symbols, reading: Reading, sizing: Sizing) -> tuple[Course, list[Records], Records]:
    """Over all the bars, with each symbol's members and trade as they start."""
    words, count = np.array(reading.words), len(market.times)
    deciding, ready = (
        period_starts(clock(market.times), sizing.rebalance),
        (reading.ready.cumsum(axis=1) == 0).sum(axis=1),
    )
    planes = np.stack([pack(words >> plane & 1) for plane in range(PLANES)], axis=1)
    return (
        Course(planes, 0, count, count - 1, deciding, ready, market.until, sizing.band is not None),
        [[SimpleNamespace(side=0, said=0, barred=0) for _ in words] for _ in market.names],
        [SimpleNamespace(ordered=0, held=0, timed_out=False) for _ in market.names],
    )


def weighing_of(market: Symbols, reading: Reading, sizing: Sizing, course: Course) -> Weighing:
    scales = np.broadcast_to(reading.scale, market.shape).T
    return Weighing(scales, course.ready, market.until, sizing.divide == "held", sizing.leverage)


def scale_for(market: Symbols, aim: float, volatility: np.ndarray, bars_a_year: float | None) -> np.ndarray:
    """The weight that gives a yearly volatility of `aim`. A price that has stood still gets none."""
    if not (volatility > 0).any():
        return np.zeros(market.shape)
    yearly = volatility / 100 * np.sqrt(bars_a_year or bars_per_year(clock(market.times)))
    return aim / np.where(yearly > 0, yearly, np.inf)


def is_halted(table: pd.DataFrame) -> np.ndarray:
    return halted(table.reindex(columns=COLUMNS))


def without_exits(
    market: Symbols,
    reading: Reading,
    sizing: Sizing,
    course: Course,
    members: list[Records],
    trades: Records,
    sides: np.ndarray,
) -> Records:
    follow(course, members, trades, sides)
    return []


def with_exits(
    market: Symbols,
    reading: Reading,
    sizing: Sizing,
    course: Course,
    members: list[Records],
    trades: Records,
    sides: np.ndarray,
) -> Records:
    """Beside an account with no costs, since exits count only from the entries that it has room for."""
    exits = np.recarray((len(sides) + 1) * len(trades), EXIT)
    band = np.inf if sizing.band is None else sizing.band
    orders = Orders(0, course.last, course.deciding, np.empty_like(sides), band, sizing.leverage, exits)
    costs = Costs(cash=1.0, buying=0.0, selling=0.0, fixed_fee=0.0, borrow=0.0, whole_shares=False)
    totals: Any = [SimpleNamespace(cash=costs.cash, fills=0, trades=0, skipped=0, ruined_at=0)]
    unread: Any = defaultdict(SimpleNamespace)  # its fills and closes
    shares, adding, numbers, borrowed = np.zeros((4, len(trades)))
    book = Book(shares, np.full(len(trades), np.nan), adding, numbers, borrowed, totals, unread, unread)
    watch, weighing = watch_of(market, reading.limits), weighing_of(market, reading, sizing, course)
    count = trade_with_exits(
        course, members, trades, sides, orders.weights, watch, weighing, orders, 0, costs, book
    )
    return [exit for exit in exits[:count] if exit.reason != DELISTED]


def watch_of(market: Symbols, limits: Limits) -> Watch:
    shape = market.shape[::-1]
    opens, highs, lows, closes = np.full((4, *shape), np.nan)
    has_bar, tradable, ends_day = np.zeros((3, *shape), bool)
    for symbol, (table, own) in enumerate(zip(market.tables, market.slots)):
        for prices, name in zip((opens, highs, lows, closes), ("Open", "High", "Low", "Close")):
            if name in table:
                prices[own, symbol] = table[name]
            elif limits.keys() & REASONS[:BARS]:  # The exits that go by time need only closes.
                raise lacking(name)
        has_bar[own, symbol], tradable[own, symbol] = True, ~is_halted(table)
        if REASONS[DAILY] in limits and len(table):
            if clock(table.index).is_normalized:
                raise ValueError("exits.daily is for intraday bars, and these are a day or longer.")
            ends_day[own, symbol] = _ends_day(clock(table.index))
    highs[~tradable] = lows[~tradable] = np.nan
    # The account values a symbol that has no bar at its last close.
    closes = pd.DataFrame(closes).ffill().fillna(0.0).to_numpy()
    np.copyto(opens, closes, where=np.isnan(opens))
    plan: Any = []
    atrs: list[np.ndarray] = []
    for name in REASONS[:RULE]:
        size, atr = limits.get(name, (np.inf, None))
        plan.append(SimpleNamespace(size=size, atr=NO_ATR if atr is None else len(atrs)))
        if atr is not None:
            atrs.append(atr.T)
    return Watch(
        plan, Quotes(opens, closes, tradable), Ranges(highs, lows, has_bar, ends_day, np.array(atrs))
    )
