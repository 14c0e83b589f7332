"""Laying training and test windows over a calendar. A window is two slots, both included."""

from dataclasses import dataclass

import pandas as pd

from gp_strategies.config import Length, Validation
from gp_strategies.errors import InputError
from gp_strategies.market.market import Window
from gp_strategies.market.prices import bars_through

AUTOMATIC_FOLDS = 5
LEAST_AUTOMATIC_BARS = 60
MAX_FOLDS = 5_000
UNITS = {"y": ("Y", "years"), "m": ("M", "months"), "w": ("W", "weeks"), "d": ("D", "days")}

A_MOMENT = pd.Timedelta(seconds=1)


@dataclass(frozen=True)
class Plan:
    folds: list[tuple[Window, Window]]  # training, test
    latest: Window  # trains the rule to trade now

    @property
    def out_of_sample(self) -> Window:
        return self.folds[0][1][0], self.folds[-1][1][1]


def lay_windows(times: pd.DatetimeIndex, ready: int, start: str | None, validation: Validation) -> Plan:
    """Windows from slot `ready`, where the pool is first defined, or from `start` if that is later."""
    last = len(times) - 1
    opening = pd.Timestamp(start) if start else times[0]
    first = max(ready, int(times.searchsorted(opening)))
    rolling = validation.window == "rolling" or (
        not validation.window and (validation.train or validation.split)
    )
    train, test = validation.train, validation.test
    if validation.split:
        split = validation.split
        end = (
            bars_through(times, split) - 1 if isinstance(split, str) else first + int((last - first) * split)
        )
        train, test = end - first, last
    elif train is None:
        train = (last - first) // 2 if last - first >= LEAST_AUTOMATIC_BARS else last
    if isinstance(train, str) and first <= last:
        # A calendar period is entered from the close before it, unless `start` rules that close out.
        from_start = start and first > ready
        begins = _floor(opening if from_start else times[first], train)
        if not (from_start and times[first - 1] < begins):
            begins += _offset(train, 1)
        first = max(first, _close_before(times, begins))
        end = _close_before(times, begins + _offset(train))
    else:
        end = first + int(train) if isinstance(train, int) else last
    if end - first < 2 or end >= last:
        usable = f"{times[first]:%Y-%m-%d} to {times[last]:%Y-%m-%d}" if first < last else "none"
        raise InputError(
            f"There are too few bars for a training window and a test window. Usable, after the indicators "
            f"have warmed up: {max(last - first + 1, 0):,} bars ({usable}). Give more history, or change "
            "data.start, data.end, validation.train or validation.split."
        )
    test = test or -(-(last - end) // AUTOMATIC_FOLDS)
    folds: list[tuple[Window, Window]] = []
    while end < last:
        if isinstance(test, str):
            stop = _close_before(times, _floor(times[end + 1], test) + _offset(test))
            trained_until = _floor(times[end], test) + _offset(test, 1)
        else:
            stop, trained_until = end + test, times[end] + A_MOMENT
        begin = _reach_back(times, end, trained_until, train) if rolling and folds else first
        folds.append(((max(first, min(begin, end - 2)), end), (end, min(stop, last))))
        end = stop
        if len(folds) > MAX_FOLDS:
            raise InputError(f"validation.test = {test} gives over the limit of {MAX_FOLDS:,} test windows.")
    begin = _reach_back(times, last, times[last] + A_MOMENT, train) if rolling else first
    return Plan(folds, (max(first, min(begin, last - 2)), last))


def thin_windows(times: pd.DatetimeIndex, plan: Plan) -> list[str]:
    """A note on training windows that a hole in the dates leaves with few bars."""
    windows = [*(training for training, _ in plan.folds), plan.latest]
    usual = windows[0][1] - windows[0][0]
    thin = [f"{times[last]:%Y-%m-%d}" for first, last in windows if 2 * (last - first) < usual]
    ends = ", ".join(thin[:5])
    return (
        [f"Dates are missing, so the training windows that end on {ends} have under half the bars."]
        if thin
        else []
    )


def years_in(length: str) -> float:
    return int(length[:-1]) / {"y": 1, "m": 12, "w": 52, "d": 365}[length[-1]]


def _reach_back(times: pd.DatetimeIndex, end: int, until: pd.Timestamp, length: Length) -> int:
    return end - length if isinstance(length, int) else _close_before(times, until - _offset(length))


def _close_before(times: pd.DatetimeIndex, time: pd.Timestamp) -> int:
    return int(times.searchsorted(time.floor("s"))) - 1


def _floor(time: pd.Timestamp, length: str) -> pd.Timestamp:
    """The start of the year, month, week or day."""
    return time.to_period(UNITS[length[-1]][0]).start_time


def _offset(length: str, count: int | None = None) -> pd.DateOffset:
    return pd.DateOffset(**{UNITS[length[-1]][1]: count or int(length[:-1])})
