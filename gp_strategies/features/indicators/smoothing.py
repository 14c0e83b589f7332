"""Averages. Each is undefined until it has n values."""

import numpy as np
import pandas as pd
import ta


def mean(values: np.ndarray, n: int) -> np.ndarray:
    return series(values).rolling(n).mean().to_numpy()


def exp_mean(values: np.ndarray, n: int) -> np.ndarray:
    return ta.trend.ema_indicator(series(values), n).to_numpy()


def smooth(values: np.ndarray, weight: float, n: int = 0) -> np.ndarray:
    """`weight` of the new value, and the rest of the last result. A missing value changes nothing."""
    return series(values).ewm(alpha=weight, min_periods=n, adjust=False, ignore_na=True).mean().to_numpy()


def wilder(values: np.ndarray, n: int) -> np.ndarray:
    """Wilder's average, which starts from the mean of the first n values."""
    start = values.copy()
    seeded = np.count_nonzero(np.isnan(start)) + n - 1  # only a warm-up is undefined
    if seeded < len(start):
        start[seeded] = start[seeded - n + 1 : seeded + 1].mean()
    start[:seeded] = np.nan
    return smooth(start, 1 / n)


def thirds(values: np.ndarray) -> np.ndarray:
    """2/3 of the last result and 1/3 of the new value, from 50."""
    return np.where(np.isnan(values), np.nan, smooth(np.append(50.0, values), 1 / 3)[1:])


def series(values: np.ndarray) -> pd.Series:
    return pd.Series(values, copy=False)
