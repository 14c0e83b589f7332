"""The page of one result, and of one backtest."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.output import check_listings, listings
from gp_strategies.output.charts import tables
from gp_strategies.output.listings import Listing
from gp_strategies.output.report import repeating
from gp_strategies.output.report.accounts import account
from gp_strategies.output.report.rendering import render
from gp_strategies.trading.replay import Replay, Replayed
from gp_strategies.trading.signals import NO_RULE, next_signals
from gp_strategies.validation.checking import Checked
from gp_strategies.validation.outcome import Outcome
from gp_strategies.version import __version__

MOST_ROWS = 200
MOST_SEARCHES = 10  # as many as there are colours to tell apart


def result_page(
    outcome: Outcome,
    command: str | None = None,
    *,
    shared: bool = False,
    buckets: int = tables.BUCKETS,
    point: Mapping[str, object] = {},
) -> str:
    """`command` made the run. A `shared` page is one of a run folder's many, at a `point` of its grid."""
    data, shown = account(outcome.equity, outcome.trades, outcome.contributions, buckets)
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
        account=shown,
        symbols=_symbols(outcome),
        point=point,
        preset=repeating.as_preset(outcome.settings, point),
        command=command,
        repeat=repeating.evolving(outcome, command),
        has_fitness=log["best_fitness"].notna().any(),
        most_rows=MOST_ROWS,
        most_searches=MOST_SEARCHES,
    )


def backtest_page(replayed: Replayed) -> str:
    return _replay_page(
        "backtest",
        replayed,
        {},
        repeat=repeating.replaying("backtest", str(replayed.rule), replayed),
    )


def check_page(checked: Checked) -> str:
    real, sharpes = checked.against_luck, checked.shuffled_sharpes
    return _replay_page(
        "check",
        checked,
        tables.histogram(sharpes, real, f"Real: {real:.2f}") if sharpes else {},
        repeat=repeating.replaying("check", checked.asked, checked, tried=checked.tried, seed=checked.seed),
        check_listings=check_listings,
        most_rows=MOST_ROWS,
    )


def _replay_page(
    template: str, replayed: Replayed, more_data: dict[str, tables.Table], **context: Any
) -> str:
    data, shown = account(replayed.equity, replayed.trades, replayed.contributions)
    replay = Replay(replayed.rule, replayed.prices, replayed.settings)
    try:
        signals, refusal = next_signals(replay, no_order=None if replayed.found_rule else NO_RULE), None
    except InputError as error:
        signals, refusal = [], str(error)
    return render(
        template,
        data | more_data | {"windows": tables.windows([])},
        result=replayed,
        account=shown,
        symbols=listings.contributions(replayed.contributions),
        signals=signals,
        refusal=refusal,
        command=replayed.command,
        version=__version__,
        **context,
    )


def in_notebook(page: str) -> str:
    """A frame keeps the page's styles and scripts apart from the notebook's."""
    style = "width:100%;height:800px;border:1px solid #dde2e9;border-radius:8px"
    return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _symbols(outcome: Outcome) -> Listing:
    """Each symbol's part in the portfolio, and how it does in an account of its own."""
    headings, parts = listings.contributions(outcome.contributions)
    alone = {
        one.symbol: (f"{one.out_of_sample.sharpe:.2f}", f"{one.buy_and_hold.sharpe:.2f}")
        for one in outcome.stocks
    }
    rows: list[Sequence[str]] = [(*part, *alone.pop(part[0], ("", ""))) for part in parts]
    rows += [(symbol, *[""] * len(headings[1:]), *sharpes) for symbol, sharpes in alone.items()]
    return Listing((*headings, "Sharpe alone", "Its buy-and-hold's"), rows)
