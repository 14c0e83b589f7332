"""The tables that the charts draw, cut to a size that a browser handles."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from gp_strategies.validation.outcome import Fold

Table = dict[str, list]  # by column

BUCKETS = 1_000
MOST_TRADES = 2_000
MOST_WINDOWS = 200
MOST_NUMBERED_WINDOWS = 24
MOST_GENERATIONS = 200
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
    lines["position"] = equity["position"].to_numpy()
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
    table: Table = {"time": [], "price": [], "side": []}
    for side in ("entry", "exit"):
        times, prices = (trades[f"{side}_{part}"].to_numpy()[-MOST_TRADES:] for part in ("time", "price"))
        done = ~np.isnan(prices)
        table["time"] += _milliseconds(times[done])
        table["price"] += _rounded(prices[done])
        table["side"] += [side.title()] * int(done.sum())
    return table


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
