"""Given strategies, scored side by side by the search's own scorers, on one market after another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gp_strategies.config import Exits, Settings
from gp_strategies.features.features import Features
from gp_strategies.market.market import Window
from gp_strategies.rules.language import Node, members_of, predicates_in, walk
from gp_strategies.rules.nodes import FALSE, TRUE, Decision
from gp_strategies.rules.pool import Pool
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.fitness import Scorer, scorer_for
from gp_strategies.search.primitive_sets import PrimitiveSet
from gp_strategies.search.training import Training
from gp_strategies.trading.desk import Desk
from gp_strategies.trading.ratios import Ratios


class Lineup:
    """Each strategy trades as in a backtest of `window`: with its own exits, and once it is warmed up."""

    def __init__(
        self, strategies: Sequence[Strategy], features: Features, settings: Settings, window: Window
    ) -> None:
        self.window, self.size = window, len(strategies)
        alike, desk = defaultdict(list), Desk(features, settings)
        for number, strategy in enumerate(strategies):
            exits, (*fellows, last) = Exits(**strategy.exits), members_of(strategy.rule)
            ready = np.maximum(features.bits(predicates_in(strategy.rule)).ready, desk.ready(exits))
            alike[exits, tuple(fellows), tuple(ready.clip(window[0]))].append((number, last))
        self._groups = []
        for (exits, others, joins), members in alike.items():
            numbers, rules = map(list, zip(*members))
            parts = [part for rule in rules for part in walk(rule)]
            ops = dict.fromkeys(
                one.op for one in parts if isinstance(one, Node) and one.op not in (TRUE, FALSE)
            )
            pool = Pool({}).including(part for part in parts if not isinstance(part, Node))
            pset = PrimitiveSet("lineup", pool, Decision, ops)
            own = settings.updated({"search.sides": "both", "search.fitness": "sharpe"})
            codes = list(map(pset.codebook.encode, rules))
            self._groups.append(
                (numbers, own.model_copy(update={"exits": exits}), pset, np.array(joins), others, codes)
            )

    def sharpes(self, features: Features) -> np.ndarray:
        sharpes = np.empty(self.size)
        for numbers, scorer, codes in self._scorers(features):
            sharpes[numbers] = scorer.ratio(codes, Ratios.sharpe)[0]
        return sharpes

    def each_returns(self, features: Features) -> Iterator[np.ndarray]:
        """In no particular order."""
        for _, scorer, codes in self._scorers(features):
            yield from (scorer.returns([code])[0][0] for code in codes)

    def _scorers(self, features: Features) -> Iterator[tuple[list[int], Scorer, list[bytes]]]:
        desks: dict[Exits, Desk] = {}
        for numbers, settings, pset, joins, fellows, codes in self._groups:
            desk = desks.setdefault(settings.exits, Desk(features, settings))
            yield numbers, scorer_for(Training(desk, pset, joins, *self.window), fellows), codes
