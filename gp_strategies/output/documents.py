"""Results as the JSON documents that `--json` prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gp_strategies.config import Settings
from gp_strategies.market.bar_size import bar_size
from gp_strategies.market.inputs import Input
from gp_strategies.market.prices import Prices, iso_time
from gp_strategies.market.splits import GapError, check_gaps
from gp_strategies.trading.replay import Replayed

if TYPE_CHECKING:
    from gp_strategies.validation.checking import Checked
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


def check(result: "Checked") -> dict[str, Any]:
    said = {name: getattr(result, name) for name in ("verdict_text", "is_peak", "neighbours_text")}
    return backtest(result) | said


def inspection(prices: Prices, settings: Settings) -> dict[str, Any]:
    """A gap that would stop a run is only a note here, since this is where users come to look at it."""
    first, last = prices.span(settings.data.start, settings.data.end)
    try:
        gaps = check_gaps(prices, first, last, settings.data)
    except GapError as error:
        gaps = list(map(str, error.gaps))
    ends = {
        name: {"time": prices.stamp(bar), **prices.ohlcv.iloc[bar].rename(str.lower).to_dict()}
        for name, bar in (("first", first), ("last", last))
    }
    return {
        "symbol": prices.symbol,
        "bars": last - first + 1,
        "bars_per_year": settings.trading.bars_per_year or prices.bars_per_year,
        **ends,
        "columns": list(prices.further),
        "inputs": [_input(source, prices.times[last : last + 1]) for source in prices.inputs],
        "notes": [*prices.notes, *gaps, *filter(None, [prices.suspect_last_bar])],
    }


def _input(source: Input, last: pd.DatetimeIndex) -> dict[str, Any]:
    """`latest_known` is the stamp of the bar that a decision at the last time sees."""
    prices, (latest,) = source.prices, source.latest(last)
    return {
        "name": source.name,
        "bars": len(prices),
        "bar_size": bar_size(prices.times),
        "first": prices.stamp(0),
        "last": prices.stamp(-1),
        "latest_known": prices.stamp(latest) if latest >= 0 else None,
        "columns": list(prices.further),
        "notes": list(prices.notes),
    }
