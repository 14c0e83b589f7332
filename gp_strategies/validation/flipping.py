"""The luck test of a portfolio: the signs of its lead over buy-and-hold, flipped at random.

Out-of-sample positions rest only on the past, so without an edge each date's lead is as likely to be lost as
won.
"""

import numpy as np

from gp_strategies.trading.ratios import ROUNDING, Regression, dot

USUAL_FLIPS = 999


def lead_of(returns: np.ndarray, buy_and_hold: np.ndarray, rate: float) -> np.ndarray:
    """By date, the return that buy-and-hold's doesn't explain, so that a high beta is no lead."""
    return (
        returns
        - rate
        - np.nan_to_num(Regression.of(returns, buy_and_hold, rate).beta) * (buy_and_hold - rate)
    )


def flipped_sharpes(lead: np.ndarray, bars_per_year: float, seed: int, flips: int) -> list[float]:
    """The lead's own Sharpe ratio, and then that of each flip. More flips only continue the series."""
    rng, bars = np.random.default_rng(seed), len(lead)
    flipped = (
        dot(lead, np.unpackbits(rng.integers(256, size=-(-bars // 8), dtype=np.uint8), count=bars))
        for _ in range(flips)
    )
    means = (lead.sum() - 2 * np.array([0, *flipped])) / bars
    deviations = np.sqrt(np.maximum(dot(lead, lead) - bars * means**2, 0) / max(bars - 1, 1))
    return (
        np.where(deviations < ROUNDING, 0, means) / deviations.clip(ROUNDING) * np.sqrt(bars_per_year)
    ).tolist()
