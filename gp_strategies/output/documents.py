"""Results as the JSON documents that `--json` prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gp_strategies.config import Settings
from gp_strategies.market.prices import Prices, iso_time
from gp_strategies.market.splits import GapError, check_gaps
from gp_strategies.trading.replay import Replayed

if TYPE_CHECKING:
    from gp_strategies.validation.outcome import Outcome


def outcome(result: "Outcome") -> dict[str, Any]:
    document: dict[str, Any] = result.model_dump(mode="json") | {"verdict_text": result.verdict_text}
    for source in document["prices"]:
        if source["file"] and Path(source["file"]).exists():
            source["file"] = str(Path(source["file"]).resolve())
    return document


def backtest(result: Replayed) -> dict[str, Any]:
    def plain(value: object) -> object:
        if isinstance(value, pd.Timestamp):
            return iso_time(value, intraday="T" in result.strategy.start)
        return None if pd.isna(value) else value

    trades = [
        {name: plain(value) for name, value in trade.items()} for trade in result.trades.to_dict("records")
    ]
    return result.model_dump(mode="json") | {"trades": trades}


def inspection(prices: Prices, settings: Settings) -> dict[str, Any]:
    """A gap that would stop a run is only a note here, since this is where users come to look at it."""
    first, last = prices.span(settings.data.start, settings.data.end)
    try:
        gaps = check_gaps(prices, first, last, settings.data)
    except GapError as error:
        gaps = list(map(str, error.gaps))
    ends = {
        name: {"time": prices.stamp(bar), **prices.bars.iloc[bar].rename(str.lower).to_dict()}
        for name, bar in (("first", first), ("last", last))
    }
    return {
        "symbol": prices.symbol,
        "bars": last - first + 1,
        "bars_per_year": settings.trading.bars_per_year or prices.bars_per_year,
        **ends,
        "notes": [*prices.notes, *gaps, *filter(None, [prices.suspect_last_bar])],
    }
