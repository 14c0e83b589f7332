"""Ratios of returns, for a search's whole generation and for one account alike."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gp_strategies.compiled import kernel

ROUNDING = 1e-12
# What the ratios need of one series of returns. `downside` sums squared shortfalls below the risk-free rate.
SUMS = np.dtype([(name, "f8") for name in ("growth", "total", "squares", "downside", "drawdown")])


@dataclass(frozen=True)
class Ratios:
    """Each method gives one value for each row of `sums`."""

    sums: np.ndarray
    bars: int
    bars_per_year: float
    risk_free: float
    floor: float = 0.0  # the least annualised divisor
    lacking: int = 0  # bars that holes in the dates leave out

    @classmethod
    def of(
        cls, returns: np.ndarray, bars_per_year: float, risk_free: float, floor: float = 0.0, lacking: int = 0
    ) -> "Ratios":
        sums = _summed(np.ascontiguousarray(np.atleast_2d(returns)), risk_free / bars_per_year)
        return cls(sums, returns.shape[-1], bars_per_year, risk_free, floor, lacking)

    def total_return(self) -> np.ndarray:
        return self.sums["growth"] - 1

    def drawdown(self) -> np.ndarray:
        return self.sums["drawdown"]

    @np.errstate(all="ignore")
    def annual_return(self) -> np.ndarray:
        return self.sums["growth"].clip(0) ** (self.bars_per_year / max(self.bars + self.lacking, 1)) - 1

    @np.errstate(all="ignore")
    def sharpe(self) -> np.ndarray:
        squares = self.sums["squares"]
        spread = squares - self.sums["total"] ** 2 / self.bars
        deviation = np.sqrt(spread / (self.bars - 1))
        # Equal returns leave only rounding in the difference above.
        varies = (deviation >= ROUNDING) & (spread > ROUNDING * squares) & (self.bars > 1)
        return np.where(varies, self._annual_excess() / (deviation * np.sqrt(self.bars_per_year)), 0.0)

    @np.errstate(all="ignore")
    def sortino(self) -> np.ndarray:
        downside = np.sqrt(self.sums["downside"] / self.bars * self.bars_per_year)
        return self._annual_excess() / self._divisor(downside)

    @np.errstate(all="ignore")
    def calmar(self) -> np.ndarray:
        return self.annual_return() / self._divisor(self.drawdown())

    def _divisor(self, risk: np.ndarray) -> np.ndarray:
        return np.maximum(np.where(risk < ROUNDING, 0, risk), self.floor)

    def _annual_excess(self) -> np.ndarray:
        return self.sums["total"] / self.bars * self.bars_per_year - self.risk_free


class Regression(NamedTuple):
    """Of an account's excess returns on buy-and-hold's. `alpha` is a bar. NaN where a divisor is 0."""

    beta: float
    alpha: float
    alpha_t: float

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, returns: np.ndarray, buy_and_hold: np.ndarray, rate: float) -> "Regression":
        bars = np.float64(len(returns))
        ours, theirs = returns.sum() / bars, buy_and_hold.sum() / bars
        market = buy_and_hold - theirs
        spread = dot(market, market)
        beta = dot(market, returns) / spread
        alpha, residuals = ours - rate - beta * (theirs - rate), returns - ours - beta * market
        error = np.sqrt(dot(residuals, residuals) / (bars - 2) * (1 / bars + (theirs - rate) ** 2 / spread))
        return cls(beta, alpha, alpha / error if error > ROUNDING else np.nan)


def dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Along the last axis. The rounding of `@` depends on the number of threads, and so on `--jobs`."""
    return np.einsum("...i,...i->...", one, other)


def returns_of(equity: np.ndarray) -> np.ndarray:
    change = np.diff(equity)
    return np.divide(change, equity[:-1], out=np.zeros_like(change), where=change != 0)


@kernel(allocates=True)
def _summed(returns: np.ndarray, rate: float) -> np.ndarray:
    table = np.empty(len(returns), SUMS)
    for row in range(len(returns)):
        growth = peak = 1.0
        total = squares = downside = drawdown = 0.0
        for change in returns[row]:
            growth *= 1 + change
            peak = max(peak, growth)
            drawdown = max(drawdown, 1 - growth / peak)
            total += change
            squares += change * change
            downside += min(change - rate, 0.0) ** 2
        sums = table[row]
        sums.growth, sums.total, sums.squares, sums.downside, sums.drawdown = (
            growth,
            total,
            squares,
            downside,
            drawdown,
        )
    return table
