"""Catching the splits that a file misses, and other overnight gaps too large to trust."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.frequency import missing_bars
from gp_strategies.market.notes import count
from gp_strategies.market.prices import Prices
from gp_strategies.market.ticks import SPIKE

USUAL_SPLITS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100])
TOLERANCE, TOLERANCE_IF_ADJUSTED = 0.10, 0.02
LARGEST_GAP, LARGEST_GAP_IF_ADJUSTED = 1.8, 3.0
BARS_AROUND = 10
MAX_NOTES = 10
MAX_LISTED = 200


@dataclass(frozen=True)
class Gap:
    symbol: str
    time: str
    move: float
    advice: str

    def __str__(self) -> str:
        return f"{self.symbol} gaps by {self.move:+.0%} on {self.time}, {self.advice}"


class GapError(InputError):
    """Gaps that the user must explain before any result can be trusted."""

    def __init__(self, gaps: Sequence[Gap]) -> None:
        super().__init__(gaps)
        self.gaps = gaps

    def __str__(self) -> str:
        lines = [str(gap) for gap in self.gaps[:MAX_LISTED]]
        count(lines, "And {}.", len(self.gaps) - len(lines), "more gap")
        skip = "--set data.gaps=skip leaves every such night out, with any real gain or loss in it."
        return "\n  ".join(["The prices have overnight gaps too large to trust:", *lines, skip])


def merged(errors: Iterable[InputError]) -> list[InputError]:
    """The errors, with all that are about gaps joined into one at the end."""
    others: list[InputError] = []
    gaps: list[Gap] = []
    for error in errors:
        if isinstance(error, GapError):
            gaps += error.gaps
        else:
            others.append(error)
    return [*others, GapError(list(dict.fromkeys(gaps)))] if gaps else others


def overnight_gaps(bars: pd.DataFrame) -> np.ndarray:
    """The last close over each open: 2 on the day of a 2:1 split. `bars` has just COLUMNS."""
    opens, _, _, closes, _ = bars.to_numpy().T
    return np.append(1, closes[:-1] / opens[1:])


def large_gaps(prices: Prices, data: Data) -> np.ndarray:
    """Marks each bar after a gap that stops a run."""
    largest = LARGEST_GAP_IF_ADJUSTED if prices.had_adjusted_close else LARGEST_GAP
    large = np.zeros(len(prices), bool)
    for bar, gap in _unexplained(prices, data).items():
        large[bar] = _size(gap) > largest or _size(_usual_split(gap, _tolerance(prices)) or 1) >= 2
    return large


def check_gaps(prices: Prices, first: int, last: int, data: Data) -> list[str]:
    """Raises a GapError for the large gaps from `first` to `last`. Returns notes on 3:2 gaps."""
    if not data.adjust:
        return []
    gaps = {bar: gap for bar, gap in _unexplained(prices, data).items() if first < bar <= last}
    if not gaps:
        return []
    large, after_hole = large_gaps(prices, data), missing_bars(prices.times) > 0
    if stops := [_described(prices, bar, gap, after_hole[bar]) for bar, gap in gaps.items() if large[bar]]:
        raise GapError(stops)
    doubts = [
        f"The overnight gap of {1 / gap - 1:+.0%} on {prices.times[bar].date()} may be a real move or a "
        f"3:2 split ({prices.split_option(bar, f'{ratio:g}')})."
        for bar, gap in gaps.items()
        if (ratio := _usual_split(gap, _tolerance(prices))) and _lasts(prices, bar, gap)
    ]
    notes = doubts[:MAX_NOTES]
    count(notes, "The same holds for {}.", len(doubts) - len(notes), "more gap")
    return notes


def split_like(prices: Prices, bar: int) -> str | None:
    """A sentence if the night before a bar looks like a split, however the prices were adjusted."""
    bar %= len(prices)
    gap = _unexplained(prices, prices.read_with).get(bar, 1)
    ratio = _usual_split(gap, TOLERANCE)
    if not ratio and _size(gap) <= LARGEST_GAP:
        return None
    like = f"a {_name(ratio)} split" if ratio else "a split"
    return f"The overnight gap of {1 / gap - 1:+.0%} on {prices.times[bar].date()} looks like {like}."


def _unexplained(prices: Prices, data: Data | None) -> dict[int, float]:
    """By bar, unaccepted gaps from near 3:2 up. Within a day, only those of a bad tick's size."""
    gaps, accepted = overnight_gaps(prices.ohlcv), prices.accepted_moves(data)
    days = prices.times.values
    return {
        bar: gaps[bar]
        for bar in np.flatnonzero((gaps > 1.3) | (gaps < 1 / 1.3)).tolist()
        if bar not in accepted
        and (np.ptp(days[bar - 1 : bar + 1].astype("datetime64[D]")) or _size(gaps[bar]) >= SPIKE)
    }


def _described(prices: Prices, bar: int, gap: float, after_hole: bool) -> Gap:
    real = f"For a real move, add {prices.split_option(bar, 1)}."
    ratio = _usual_split(gap, _tolerance(prices))
    if prices.times[bar].date() == prices.times[bar - 1].date():
        advice = f"within a day, so it is no split but may be a bad price. {real}"
    elif not _lasts(prices, bar, gap):
        advice = f"which soon reverses or undoes a jump, so it is no split but may be a bad price. {real}"
    elif ratio and not after_hole:
        advice = (
            f"like a {_name(ratio)} split. If it is one, add {prices.split_option(bar, f'{ratio:g}')}. {real}"
        )
    else:
        why = f"with no bars since {prices.stamp(bar - 1)}" if after_hole else "which is near no usual split"
        advice = f"{why}. If you know of a split, add {prices.split_option(bar, 'RATIO')}. {real}"
    return Gap(prices.symbol, prices.stamp(bar), 1 / gap - 1, advice)


def _lasts(prices: Prices, bar: int, gap: float) -> bool:
    """Whether no step nearby, by day or by night, goes even half as far the other way, as at a spike."""
    nearby = prices.bars.iloc[max(bar - BARS_AROUND, 0) : bar + BARS_AROUND]
    steps = np.diff(np.log(nearby[["Open", "Close"]].to_numpy()).ravel())
    return bool((steps / np.log(gap)).max() < 0.5)


def _tolerance(prices: Prices) -> float:
    return TOLERANCE_IF_ADJUSTED if prices.had_adjusted_close else TOLERANCE


def _size(gap: float) -> float:
    return max(gap, 1 / gap)


def _usual_split(gap: float, tolerance: float) -> float | None:
    misses = np.abs(_size(gap) / USUAL_SPLITS - 1)
    size = float(USUAL_SPLITS[misses.argmin()])
    if misses.min() > tolerance + 1e-9:
        return None
    return size if gap > 1 else 1 / size


def _name(ratio: float) -> str:
    new, old = (3, 2) if _size(ratio) < 2 else (round(_size(ratio)), 1)
    return f"{new}:{old}" if ratio > 1 else f"{old}:{new}"
