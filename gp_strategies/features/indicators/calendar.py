"""The calendar and the clock, read from a bar's stamp."""

import numpy as np

from gp_strategies.features.indicators.bars import Bars
from gp_strategies.features.indicators.catalogue import builtin


@builtin("WEEKDAY", "the day of the week (Monday is 1)", pine="(dayofweek + 5) % 7 + 1")
def weekday(bars: Bars) -> np.ndarray:
    return np.asarray(bars.Time.day_of_week + 1)


@builtin("DAY", "the day of the month", pine="dayofmonth")
def day(bars: Bars) -> np.ndarray:
    return np.asarray(bars.Time.day)


@builtin("MONTH", "the month (January is 1)", pine="month")
def month(bars: Bars) -> np.ndarray:
    return np.asarray(bars.Time.month)


@builtin(
    "HOUR", "the hour of the day", pine="timeframe.isintraday ? hour + minute / 60.0 + second / 3600.0 : 0"
)
def hour(bars: Bars) -> np.ndarray:
    return np.asarray(bars.Time.hour + bars.Time.minute / 60 + bars.Time.second / 3600)
