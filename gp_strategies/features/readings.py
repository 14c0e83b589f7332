"""One symbol's values, levels and predicates."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.features.indicators import BUILTIN, compute
from gp_strategies.features.indicators.computing import check_causal, tolerance
from gp_strategies.features.indicators.ties import TIE, with_exact_ties
from gp_strategies.features.operations import calculated, compared, crossed, lagged
from gp_strategies.features.predicates import Crossing, LevelPredicate, Predicate
from gp_strategies.features.recent import Recent
from gp_strategies.features.values import Arithmetic, Indicator, Lag, Operand, Rank, Value
from gp_strategies.market.prices import Prices

UNDEFINED = -1


class Readings:
    """Values and levels over one symbol's whole history. `ranks` gives those that need the other symbols."""

    def __init__(
        self,
        prices: Prices,
        level_window: int,
        cached_values: int = 4,
        ranks: Callable[[Rank], np.ndarray] | None = None,
    ) -> None:
        # ta needs a plain index.
        self._bars = with_exact_ties(prices.bars.reset_index(names="Time"))
        self._level_window, self._ranks = level_window, ranks
        self._levels: dict[Value, np.ndarray] = {}
        self._warm_ups: dict[Operand, int] = {}
        self._recent = Recent[Operand, np.ndarray](cached_values)

    def values(self, operand: Operand) -> np.ndarray:
        return self._recent.get(operand, self._values)

    def level(self, value: Value) -> np.ndarray:
        if value not in self._levels:
            self._levels[value] = levels(self.values(value), self._level_window, *tolerance(value))
        return self._levels[value]

    def refuse_look_ahead(self, predicates: Sequence[Predicate]) -> None:
        """Built-in indicators are checked by the test suite, users' own ones here."""
        for indicator in dict.fromkeys(
            indicator for predicate in predicates for indicator in predicate.indicators
        ):
            if indicator.name not in BUILTIN:
                check_causal(indicator, self._bars)

    def truth(self, predicate: Predicate) -> np.ndarray:
        if isinstance(predicate, LevelPredicate):
            return self.level(predicate.value) == predicate.level
        left, right = (self.values(side) if isinstance(side, Value) else side for side in predicate.operands)
        is_true = compared(left, predicate.sign, right, *tolerance(*predicate.operands))
        if not np.ndim(is_true):
            is_true = np.full(len(self._bars), is_true)
        if isinstance(predicate, Crossing):
            is_true = crossed(is_true)
            is_true[: self.defined_from(predicate)] = False
        return is_true

    def defined_from(self, predicate: Predicate) -> int:
        earlier_bars = {LevelPredicate: self._level_window, Crossing: 1}.get(type(predicate), 0)
        return min(max(map(self._warm_up, predicate.operands)) + earlier_bars, len(self._bars))

    def _warm_up(self, operand: Operand) -> int:
        if not isinstance(operand, Value):
            return 0
        if isinstance(operand, Rank):
            return self._warm_up(operand.value)
        if operand not in self._warm_ups:
            self.values(operand)
        return self._warm_ups[operand]

    def _values(self, operand: Operand) -> np.ndarray:
        values = self._computed(operand)
        # No value after the warm-up is undefined, so counting finds its end.
        self._warm_ups[operand] = int(np.count_nonzero(np.isnan(values)))
        return values

    def _computed(self, operand: Operand) -> np.ndarray:
        match operand:
            case Indicator():
                return compute(operand, self._bars)
            case Lag(value, bars):
                return lagged(self.values(value), bars)
            case Arithmetic(left, sign, right):
                return calculated(self.values(left), sign, self.values(right))
            case Rank():
                assert self._ranks, "only Features knows the other symbols"
                return self._ranks(operand)
            case float():
                return np.full(len(self._bars), operand)
        raise InputError(f"{operand} is not among the prices.")


def levels(values: np.ndarray, window: int, relative: float = TIE, absolute: float = 0) -> np.ndarray:
    """0 to 4: the fifth of the previous `window` values' range in which each value lies."""
    previous = pd.Series(values).shift().rolling(window)
    low, high = previous.min().to_numpy(), previous.max().to_numpy()
    rise, span = values - low, high - low
    # An edge is a sum of two values, and has the noise of both however near to 0 it lies.
    slack = relative * np.maximum(np.abs(low), np.abs(high)) + absolute
    reach = 5 * (rise + slack)
    level = np.add.reduce([reach >= edge * span for edge in (1, 2, 3, 4)], dtype=np.int8)
    level[(span <= slack) & (np.abs(rise) <= slack)] = 2
    level[np.isnan(rise)] = UNDEFINED
    return level
