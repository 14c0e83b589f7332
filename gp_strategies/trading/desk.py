"""The desk: it turns rules, their exits and the sizing into orders on one market."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gp_strategies.config import Distance, Exits, Settings, Sizing, Trading
from gp_strategies.errors import InputError
from gp_strategies.features.bits import words_for
from gp_strategies.features.features import Features
from gp_strategies.features.predicates import Indicator
from gp_strategies.rules.deciding import ALL, Decider
from gp_strategies.rules.language import Rule, members_of
from gp_strategies.rules.nodes import PLANES
from gp_strategies.rules.opcodes import Codebook
from gp_strategies.trading.account import Book, trade
from gp_strategies.trading.costs import Costs
from gp_strategies.trading.exits import DELISTED, LIMIT, NO_ATR, Ranges
from gp_strategies.trading.following import EXIT, MEMBER, TRADE, Course, Watch, follow
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.lockstep import trade_with_exits
from gp_strategies.trading.orders import Orders, Weighing, weigh

NO_EXITS = Exits()
USUAL_BAND = 0.2
VOLATILITY = Indicator("VOLATILITY", (60,))


@dataclass(frozen=True)
class Stint:
    """One rule's time in charge, from the close of slot `first`."""

    decisions: np.ndarray  # by member, plane, symbol and word
    first: int
    ready: np.ndarray  # each symbol's first slot with all defined that it needs
    exits: Exits = NO_EXITS


