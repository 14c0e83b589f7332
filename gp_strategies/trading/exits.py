"""Stops, targets and time exits: where their levels lie, and whether a bar reaches one."""

from typing import Any, NamedTuple

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.config import Exits
from gp_strategies.features.indicators.ties import TIE

# Why a position changed. The exits come first, and are also the places in a *plan*.
REASONS = (*Exits.model_fields, "rule", "delisted", "ruin")
STOP, TARGET, TRAILING, BARS, DAILY, RULE, DELISTED, RUIN = range(len(REASONS))
# One exit of a plan. `size` is infinite if it is unset. It multiplies a row of `atrs`, or else the price.
LIMIT = np.dtype([("size", "f8"), ("atr", "i8")])
NO_ATR = -1


class Ranges(NamedTuple):
    """What exits need of the market, by slot and symbol."""

    highs: np.ndarray  # NaN where nothing can fill, as are the lows
    lows: np.ndarray
    has_bar: np.ndarray
    ends_day: np.ndarray
    atrs: np.ndarray  # with a row first


@kernel(forceinline=True)
def distance(limit: Any, price: float, ranges: Ranges, decided: int, symbol: int) -> float:
    return limit.size * (price if limit.atr == NO_ATR else ranges.atrs[limit.atr, decided, symbol])


@kernel(forceinline=True)
def levels(
    plan: np.ndarray, ranges: Ranges, symbol: int, side: int, entry: int, price: float, best: float
) -> tuple:
    """A trade's stop, trailing stop and target. Each is times the side, so that more is better on both."""
    return (
        side * price - distance(plan[STOP], price, ranges, entry - 1, symbol),
        side * best - distance(plan[TRAILING], best, ranges, entry - 1, symbol),
        side * price + distance(plan[TARGET], price, ranges, entry - 1, symbol),
    )


@kernel(forceinline=True)
def reached(at: tuple, side: int, opening: float, high: float, low: float) -> tuple[int, float]:
    """The exit that a bar triggers and its price, or RULE. `at` is from `levels`."""
    stop, target, reason = max(at[0], at[1]), at[2], STOP if at[0] >= at[1] else TRAILING
    worst, best = (low, high) if side > 0 else (-high, -low)
    slack = TIE * high
    if worst - slack <= stop and side * opening + slack < target:
        return reason, side * min(stop, side * opening)
    if best + slack >= target:
        return TARGET, side * max(target, side * opening)
    return RULE, 0.0
