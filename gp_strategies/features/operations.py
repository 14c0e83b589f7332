"""Comparing and combining values, with time along the last axis. NaN is undefined."""

import numpy as np

from gp_strategies.features.indicators.ties import TIE, above
from gp_strategies.features.indicators.windows import last_defined


def compared(
    left: np.ndarray | float, sign: str, right: np.ndarray | float, relative: float, absolute: float
) -> np.ndarray:
    """Exactly one of <, == and > is true where both sides are defined, and none elsewhere."""
    if sign == ">":
        return above(left, right, relative, absolute)
    if sign == "<":
        return above(right, left, relative, absolute)
    is_false = np.isnan(left) | np.isnan(right)
    if sign != ">=":
        is_false = is_false | above(left, right, relative, absolute)
    if sign != "<=":
        is_false = is_false | above(right, left, relative, absolute)
    return ~is_false


def crossed(is_true: np.ndarray) -> np.ndarray:
    return is_true & ~np.append(True, is_true[:-1])


def calculated(left: np.ndarray, sign: str, right: np.ndarray) -> np.ndarray:
    """Tied values cancel exactly. A division by 0 or an overflow repeats the last defined result."""
    with np.errstate(all="ignore"):
        result = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}[sign](left, right)
    if sign in "+-":
        result[np.abs(result) <= TIE * np.abs(right)] = 0
    return last_defined(result)
