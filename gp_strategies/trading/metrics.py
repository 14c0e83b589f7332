"""Ratios from the kernel's statistics, for a search's whole generation and for one account alike."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from gp_strategies.trading import kernel

ROUNDING = 1e-12


class Record(BaseModel):
    """A typed result that is saved and printed as JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)


class Metrics(Record):
    """One account over one window. A ratio whose divisor is 0 is None, but the Sharpe ratio is then 0."""

    start: str
    end: str
    final_equity: float
    return_pct: float
    annual_return_pct: float | None
    sharpe: float
    sortino: float | None
    calmar: float | None
    max_drawdown_pct: float
    trades: int
    win_rate_pct: float | None
    exposure_pct: float
    stability: float | None  # the share of calendar years with a gain
    skipped_entries: int
    bars_per_year: float


@dataclass(frozen=True)
class Ratios:
    """Each method gives one value for each row of `table`. `floor` is the least annualised divisor."""

    table: np.ndarray
    bars: int
    bars_per_year: float
    risk_free: float
    floor: float = 0.0
    missing: int = 0  # bars that holes in the dates lack

    @classmethod
    def of(
        cls, returns: np.ndarray, bars_per_year: float, risk_free: float, floor: float = 0.0, missing: int = 0
    ) -> "Ratios":
        table = kernel.measure(np.atleast_2d(returns), risk_free / bars_per_year)
        return cls(table, returns.shape[-1], bars_per_year, risk_free, floor, missing)

    def total_return(self) -> np.ndarray:
        return self.table[:, kernel.GROWTH] - 1

    def drawdown(self) -> np.ndarray:
        return self.table[:, kernel.DRAWDOWN]

    @np.errstate(all="ignore")
    def annual_return(self) -> np.ndarray:
        return (
            self.table[:, kernel.GROWTH].clip(0) ** (self.bars_per_year / max(self.bars + self.missing, 1))
            - 1
        )

    @np.errstate(all="ignore")
    def sharpe(self) -> np.ndarray:
        squares = self.table[:, kernel.SQUARES]
        spread = squares - self.table[:, kernel.SUM] ** 2 / self.bars
        deviation = np.sqrt(spread / (self.bars - 1))
        # Equal returns leave only rounding in the difference above.
        varies = (deviation >= ROUNDING) & (spread > ROUNDING * squares) & (self.bars > 1)
        return np.where(varies, self._annual_excess() / (deviation * np.sqrt(self.bars_per_year)), 0.0)

    @np.errstate(all="ignore")
    def sortino(self) -> np.ndarray:
        downside = np.sqrt(self.table[:, kernel.DOWNSIDE] / self.bars * self.bars_per_year)
        return self._annual_excess() / self._divisor(downside)

    @np.errstate(all="ignore")
    def calmar(self) -> np.ndarray:
        return self.annual_return() / self._divisor(self.drawdown())

    def _divisor(self, risk: np.ndarray) -> np.ndarray:
        return np.maximum(np.where(risk < ROUNDING, 0, risk), self.floor)

    def _annual_excess(self) -> np.ndarray:
        return self.table[:, kernel.SUM] / self.bars * self.bars_per_year - self.risk_free


def returns_of(equity: np.ndarray) -> np.ndarray:
    change = np.diff(equity)
    return np.divide(change, equity[:-1], out=np.zeros_like(change), where=change != 0)


def daily_returns(equity: pd.Series) -> pd.Series:
    closes = equity.iloc[1:].groupby(equity.index[1:].normalize()).last()
    return pd.Series(returns_of(np.append(equity.iloc[0], closes)), closes.index, name="returns")


def stability(equity: np.ndarray, times: pd.DatetimeIndex) -> float | None:
    years = times.to_numpy()[1:].astype("datetime64[Y]")
    if not len(years):
        return None
    year_ends = np.flatnonzero(np.append(years[1:] != years[:-1], True)) + 1
    return float(np.mean(np.diff(equity[np.append(0, year_ends)]) > 0))


def spoken(time: str) -> str:
    """An ISO time as it reads in a sentence."""
    return time.replace("T", " ").removesuffix(":00")


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
