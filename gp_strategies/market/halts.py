"""Bars on which nothing could be traded."""

import numpy as np
import pandas as pd

# Adjusting multiplies equal closes by factors that differ in their last bits.
SAME_PRICE = 1e-12


def halted(bars: pd.DataFrame) -> np.ndarray:
    """No volume, no range and an unchanged close, once there has been volume. `bars` has just COLUMNS."""
    _, high, low, close, volume = bars.to_numpy(float).T
    idle = (volume == 0) & np.logical_or.accumulate(volume > 0)
    if idle.any():
        idle &= np.maximum(high - low, np.abs(np.diff(close, prepend=np.nan))) <= SAME_PRICE * close
    return idle
