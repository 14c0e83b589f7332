"""Planted rules that a model wrote without sight of the search or its pool. Never tune on them."""

import numpy as np
from families import CLOSE, HIGH, LOW, OPEN, VOLUME, average, change


def moves(bars, n):
    return np.diff(bars[-n - 1 :, CLOSE])


def rising_volume_share(bars, n):
    """The share of the last n bars' volume that traded on bars that closed up, from 0 to 1."""
    volume = bars[-n:, VOLUME]
    return volume[moves(bars, n) > 0].sum() / volume.sum()


def bars_since_high(bars, n):
    return n - 1 - bars[-n:, HIGH].argmax()


def usual_range(bars, n):
    return average(bars, n, HIGH) - average(bars, n, LOW)


def gap(bars):
    return bars[-1, OPEN] - bars[-2, CLOSE]


def efficiency(bars, n):
    """The net move as a share of the distance travelled, from 0 to 1."""
    steps = moves(bars, n)
    return abs(steps.sum()) / np.abs(steps).sum()


def volume_weighted_price(bars, n):
    return np.average(bars[-n:, [HIGH, LOW, CLOSE]].mean(axis=1), weights=bars[-n:, VOLUME])


def drawdown(bars, n):
    return 1 - bars[-1, CLOSE] / bars[-n:, CLOSE].max()


def green_share(bars, n):
    """The share of the last n bars that closed above their open."""
    return (bars[-n:, CLOSE] > bars[-n:, OPEN]).mean()


def accumulation(rng):
    n, share = rng.integers(8, 30), rng.uniform(0.53, 0.6)
    return lambda bars, long: rising_volume_share(bars, n) > share


def recent_high(rng):
    n, share = rng.integers(15, 60), rng.uniform(0.15, 0.35)
    return lambda bars, long: bars_since_high(bars, n) < share * n


def gap_down_until_highs_clear(rng):
    usual, times, n = rng.integers(10, 30), rng.uniform(0.25, 0.4), rng.integers(2, 6)
    return lambda bars, long: (
        bars[-1, CLOSE] <= bars[-n - 1 : -1, HIGH].max()
        if long
        else gap(bars) < -times * usual_range(bars, usual)
    )


def cheap_in_choppy_market(rng):
    slow, limit, fast = rng.integers(15, 40), rng.uniform(0.25, 0.4), rng.integers(5, 20)
    return lambda bars, long: (
        efficiency(bars, slow) < limit and bars[-1, CLOSE] < volume_weighted_price(bars, fast)
    )


def buyers_return_after_correction(rng):
    slow, depth = rng.integers(60, 150), rng.uniform(0.02, 0.045)
    fast, share = rng.integers(5, 15), rng.uniform(0.42, 0.5)
    return lambda bars, long: drawdown(bars, slow) > depth and green_share(bars, fast) > share


def accelerating_with_higher_lows(rng):
    n, span = rng.integers(8, 30), rng.integers(3, 10)
    return lambda bars, long: (
        change(bars, n) > change(bars[:-n], n)
        and bars[-span:, LOW].min() > bars[-2 * span : -span, LOW].min()
    )


UNSEEN_FAMILIES = (
    accumulation,
    recent_high,
    gap_down_until_highs_clear,
    cheap_in_choppy_market,
    buyers_return_after_correction,
    accelerating_with_higher_lows,
)
