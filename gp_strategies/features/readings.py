"""One symbol's indicator values, levels and predicates."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from gp_strategies.features.indicators import BUILTIN, compute
from gp_strategies.features.indicators.computing import check_causal, tolerance
from gp_strategies.features.indicators.ties import TIE, above, with_exact_ties
from gp_strategies.features.predicates import Indicator, LevelPredicate, Operand, Predicate
from gp_strategies.market.prices import Prices

UNDEFINED = -1


class Readings:
    """Indicator values and levels over one symbol's whole history."""

    def __init__(self, prices: Prices, level_window: int, cached_indicators: int = 4) -> None:
        # ta needs a plain index.
        self._bars = with_exact_ties(prices.bars.reset_index(names="Time"))
        self._level_window = level_window
        self._levels: dict[Indicator, np.ndarray] = {}
        self._warm_ups: dict[Indicator, int] = {}
        self.values = lru_cache(cached_indicators)(partial(compute, bars=self._bars))

    def level(self, indicator: Indicator) -> np.ndarray:
        if indicator not in self._levels:
            self._levels[indicator] = levels(
                self.values(indicator), self._level_window, *tolerance(indicator)
            )
        return self._levels[indicator]

    def refuse_look_ahead(self, predicates: Sequence[Predicate]) -> None:
        """Built-in indicators are checked by the predicate suite, users' own ones here."""
        for indicator in dict.fromkeys(
            indicator for predicate in predicates for indicator in predicate.indicators
        ):
            if indicator.name not in BUILTIN:
                check_causal(indicator, self._bars)

    def truth(self, predicate: Predicate) -> np.ndarray:
        if isinstance(predicate, LevelPredicate):
            return self.level(predicate.indicator) == predicate.level
        high, low = (
            (predicate.left, predicate.right) if predicate.sign == ">" else (predicate.right, predicate.left)
        )
        is_true = above(self._operand(high), self._operand(low), *tolerance(high, low))
        return is_true if predicate.indicators else np.full(len(self._bars), is_true)

    def defined_from(self, predicate: Predicate) -> int:
        window = self._level_window if isinstance(predicate, LevelPredicate) else 0
        return min(max(map(self._warm_up, predicate.indicators), default=0) + window, len(self._bars))

    def _warm_up(self, indicator: Indicator) -> int:
        """No later value is undefined, so counting finds its end."""
        if indicator not in self._warm_ups:
            self._warm_ups[indicator] = int(np.count_nonzero(np.isnan(self.values(indicator))))
        return self._warm_ups[indicator]

    def _operand(self, operand: Operand) -> np.ndarray | float:
        return self.values(operand) if isinstance(operand, Indicator) else operand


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
