"""The page of one result, and of one backtest."""

import shlex
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from gp_strategies.output.charts import tables
from gp_strategies.output.report.rendering import render
from gp_strategies.trading.replay import Replayed
from gp_strategies.validation.outcome import Outcome
from gp_strategies.version import __version__

MOST_ROWS = 200
MOST_SEARCHES = 10  # as many as there are colours to tell apart


def result_page(
    outcome: Outcome, command: str | None = None, *, shared: bool = False, buckets: int = tables.BUCKETS
) -> str:
    """`command` made the run. A `shared` page is one of a run folder's many, and needs that folder."""
    data, account = _account(outcome.equity, outcome.trades, buckets)
    latest = outcome.log["fold"].max()
    log = outcome.log[outcome.log["fold"] > latest - MOST_SEARCHES]
    series = pd.Series(["Latest" if fold == latest else str(fold) for fold in log["fold"].tolist()])
    data |= {"windows": tables.windows(outcome.folds), "log": tables.generations(log, series)}
    if outcome.shuffled_sharpes:
        real = outcome.against_luck
        data |= tables.histogram(outcome.shuffled_sharpes, real, f"Real: {real:.2f}")
    return render(
        "result",
        data,
        shared,
        result=outcome,
        account=account,
        command=command,
        repeat=_repeating(outcome, command),
        has_fitness=log["best_fitness"].notna().any(),
        most_rows=MOST_ROWS,
        most_searches=MOST_SEARCHES,
    )


def backtest_page(replayed: Replayed) -> str:
    data, account = _account(replayed.equity, replayed.trades)
    data["windows"] = tables.windows([])
    return render("backtest", data, result=replayed, account=account, version=__version__)


def in_notebook(page: str) -> str:
    """A frame keeps the page's styles and scripts apart from the notebook's."""
    style = "width:100%;height:800px;border:1px solid #dde2e9;border-radius:8px"
    return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _account(
    equity: pd.DataFrame, trades: pd.DataFrame, buckets: int = tables.BUCKETS
) -> tuple[dict[str, tables.Table], dict[str, Any]]:
    """The charts' tables, and what the page says about them."""
    one_symbol = "close" in equity
    if not one_symbol:
        trades = trades.sort_values("entry_time", kind="stable")
    data = {"account": tables.account(equity, buckets)} | (
        {"fills": tables.fills(trades)} if one_symbol else {}
    )
    return data, {
        "equity_scale": tables.scale_for(equity[["strategy", "buy_and_hold"]]),
        "price_scale": tables.scale_for(equity["close"]) if one_symbol else None,
        "bars": len(equity),
        "bars_drawn": len(data["account"]["time"]),
        "trades": len(trades),
        "trades_marked": min(len(trades), tables.MOST_TRADES),
        "latest_trades": _trade_rows(trades.iloc[: -MOST_ROWS - 1 : -1]),
    }


def _trade_rows(trades: pd.DataFrame) -> list[dict[str, Any]]:
    columns = {name: column.tolist() for name, column in trades.items() if not str(name).endswith("_time")}
    for name in ("entry_time", "exit_time"):
        times = np.datetime_as_string(trades[name].to_numpy(), "auto")
        columns[name] = ["" if time == "NaT" else time.replace("T", " ") for time in times.tolist()]
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def _repeating(outcome: Outcome, command: str | None) -> str:
    """A shell command, or a Python call where the prices came from no file."""
    together = len(outcome.prices) > 1
    options = [
        "--seed",
        str(outcome.seed),
        *(["--together"] if together else []),
        "--config",
        "settings.toml",
    ]
    files = [source.file for source in outcome.prices if source.file]
    if files and len(files) == len(outcome.prices):
        paths = [f"./{file}" if file.startswith("-") else file for file in dict.fromkeys(files)]
        return shlex.join(["gp-strategies", "evolve", *paths, *options])
    if (command or "").startswith("gp-strategies demo"):
        return shlex.join(["gp-strategies", "demo", *options])
    keywords = f"seed={outcome.seed}, together=True" if together else f"seed={outcome.seed}"
    return f'gps.evolve(prices, {keywords}, config="settings.toml")'
