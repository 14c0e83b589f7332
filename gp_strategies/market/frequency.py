"""How many bars make a year, and how many a hole in the file lacks."""

import numpy as np
import pandas as pd

from gp_strategies.market.notes import count, some_of, written

HOLIDAY_WEEKDAYS = 4  # at most
WEEKDAYS_A_YEAR = 261
# Some exchanges close for a week at New Year, the lunar New Year, and the start of May and October.
HOLIDAY_WEEK = 7  # weekdays
HOLIDAY_SEASONS = np.r_[0:6, 20:56, 118:128, 272:282, 356:366]  # days of the year


def bars_per_year(times: pd.DatetimeIndex) -> float:
    days, bars_a_day = _days(times)
    return _bars_per_year(days, bars_a_day, _days_a_year(days))


def missing_bars(times: pd.DatetimeIndex) -> np.ndarray:
    """For each time, the bars that a hole just before it lacks. Nights, weekends and holidays lack none."""
    missing = np.zeros(len(times), np.int64)
    if len(times) < 2:
        return missing
    days, bars_a_day = _days(times)
    days_a_year, steps = _days_a_year(days), days[1:] - days[:-1]
    if steps.max(initial=0) <= (1 if days_a_year == 365 else HOLIDAY_WEEKDAYS + 1):
        return missing
    a_year = _bars_per_year(days, bars_a_day, days_a_year)
    if a_year < days_a_year:
        holes = np.flatnonzero(steps > HOLIDAY_WEEKDAYS + 2)
        lacking = np.maximum(steps[holes] * a_year / 365.25 - 1, 0)
    elif days_a_year == 365:
        holes = np.flatnonzero(steps > 1)
        lacking = (steps[holes] - 1) * a_year / 365
    else:
        holes, dates = np.flatnonzero(steps > HOLIDAY_WEEKDAYS + 1), days.view("datetime64[D]")
        weekdays = np.busday_count(dates[holes] + 1, dates[holes + 1])
        middle = dates[holes] + steps[holes] // 2
        in_season = np.isin((middle - middle.astype("datetime64[Y]")).astype(int), HOLIDAY_SEASONS)
        lacking = np.where(
            weekdays > np.where(in_season, HOLIDAY_WEEK, HOLIDAY_WEEKDAYS),
            weekdays * a_year / WEEKDAYS_A_YEAR,
            0,
        )
    missing[bars_a_day.cumsum()[holes]] = lacking.round()
    return missing


def note_holes(times: pd.DatetimeIndex, notes: list[str]) -> None:
    if not (missing := missing_bars(times)).any():
        return
    after, moments = np.flatnonzero(missing), times.to_numpy()
    longest_first = after[np.argsort(-missing[after], kind="stable")]
    holes = [f"between {written(moments[bar - 1])} and {written(moments[bar])}" for bar in longest_first]
    count(
        notes,
        f"The prices have {{}}, with about {missing.sum():,} of their bars missing: {some_of(holes)}.",
        len(holes),
        "hole",
    )


def _days(times: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray]:
    """The days that have bars, counted from 1970, and the bars on each."""
    each_day = times.values.astype("datetime64[D]").view("int64")
    edges = np.concatenate([[True], each_day[1:] != each_day[:-1], [True]]).nonzero()[0]
    return each_day[edges[:-1]], edges[1:] - edges[:-1]


def _bars_per_year(days: np.ndarray, bars_a_day: np.ndarray, days_a_year: int) -> float:
    if bars_a_day.max() > 1:
        whole_days = bars_a_day[1:-1] if len(days) > 2 else bars_a_day  # A file may start or end at midday.
        return days_a_year * int(np.sort(whole_days)[len(whole_days) // 2])
    steps = days[1:] - days[:-1]
    step = float(np.sort(steps)[(len(steps) - 1) // 2]) if len(steps) else 1
    # A weekend or a holiday can be the usual step of a few daily bars.
    if step == 1 or (step <= 4 and len(steps) < 10):
        return days_a_year
    if 5 <= step <= 9:
        return 52
    return 12 if 26 <= step <= 35 else max(1, round(365.25 / step))


def _days_a_year(days: np.ndarray) -> int:
    """365 if most weeks have both weekend days. Currencies open on Sunday evening, but skip Saturday."""
    if not (on_saturday := days[:-1] % 7 == 2).any():  # Day 0 was a Thursday.
        return 252
    both = np.count_nonzero((days[1:] - days[:-1] == 1) & on_saturday)
    weeks = (days + 4) // 7
    weekends = np.count_nonzero(weeks[1:] != weeks[:-1])  # A hole counts as one, however long.
    return 365 if both > weekends / 2 else 252
