"""A market's predicates as rows of bits, each computed once."""

import itertools
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gp_strategies.features.bits import pack, unpack, words_for
from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.indicators.computing import tolerance
from gp_strategies.features.operations import calculated, compared
from gp_strategies.features.predicates import LEVELS, Comparison, LevelPredicate, Predicate
from gp_strategies.features.ranking import Standings
from gp_strategies.features.readings import UNDEFINED, Readings
from gp_strategies.features.recent import Recent
from gp_strategies.features.values import (
    Arithmetic,
    Column,
    Indicator,
    Operand,
    Rank,
    Value,
    parts_of,
)
from gp_strategies.market.inputs import Input, input_named
from gp_strategies.market.market import Market

CACHED_VALUES = 20_000_000


@dataclass(frozen=True)
class Bits:
    rows: np.ndarray  # by predicate, symbol and word
    defined_from: np.ndarray  # by predicate and symbol: the first defined slot, or the number of slots

    @property
    def ready(self) -> np.ndarray:
        """Each symbol's first slot on which every predicate is defined."""
        return self.defined_from.max(axis=0, initial=0)


class Features:
    """On a slot where a symbol has no bar, its values are as on its latest, and are ranked afresh."""

    def __init__(self, market: Market, level_window: int) -> None:
        market.refuse_too_large()
        self.market, self.level_window = market, level_window
        on_inputs: dict[Input, Readings] = {}
        self._cached = cached = max(4, CACHED_VALUES // sum(map(len, market.prices)))
        # A weak link back, so that each shuffled market's arrays are freed at once.
        self.readings = [
            Readings(
                prices,
                level_window,
                cached,
                partial(Features._own_ranks, weakref.proxy(self), symbol),
                on_inputs,
            )
            for symbol, prices in enumerate(market.prices)
        ]
        self._standings = Recent[Value, Standings](2 * cached)
        self._ranked = Recent[Operand, np.ndarray](2)  # a pool holds one value against several thresholds
        # Views of the Bits that they came in.
        self._known: dict[Predicate, tuple[np.ndarray, np.ndarray]] = {}
        self._largest: tuple[list[Predicate], Bits] | None = None

    def bits(self, predicates: Sequence[Predicate]) -> Bits:
        """The arrays may be shared with other callers, so none may write to them."""
        wanted = list(predicates)
        if self._largest and wanted == self._largest[0]:  # Each search asks for the whole pool.
            return self._largest[1]
        missing = [predicate for predicate in wanted if predicate not in self._known]
        if missing or not wanted:
            new = self._computed(missing)
            self._known.update(zip(missing, zip(new.rows, new.defined_from)))
            if not self._largest or len(missing) > len(self._largest[0]):
                self._largest = missing, new
            if len(missing) == len(wanted):
                return new
        return Bits(*map(np.array, zip(*(self._known[predicate] for predicate in wanted))))

    def sample(self, value: Value, last: int) -> np.ndarray:
        """Every symbol's readings up to slot `last`."""
        each = zip(self.readings, self.market.slots)
        return np.concatenate([readings.values(value)[slots <= last] for readings, slots in each])

    def refuse_look_ahead(self, predicates: Sequence[Predicate]) -> None:
        values = dict.fromkeys(value for predicate in predicates for value in predicate.values)
        suspects = [v for v in values if any(isinstance(p, Column) or _is_users(p) for p in parts_of(v))]
        for readings, value in itertools.product(self.readings, suspects):
            readings.refuse_look_ahead(value)

    def reads_the_clock(self, predicates: Sequence[Predicate]) -> bool:
        indicators = dict.fromkeys(
            indicator for predicate in predicates for indicator in predicate.indicators
        )
        return self.market.prices[0].intraday and any(map(self.readings[0].reads_the_clock, indicators))

    def explain(self, predicate: Predicate, symbol: int = 0) -> str:
        """The answer on the last slot and what it rests on, as "RSI(5) < 30: yes (RSI(5) = 21.3)"."""
        last, readings = len(self.market.times) - 1, self.readings[symbol]
        facts = []
        for value in predicate.values:
            ranked = isinstance(predicate, Comparison) and _has_rank(parts_of(value))
            numbers = (
                self._on_calendar(value, slice(symbol, symbol + 1))[0] if ranked else readings.values(value)
            )
            facts.append(f"{value} = {numbers[-1]:.6g}")
        if (
            isinstance(predicate, LevelPredicate)
            and (level := readings.level(predicate.value)[-1]) != UNDEFINED
        ):
            facts.append(LEVELS[level])
        (rows,) = self.bits([predicate]).rows
        answer = f"{predicate}: {'yes' if unpack(rows[symbol], last + 1)[last] else 'no'}"
        return f"{answer} ({', '.join(facts)})" if facts else answer

    def inputs_of(self, predicate: Predicate) -> list[Input]:
        """Those that it names, or all that a user's indicator in it may read."""
        prices = self.market.prices[0]
        if prices.inputs and any(map(_is_users, predicate.indicators)):
            return list(prices.inputs)
        return [input_named(prices, name) for name in predicate.inputs]

    def _computed(self, predicates: Sequence[Predicate]) -> Bits:
        market, shape = self.market, (len(predicates), len(self.readings))
        for source in dict.fromkeys(source for one in predicates for source in self.inputs_of(one)):
            source.refuse_unless_covering(market.times)
        rows, bars = np.empty((*shape, words_for(len(market.times))), np.uint64), np.empty(shape, int)
        truths = np.empty((len(self.readings), len(market.times)), bool)
        for row, predicate in enumerate(predicates):
            if isinstance(predicate, Comparison) and predicate.has_rank:
                truths[:] = self._ranked_truths(predicate)
            else:
                for symbol, readings in enumerate(self.readings):
                    truths[symbol] = market.on_calendar(symbol, readings.truth(predicate))
            rows[row], bars[row] = (
                pack(truths),
                [readings.defined_from(predicate) for readings in self.readings],
            )
        if len(predicates) > self._cached:  # The market is large, and its searches need only the bits.
            for readings in self.readings:
                readings.forget_values()
        return Bits(rows, market.slots_of(bars))

    def _ranked_truths(self, predicate: Comparison) -> np.ndarray:
        left, right = (
            self._ranked.get(side, self._on_calendar) if isinstance(side, Value) else side
            for side in predicate.operands
        )
        return compared(left, predicate.sign, right, *tolerance(*predicate.operands))

    def _on_calendar(self, operand: Operand, symbols: slice = slice(None)) -> np.ndarray:
        """By symbol and slot."""
        match operand:
            case Rank(value, as_percentile):
                return self._standings.get(value, self._rank).of(symbols, as_percentile)
            case Arithmetic(left, sign, right) if _has_rank(parts_of(operand)):
                return calculated(self._on_calendar(left, symbols), sign, self._on_calendar(right, symbols))
        return np.array(
            [
                self.market.on_calendar(symbol, self.readings[symbol].values(operand))
                for symbol in range(len(self.readings))[symbols]
            ]
        )

    def _rank(self, value: Value) -> Standings:
        return Standings.among_listed(self.market, self._on_calendar(value), *tolerance(value))

    def _own_ranks(self, symbol: int, rank: Rank) -> np.ndarray:
        return self._on_calendar(rank, slice(symbol, symbol + 1))[0, self.market.slots[symbol]]


def _is_users(operand: Operand) -> bool:
    return isinstance(operand, Indicator) and operand.name not in BUILTIN


def _has_rank(parts: Iterable[Operand]) -> bool:
    return any(isinstance(part, Rank) for part in parts)