class Desk:
    def __init__(self, features: Features, settings: Settings) -> None:
        self.features, self.market, self.settings = features, features.market, settings
        self._atrs: dict[int, np.ndarray] = {}  # by period
        self._ranges: Ranges | None = None
        self._until: dict[int, np.ndarray] = {}

    def stint(self, rule: Rule, first: int, exits: Exits = NO_EXITS, joins: np.ndarray | int = 0) -> Stint:
        """No symbol takes part before its slot in `joins`."""
        codebook = Codebook.of(*members_of(rule))
        bits = self.features.bits(codebook.predicates)
        decider = Decider(codebook, bits.rows)
        decisions = np.array([decider.decide(codebook.encode(member)) for member in members_of(rule)])
        return Stint(decisions, first, np.maximum(np.maximum(bits.ready, joins), self.ready(exits)), exits)

    def ledger(self, stints: Sequence[Stint], last: int) -> Ledger:
        return self.account(stints, last, self.settings.trading)[0]

    def account(self, stints: Sequence[Stint], last: int, trading: Trading) -> tuple[Ledger, np.ndarray]:
        """With the cash and costs of `trading`. Also gives each symbol's `TRADE` after the last close."""
        market, orders, count = self.market, self._blank_orders(stints, last), 0
        trades = np.zeros(len(market.prices), TRADE)
        if not any(stint.exits.given for stint in stints):
            for _, course, members, weights in self._courses(stints, orders, trades):
                follow(course, members, trades, weights)
                weigh(weights, course.deciding, self._weighing(course))
            return trade(market, orders._replace(exits=self._delistings(orders.first, last)), trading), trades
        costs, book = Costs.of(trading, market.bars_per_year), Book.of(orders, trading.cash)
        for stint, course, members, weights in self._courses(stints, orders, trades):
            watch, weighing = self._watch(stint), self._weighing(course)
            count = trade_with_exits(
                course, members, trades, weights, weights, watch, weighing, orders, count, costs, book
            )
        return book.ledger(market, orders._replace(exits=orders.exits[:count]), trading), trades

    def buy_and_hold(self, first: int, last: int, joins: np.ndarray | int = 0) -> Ledger:
        shape = 1, PLANES, len(self.market.prices), words_for(len(self.market.times))
        decisions = np.zeros(shape, np.uint64)
        decisions[:, 0] = ALL  # ENTER_LONG, on every slot
        return self.ledger([Stint(decisions, first, np.maximum(joins, self.ready(NO_EXITS)))], last)

    def _blank_orders(self, stints: Sequence[Stint], last: int) -> Orders:
        """With room for the weights, and for any exits: one for each entry, and each delisting."""
        sizing, first, symbols = self.settings.sizing, stints[0].first, len(self.market.prices)
        members = max(len(stint.decisions) for stint in stints)
        band = band_of(sizing) if is_resized(sizing, symbols, members) else np.inf
        deciding = self.deciding(first, last)
        room = (len(deciding) + 1) * symbols if any(stint.exits.given for stint in stints) else 0
        weights, exits = np.empty((len(deciding), symbols)), np.empty(room, EXIT)
        return Orders(first, last, deciding, weights, band, sizing.leverage, exits)

    def _courses(
        self, stints: Sequence[Stint], orders: Orders, trades: np.ndarray
    ) -> Iterator[tuple[Stint, Course, np.ndarray, np.ndarray]]:
        """Each stint with its course, its `MEMBER`s and its rows of the weights. Positions carry over."""
        last, resizes, members = orders.last, orders.band < np.inf, np.zeros((len(trades), 0), MEMBER)
        for stint, stop in zip(stints, [*(later.first for later in stints[1:]), last + 1]):
            if members.shape[1] != len(stint.decisions):
                members = np.zeros((len(trades), len(stint.decisions)), MEMBER)
                members["side"] = trades["ordered"][:, None]
            own, until = slice(*orders.deciding.searchsorted([stint.first, stop])), self.listed_until(last)
            course = Course(
                stint.decisions, stint.first, stop, last, orders.deciding[own], stint.ready, until, resizes
            )
            yield stint, course, members, orders.weights[own]

    def _watch(self, stint: Stint) -> Watch:
        return Watch(self.plan(stint.exits), self.market.quotes, self.ranges)

    def _weighing(self, course: Course) -> Weighing:
        sizing = self.settings.sizing
        return Weighing(self._scales, course.ready, course.until, sizing.divide == "held", sizing.leverage)

    @property
    def resizes(self) -> bool:
        """Whether even a lone rule's positions are kept near their wanted size."""
        return is_resized(self.settings.sizing, len(self.market.prices), members=1)

    def deciding(self, first: int, last: int) -> np.ndarray:
        """A window's first close, and the first of each period after it."""
        starts = self._period_starts
        return np.append(first, starts[slice(*starts.searchsorted([first, last], "right"))])

    def listed_until(self, last: int) -> np.ndarray:
        if last not in self._until:
            self._until[last] = self.market.listed_until(last)
        return self._until[last]

    def ready(self, exits: Exits) -> np.ndarray:
        """Each symbol's first slot on which it is listed, and all is defined that the sizing and
        `exits` use.
        """
        ready = self._sized_from
        for name, value in exits.given.items():
            if (row := self.limit(name, value)[1]) != NO_ATR:
                ready = np.maximum(ready, np.isnan(self.ranges.atrs[row]).sum(axis=0))
        return ready

    def plan(self, exits: Exits) -> np.ndarray:
        return np.array([self.limit(name, value) for name, value in exits], LIMIT)

    def limit(self, name: str, value: str | int | None) -> tuple[float, int]:
        """One exit as a `LIMIT`, if it makes sense on this market."""
        if name == "daily" and value and not self.market.prices[0].intraday:
            raise InputError(
                f"exits.daily is for intraday bars, and each bar of {self.market.name} is a day or longer. "
                "To leave after one bar, set exits.bars = 1."
            )
        if not isinstance(value, str):
            return value or np.inf, NO_ATR
        multiple, period = Distance.parse(value)
        if period and period not in self._atrs:
            self._atrs[period], self._ranges = self._atr(period, f"exits.{name} = {value!r}"), None
        return multiple, list(self._atrs).index(period) if period else NO_ATR

    @property
    def ranges(self) -> Ranges:
        """With the ATRs of every limit so far."""
        if self._ranges is None:
            self._ranges = self._bar_ranges._replace(
                atrs=np.array([*self._atrs.values()]).reshape(-1, *self.market.quotes.closes.shape)
            )
        return self._ranges

    def _atr(self, period: int, setting: str) -> np.ndarray:
        if not any((prices.bars["High"] > prices.bars["Low"]).any() for prices in self.market.prices):
            raise InputError(
                f"{setting} needs highs and lows, and {self.market.name} has only closes. Use a "
                'share, as "5%".'
            )
        atrs = self._values(Indicator("ATR", (period,)))
        if np.isnan(atrs).all():
            raise InputError(
                f"{setting} is never defined on {self.market.name}, which has {len(atrs):,} bars."
            )
        return atrs

    def _values(self, indicator: Indicator) -> np.ndarray:
        each = enumerate(self.features.readings)
        return np.stack(
            [self.market.on_calendar(symbol, readings.values(indicator)) for symbol, readings in each], 1
        )

    @cached_property
    def _volatilities(self) -> np.ndarray:
        bars_per_year = self.settings.trading.bars_per_year or self.market.bars_per_year
        return self._values(VOLATILITY) / 100 * np.sqrt(bars_per_year)

    @cached_property
    def _scales(self) -> np.ndarray:
        sizing = self.settings.sizing
        if sizing.volatility is None:
            return np.full((1, len(self.market.prices)), sizing.size)
        # A price that has stood still is not riskless, so it gets no position.
        return sizing.volatility / np.where(self._volatilities > 0, self._volatilities, np.inf)

    @cached_property
    def _sized_from(self) -> np.ndarray:
        listings = np.array([slots[0] for slots in self.market.slots])
        if self.settings.sizing.volatility is None:
            return listings
        return np.maximum(listings, np.isnan(self._volatilities).sum(axis=0))

    @cached_property
    def _period_starts(self) -> np.ndarray:
        return period_starts(self.market.times, self.settings.sizing.rebalance)

    @cached_property
    def _bar_ranges(self) -> Ranges:
        market, tradable = self.market, self.market.quotes.tradable
        (highs, lows), (has_bar, ends_day) = (
            np.full((2, *tradable.shape), np.nan),
            np.zeros((2, *tradable.shape), bool),
        )
        for symbol, (prices, slots) in enumerate(zip(market.prices, market.slots)):
            highs[slots, symbol], lows[slots, symbol] = prices.arrays[1:3]
            has_bar[slots, symbol], ends_day[slots, symbol] = True, _ends_day(prices.times)
        highs[~tradable] = lows[~tradable] = np.nan
        return Ranges(highs, lows, has_bar, ends_day, np.empty(0))

    def _delistings(self, first: int, last: int) -> np.ndarray:
        until = self.listed_until(last)
        ended = np.flatnonzero((first < until) & (until < last))
        ended = ended[until[ended].argsort(kind="stable")]
        closes = self.market.quotes.closes[until[ended], ended]
        return np.array(
            [(until[symbol], True, symbol, 0, DELISTED, close) for symbol, close in zip(ended, closes)], EXIT
        )


def is_resized(sizing: Sizing, symbols: int, members: int) -> bool:
    """Whether positions are kept near their wanted size."""
    return symbols > 1 or members > 1 or sizing.volatility is not None or sizing.band is not None


def band_of(sizing: Sizing) -> float:
    """For positions that are resized."""
    return USUAL_BAND if sizing.band is None else sizing.band


def period_starts(times: pd.DatetimeIndex, rebalance: str) -> np.ndarray:
    """Every slot, or the first of each week or month."""
    if rebalance == "bar":
        return np.arange(len(times))
    periods = times.to_period(rebalance[0].upper()).asi8
    return np.flatnonzero(np.diff(periods, prepend=np.iinfo(np.int32).min))


def _ends_day(times: pd.DatetimeIndex) -> np.ndarray:
    """The very last bar ends its day if it is as late as the last of the day before."""
    moments = times.to_numpy()
    days = moments.astype("datetime64[D]")
    ends, clock = days[1:] != days[:-1], moments - days
    return np.append(ends, (clock[-1] >= clock[:-1][ends][-1:]).any())
