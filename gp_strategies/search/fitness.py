"""Scoring trees on a training window."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from gp_strategies.plugins import Registry, blamed_on
from gp_strategies.rules.deciding import Decider
from gp_strategies.rules.language import Rule, committee, predicates_in
from gp_strategies.rules.opcodes import Trees
from gp_strategies.search.hurdle import EXIT_SIZE, size_penalty
from gp_strategies.search.timing import Gains, sum_edges, timing_score
from gp_strategies.search.training import Training
from gp_strategies.search.trees import Tree
from gp_strategies.trading import shortcut, tallying
from gp_strategies.trading.costs import Costs
from gp_strategies.trading.desk import Stint
from gp_strategies.trading.exits import LIMIT, Ranges
from gp_strategies.trading.guards import Guards
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.ratios import Ratios, Regression, returns_of

LEAST_DIVISOR = 0.01
CELLS_IN_A_BATCH = 2_000_000
NO_RETURNS = np.empty((0, 0))

Codes = Sequence[bytes]
Scores = tuple[np.ndarray, np.ndarray]  # each rule's score and number of trades


class Scorer:
    """Trades each tree in the account, in a committee with its `fellows` if it has any."""

    def __init__(self, training: Training, fellows: Sequence[Rule] = ()) -> None:
        self.training, self.desk, self.fellows = training, training.desk, fellows
        self.market, self.trading, self.search = (
            self.desk.market,
            training.settings.trading,
            training.settings.search,
        )
        self.bars, self._decider = (
            training.last - training.first,
            Decider(training.pset.codebook, self._bits()),
        )
        name, measure = FITNESSES.find(self.search.fitness)
        self._measure = measure if name in FITNESSES.builtin else partial(_users_fitness, measure)
        self._scale = (
            self.trading.bars_per_year or self.market.bars_per_year,
            self.trading.risk_free,
            LEAST_DIVISOR,
        )

    @property
    def decider(self) -> Decider:
        self._decider.codebook = self.training.pset.codebook  # A user may add primitives at any time.
        return self._decider

    def fitness(self, trees: Sequence[Tree]) -> np.ndarray:
        """The measure less the size penalty. A rule that can't be used gets minus infinity."""
        scores, trades = self._measure(self, [tree.code for tree in trees])
        scores = scores - self.penalties(trees)
        return np.where(np.isfinite(scores) & (trades >= self.search.min_trades), scores, -np.inf)

    def penalties(self, trees: Sequence[Tree]) -> np.ndarray | float:
        """Each member of a committee pays for its own size, and gets its first predicate free."""
        if not (penalty := size_penalty(self.search)):
            return 0.0
        extra = np.maximum(np.fromiter([tree.size for tree in trees], float, len(trees)) - 1, 0)
        if self.search.exits:
            extra += EXIT_SIZE * self.training.pset.count_exits(trees)
        return penalty * (extra + sum(max(len(predicates_in(rule)) - 1, 0) for rule in self.fellows))

    def batches(self, codes: Codes) -> Iterator[Scores]:
        """A row of returns for each rule would not fit in memory for a whole generation."""
        step = max(1, CELLS_IN_A_BATCH // self.bars)
        return (self.returns(codes[start : start + step]) for start in range(0, len(codes), step))

    def from_returns(self, measure: Callable[[np.ndarray], np.ndarray], codes: Codes) -> Scores:
        """`measure` takes a row of returns for each rule."""
        scores, trades = zip(*((measure(returns), trades) for returns, trades in self.batches(codes)))
        return np.concatenate(scores), np.concatenate(trades)

    def ratio(self, codes: Codes, formula: Callable[[Ratios], np.ndarray]) -> Scores:
        lacking = self.market.bars_lacking(self.training.first, self.training.last)
        return self.from_returns(lambda returns: formula(Ratios.of(returns, *self._scale, lacking)), codes)

    def alpha(self, codes: Codes) -> Scores:
        """The t-statistic of what buy-and-hold's returns leave unexplained."""
        rate = self._scale[1] / self._scale[0]

        def each(returns: np.ndarray) -> np.ndarray:
            return np.nan_to_num([Regression.of(row, self.buy_and_hold, rate).alpha_t for row in returns])

        return self.from_returns(each, codes)

    def returns(self, codes: Codes) -> Scores:
        returns, trades = zip(*((ledger.returns, ledger.totals["trades"]) for ledger in self._ledgers(codes)))
        return np.array(returns), np.array(trades)

    def timing(self, codes: Codes) -> Scores:
        first, by_risk = self.training.first, self.training.settings.sizing.volatility is not None
        rows = [
            (
                *sum_edges(one.fills, first, self.gains, by_risk),
                one.totals["trades"],
                len(np.unique(one.fills["symbol"])),
            )
            for one in self._ledgers(codes)
        ]
        total, squares, drift, own_squares, trades, symbols = np.array(rows).T
        return timing_score(total, squares, drift, own_squares, trades > symbols, self.search.sides), trades

    @cached_property
    def gains(self) -> Gains:
        return Gains.of(self.training)

    @cached_property
    def buy_and_hold(self) -> np.ndarray:
        return self.desk.buy_and_hold(self.training.first, self.training.last, self.training.joins).returns

    def _bits(self) -> np.ndarray:
        return self.training.features.bits(self.training.pset.pool.predicates).rows

    def _ledgers(self, codes: Codes) -> Iterator[Ledger]:
        training = self.training
        others = [self.desk.stint(committee(self.fellows), 0).decisions] if self.fellows else []
        for code in codes:
            decisions = np.concatenate([*others, self.decider.decide(code)[None]])
            exits = training.pset.exits(code, training.settings.exits)
            yield self.desk.ledger([Stint(decisions, training.first, training.joins, exits)], training.last)


class ShortcutScorer(Scorer):
    """The same scores for one symbol that is all in or out, a generation in one compiled call."""

    def ratio(self, codes: Codes, formula: Callable[[Ratios], np.ndarray]) -> Scores:
        if formula not in (Ratios.total_return, Ratios.sharpe):
            return super().ratio(codes, formula)
        tallies = self._tally(
            codes, self._with_returns, tallying.MOMENTS if formula is Ratios.sharpe else tallying.GROWTH
        )
        return formula(Ratios(tallies, self.bars, *self._scale)), tallies["trades"]

    def returns(self, codes: Codes) -> Scores:
        stretch = self._with_returns
        returns = np.zeros((len(codes), len(stretch.bars)))
        trades = self._tally(codes, stretch, tallying.RETURNS, returns)["trades"]
        return returns[:, stretch.first + 1 : -1], trades

    def timing(self, codes: Codes) -> Scores:
        sums = self._tally(codes, self._with_gains, tallying.TIMING)
        mean_side, drift = sums["exposure"] / self.gains.spans[0], sums["exposure"] * self.gains.means[0]
        squares = (
            sums["squares"]
            - 2 * mean_side * sums["signed_squares"]
            + mean_side**2 * self._with_gains.bars["squares"][-1]
        )
        trades, sides = sums["trades"], self.search.sides
        return timing_score(sums["total"], squares, drift, sums["squares"], trades > 1, sides), trades

    @cached_property
    def _with_returns(self) -> tallying.Stretch:
        stretch = self._stretch()
        returns = returns_of(stretch.closes)
        stretch.bars["total"][1:-1], stretch.bars["squares"][1:-1] = returns.cumsum(), (returns**2).cumsum()
        return stretch

    @cached_property
    def _with_gains(self) -> tallying.Stretch:
        stretch, gains = self._stretch(), self.gains.gains[0]
        bars = stretch.bars[stretch.first :]
        bars["total"][1:], bars["squares"][1:] = gains.cumsum(), (gains**2).cumsum()
        bars["scale"][:-1] = self.gains.scales[0]
        return stretch

    @cached_property
    def _guards(self) -> Guards | None:
        pset, fixed = self.training.pset, self.training.settings.exits
        if not pset.genes and not fixed.given:
            return None
        plan, genes = self.desk.plan(fixed), np.zeros(len(pset.nodes), LIMIT)
        for opcode, gene in pset.genes.items():
            genes[opcode] = self.desk.limit(gene.exit, gene.meaning)
        own = slice(self.training.first // 64 * 64, self.training.last + 1)
        return Guards(plan, genes, Ranges(*(table[..., own, :].copy() for table in self.desk.ranges)))

    @cached_property
    def _costs(self) -> Costs:
        return Costs.of(self.trading, self.market.bars_per_year)

    @cached_property
    def _may_short(self) -> bool:
        _, _, enter_short, _ = self.training.pset.codebook.meanings["terms"].T
        return bool(enter_short.any())

    def _stretch(self) -> tallying.Stretch:
        return shortcut.stretch_of(
            self.market, self.training.first, self.training.last, self.training.joins[0], self._may_short
        )

    def _bits(self) -> np.ndarray:
        return super()._bits()[:, :, self.training.words]

    def _tally(
        self, codes: Codes, stretch: tallying.Stretch, wants: int, returns: np.ndarray = NO_RETURNS
    ) -> np.ndarray:
        trees = Trees.of(codes)
        return shortcut.tally(
            trees,
            self.decider.workspace(trees),
            stretch,
            self._guards,
            self._costs,
            self._may_short,
            wants,
            returns,
        )


def scorer_for(training: Training, fellows: Sequence[Rule] = ()) -> Scorer:
    desk, settings = training.desk, training.settings
    is_all_in = not desk.resizes and settings.sizing.size == settings.sizing.leverage == 1
    pays_interest = settings.trading.borrow and settings.search.sides != "long"
    # A day that ends in a halt leaves its position open, which only the account can follow.
    ends_days = settings.exits.daily or "daily" in settings.search.exits
    is_held_up = ends_days and (desk.ranges.ends_day & ~desk.market.quotes.tradable).any()
    if is_all_in and settings.sizing.rebalance == "bar" and not (fellows or pays_interest or is_held_up):
        return ShortcutScorer(training)
    return Scorer(training, fellows)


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
        "alpha": lambda scorer, codes: scorer.alpha(codes),
        "sharpe": lambda scorer, codes: scorer.ratio(codes, Ratios.sharpe),
        "return": lambda scorer, codes: scorer.ratio(codes, Ratios.total_return),
        "sortino": lambda scorer, codes: scorer.ratio(codes, Ratios.sortino),
        "calmar": lambda scorer, codes: scorer.ratio(codes, Ratios.calmar),
    },
)
