"""What a page shows of one account: its charts, its calendar, its symbols and its trades."""

import calendar
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gp_strategies.output import listings
from gp_strategies.output.charts import tables
from gp_strategies.output.listings import Listing, percent
from gp_strategies.trading.metrics import Contribution, returns_by

EXTREME_SHARE = 20  # Of the trades listed, one in so many is kept for each kind of extreme.


def account(
    equity: pd.DataFrame,
    trades: pd.DataFrame,
    contributions: Sequence[Contribution] = (),
    buckets: int = tables.BUCKETS,
) -> tuple[dict[str, tables.Table], dict[str, Any]]:
    """The charts' tables, and what the page says about them. All of it shrinks with `buckets`."""
    one_symbol = "close" in equity
    data = {"account": tables.account(equity, buckets), "years": tables.years(equity)}
    drawn = [one.symbol for one in contributions[: tables.MOST_SYMBOLS]]
    if one_symbol:
        data["fills"] = tables.fills(trades)
        trades = trades.drop(columns="symbol", errors="ignore")
    else:
        data["held"] = tables.held(trades, equity.index, drawn, buckets // 3)
        trades = trades.sort_values("entry_time", kind="stable")
    return data, {
        "equity_scale": tables.scale_for(equity[["strategy", "buy_and_hold"]]),
        "price_scale": tables.scale_for(equity["close"]) if one_symbol else None,
        "shows_exposure": "long" in equity and (not one_symbol or _is_sized_or_short(equity)),
        "bars": len(equity),
        "bars_drawn": len(data["account"]["time"]),
        "symbols": len(contributions),
        "symbols_drawn": len(drawn),
        "years": len(data["years"]["year"]),
        "calendar": _calendar(equity, data["years"]),
        "trades": len(trades),
        "trades_marked": min(len(trades), tables.MOST_TRADES),
        "costs": trades["fees"].sum() if "fees" in trades else None,
        "listed_trades": listings.trades(_notable(trades, 2 * buckets).iloc[::-1]),
    }


def _is_sized_or_short(equity: pd.DataFrame) -> bool:
    """Otherwise the price chart's entries and exits say it all."""
    long = equity["long"]
    return bool(equity["short"].any() or not long[long > 0].between(0.9, 1.001).all())


def _notable(trades: pd.DataFrame, most: int) -> pd.DataFrame:
    """The best and the worst, in money and in percent, and as many of the latest as there is room for."""
    if len(trades) <= most:
        return trades
    is_kept, each = np.zeros(len(trades), bool), most // EXTREME_SHARE
    for _, column in trades.filter(["pnl", "return_pct"]).items():
        ranked = column.to_numpy().argsort()
        is_kept[ranked[:each]] = is_kept[ranked[-each:]] = True
    is_kept[np.flatnonzero(~is_kept)[is_kept.sum() - most :]] = True
    return trades[is_kept]


def _calendar(equity: pd.DataFrame, years: tables.Table) -> Listing:
    months = {(time.year, time.month): value for time, value in returns_by(equity, "M")["strategy"].items()}
    rows: list[Sequence[str]] = [
        (
            str(year),
            *(percent(months[year, month]) if (year, month) in months else "" for month in range(1, 13)),
            *map(percent, totals),
        )
        for year, *totals in zip(*years.values())
    ]
    return Listing(("Year", *calendar.month_abbr[1:], "All year", "Buy-and-hold", "Lead"), rows)
