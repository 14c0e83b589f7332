"""Figures and tables as text, for the terminal and the report alike."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gp_strategies.records import spoken
from gp_strategies.trading.metrics import Contribution, Metrics

HEADINGS = ("Return", "Sharpe", "Drawdown", "Trades")
BESIDE_HEADINGS = (*HEADINGS, "Buy-and-hold", "Its Sharpe")
ENDINGS = {"trailing": "trailing stop", "bars": "time exit", "daily": "day's end", "open": "still open"}


class Listing(NamedTuple):
    headings: Sequence[str]
    rows: list[Sequence[str]]


def figure(value: float | None, form: str = ",.2f", unit: str = "") -> str:
    if value is None or math.isnan(value):
        return "n/a"
    return f"{value:{form if abs(value) < 1e12 else '.3e'}}{unit}"


def amount(value: float) -> str:
    """Of money or shares, which come in every size."""
    return figure(value) if abs(value) >= 10 else price(value)


def price(value: float) -> str:
    """To six digits, with no exponent."""
    return np.format_float_positional(value, 6, fractional=False, trim="-")


def percent(value: float | None) -> str:
    return figure(value, "+.2e" if abs(value or 0) >= 1e6 else "+z,.1f", "%")


def figures(metrics: Metrics) -> tuple[str, ...]:
    """Under HEADINGS."""
    drawdown = f"{metrics.max_drawdown_pct:.1f}%"
    return percent(metrics.return_pct), f"{metrics.sharpe:.2f}", drawdown, f"{metrics.trades:,}"


def beside_benchmark(ours: Metrics, benchmark: Metrics) -> tuple[str, ...]:
    """Under BESIDE_HEADINGS."""
    return *figures(ours), *figures(benchmark)[:2]


Formats = dict[str, tuple[str, Callable[[Any], str]]]  # by field: its heading, and what writes a value
MEASURES: Formats = {
    "final_equity": ("Final equity", amount),
    "annual_return_pct": ("Yearly return", percent),
    "sortino": ("Sortino ratio", figure),
    "calmar": ("Calmar ratio", figure),
    "stability": ("Winning years", partial(figure, form=".0%")),
    "win_rate_pct": ("Winning trades", partial(figure, form=".0f", unit="%")),
    "fees": ("Costs paid", figure),
    "turnover": ("Yearly turnover", partial(figure, form=",.1f", unit="x")),
    "profit_factor": ("Profit factor", figure),
    "average_trade_pct": ("Average trade", partial(figure, form="+,.2f", unit="%")),
    "beta": ("Beta", figure),
    "alpha_pct": ("Alpha, a year", percent),
    "alpha_t": ("Alpha's t", figure),
}
TRADE_COLUMNS: Formats = {
    "symbol": ("Symbol", str),
    "side": ("Side", str),
    "entry_time": ("Entry", str),
    "entry_price": ("Price", price),
    "exit_time": ("Exit", str),
    "exit_price": ("Price", price),
    "reason": ("Ended by", lambda reason: ENDINGS.get(reason, str(reason))),
    "shares": ("Shares", amount),
    "fees": ("Fees", figure),
    "pnl": ("Profit", partial(figure, form="+,.2f")),
    "return_pct": ("Return", partial(figure, form="+,.2f", unit="%")),
}


def measures(ours: Metrics, benchmark: Metrics) -> Listing:
    """Those that either account has."""
    rows: list[Sequence[str]] = [
        (name, *map(write, both))
        for field, (name, write) in MEASURES.items()
        if (both := (getattr(ours, field), getattr(benchmark, field))) != (None, None)
    ]
    return Listing(("", "Strategy", "Buy-and-hold"), rows)


def trades(frame: pd.DataFrame) -> Listing:
    """With the columns that `frame` has."""
    frame = frame.assign(entry_time=_times(frame["entry_time"]), exit_time=_times(frame["exit_time"]))
    shown = {field: column for field, column in TRADE_COLUMNS.items() if field in frame}
    cells = [
        ["" if pd.isna(value) else write(value) for value in frame[field].tolist()]
        for field, (_, write) in shown.items()
    ]
    return Listing([name for name, _ in shown.values()], list(zip(*cells)))


def contributions(each: Sequence[Contribution]) -> Listing:
    rows: list[Sequence[str]] = [
        (one.symbol, spoken(one.start), spoken(one.end), f"{one.trades:,}", figure(one.pnl, "+,.2f"))
        for one in each
    ]
    return Listing(("Symbol", "From", "To", "Trades", "Profit"), rows)


def _times(column: pd.Series) -> list[str | None]:
    times = np.datetime_as_string(np.asarray(column, "datetime64[us]"), "auto").tolist()
    return [None if time == "NaT" else time.replace("T", " ") for time in times]
