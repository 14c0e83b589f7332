"""The parts of the benchmark. Each module's `rows(daily, intraday)` yields the rows of one table."""

import time
from statistics import median

import numpy as np
from markets import noise_market

import gp_strategies as gps

ENOUGH_SECONDS = 3  # Slow work is repeated less, so that the whole benchmark stays short.


def timed(work, repeats=5, clock=time.process_time):
    """The median time of `work`, and the answer of one untimed call before, which pays for compiling."""
    answer, times = work(), []
    while len(times) < repeats and sum(times) < ENOUGH_SECONDS:
        times.append(once(work, clock))
    return median(times), answer


def seconds(work, repeats=5, clock=time.process_time):
    return timed(work, repeats, clock)[0]


def once(work, clock=time.process_time):
    started = clock()
    work()
    return clock() - started


def faster(work, case, peer, ours, theirs, target, **more):
    """A row for a ratio that should be at least `target`."""
    return _row(work, case, peer, ours, theirs, theirs / ours, f">= {target}", theirs / ours >= target) | more


def within(work, case, peer, ours, theirs, target):
    """A row for a ratio that should be at most `target`."""
    return _row(work, case, peer, ours, theirs, ours / theirs, f"<= {target}", ours / theirs <= target)


def alone(work, case, ours):
    return {"work": work, "case": case, "ours_ms": 1000 * ours}


def _row(work, case, peer, ours, theirs, ratio, target, met):
    peers = {
        "against": peer,
        "theirs_ms": 1000 * theirs,
        "ratio": round(ratio, 2),
        "target": target,
        "met": met,
    }
    return alone(work, case, ours) | peers


def gap(ours, theirs):
    """The largest disagreement between two answers, as a share of ours."""
    return f"{np.abs(np.divide(theirs, ours) - 1).max():.0e}"


def minute_bars(count, seed=0):
    return noise_market(seed, count, "min", daily_volatility=0.0005)


def sizes(daily, intraday):
    """250, 2,500 and 50,000 real bars, and 1,000,000 made-up ones."""
    for source, count in ((daily, 250), (daily, 2_500), (intraday, 50_000), (minute_bars(10**6), 10**6)):
        (prices,) = gps.load_prices(source)
        yield gps.load_prices(prices.bars.tail(count))[0]
