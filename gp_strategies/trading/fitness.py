"""Scoring a generation on one training window, in one compiled call for each stock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from gp_strategies.config import Trading
from gp_strategies.market.panel import Panel
from gp_strategies.plugins import Registry, blamed_on
from gp_strategies.rules.bits import Bits
from gp_strategies.rules.opcodes import to_arrays
from gp_strategies.trading import kernel
from gp_strategies.trading.account import bars_lacking, kernel_account, kernel_window, listed_span, members
from gp_strategies.trading.metrics import Ratios, returns_of

LEAST_DIVISOR = 0.01
VOLATILITY_SPAN = 30
LARGEST_GAIN = 2  # in standard deviations: a few wild bars would otherwise decide the fitness
CELLS_IN_A_BATCH = 2_000_000

Scores = tuple[np.ndarray, np.ndarray]  # each rule's fitness and number of trades


@dataclass(frozen=True, eq=False)
class Slice:
    """One stock's part of a training window. It holds no later price."""

    window: kernel.Window
    rows: np.ndarray
    slots: np.ndarray  # for each bar, the position of its return among the window's
    trading: Trading

    @cached_property
    def return_sums(self) -> np.ndarray:
        returns = np.append(0, returns_of(self.window.closes))
        # The closes again, so that a trade finds all that it needs of a bar in one cache line.
        return np.column_stack([returns.cumsum(), (returns**2).cumsum(), self.window.closes])

    @cached_property
    def timing_sums(self) -> np.ndarray:
        """For `kernel.sum_while_long`. A gain runs from open to open, over the volatility known before it."""
        first, _, _, opens, closes = self.window
        squares = pd.Series(returns_of(closes[first:]) ** 2)
        # The floor keeps a quiet stretch from magnifying the move that ends it.
        variance = np.fmax(squares.ewm(span=VOLATILITY_SPAN).mean(), squares.expanding().mean() / 16)
        # The first bars' estimates rest on too few returns, so they borrow a later one from the same window.
        settled = variance.iloc[min(VOLATILITY_SPAN // 2, len(variance) - 1) :]
        scale = settled.where(settled > 0).reindex(range(-1, len(variance) - 1)).bfill().to_numpy() ** -0.5
        scale = np.nan_to_num(scale)
        gains = returns_of(np.append(opens[first + 1 :], closes[-1])) * scale
        gains = gains.clip(-LARGEST_GAIN, LARGEST_GAIN)
        gains -= gains.mean()
        sums = np.zeros((len(closes) + 1, 3))
        sums[first + 2 :, :2] = np.column_stack([gains, gains**2]).cumsum(axis=0)
        sums[first + 1 : -1, 2] = (self.trading.fee + self.trading.fixed_fee / self.trading.cash) * scale
        return sums

    @cached_property
    def gains(self) -> np.ndarray:
        """Each gain of `timing_sums` in its slot, with 0 on the stock's holidays."""
        gains, traded = np.zeros(self.slots[-1] + 1), slice(self.window.first + 1, None)
        gains[self.slots[traded]] = np.diff(self.timing_sums[traded, 0])
        return gains


class Scorer:
    """Scores codes between two slots, on the bars where every test of `bits` is defined."""

    def __init__(self, panel: Panel, bits: Sequence[Bits], first: int, last: int, trading: Trading) -> None:
        self.trading, self.account = trading, kernel_account(trading)
        self.bars_per_year = trading.bars_per_year or panel.bars_per_year
        self.times = panel.times[first + 1 : last + 1]
        self.slices, self.listed = [], np.zeros(last - first)
        for stock, (start, stop) in members(panel, first, last, [table.ready for table in bits]).items():
            window, words = kernel_window(panel.stocks[stock], start, stop)
            slots = panel.slots[stock][start - window.first : stop + 1] - first - 1
            self.slices.append(
                Slice(window, np.ascontiguousarray(bits[stock].rows[:, words]), slots, trading)
            )
            self.listed[listed_span(panel, stock, slots[window.first] + 1, first)] += 1
        self.missing = bars_lacking(panel, first, last)
        self.alone = len(panel.stocks) == 1

    def score(self, name: str, codes: Sequence[str]) -> Scores:
        name, measure = FITNESSES.find(name)
        if not self.slices:
            return np.zeros(len(codes)), np.zeros(len(codes))
        if name not in FITNESSES.builtin:
            measure = partial(_users_fitness, measure)
        if self.alone and name in ("return", "sharpe", "timing"):
            return measure(self, codes)
        # The others need a row of bars for each rule.
        step = max(1, CELLS_IN_A_BATCH // len(self.times))
        batches = [measure(self, codes[start : start + step]) for start in range(0, len(codes), step)]
        scores, trades = map(np.concatenate, zip(*batches))
        return scores, trades

    def returns(self, codes: Sequence[str]) -> Scores:
        returns, trades = np.zeros((len(codes), len(self.times))), np.zeros(len(codes))
        arrays = to_arrays(codes)
        for part in self.slices:
            trades += kernel.add_returns(*arrays, part.rows, part.window, self.account, part.slots, returns)
        returns /= self.listed.clip(1)
        return returns, trades

    def ratios(self, codes: Sequence[str], needs: int = kernel.SQUARES) -> tuple[Ratios, np.ndarray]:
        """The kernel's statistics up to the column `needs`, by the cheapest route that gives it."""
        rates = self.bars_per_year, self.trading.risk_free, LEAST_DIVISOR, self.missing
        if not self.alone or needs > kernel.SQUARES:
            returns, trades = self.returns(codes)
            return Ratios.of(returns, *rates), trades
        (part,) = self.slices
        sums = part.return_sums if needs > kernel.TRADES else np.empty((0, 3))
        table = kernel.score(*to_arrays(codes), part.rows, part.window, self.account, sums)
        return Ratios(table, len(self.times), *rates), table[:, kernel.TRADES]


def _ratio(
    formula: Callable[[Ratios], np.ndarray], needs: int, scorer: Scorer, codes: Sequence[str]
) -> Scores:
    ratios, trades = scorer.ratios(codes, needs)
    return formula(ratios), trades


def _timing(scorer: Scorer, codes: Sequence[str]) -> Scores:
    """The t-statistic of long bars against flat ones, after fees.

    A bar's edge is its gain times the position less the mean position. The statistic is the sum of the
    edges over the root of their sum of squares. Stocks' edges are added up by date before they are squared,
    because stocks that move together are not separate evidence.
    """
    edges = np.zeros((0, 0) if scorer.alone else (len(codes), len(scorer.times)))
    arrays = to_arrays(codes)
    tables = [
        kernel.sum_while_long(
            *arrays, part.rows, part.window, part.timing_sums, part.slots, part.gains, edges
        )
        for part in scorer.slices
    ]
    gain, long_squares, long_bars, trades = np.sum(tables, axis=0).T
    if scorer.alone:
        exposure, flat_squares = (
            long_bars / len(scorer.times),
            scorer.slices[0].timing_sums[-1, 1] - long_squares,
        )
        squares = (1 - exposure) ** 2 * long_squares + exposure**2 * flat_squares
    else:
        squares = np.einsum("ij,ij->i", edges, edges)
    varies = squares > 1e-9
    return np.where(varies, gain, 0) / np.sqrt(np.where(varies, squares, 1)), trades


def _users_fitness(measure: Callable[[pd.Series], float], scorer: Scorer, codes: Sequence[str]) -> Scores:
    returns, trades = scorer.returns(codes)
    with blamed_on(f"The fitness {measure.__name__}"), np.errstate(all="ignore"):
        return np.array([float(measure(pd.Series(row, scorer.times))) for row in returns]), trades


FITNESSES = Registry(
    "fitness",
    {
        "timing": _timing,
        "sharpe": partial(_ratio, Ratios.sharpe, kernel.SQUARES),
        "return": partial(_ratio, Ratios.total_return, kernel.GROWTH),
        "sortino": partial(_ratio, Ratios.sortino, kernel.DOWNSIDE),
        "calmar": partial(_ratio, Ratios.calmar, kernel.DRAWDOWN),
    },
)
