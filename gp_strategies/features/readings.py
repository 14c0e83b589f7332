"""One symbol's values, levels and predicates."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.features.foresight import future_in
from gp_strategies.features.indicators import BUILTIN, compute
from gp_strategies.features.indicators.bars import plain_bars
from gp_strategies.features.indicators.computing import check_causal, compute_users, tolerance
from gp_strategies.features.indicators.ties import TIE
from gp_strategies.features.indicators.windows import bottom, lagged, top
from gp_strategies.features.operations import calculated, compared, crossed
from gp_strategies.features.predicates import Crossing, LevelPredicate, Predicate
from gp_strategies.features.recent import Recent
from gp_strategies.features.values import Arithmetic, Column, Indicator, Lag, OnInput, Operand, Rank, Value
from gp_strategies.market.inputs import Input, input_named
from gp_strategies.market.prices import Prices

UNDEFINED = -1
CACHED_ON_AN_INPUT = 16


class Readings:
    """Values and levels over one symbol's whole history.

    `ranks` gives the values that need the other symbols, and `on_inputs` is shared with them.
    """

    def __init__(
        self,
        prices: Prices,
        level_window: int,
        cached_values: int = 4,
        ranks: Callable[[Rank], np.ndarray] | None = None,
        on_inputs: dict[Input, "Readings"] | None = None,
    ) -> None:
        self._bars, self._length = plain_bars(prices.ohlcv), len(prices)
        self._prices, self._level_window, self._ranks = prices, level_window, ranks
        self._on_inputs = {} if on_inputs is None else on_inputs
        self._levels: dict[Value, np.ndarray] = {}
        self._warm_ups: dict[Operand, int] = {}
        self._recent = Recent[Operand, np.ndarray](cached_values)

    def values(self, operand: Operand) -> np.ndarray:
        return self._recent.get(operand, self._values)

    def forget_values(self) -> None:
        self._recent.clear()

    def level(self, value: Value) -> np.ndarray:
        if value not in self._levels:
            self._levels[value] = levels(self.values(value), self._level_window, *tolerance(value))
        return self._levels[value]

    def refuse_look_ahead(self, operand: Operand) -> None:
        """Built-in indicators are checked by the test suite. Users' own, and columns, are checked here."""
        match operand:
            case Indicator(name) if name not in BUILTIN:
                with self._telling_of_withheld_columns():
                    check_causal(operand, self._users_bars)
            case Column(name):
                if reason := self._future_in(self._prices.columns.name_of(name, self._prices.symbol)):
                    raise InputError(reason)
            case OnInput(name, value):
                self._on(input_named(self._prices, name)).refuse_look_ahead(value)
            case Lag(value) | Rank(value):
                self.refuse_look_ahead(value)
            case Arithmetic(left, _, right):
                self.refuse_look_ahead(left)
                self.refuse_look_ahead(right)

    def reads_the_clock(self, indicator: Indicator) -> bool:
        """Whether it changes when the same bars come at another time of day."""
        if indicator.name in BUILTIN:
            return indicator.name == "HOUR"
        later = self._users_bars.assign(Time=self._bars.Time + pd.Timedelta(hours=7, minutes=37))
        return not np.array_equal(compute_users(indicator, later), self.values(indicator), equal_nan=True)

    def truth(self, predicate: Predicate) -> np.ndarray:
        if isinstance(predicate, LevelPredicate):
            return self.level(predicate.value) == predicate.level
        left, right = (self.values(side) if isinstance(side, Value) else side for side in predicate.operands)
        is_true = compared(left, predicate.sign, right, *tolerance(*predicate.operands))
        if not np.ndim(is_true):
            is_true = np.full(self._length, is_true)
        if isinstance(predicate, Crossing):
            is_true = crossed(is_true)
            is_true[: self.defined_from(predicate)] = False
        return is_true

    def defined_from(self, predicate: Predicate) -> int:
        earlier_bars = {LevelPredicate: self._level_window, Crossing: 1}.get(type(predicate), 0)
        return min(max(map(self._warm_up, predicate.values), default=0) + earlier_bars, self._length)

    def _warm_up(self, value: Value) -> int:
        if isinstance(value, Rank):
            return self._warm_up(value.value)
        if value not in self._warm_ups:
            self.values(value)
        return self._warm_ups[value]

    def _values(self, operand: Operand) -> np.ndarray:
        values = self._computed(operand)
        # No value after the warm-up is undefined, so counting finds its end.
        self._warm_ups[operand] = int(np.count_nonzero(np.isnan(values)))
        return values

    def _computed(self, operand: Operand) -> np.ndarray:
        match operand:
            case Indicator(name):
                return (
                    compute(operand, self._bars)
                    if name in BUILTIN
                    else compute_users(operand, self._users_bars)
                )
            case Column(name):
                return self._prices.further[
                    self._prices.columns.name_of(name, self._prices.symbol)
                ].to_numpy()
            case OnInput(name, value):
                source = input_named(self._prices, name)
                return source.as_known(self._on(source).values(value), self._prices.times)
            case Lag(value, bars):
                return lagged(self.values(value), bars)
            case Arithmetic(left, sign, right):
                return calculated(self.values(left), sign, self.values(right))
            case Rank():
                assert self._ranks, "only Features knows the other symbols"
                return self._ranks(operand)
        return np.full(self._length, float(operand))

    def _on(self, source: Input) -> "Readings":
        if source not in self._on_inputs:
            self._on_inputs[source] = Readings(source.prices, self._level_window, CACHED_ON_AN_INPUT)
        return self._on_inputs[source]

    def _future_in(self, column: str) -> str | None:
        found = future_in(self._prices.further[column].to_numpy(), self._bars)
        return found and f"The column {column!r} of {self._prices.symbol} holds the future: {found}."

    @cached_property
    def _withheld(self) -> dict[str, str]:
        """The columns that users' indicators don't get, each with its reason."""
        return {name: reason for name in self._prices.further if (reason := self._future_in(name))}

    @cached_property
    def _users_bars(self) -> pd.DataFrame:
        prices = self._prices
        more = {
            name: prices.further[name].to_numpy() for name in prices.further if name not in self._withheld
        }
        for source in prices.inputs:
            for name, column in source.prices.ohlcv.items():
                more[f"{source.name}.{name}"] = source.as_known(column.to_numpy(), prices.times)
        return pd.DataFrame(self._bars._asdict() | {n: more[n] for n in more if n not in self._bars._fields})

    @contextmanager
    def _telling_of_withheld_columns(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            reasons = [reason for name, reason in self._withheld.items() if name in str(error)]
            raise InputError(" ".join([str(error), *reasons])) from error.__cause__


def levels(values: np.ndarray, window: int, relative: float = TIE, absolute: float = 0) -> np.ndarray:
    """0 to 4: the fifth of the previous `window` values' range in which each value lies."""
    previous = lagged(values, 1)
    low, high = bottom(previous, window), top(previous, window)
    rise, span = values - low, high - low
    # An edge is a sum of two values, and has the noise of both however near to 0 it lies.
    slack = relative * np.maximum(np.abs(low), np.abs(high)) + absolute
    reach = 5 * (rise + slack)
    level = np.add.reduce([reach >= edge * span for edge in (1, 2, 3, 4)], dtype=np.int8)
    level[(span <= slack) & (np.abs(rise) <= slack)] = 2
    level[np.isnan(rise)] = UNDEFINED
    return level
