"""What is reported of an account."""

from typing import Self

import numpy as np
import pandas as pd

from gp_strategies.records import Record, finite
from gp_strategies.trading.account import Ledger
from gp_strategies.trading.ratios import returns_of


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

    @classmethod
    def of(cls, ledger: Ledger) -> Self:
        ratios, profits = ledger.ratios, ledger.profits
        return cls(
            start=ledger.market.stamp(ledger.orders.first),
            end=ledger.market.stamp(ledger.orders.last),
            final_equity=ledger.equity[-1],
            return_pct=100 * (ledger.equity[-1] / ledger.trading.cash - 1),
            annual_return_pct=finite(100 * float(ratios.annual_return()[0])),
            sharpe=ledger.sharpe,
            sortino=finite(ratios.sortino()[0]),
            calmar=finite(ratios.calmar()[0]),
            max_drawdown_pct=100 * ratios.drawdown()[0],
            trades=len(profits),
            win_rate_pct=100 * np.mean(profits > 0) if len(profits) else None,
            exposure_pct=100 * np.count_nonzero(ledger.positions) / max(len(ledger.returns), 1),
            stability=_stability(ledger.equity, ledger.times),
            skipped_entries=ledger.skipped,
            bars_per_year=ledger.bars_per_year,
        )


def equity_table(traded: Ledger, buy_and_hold: Ledger) -> pd.DataFrame:
    """By time: both equities, the share of the symbols with a position, and a lone symbol's close."""
    orders, closes = traded.orders, traded.market.quotes.closes
    columns = {
        "strategy": traded.equity,
        "buy_and_hold": buy_and_hold.equity,
        "position": traded.positions / np.maximum(buy_and_hold.positions, traded.positions).clip(1),
    }
    if closes.shape[1] == 1:
        columns["close"] = closes[orders.first : orders.last + 1, 0]
    return pd.DataFrame(columns, traded.times.rename("time"))


def account_notes(traded: Ledger, buy_and_hold: Ledger) -> list[str]:
    if not traded.skipped and not buy_and_hold.skipped:
        return []
    cause = "one whole share and its fee" if traded.trading.shares == "whole" else "the fixed fee"
    return [
        f"Entries skipped because the cash could not pay for {cause}: {traded.skipped:,} for the rule and "
        f"{buy_and_hold.skipped:,} for buy-and-hold. Raise trading.cash, or use trading.shares = "
        '"fractional" and a lower trading.fixed_fee.'
    ]


def daily_returns(equity: pd.Series) -> pd.Series:
    closes = equity.iloc[1:].groupby(equity.index[1:].normalize()).last()
    return pd.Series(returns_of(np.append(equity.iloc[0], closes)), closes.index, name="returns")


def _stability(equity: np.ndarray, times: pd.DatetimeIndex) -> float | None:
    years = times.to_numpy()[1:].astype("datetime64[Y]")
    if not len(years):
        return None
    year_ends = np.flatnonzero(np.append(years[1:] != years[:-1], True)) + 1
    return float(np.mean(np.diff(equity[np.append(0, year_ends)]) > 0))
