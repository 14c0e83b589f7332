"""The rules that made-up markets have planted in them.

They are plain NumPy, with periods and thresholds drawn for each market, so they owe nothing to the search's
own indicators or grids.
"""

import numpy as np

OPEN, HIGH, LOW, CLOSE, VOLUME = range(5)


def strength(bars, n):
    """An RSI-like share of upward movement, from 0 to 1."""
    moves = np.diff(bars[-4 * n - 1 :, CLOSE]) * (1 - 1 / n) ** np.arange(4 * n)[::-1]
    return moves.clip(0).sum() / np.abs(moves).sum()


def change(bars, n):
    return bars[-1, CLOSE] / bars[-1 - n, CLOSE] - 1


def average(bars, n, column=CLOSE):
    return bars[-n:, column].sum() / n


def deviation(bars, n):
    moves = bars[-n:, CLOSE] / bars[-n - 1 : -1, CLOSE] - 1
    return np.sqrt(moves @ moves / n)


def place(bars, n):
    """Where the close lies in the last n bars' range, from 0 to 1."""
    low = bars[-n:, LOW].min()
    return (bars[-1, CLOSE] - low) / (bars[-n:, HIGH].max() - low)


# A family draws one rule. A rule takes the bars so far and whether it is long, and says whether to be long.
def mean_reversion(rng):
    n, limit = rng.integers(2, 6), rng.uniform(0.3, 0.45)
    return lambda bars, long: strength(bars, n) < limit


def trend(rng):
    n = rng.integers(15, 70)
    return lambda bars, long: bars[-1, CLOSE] > average(bars, n)


def dip_in_uptrend(rng):
    slow, fast = rng.integers(40, 120), rng.integers(2, 6)
    return lambda bars, long: bars[-1, CLOSE] > average(bars, slow) and change(bars, fast) < 0


def swing_with_memory(rng):
    n, margin = rng.integers(4, 9), rng.uniform(0.25, 0.35)
    return lambda bars, long: strength(bars, n) < (1 - margin if long else margin)


def calm_and_rising(rng):
    fast, slow, n = rng.integers(7, 15), rng.integers(50, 100), rng.integers(5, 25)
    return lambda bars, long: deviation(bars, fast) < deviation(bars, slow) and change(bars, n) > 0


def breakout_with_memory(rng):
    up, down = rng.integers(12, 30), rng.integers(6, 15)
    return lambda bars, long: (
        bars[-1, CLOSE] > bars[-down:, CLOSE].min() if long else bars[-1, CLOSE] >= bars[-up:, CLOSE].max()
    )


def heavy_selling(rng):
    n, times = rng.integers(10, 40), rng.uniform(0.85, 1.05)
    return lambda bars, long: change(bars, 1) < 0 and bars[-1, VOLUME] > times * average(bars, n, VOLUME)


def weak_close(rng):
    n, limit = rng.integers(1, 3), rng.uniform(0.25, 0.45)
    return lambda bars, long: place(bars, n) < limit


def crossing_averages(rng):
    fast, slow = rng.integers(4, 13), rng.integers(22, 60)
    return lambda bars, long: average(bars, fast) > average(bars, slow)


def either_extreme(rng):
    n, slow, rise = rng.integers(5, 12), rng.integers(15, 35), rng.uniform(0.04, 0.06)
    return lambda bars, long: place(bars, n) < 0.2 or change(bars, slow) > rise


def rise_on_quiet_volume(rng):
    n, usual = rng.integers(3, 15), rng.integers(20, 60)
    return lambda bars, long: change(bars, n) > 0 and average(bars, 3, VOLUME) < average(bars, usual, VOLUME)


def trend_with_margin(rng):
    n, margin = rng.integers(10, 50), rng.uniform(0.01, 0.025)
    return lambda bars, long: bars[-1, CLOSE] > average(bars, n) * (1 - margin if long else 1 + margin)


def stormy_or_oversold(rng):
    fast, slow, n = rng.integers(5, 12), rng.integers(40, 100), rng.integers(3, 9)
    return lambda bars, long: deviation(bars, fast) > 1.2 * deviation(bars, slow) or strength(bars, n) < 0.3


def sharp_fall(rng):
    n, times = rng.integers(2, 12), rng.uniform(0.3, 0.8)
    return lambda bars, long: change(bars, n) < -times * deviation(bars, 60) * np.sqrt(n)


def oversold_until_a_rise(rng):
    n, rise = rng.integers(3, 8), rng.integers(3, 10)
    return lambda bars, long: change(bars, rise) < 0.02 if long else strength(bars, n) < 0.25


def three_conditions(rng):
    slow, n, usual = rng.integers(60, 150), rng.integers(3, 8), rng.integers(20, 50)
    return lambda bars, long: (
        bars[-1, CLOSE] > 0.97 * average(bars, slow)
        and strength(bars, n) < 0.6
        and bars[-1, VOLUME] < 1.2 * average(bars, usual, VOLUME)
    )


USUAL_FAMILIES = (
    mean_reversion,
    trend,
    dip_in_uptrend,
    swing_with_memory,
    calm_and_rising,
    breakout_with_memory,
    heavy_selling,
    weak_close,
    crossing_averages,
    either_extreme,
)
# Most of these ask for what the pool has only roughly, or for more than two predicates can say.
HARD_FAMILIES = (
    rise_on_quiet_volume,
    trend_with_margin,
    stormy_or_oversold,
    sharp_fall,
    oversold_until_a_rise,
    three_conditions,
)
