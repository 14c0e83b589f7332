"""The walk-forward: a fit on each training window, and one account through all the test windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gp_strategies.rules.language import BUY_AND_HOLD, Rule
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.training import Fitter
from gp_strategies.trading.account import Ledger, trade
from gp_strategies.trading.metrics import Metrics
from gp_strategies.trading.orders import Stint, place_orders
from gp_strategies.validation.study import Study


@dataclass(frozen=True, eq=False)
class Walk:
    """Each test window's strategy, which is None where no rule was found, and what they did."""

    study: Study
    strategies: Sequence[Strategy | None]

    @property
    def out_of_sample(self) -> Metrics:
        return Metrics.of(self.ledger)

    @property
    def buy_and_hold(self) -> Metrics:
        return Metrics.of(self.benchmark)

    @property
    def no_rule_tested(self) -> bool:
        return all(rule_of(strategy) == BUY_AND_HOLD for strategy in self.strategies)

    @cached_property
    def stints(self) -> list[Stint]:
        study = self.study
        return [
            Stint.of(rule_of(strategy), study.features, test[0], study.joins)
            for strategy, (_, test) in zip(self.strategies, study.plan.folds)
        ]

    @cached_property
    def ledger(self) -> Ledger:
        market, last = self.study.market, self.study.plan.out_of_sample[1]
        return trade(market, place_orders(market, self.stints, last), self.study.settings.trading)

    @cached_property
    def benchmark(self) -> Ledger:
        """Buy-and-hold over the same bars."""
        return self.study.ledger(BUY_AND_HOLD, self.study.plan.out_of_sample)


def walk_forward(study: Study, fitter: Fitter, seed: int) -> Walk:
    windows = enumerate(study.plan.folds)
    return Walk(
        study, [fitter(study.training(window), fold_seed(seed, fold)) for fold, (window, _) in windows]
    )


def fold_seed(seed: int, fold: int) -> int:
    return int(np.random.SeedSequence([seed, fold]).generate_state(1)[0])


def rule_of(strategy: Strategy | None) -> Rule:
    """Buy-and-hold stands in where no rule was found."""
    return strategy.rule if strategy else BUY_AND_HOLD
