"""The calendar and the clock, read from a bar's stamp."""

import pandas as pd

from gp_strategies.features.indicators.catalogue import builtin


@builtin("WEEKDAY", "the day of the week (Monday is 1)", pine="(dayofweek + 5) % 7 + 1")
def weekday(bars: pd.DataFrame) -> pd.Series:
    return bars.Time.dt.day_of_week + 1


@builtin("DAY", "the day of the month", pine="dayofmonth")
def day(bars: pd.DataFrame) -> pd.Series:
    return bars.Time.dt.day


@builtin("MONTH", "the month (January is 1)", pine="month")
def month(bars: pd.DataFrame) -> pd.Series:
    return bars.Time.dt.month


@builtin(
    "HOUR", "the hour of the day", pine="timeframe.isintraday ? hour + minute / 60.0 + second / 3600.0 : 0"
)
def hour(bars: pd.DataFrame) -> pd.Series:
    return bars.Time.dt.hour + bars.Time.dt.minute / 60 + bars.Time.dt.second / 3600
