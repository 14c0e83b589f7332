"""Scoring trees on a training window."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from gp_strategies.config import Search
from gp_strategies.plugins import Registry, blamed_on
from gp_strategies.rules.deciding import Decider
from gp_strategies.rules.opcodes import Trees
from gp_strategies.search.timing import Gains, sum_edges, t_statistic
from gp_strategies.search.training import Training
from gp_strategies.trading import shortcut
from gp_strategies.trading.account import Ledger, trade
from gp_strategies.trading.costs import Costs
from gp_strategies.trading.orders import Stint, place_orders
from gp_strategies.trading.ratios import Ratios, returns_of

LEAST_DIVISOR = 0.01
CELLS_IN_A_BATCH = 2_000_000
# Both are in units of the timing fitness, a t-statistic, and mean nothing for another measure.
TIMING_SIZE_PENALTY = 0.9
TIMING_HURDLE = 3.5

NO_RETURNS = np.empty((0, 0))

Codes = Sequence[bytes]
Scores = tuple[np.ndarray, np.ndarray]  # each rule's score and number of trades


def size_penalty(search: Search) -> float:
    unset = TIMING_SIZE_PENALTY if search.fitness.lower() == "timing" else 0.0
    return unset if search.size_penalty is None else search.size_penalty


def hurdle(search: Search) -> float | None:
    return TIMING_HURDLE if search.hurdle is None and search.fitness.lower() == "timing" else search.hurdle


class Scorer:
    """Trades each tree in the account."""

    def __init__(self, training: Training) -> None:
        self.training, self.market, self.trading = (
            training,
            training.features.market,
            training.settings.trading,
        )
        self.search, self.bars = training.settings.search, training.last - training.first
        self.decider = Decider(training.pset.codebook, self._bits())
        name, measure = FITNESSES.find(self.search.fitness)
        self._measure = measure if name in FITNESSES.builtin else partial(_users_fitness, measure)
        self._scale = (
            self.trading.bars_per_year or self.market.bars_per_year,
            self.trading.risk_free,
            LEAST_DIVISOR,
        )

    def fitness(self, codes: Codes, sizes: np.ndarray) -> np.ndarray:
        """The measure less the size penalty. A rule that can't be used gets minus infinity."""
        scores, trades = self._measure(self, codes)
        if penalty := size_penalty(self.search):
            scores = scores - penalty * np.maximum(sizes - 1, 0)
        return np.where(np.isfinite(scores) & (trades >= self.search.min_trades), scores, -np.inf)

    def from_returns(self, measure: Callable[[np.ndarray], np.ndarray], codes: Codes) -> Scores:
        """`measure` takes a row of returns for each rule, so a generation goes in batches."""
        step = max(1, CELLS_IN_A_BATCH // self.bars)
        batches = (self.returns(codes[start : start + step]) for start in range(0, len(codes), step))
        scores, trades = zip(*((measure(returns), trades) for returns, trades in batches))
        return np.concatenate(scores), np.concatenate(trades)

    def ratio(self, codes: Codes, formula: Callable[[Ratios], np.ndarray]) -> Scores:
        lacking = self.market.bars_lacking(self.training.first, self.training.last)
        return self.from_returns(lambda returns: formula(Ratios.of(returns, *self._scale, lacking)), codes)

    def returns(self, codes: Codes) -> Scores:
        returns, trades = zip(*((ledger.returns, ledger.trade_count) for ledger in self._ledgers(codes)))
        return np.array(returns), np.array(trades)

    def timing(self, codes: Codes) -> Scores:
        first = self.training.first
        sums = [(*sum_edges(one.fills, first, self._gains), one.trade_count) for one in self._ledgers(codes)]
        total, squares, trades = np.array(sums).T
        return t_statistic(total, squares), trades

    @cached_property
    def _gains(self) -> Gains:
        return Gains.of(self.training)

    def _bits(self) -> np.ndarray:
        return self.training.features.bits(self.training.pset.pool.predicates).rows

    def _ledgers(self, codes: Codes) -> Iterator[Ledger]:
        for code in codes:
            stint = Stint(self.decider.decide(code), self.training.first, self.training.joins)
            yield trade(self.market, place_orders(self.market, [stint], self.training.last), self.trading)


class ShortcutScorer(Scorer):
    """The same scores for one symbol, a generation in one compiled call."""

    def ratio(self, codes: Codes, formula: Callable[[Ratios], np.ndarray]) -> Scores:
        if formula not in (Ratios.total_return, Ratios.sharpe):
            return super().ratio(codes, formula)
        tallies = self._tally(
            codes, self._with_returns, shortcut.MOMENTS if formula is Ratios.sharpe else shortcut.GROWTH
        )
        return formula(Ratios(tallies, self.bars, *self._scale)), tallies["trades"]

    def returns(self, codes: Codes) -> Scores:
        stretch = self._with_returns
        returns = np.zeros((len(codes), len(stretch.bars)))
        trades = self._tally(codes, stretch, shortcut.RETURNS, returns)["trades"]
        return returns[:, stretch.first + 1 : -1], trades

    def timing(self, codes: Codes) -> Scores:
        tallies = self._tally(codes, self._with_gains, shortcut.TIMING)
        exposure = tallies["bars_long"] / self._gains.spans[0]
        squares = (1 - 2 * exposure) * tallies["squares"] + exposure**2 * self._with_gains.bars["squares"][-1]
        return t_statistic(tallies["total"], squares), tallies["trades"]

    @cached_property
    def _with_returns(self) -> shortcut.Stretch:
        stretch = self._stretch()
        returns = returns_of(stretch.closes)
        stretch.bars["total"][1:-1], stretch.bars["squares"][1:-1] = returns.cumsum(), (returns**2).cumsum()
        return stretch

    @cached_property
    def _with_gains(self) -> shortcut.Stretch:
        stretch, gains = self._stretch(), self._gains.gains[0]
        bars = stretch.bars[stretch.first :]
        bars["total"][1:], bars["squares"][1:] = gains.cumsum(), (gains**2).cumsum()
        bars["scale"][:-1] = self._gains.scales[0]
        return stretch

    def _stretch(self) -> shortcut.Stretch:
        return shortcut.Stretch.of(
            self.market, self.training.first, self.training.last, self.training.joins[0]
        )

    def _bits(self) -> np.ndarray:
        return super()._bits()[:, :, self.training.first // 64 : self.training.last // 64 + 1]

    def _tally(
        self, codes: Codes, stretch: shortcut.Stretch, wants: int, returns: np.ndarray = NO_RETURNS
    ) -> np.ndarray:
        trees = Trees.of(codes)
        return shortcut.tally(
            trees, self.decider.workspace(trees), stretch, Costs.of(self.trading), wants, returns
        )


def scorer_for(training: Training) -> Scorer:
    return ShortcutScorer(training) if len(training.features.market.prices) == 1 else Scorer(training)


def _users_fitness(measure: Callable[[pd.Series], float], scorer: Scorer, codes: Codes) -> Scores:
    times = scorer.market.times[scorer.training.first + 1 : scorer.training.last + 1]

    def each(returns: np.ndarray) -> np.ndarray:
        with blamed_on(f"The fitness {measure.__name__}"), np.errstate(all="ignore"):
            return np.array([float(measure(pd.Series(row, times))) for row in returns])

    return scorer.from_returns(each, codes)


FITNESSES = Registry(
    "fitness",
    {
        "timing": lambda scorer, codes: scorer.timing(codes),
        "sharpe": lambda scorer, codes: scorer.ratio(codes, Ratios.sharpe),
        "return": lambda scorer, codes: scorer.ratio(codes, Ratios.total_return),
        "sortino": lambda scorer, codes: scorer.ratio(codes, Ratios.sortino),
        "calmar": lambda scorer, codes: scorer.ratio(codes, Ratios.calmar),
    },
)
