"""From prices to one row of bits for each test, 64 bars to a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from gp_strategies.market.prices import Prices
from gp_strategies.rules.indicators import BUILTIN, compute
from gp_strategies.rules.indicators.computing import check_causal, tolerance
from gp_strategies.rules.indicators.ties import TIE, above, with_exact_ties
from gp_strategies.rules.language import Indicator, LevelTest, Operand, Test

CACHED_VALUES = 20_000_000
UNDEFINED = -1


@dataclass(frozen=True)
class Bits:
    rows: np.ndarray  # uint64, tests by words
    defined_from: np.ndarray  # each test's first defined bar, or the number of bars if there is none

    @property
    def ready(self) -> int:
        """The first bar on which every test is defined."""
        return int(self.defined_from.max(initial=0))


class Readings:
    """Indicator values and levels over one symbol's whole history."""

    def __init__(self, prices: Prices, level_window: int) -> None:
        # ta needs a plain index.
        self._bars = with_exact_ties(prices.bars.reset_index(names="Time"))
        self._level_window = level_window
        self._levels: dict[Indicator, np.ndarray] = {}
        self._warm_ups: dict[Indicator, int] = {}
        self.values = lru_cache(max(4, CACHED_VALUES // len(prices)))(partial(compute, bars=self._bars))

    def level(self, indicator: Indicator) -> np.ndarray:
        if indicator not in self._levels:
            self._levels[indicator] = levels(
                self.values(indicator), self._level_window, *tolerance(indicator)
            )
        return self._levels[indicator]

    def truth(self, test: Test) -> tuple[np.ndarray, np.ndarray]:
        """Where the test holds, and where it is defined."""
        return self._holds(test), np.arange(len(self._bars)) >= self._defined_from(test)

    def bits(self, tests: Sequence[Test]) -> Bits:
        count = len(self._bars)
        rows, defined_from = np.zeros((len(tests), words_for(count)), np.uint64), np.zeros(len(tests), int)
        for row, test in enumerate(tests):
            rows[row], defined_from[row] = pack(self._holds(test)), self._defined_from(test)
        return Bits(rows, defined_from)

    def refuse_look_ahead(self, tests: Sequence[Test]) -> None:
        """Built-in indicators are checked by the test suite, users' own ones here."""
        for indicator in dict.fromkeys(indicator for test in tests for indicator in test.indicators):
            if indicator.name not in BUILTIN:
                check_causal(indicator, self._bars)

    def _holds(self, test: Test) -> np.ndarray:
        if isinstance(test, LevelTest):
            return self.level(test.indicator) == test.level
        high, low = (test.left, test.right) if test.sign == ">" else (test.right, test.left)
        holds = above(self._operand(high), self._operand(low), *tolerance(high, low))
        return holds if test.indicators else np.full(len(self._bars), holds)

    def _defined_from(self, test: Test) -> int:
        window = self._level_window if isinstance(test, LevelTest) else 0
        return min(max(map(self._warm_up, test.indicators), default=0) + window, len(self._bars))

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


def words_for(bars: int) -> int:
    return -(-bars // 64)


def pack(flags: np.ndarray) -> np.ndarray:
    packed = np.zeros(words_for(len(flags)) * 8, np.uint8)
    packed[: -(-len(flags) // 8)] = np.packbits(flags, bitorder="little")
    return packed.view("<u8")


def unpack(words: np.ndarray, bars: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=bars, bitorder="little").view(bool)
