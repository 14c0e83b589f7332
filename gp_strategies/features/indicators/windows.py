"""Sums over a moving window. pandas' running sums carry noise from far larger values that have left it."""

import numpy as np
import pandas as pd


def total(values: pd.Series, n: int) -> pd.Series:
    """The sum of the last n values."""
    return pd.Series(window_sums(*blocks_of(values, n))[: len(values)], values.index)


def deviation(values: pd.Series, n: int) -> pd.Series:
    """The standard deviation of the last n values. Measured from one of them, it is 0 if all are equal."""
    own, before = blocks_of(values, n)
    own, before = own - own[:, :1], before - own[:, :1]
    spread = n * window_sums(own**2, before**2) - window_sums(own, before) ** 2
    return pd.Series(np.sqrt(spread[: len(values)]) / n, values.index)


def blocks_of(values: pd.Series, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of n values, and for each row the n - 1 values before it, latest first."""
    blocks = np.concatenate([np.full(n, np.nan), values, np.zeros(-len(values) % n)]).reshape(-1, n)
    return blocks[1:], blocks[:-1, :0:-1]


def window_sums(own: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Each window is the start of one block and the end of the block before."""
    sums = own.cumsum(axis=1)
    sums[:, :-1] += before.cumsum(axis=1)[:, ::-1]
    return sums.ravel()
