"""The walk-forward: a fit on each training window, and one account through all the test windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gp_strategies.rules.language import BUY_AND_HOLD
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.training import Fitter
from gp_strategies.trading.desk import Stint
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.metrics import Metrics, equity_table
from gp_strategies.validation.study import Study


@dataclass(frozen=True, eq=False)
class Walk:
    """Each test window's strategy, which is None where no rule was found, and what they did."""

    study: Study
    strategies: Sequence[Strategy | None]

    @property
    def out_of_sample(self) -> Metrics:
        return Metrics.of(self.ledger, self.benchmark)

    @property
    def buy_and_hold(self) -> Metrics:
        return Metrics.of(self.benchmark, self.benchmark)

    @property
    def no_rule_tested(self) -> bool:
        return all(
            one is None or (one.rule == BUY_AND_HOLD and not stint.exits.given)
            for one, stint in zip(self.strategies, self.stints)
        )

    @property
    def equity(self) -> pd.DataFrame:
        table, original = equity_table(self.ledger, self.benchmark), self.study.original
        return table.assign(original=original.equity) if original else table

    @cached_property
    def stints(self) -> list[Stint]:
        return [
            self.study.stint(one, test[0]) for one, (_, test) in zip(self.strategies, self.study.plan.folds)
        ]

    @cached_property
    def ledger(self) -> Ledger:
        return self.study.desk.ledger(self.stints, self.study.plan.out_of_sample[1])

    @cached_property
    def benchmark(self) -> Ledger:
        """Buy-and-hold over the same bars."""
        return self.study.desk.buy_and_hold(*self.study.plan.out_of_sample, self.study.joins)


def walk_forward(study: Study, fitter: Fitter, seed: int) -> Walk:
    windows = enumerate(study.plan.folds)
    return Walk(
        study, [fitter(study.training(window), fold_seed(seed, fold)) for fold, (window, _) in windows]
    )


def fold_seed(seed: int, fold: int) -> int:
    return int(np.random.SeedSequence([seed, fold]).generate_state(1)[0])
