"""What is reported of an account."""

from typing import Self

import numpy as np
import pandas as pd

from gp_strategies.market.notes import some_of
from gp_strategies.records import Record, finite, spoken
from gp_strategies.trading.exits import DELISTED
from gp_strategies.trading.ledger import Ledger, header
from gp_strategies.trading.ratios import Regression, returns_of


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
    # Format 1 lacks the rest.
    fees: float | None = None  # all costs, slippage and interest too
    turnover: float | None = None  # the value traded in a year, in equities
    profit_factor: float | None = None
    average_trade_pct: float | None = None
    beta: float | None = None  # These three are against buy-and-hold.
    alpha_pct: float | None = None
    alpha_t: float | None = None

    @classmethod
    def side_by_side(cls, traded: Ledger, buy_and_hold: Ledger) -> tuple[Self, Self]:
        return cls.of(traded, buy_and_hold), cls.of(buy_and_hold, buy_and_hold)

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, ledger: Ledger, buy_and_hold: Ledger) -> Self:
        ratios, profits, fills, bars = (
            ledger.ratios,
            ledger.profits,
            ledger.fills,
            max(len(ledger.returns), 1),
        )
        fit = Regression.of(
            ledger.returns, buy_and_hold.returns, ledger.trading.risk_free / ledger.bars_per_year
        )
        traded = (
            np.abs(fills["shares"]) * fills["price"] / ledger.equity[fills["slot"] - ledger.orders.first - 1]
        )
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
            win_rate_pct=100 * np.count_nonzero(profits > 0) / len(profits) if len(profits) else None,
            exposure_pct=100 * np.count_nonzero(ledger.closes["long"] + ledger.closes["short"]) / bars,
            stability=_stability(ledger.equity, ledger.market.year_ends, ledger.orders.first),
            skipped_entries=ledger.totals["skipped"],
            bars_per_year=ledger.bars_per_year,
            fees=ledger.costs,
            turnover=finite(traded.sum() * ledger.bars_per_year / (bars + ratios.lacking)),
            profit_factor=finite(profits[profits > 0].sum() / abs(profits[profits < 0].sum())),
            average_trade_pct=finite(100 * ledger.trade_returns.sum() / len(profits)),
            beta=finite(fit.beta),
            alpha_pct=finite(100 * fit.alpha * ledger.bars_per_year),
            alpha_t=finite(fit.alpha_t),
        )


class Contribution(Record):
    """One symbol's part in a portfolio's profit, from its first fill to its last bar in a trade."""

    symbol: str
    start: str
    end: str
    trades: int
    pnl: float

    @classmethod
    def each(cls, ledger: Ledger) -> list[Self]:
        """The largest first, gain or loss. There are none for a market of one symbol."""
        market, fills = ledger.market, ledger.fills
        if len(market.prices) == 1:
            return []
        slots = pd.Series(fills["slot"]).groupby(fills["symbol"]).agg(["min", "max"])
        profits = (
            pd.Series(ledger.profits)
            .groupby(fills["symbol"][fills["shares"] == fills["held"]])
            .agg(["size", "sum"])
        )
        ends = np.where(ledger.holdings[slots.index], ledger.orders.last, slots["max"])
        found = [
            cls(
                symbol=market.prices[symbol].symbol,
                start=market.stamp(start),
                end=market.stamp(end),
                trades=trades,
                pnl=pnl,
            )
            for symbol, start, end, trades, pnl in zip(
                slots.index, slots["min"], ends, profits["size"], profits["sum"]
            )
        ]
        return sorted(found, key=lambda one: -abs(one.pnl))


def equity_table(traded: Ledger, buy_and_hold: Ledger) -> pd.DataFrame:
    """By time: both equities, the longs less the shorts as a share of the symbols, and each side's
    exposure.
    """
    orders, closes, positions = traded.orders, traded.market.quotes.closes, traded.positions
    equity = np.where(traded.equity > 0, traded.equity, 1)
    columns = {
        "strategy": traded.equity,
        "buy_and_hold": buy_and_hold.equity,
        "position": positions / np.maximum(buy_and_hold.positions, np.abs(positions)).clip(1),
        "long": traded.closes["long"] / equity,
        "short": traded.closes["short"] / equity,
    }
    if closes.shape[1] == 1:
        columns["close"] = closes[orders.first : orders.last + 1, 0]
    times = traded.times.rename("time")
    return pd.DataFrame(np.array([*columns.values()]).T, times, header(*columns).view(), copy=False)


def account_notes(traded: Ledger, buy_and_hold: Ledger) -> list[str]:
    market, notes = traded.market, []
    ours, theirs = traded.totals["skipped"], buy_and_hold.totals["skipped"]
    if ours or theirs:
        cause = "one whole share and its fee" if traded.trading.shares == "whole" else "the fixed fee"
        advice = 'Raise trading.cash, or use trading.shares = "fractional" and a lower trading.fixed_fee.'
        if traded.trading.shares != "whole" and not traded.trading.fixed_fee:
            cause, advice = "them", "The other positions were at sizing.leverage."
        notes.append(
            f"Entries skipped because the cash could not pay for {cause}: {ours:,} for the rule "
            f"and {theirs:,} for buy-and-hold. {advice}"
        )
    for name, ledger in (("The rule", traded), ("Buy-and-hold", buy_and_hold)):
        if slot := ledger.totals["ruined_at"]:
            notes.append(
                f"{name} lost all its money on {spoken(market.stamp(slot))}, which ended its account at 0."
            )
    ended = traded.orders.exits[traded.orders.exits["reason"] == DELISTED]
    if names := [
        f"{market.prices[one['symbol']].symbol} ({spoken(market.stamp(one['slot']))})" for one in ended
    ]:
        notes.append(
            f"Prices end early, and any position was closed at the last close, for {some_of(names)}."
        )
    return notes


def daily_returns(equity: pd.Series) -> pd.Series:
    closes = equity.iloc[1:].groupby(equity.index[1:].normalize()).last()
    return pd.Series(returns_of(np.append(equity.iloc[0], closes)), closes.index, name="returns")


def returns_by(equity: pd.DataFrame, unit: str) -> pd.DataFrame:
    """Both accounts' returns in percent, for each calendar year ("Y") or month ("M"). NaN after ruin."""
    periods = equity.index.to_numpy()[1:].astype(f"datetime64[{unit}]")
    ends = np.flatnonzero(np.append(periods[1:] != periods[:-1], True))
    closes = equity[["strategy", "buy_and_hold"]].iloc[np.append(0, ends + 1)]
    return (100 * (closes / closes.shift() - 1)).iloc[1:]


def _stability(equity: np.ndarray, year_ends: np.ndarray, first: int) -> float | None:
    if not (last := len(equity) - 1):
        return None
    closes = equity[[0, *(end - first for end in year_ends.tolist() if 0 < end - first < last), last]]
    return np.count_nonzero(closes[1:] > closes[:-1]) / (len(closes) - 1)
