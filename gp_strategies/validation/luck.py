"""The luck test: the whole walk-forward again, on shuffled markets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gp_strategies.config import Validation
from gp_strategies.errors import InputError
from gp_strategies.market.market import Market
from gp_strategies.search.training import Fitter
from gp_strategies.trading.ratios import returns_of
from gp_strategies.validation.fills import doubt_fills
from gp_strategies.validation.flipping import USUAL_FLIPS, flipped_sharpes, lead_of
from gp_strategies.validation.study import Study
from gp_strategies.validation.verdict import SHARPE_TIE, Verdict, verdict
from gp_strategies.validation.walk_forward import Walk, walk_forward

USUAL_SHUFFLES = 199
ENOUGH_MATCHES = 10


@dataclass(frozen=True)
class Luck:
    """One walk-forward, tested against luck."""

    walk: Walk
    p_value: float
    verdict: Verdict
    shuffled_sharpes: list[float]


class Shuffles:
    """The Sharpe ratios of a luck test's shuffled markets so far, in order.

    This is Besag and Clifford's sequential test, which stops at the tenth that matches the real one.
    """

    def __init__(
        self,
        real: float,
        no_rule_tested: bool,
        most: int,
        sharpes: Sequence[float] = (),
        enough: float = ENOUGH_MATCHES,
    ) -> None:
        self.real, self.most, self._enough = real, 0 if no_rule_tested else most, enough
        self.sharpes, self.matches = list[float](), 0
        for sharpe in sharpes:
            self.add(sharpe)

    @classmethod
    def flipped(
        cls,
        equity: pd.DataFrame,
        bars_per_year: float,
        risk_free: float,
        no_rule_tested: bool,
        most: int,
        seed: int,
    ) -> "Shuffles":
        """A portfolio's whole test, from its equity table. Flips cost so little that it never stops early."""

        def flipped(account: str) -> list[float]:
            ours, theirs = (returns_of(equity[name].to_numpy()) for name in (account, "buy_and_hold"))
            return flipped_sharpes(
                lead_of(ours, theirs, risk_free / bars_per_year), bars_per_year, seed, most
            )

        real, *sharpes = flipped("strategy")
        if "original" in equity:
            original, *its_flips = flipped("original")
            sharpes = [with_head_start(one, original, its) for one, its in zip(sharpes, its_flips)]
        return cls(real, no_rule_tested, most, sharpes, np.inf)

    @property
    def settled(self) -> bool:
        return self.matches == self._enough or len(self.sharpes) == self.most

    @property
    def p_value(self) -> float:
        return (
            self.matches / len(self.sharpes)
            if self.matches == self._enough
            else (self.matches + 1) / (self.most + 1)
        )

    def add(self, sharpe: float) -> None:
        if not self.settled:
            self.sharpes.append(sharpe)
            self.matches += sharpe >= self.real - SHARPE_TIE


def is_flipped(market: Market) -> bool:
    """Symbols that list, delist and keep their own holidays can't be shuffled together."""
    return len(market.prices) > 1


def luck_test(study: Study, fitter: Fitter, seed: int) -> Luck:
    walk, validation = walk_forward(study, fitter, seed), study.settings.validation
    traded, flips = walk.ledger, is_flipped(study.market)
    most = most_shuffles(validation if validation.shuffles else Validation(), 1, flips)
    if flips:
        shuffles = Shuffles.flipped(
            walk.equity,
            traded.bars_per_year,
            traded.trading.risk_free,
            walk.no_rule_tested,
            most,
            seed,
        )
    else:
        shuffles = Shuffles(traded.sharpe, walk.no_rule_tested, most)
    while not shuffles.settled:
        shuffles.add(shuffled_sharpe(study, fitter, seed, len(shuffles.sharpes)))
    judged = verdict(shuffles.p_value, traded.sharpe, walk.benchmark.sharpe, doubt_fills(traded))
    return Luck(walk, shuffles.p_value, judged, shuffles.sharpes)


def shuffled_sharpe(study: Study, fitter: Fitter, seed: int, shuffle: int) -> float:
    """The out-of-sample Sharpe ratio of the same walk-forward on one shuffled market."""
    other = study.shuffled(np.random.default_rng([seed, shuffle]))
    sharpe = walk_forward(other, fitter, seed).ledger.sharpe
    if study.original and other.original:
        return with_head_start(sharpe, study.original.sharpe, other.original.sharpe)
    return sharpe


def with_head_start(sharpe: float, original: float, original_here: float) -> float:
    """The user chose the original having seen the real prices, so luck gets all that it earns only there."""
    return max(sharpe + max(original - original_here, 0), original)


def most_shuffles(validation: Validation, results: int, flips: bool = False) -> int:
    """The cap on shuffles, which must let a p-value reach 0.05 after correction for `results` results."""
    if validation.shuffles is None:
        return max(USUAL_FLIPS if flips else USUAL_SHUFFLES, 40 * results - 1)
    if 0 < validation.shuffles < (least := 20 * results - 1):
        raise InputError(
            f"With validation.shuffles = {validation.shuffles}, a p-value corrected for this many results "
            f"({results:,}) can never reach 0.05. Use at least {least}, or 0 for no luck test."
        )
    return validation.shuffles
