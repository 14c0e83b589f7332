"""A market's predicates as rows of bits, each computed once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gp_strategies.features.bits import pack
from gp_strategies.features.predicates import Predicate
from gp_strategies.features.readings import Readings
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
    """On a slot where a symbol has no bar, its predicates are as on its latest."""

    def __init__(self, market: Market, level_window: int) -> None:
        self.market, self.level_window = market, level_window
        cached = max(4, CACHED_VALUES // sum(map(len, market.prices)))
        self.readings = [Readings(prices, level_window, cached) for prices in market.prices]
        self._known: dict[Predicate, tuple[np.ndarray, list[int]]] = {}

    def bits(self, predicates: Sequence[Predicate]) -> Bits:
        shape = len(predicates), len(self.readings)
        rows, defined_from = (
            np.empty((*shape, -(-len(self.market.times) // 64)), np.uint64),
            np.empty(shape, int),
        )
        for row, predicate in enumerate(predicates):
            rows[row], defined_from[row] = self._known.get(predicate) or self._compute(predicate)
        return Bits(rows, defined_from)

    def refuse_look_ahead(self, predicates: Sequence[Predicate]) -> None:
        for readings in self.readings:
            readings.refuse_look_ahead(predicates)

    def _compute(self, predicate: Predicate) -> tuple[np.ndarray, list[int]]:
        market, each = self.market, list(enumerate(self.readings))
        truths = np.array(
            [market.on_calendar(symbol, readings.truth(predicate)) for symbol, readings in each]
        )
        defined = [market.slot(symbol, readings.defined_from(predicate)) for symbol, readings in each]
        self._known[predicate] = pack(truths), defined
        return self._known[predicate]
