"""The parts of the benchmark. Each module's `rows(daily, intraday)` yields the rows of one table."""

import time
from statistics import median

from markets import noise_market

import gp_strategies as gps


def seconds(work, repeats=5, clock=time.process_time):
    """The median time of `work`, after one untimed call that pays for compiling."""
    work()
    return median(once(work, clock) for _ in range(repeats))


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


def minute_bars(count, seed=0):
    return noise_market(seed, count, "min", daily_volatility=0.0005)


def sizes(daily, intraday):
    """250, 2,500 and 50,000 real bars, and 1,000,000 made-up ones."""
    for source, count in ((daily, 250), (daily, 2_500), (intraday, 50_000), (minute_bars(10**6), 10**6)):
        (prices,) = gps.load_prices(source)
        yield gps.load_prices(prices.bars.tail(count))[0]
