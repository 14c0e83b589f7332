"""What keeps rounding noise from deciding anything. The Python export copies these functions."""

import numpy as np
import pandas as pd

# Values this close, relatively, are tied.
TIE = 1e-12
# Subtracting prices magnifies their noise. What is made of such differences stays this close to the truth.
NOISE = 1e-9


def above(
    left: np.ndarray | float, right: np.ndarray | float, relative: float, absolute: float
) -> np.ndarray:
    """`left > right` by more than the tolerance. A number's bound costs no pass over the bars."""
    if not isinstance(left, np.ndarray):
        return np.less(right, left - (relative * np.abs(left) + absolute))
    return np.greater(left, right + (relative * np.abs(right) + absolute))


def excess(left: pd.Series, right: pd.Series) -> pd.Series:
    """`left - right`, and exactly 0 on a tie."""
    subtracted = right.to_numpy()
    difference = left.to_numpy() - subtracted
    difference[np.abs(difference) <= TIE * np.abs(subtracted)] = 0
    return pd.Series(difference, left.index, copy=False)


def snapped(values: np.ndarray) -> np.ndarray:
    """Values with no unit. One that misses a number of four decimals only by noise becomes that number."""
    near = values.round(4)
    return np.where(np.abs(values - near) < NOISE * (1 + np.abs(near)), near, values)


def with_exact_ties(bars: pd.DataFrame) -> pd.DataFrame:
    """The bars, with tied prices all made equal to the earliest of them."""
    columns = bars.columns.intersection(["Open", "High", "Low", "Close"])
    prices = bars[columns].to_numpy(float).flatten()
    rising = np.sort(prices)
    starts = np.append(True, ~(np.diff(rising) <= TIE * np.abs(rising[1:])))
    if np.array_equal(starts[1:], rising[1:] != rising[:-1]):
        return bars
    order = np.argsort(prices)
    earliest = np.minimum.reduceat(order, np.flatnonzero(starts))
    prices[order] = prices[earliest[np.cumsum(starts) - 1]]
    return bars.assign(**dict(zip(columns, prices.reshape(len(bars), -1).T, strict=True)))
