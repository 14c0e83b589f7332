"""The tables that the charts draw, cut to a size that a browser handles."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from gp_strategies.trading.metrics import returns_by
from gp_strategies.validation.outcome import Fold

Table = dict[str, list]  # by column

BUCKETS = 1_000
MOST_TRADES = 2_000
MOST_SYMBOLS = 40
MOST_WINDOWS = 200
MOST_NUMBERED_WINDOWS = 24
MOST_GENERATIONS = 200
# For a long and for a short. Entries come last, so that a reversal is drawn as its new side.
FILLS = {"exit": ("Sell", "Cover"), "entry": ("Buy", "Short")}
RULE_LETTERS = 160
DIGITS = 7


def account(equity: pd.DataFrame, buckets: int = BUCKETS) -> Table:
    """Equity, drawdown and price. A long history keeps its ends and each bucket's highs and lows."""
    lines = {
        name: equity[name].to_numpy() for name in ("strategy", "buy_and_hold", "close") if name in equity
    }
    for name, source in (("drawdown", "strategy"), ("buy_and_hold_drawdown", "buy_and_hold")):
        lines[name] = lines[source] / np.maximum.accumulate(lines[source]) - 1
    kept = _extremes(np.stack(list(lines.values())), buckets)
    lines |= {name: equity[name].to_numpy() for name in ("position", "long", "short") if name in equity}
    numbers = {name: _rounded(values[kept]) for name, values in lines.items()}
    return {"time": _milliseconds(equity.index.to_numpy()[kept]), **numbers}


def scale_for(values: pd.DataFrame | pd.Series) -> str:
    """A linear axis would flatten the early years of anything that multiplies."""
    numbers = values.to_numpy()
    return "log" if 0 < 8 * numbers.min() < numbers.max() else "linear"


def windows(folds: Sequence[Fold]) -> Table:
    numbers = list(range(1, len(folds) + 1))[-MOST_WINDOWS:]
    windows = [fold.test for fold in folds[-MOST_WINDOWS:]]
    return {
        "number": numbers,
        "label": [str(number) if 1 < len(folds) <= MOST_NUMBERED_WINDOWS else "" for number in numbers],
        "time": _milliseconds([window.start for window in windows]),
        "end": _milliseconds([window.end for window in windows]),
    }


def fills(trades: pd.DataFrame) -> Table:
    table: Table = {"time": [], "price": [], "order": []}
    trades = trades.tail(MOST_TRADES)
    is_short = _sides(trades) < 0
    for end, (of_long, of_short) in FILLS.items():
        times, prices = (trades[f"{end}_{part}"].to_numpy() for part in ("time", "price"))
        done = ~np.isnan(prices)
        table["time"] += _milliseconds(times[done])
        table["price"] += _rounded(prices[done])
        table["order"] += np.where(is_short[done], of_short, of_long).tolist()
    return table


def held(trades: pd.DataFrame, times: pd.DatetimeIndex, symbols: Sequence[str], stretches: int) -> Table:
    """When each of `symbols` was long or short. A stretch of bars counts for the side that it had most."""
    table: Table = {"symbol": [], "side": [], "time": [], "end": []}
    bars = len(times)
    starts = np.unique(np.linspace(0, bars, stretches, endpoint=False).astype(int))
    edges = times.to_numpy()[np.append(starts, bars - 1)]
    for symbol in symbols:
        own = trades[trades["symbol"] == symbol]
        exits, entries = (times.to_numpy().searchsorted(own[f"{end}_time"].to_numpy()) for end in FILLS)
        changes = np.bincount(entries, _sides(own), bars + 1)
        changes -= np.bincount(np.maximum(exits, entries + 1), _sides(own), bars + 1)
        sides = np.sign(np.add.reduceat(changes.cumsum()[:bars], starts))
        for first, after in pairwise(np.flatnonzero(np.diff(sides, prepend=np.nan, append=np.nan))):
            if sides[first]:
                row = (symbol, "Long" if sides[first] > 0 else "Short", *_milliseconds(edges[[first, after]]))
                for column, value in zip(table.values(), row):
                    column.append(value)
    return table | {"symbols": [len(set(table["symbol"]))] * len(table["symbol"])}


def years(equity: pd.DataFrame) -> Table:
    returns = returns_by(equity, "Y")
    returns["lead"] = returns["strategy"] - returns["buy_and_hold"]
    columns = {str(name): _rounded(column.to_numpy()) for name, column in returns.items()}
    return {"year": returns.index.year.tolist(), **columns}


def generations(log: pd.DataFrame, series: pd.Series) -> Table:
    """`series` names the line that each row of the log belongs to."""
    generation = log["generation"].to_numpy()
    last = generation.max()
    kept = (generation % (last // MOST_GENERATIONS + 1) == 0) | (generation == last)
    table: Table = {
        name: _rounded(column.to_numpy(float)[kept])
        for name, column in log.items()
        if name == "generation" or str(name).endswith(("_fitness", "_tests", "_return_pct"))
    }
    rules = log["best_rule"].to_numpy()[kept] if "best_rule" in log else [""] * kept.sum()
    table["best_rule"] = [f"{rule[:RULE_LETTERS]}…" if len(rule) > RULE_LETTERS else rule for rule in rules]
    return table | {"series": list(map(str, series.to_numpy()[kept]))}


def histogram(values: Sequence[float], marked: float, label: str) -> dict[str, Table]:
    low, high = min(*values, marked), max(*values, marked)
    margin = max(0.0, 0.1 - (high - low)) / 2
    counts, edges = np.histogram(values, 24, (low - margin, high + margin))
    return {
        "bins": {"low": _rounded(edges[:-1]), "high": _rounded(edges[1:]), "count": counts.tolist()},
        "marker": {"value": [marked], "label": [label]},
    }


def _sides(trades: pd.DataFrame) -> np.ndarray:
    """Format 1 has only longs, and no column to say so."""
    return np.where(trades["side"] == "short", -1, 1) if "side" in trades else np.ones(len(trades), int)


def _extremes(lines: np.ndarray, buckets: int) -> np.ndarray:
    bars = lines.shape[1]
    if bars <= 2 * len(lines) * buckets:
        return np.arange(bars)
    edges = np.linspace(0, bars, buckets + 1).astype(int)
    found = [
        start + pick(lines[:, start:end], axis=1)
        for start, end in pairwise(edges)
        for pick in (np.argmin, np.argmax)
    ]
    return np.union1d(np.concatenate(found), [0, bars - 1])


def _milliseconds(times: np.ndarray | list[str]) -> list[int]:
    return np.asarray(times, "datetime64[ms]").astype(np.int64).tolist()


@np.errstate(all="ignore")
def _rounded(values: np.ndarray) -> list[float]:
    """To significant digits, since prices come in every size."""
    scale = 10.0 ** np.clip(DIGITS - np.ceil(np.log10(np.abs(values))), 0, 22)
    return (np.round(values * scale) / scale).tolist()
