"""How long a bar is."""

import numpy as np
import pandas as pd

from gp_strategies.market.frequency import bars_per_year

NAMES = {365: "daily", 252: "daily", 52: "weekly", 12: "monthly"}


def usual_step(times: pd.DatetimeIndex) -> pd.Timedelta:
    """The median time from one bar to the next, and a day if there is only one."""
    if len(times) < 2:
        return pd.Timedelta(days=1)
    return pd.Timedelta(np.quantile(np.diff(times.to_numpy()), 0.5, method="lower"))


def bar_size(times: pd.DatetimeIndex) -> str:
    """As in "daily bars" or "5-minute bars"."""
    step = usual_step(times)
    if times.is_normalized:
        return NAMES.get(round(bars_per_year(times)), f"{step.days}-day")
    seconds = step.total_seconds()
    length, unit = next(
        ((n, unit) for n, unit in ((3600, "hour"), (60, "minute")) if seconds % n == 0), (1, "second")
    )
    return f"{seconds / length:g}-{unit}"
