"""What keeps rounding noise from deciding anything. The Python export copies these functions."""

import numpy as np

# Values this close, relatively, are tied.
TIE = 1e-12
# Subtracting prices magnifies their noise. What is made of such differences stays this close to the truth.
NOISE = 1e-9


def above(
    left: np.ndarray | float, right: np.ndarray | float, relative: float, absolute: float
) -> np.ndarray:
    """`left > right` by more than the tolerance. A number's bound costs no pass over the bars."""
    if not isinstance(left, np.ndarray):
        return np.less(right, left - (relative * abs(left) + absolute))
    return np.greater(left, right + (relative * np.abs(right) + absolute))


def excess(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left - right`, and exactly 0 on a tie."""
    difference = left - right
    difference[np.abs(difference) <= TIE * np.abs(right)] = 0
    return difference


def snapped(values: np.ndarray) -> np.ndarray:
    """Values with no unit. One that misses a number of four decimals only by noise becomes that number."""
    near = values.round(4)
    return np.where(np.abs(values - near) < NOISE * (1 + np.abs(near)), near, values)


def with_exact_ties(columns: np.ndarray) -> np.ndarray:
    """Prices by column and bar, with tied ones all made equal to the earliest of them."""
    rising = np.sort(columns, axis=None)
    starts = np.append(True, ~(np.diff(rising) <= TIE * np.abs(rising[1:])))
    if np.array_equal(starts[1:], rising[1:] != rising[:-1]):
        return columns
    prices = columns.T.flatten()
    order = np.argsort(prices)
    earliest = np.minimum.reduceat(order, np.flatnonzero(starts))
    prices[order] = prices[earliest[np.cumsum(starts) - 1]]
    return prices.reshape(-1, len(columns)).T.copy()
