"""How often `compare` finds a difference between identical settings that differ only in their seeds."""

from itertools import islice, product

import numpy as np
import pandas as pd
from common import arguments, save, workers
from markets import noise_market
from scipy.stats import binomtest

import gp_strategies as gps

BARS, SYMBOLS, SEEDS = 600, 60, 1000
MOST_TRIALS = 600
TINY = {"search.population": 12, "search.generations": 1, "validation.split": 0.5}
# A trial's symbols, seeds and grid points. The trials of one design share no search.
DESIGNS = [(1, 20, 2), (1, 10, 3), (10, 3, 2), (10, 3, 3), (60, 5, 2), (10, 2, 2), (60, 2, 2)]


def prices(kind, symbol):
    """Symbols that move together owe about half of their variance to one market."""
    own = noise_market(symbol, BARS)
    return own if kind == "independent" else np.sqrt(own * noise_market(SYMBOLS, BARS))


def leads(job):
    """One symbol's lead over buy-and-hold under each seed."""
    study = gps.study(prices(*job), "buy-sell", settings=TINY)
    walks = (gps.walk_forward(study, seed=seed) for seed in range(SEEDS))
    return job, [walk.ledger.sharpe - walk.benchmark.sharpe for walk in walks]


def trials(table, symbols, seeds, points):
    """Whether each trial finds a difference. `table` has a row for each symbol and a column for each seed."""
    runs = pd.MultiIndex.from_product(
        [range(symbols), range(seeds), range(points)], names=["symbol", "seed", "grid.point"]
    ).to_frame(index=False)
    width = seeds * points
    for top, left in product(range(0, SYMBOLS, symbols), range(0, SEEDS - width + 1, width)):
        yield gps.compare(
            runs.assign(sharpe_lead=table[top : top + symbols, left : left + width].ravel())
        ).differ


def rate(found):
    low, high = binomtest(sum(found), len(found)).proportion_ci()
    return {"trials": len(found), "differ": sum(found), "share": np.mean(found), "low": low, "high": high}


if __name__ == "__main__":
    given, kinds, rows = arguments(__doc__), ["independent", "moving together"], []
    searched = dict(gps.parallel_map(leads, product(kinds, range(SYMBOLS)), **workers(given)))
    for kind, design in product(kinds, DESIGNS):
        table = np.array([searched[kind, symbol] for symbol in range(SYMBOLS)])
        sizes = dict(zip(["symbols", "seeds", "points"], design))
        rows.append({"markets": kind, **sizes, **rate(list(islice(trials(table, *design), MOST_TRIALS)))})
    save(given, "compare_calibration", pd.DataFrame(rows))
