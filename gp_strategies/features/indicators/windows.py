"""What a moving window of n values holds. Each result is undefined if one of them is."""

import numpy as np


def lagged(values: np.ndarray, bars: int) -> np.ndarray:
    earlier = np.empty(len(values))
    earlier[:bars], earlier[bars:] = np.nan, values[: max(len(values) - bars, 0)]
    return earlier


def percent_change(values: np.ndarray, n: int) -> np.ndarray:
    before = lagged(values, n)
    return (values - before) / before * 100


def top(values: np.ndarray, n: int) -> np.ndarray:
    return extreme(np.maximum, values, n)


def bottom(values: np.ndarray, n: int) -> np.ndarray:
    return extreme(np.minimum, values, n)


def extreme(pick: np.ufunc, values: np.ndarray, n: int) -> np.ndarray:
    """Each pass joins two windows, and so doubles their width."""
    width = 1
    while width < n:
        step = min(width, n - width)
        values, width = pick(values, lagged(values, step)), width + step
    return values


def total(values: np.ndarray, n: int) -> np.ndarray:
    """Summed afresh: pandas' running sums carry noise from far larger values that have left the window."""
    return window_sums(*blocks_of(values, n))[: len(values)]


def deviation(values: np.ndarray, n: int) -> np.ndarray:
    """The standard deviation. Measured from one of the values, it is 0 if all are equal."""
    own, before = blocks_of(values, n)
    own, before = own - own[:, :1], before - own[:, :1]
    spread = n * window_sums(own**2, before**2) - window_sums(own, before) ** 2
    return np.sqrt(spread[: len(values)]) / n


def blocks_of(values: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of n values, and for each row the n - 1 values before it, latest first."""
    blocks = np.concatenate([np.full(n, np.nan), values, np.zeros(-len(values) % n)]).reshape(-1, n)
    return blocks[1:], blocks[:-1, :0:-1]


def window_sums(own: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Each window is the start of one block and the end of the block before."""
    sums = own.cumsum(axis=1)
    sums[:, :-1] += before.cumsum(axis=1)[:, ::-1]
    return sums.ravel()


def last_defined(values: np.ndarray) -> np.ndarray:
    """Along the last axis, an undefined or infinite value repeats the last defined one, or else is NaN."""
    defined = np.isfinite(values)
    latest = np.maximum.accumulate(np.where(defined, np.arange(values.shape[-1]), 0), axis=-1)
    return np.take_along_axis(np.where(defined, values, np.nan), latest, axis=-1)
