"""Recursive averages that ta computes in a Python loop, or not at all."""

import numpy as np
import pandas as pd


def wilder(values: pd.Series, n: int) -> pd.Series:
    """Wilder's average, which starts from the mean of the first n values."""
    start = values.to_numpy(copy=True)
    seeded = np.count_nonzero(np.isnan(start)) + n - 1  # only a warm-up is undefined
    if seeded < len(start):
        start[seeded] = start[seeded - n + 1 : seeded + 1].mean()
    start[:seeded] = np.nan
    return pd.Series(start, values.index).ewm(alpha=1 / n, adjust=False).mean()


def thirds(values: pd.Series) -> pd.Series:
    """2/3 of the last result and 1/3 of the new value, from 50. A missing value changes nothing."""
    start = pd.concat([pd.Series([50.0]), values], ignore_index=True)
    smooth = start.ewm(alpha=1 / 3, adjust=False, ignore_na=True).mean()
    return smooth.iloc[1:].set_axis(values.index).where(values.notna())
