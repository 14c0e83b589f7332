"""Bars on which nothing could be traded."""

import numpy as np
import pandas as pd

# Adjusting multiplies equal closes by factors that differ in their last bits.
SAME_PRICE = 1e-12


def halted(bars: pd.DataFrame) -> np.ndarray:
    """No volume, no range and an unchanged close, once there has been volume."""
    volume = bars["Volume"].to_numpy()
    idle = (volume == 0) & np.logical_or.accumulate(volume > 0)
    if idle.any():
        high, low, close = (bars[name].to_numpy() for name in ("High", "Low", "Close"))
        idle &= np.maximum(high - low, np.abs(np.diff(close, prepend=np.nan))) <= SAME_PRICE * close
    return idle
