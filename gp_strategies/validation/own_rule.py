"""The luck test of a rule that the user chose, as the best of the variants that they tried."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from gp_strategies.config import Settings
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.trading.ledger import Ledger
from gp_strategies.validation.arrivals import Arrivals
from gp_strategies.validation.flipping import flipped_sharpes, lead_of
from gp_strategies.validation.lineup import Lineup
from gp_strategies.validation.luck import Shuffles
from gp_strategies.validation.shuffling import shuffled

SHUFFLES_IN_A_JOB = 20

Batch = tuple[int, list[float]]  # the first shuffle's number, and the results from it on
Mapper = Callable[[Callable[[range], Batch], Iterable[range]], Iterator[Batch]]  # in any order


@dataclass(frozen=True)
class BestOnShuffles:
    """The user's choice, made again on shuffled markets."""

    lineup: Lineup
    market: Market
    settings: Settings
    reads_the_clock: bool
    seed: int

    def __call__(self, numbers: range) -> Batch:
        return numbers.start, list(map(self._best, numbers))

    def test(self, shuffles: Shuffles, mapper: Mapper) -> Shuffles:
        starts = takewhile(lambda _: not shuffles.settled, range(0, shuffles.most, SHUFFLES_IN_A_JOB))
        jobs = (range(start, min(start + SHUFFLES_IN_A_JOB, shuffles.most)) for start in starts)
        arrivals = Arrivals(shuffles)
        for start, sharpes in mapper(self, jobs):
            for number, sharpe in enumerate(sharpes, start):
                arrivals.receive(number, sharpe)
        return shuffles

    def _best(self, number: int) -> float:
        rng, block = np.random.default_rng([self.seed, number]), self.settings.validation.block
        market = shuffled(self.market, self.lineup.window[0], block, rng, self.reads_the_clock)
        return float(self.lineup.sharpes(Features(market, self.settings.levels.window)).max())


def best_on_flips(
    each_returns: Iterable[np.ndarray], traded: Ledger, buy_and_hold: Ledger, most: int, seed: int
) -> Shuffles:
    """For a portfolio. All variants share each flip, and the best of them is set against the one traded."""

    def flipped(returns: np.ndarray, flips: int) -> list[float]:
        lead = lead_of(returns, buy_and_hold.returns, traded.trading.risk_free / traded.bars_per_year)
        return flipped_sharpes(lead, traded.bars_per_year, seed, flips)

    best = np.full(most, -np.inf)
    for returns in each_returns:
        best = np.maximum(best, flipped(returns, most)[1:])
    return Shuffles(flipped(traded.returns, 0)[0], False, most, best.tolist(), np.inf)
