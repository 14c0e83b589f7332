"""The bars as built-in indicators get them. The Python export copies this."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gp_strategies.features.indicators.ties import with_exact_ties


class Bars(NamedTuple):
    """Plain arrays, since a step on a pandas column costs several times its arithmetic."""

    Time: pd.Index
    Open: np.ndarray
    High: np.ndarray
    Low: np.ndarray
    Close: np.ndarray
    Volume: np.ndarray


def plain_bars(table: pd.DataFrame) -> Bars:
    """From a table of these five by time. Tied prices become equal, so formulas may compare them directly."""
    columns = np.ascontiguousarray(table.to_numpy(float).T)
    opens, highs, lows, closes = with_exact_ties(columns[:4])
    return Bars(table.index, opens, highs, lows, closes, columns[4])


def typical_price(bars: Bars) -> np.ndarray:
    return (bars.High + bars.Low + bars.Close) / 3
