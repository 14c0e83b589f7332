"""Given strategies, scored side by side by the search's own scorers, on one market after another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gp_strategies.config import Exits, Settings
from gp_strategies.features.features import Features
from gp_strategies.market.market import Window
from gp_strategies.rules.language import members_of, ops_in, predicates_in
from gp_strategies.rules.nodes import Decision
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
        own = settings.updated({"search.sides": "both", "search.fitness": "sharpe"})
        self._groups = []
        for (exits, others, joins), members in alike.items():
            numbers, rules = map(list, zip(*members))
            ops = dict.fromkeys(op for rule in rules for op in ops_in(rule))
            pool = Pool({}).including(predicate for rule in rules for predicate in predicates_in(rule))
            pset = PrimitiveSet("lineup", pool, Decision, ops)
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
