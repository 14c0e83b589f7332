"""How often `check` and `evolve --from` pass on noise, and how often `check` passes a planted rule."""

from itertools import product

import pandas as pd
from calibration import rate
from common import arguments, save, workers
from families import USUAL_FAMILIES
from markets import noise_market, planted_market

import gp_strategies as gps

# Five periods, four thresholds and five averages.
HUNDRED = "LONG if RSI([2, 3, 5, 9, 14]) < [20, 35, 50, 65] and Close > SMA([10, 20, 50, 100, 200]) else FLAT"
# What a trader who had guessed each family, but not its numbers, would try.
GUESSES = {
    "mean_reversion": "LONG if RSI([2, 3, 5]) < [30, 38, 45] else FLAT",
    "trend": "LONG if Close > SMA([15, 25, 40, 70]) else FLAT",
    "dip_in_uptrend": "LONG if Close > SMA([40, 70, 120]) and ROC([2, 3, 5]) < 0 else FLAT",
    "swing_with_memory": "buy: RSI([4, 8]) < [25, 35]; sell: RSI([4, 8]) > [65, 75]",
    "calm_and_rising": "LONG if VOLATILITY([7, 14]) < VOLATILITY(75) and ROC([5, 12, 24]) > 0 else FLAT",
    "breakout_with_memory": "buy: Close > HIGHEST([10, 25])[1]; sell: Close < LOWEST([5, 12])[1]",
    "heavy_selling": "LONG if ROC(1) < 0 and RELATIVE_VOLUME([10, 40]) > [0.85, 1.05] else FLAT",
    "weak_close": "LONG if WILLIAMS_R([1, 2]) < [-75, -65, -55] else FLAT",
    "crossing_averages": "LONG if SMA([4, 8, 12]) > SMA([22, 40, 60]) else FLAT",
    "either_extreme": "LONG if WILLIAMS_R([5, 11]) < -80 or ROC([15, 25, 35]) > 5 else FLAT",
}
FEW = {"validation.shuffles": 99}
# With no hurdle and nothing to draw on but the original's neighbours, the search keeps close to it.
CLOSE_BY = {"pool": ["Close > 0"], "fitness": "sharpe", "population": 30, "generations": 2}


def best_variant(seed):
    return gps.check(HUNDRED, noise_market(seed), settings=FEW, seed=seed, jobs=1)


def best_variant_alone(seed):
    """What a user gets who doesn't own up to the other 99."""
    return gps.check(hindsight(seed), noise_market(seed), settings=FEW, seed=seed, jobs=1)


def planted(job):
    family, seed = job
    return gps.check(
        GUESSES[family.__name__], planted_market(family, seed).bars, settings=FEW, seed=seed, jobs=1
    )


def hindsight(seed):
    return gps.check(HUNDRED, noise_market(seed), settings={"validation.shuffles": 0}).variants[0].rule


def evolved_from(seed, **search):
    settings = {"search": {"start_from": hindsight(seed), **search}, "validation.shuffles": 39}
    return gps.luck_test(gps.study(noise_market(seed), settings=settings), seed=seed)


PARTS = {
    "check: best of 100": (best_variant, range(200)),
    "check: that best, alone": (best_variant_alone, range(100)),
    "check: planted": (planted, list(product(USUAL_FAMILIES, range(200, 206)))),
    "from: default search": (evolved_from, range(200)),
    "from: close by": (lambda seed: evolved_from(seed, **CLOSE_BY), range(200)),
}


def judged(job):
    part, market = job
    result = PARTS[part][0](market)
    return part, result.p_value, result.verdict


if __name__ == "__main__":
    given = arguments(__doc__, parts=PARTS)
    for part in given.only:
        rows = gps.parallel_map(judged, product([part], PARTS[part][1]), **workers(given))
        table = pd.DataFrame(rows, columns=["test", "p_value", "verdict"])
        save(given, "check_calibration", table.groupby("test").apply(rate), part="test")
