"""A training window, as a fitter gets it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gp_strategies.config import Settings
from gp_strategies.features.bits import unpack
from gp_strategies.features.features import Features
from gp_strategies.market.prices import Prices
from gp_strategies.rules.language import Rule, committee
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.primitive_sets import Nodes, PrimitiveSet
from gp_strategies.trading.desk import Desk


@dataclass(frozen=True, eq=False)
class Training:
    """`prices` and `truths` end with the window, so a fitter that keeps to them can't look ahead."""

    desk: Desk
    pset: PrimitiveSet
    joins: np.ndarray  # each symbol's first slot with the whole pool defined
    first: int
    last: int
    first_trees: Sequence[Nodes] = ()  # Generation 0 holds these.

    @property
    def features(self) -> Features:
        return self.desk.features

    @property
    def settings(self) -> Settings:
        return self.desk.settings

    def strategy_of(self, tree: Nodes, fellows: Sequence[Rule] = ()) -> Strategy:
        """A tree with its exits, in a committee with its `fellows` if it has any."""
        exits = self.pset.exits(b"".join(node.code for node in self.pset.checked(tree)), self.settings.exits)
        return Strategy.scored(
            committee([*fellows, self.pset.rule(tree)]), self.settings.model_copy(update={"exits": exits}), {}
        )

    @property
    def start(self) -> str:
        return self.features.market.stamp(self.first)

    @property
    def end(self) -> str:
        return self.features.market.stamp(self.last)

    @property
    def prices(self) -> list[Prices]:
        """Each symbol that has listed, with the earlier bars that warm its indicators."""
        market = self.features.market
        lasts = [market.bars(symbol, 0, self.last)[1] for symbol in range(len(market.prices))]
        return [prices.between(0, last) for prices, last in zip(market.prices, lasts) if last >= 0]

    @property
    def words(self) -> slice:
        """Those of a row of bits that hold the window."""
        return slice(self.first // 64, self.last // 64 + 1)

    def truths(self, symbol: int = 0) -> pd.DataFrame:
        """Over the window, a boolean column for each of the pool's predicates, named by its text."""
        predicates = self.pset.pool.predicates
        truths = unpack(self.features.bits(predicates).rows[:, symbol], self.last + 1)[:, self.first :]
        return pd.DataFrame(
            truths.T, self.features.market.times[self.first : self.last + 1], map(str, predicates)
        )


# Turns a window and a seed into a strategy, or into None if it finds no rule.
Fitter = Callable[[Training, int], Strategy | None]
