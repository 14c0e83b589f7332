"""Vary the level-tree search's population, generations, crossover, mutation and pruning."""

import time
from itertools import product

import pandas as pd
from common import SEEDS, arguments, price_files, run, save
from level_trees import DATES, SYMBOLS

import gp_strategies as gps

GRIDS = {
    "size": {"search.population": [50, 200, 800], "search.generations": [5, 25, 50]},
    "rates": {"search.crossover": [0.1, 0.35, 0.8], "search.mutation": [0.0, 0.05, 0.3]},
    "pruning": {"search.prune": [True, False]},
}
# The first three of the paper's test years keep the 2,000 runs to a few minutes.
SETTINGS = DATES | {"data.end": "2010-12-31"}


def milliseconds_a_search(file, settings):
    study = gps.study(file, "level-tree", settings=settings)
    gps.walk_forward(study)
    started = time.process_time()
    searches = sum(len(gps.walk_forward(study, seed=seed).strategies) for seed in range(5))
    return 1000 * (time.process_time() - started) / searches


def points(done, file):
    """Each grid point's medians over the symbols, and the time of a search."""
    compared = gps.compare(done)
    table = compared.points[["median", "low", "high", "seed_spread", "symbol_spread"]].add_prefix("lead_")
    last = compared.generations.groupby("point", sort=False).last()
    return table.assign(
        mean_size=last.mean_tests.to_numpy(),
        best_size=last.best_tests.to_numpy(),
        train_sharpe=gps.compare(done, measure="train_sharpe").points["median"],
        test_sharpe=gps.compare(done, measure="sharpe").points["median"],
        milliseconds=[
            milliseconds_a_search(file, SETTINGS | point)
            for point in table.index.to_frame().to_dict("records")
        ],
    ).set_axis(
        pd.MultiIndex.from_product([[", ".join(compared.keys)], compared.names], names=["settings", "point"])
    )


def findings(done):
    """Five symbols are too few to tell a pair apart, so the test over seeds stands beside theirs."""
    for measure, unit in product(["train_sharpe", "sharpe_lead", "tests"], ["symbol", "seed"]):
        compared = gps.compare(done, measure=measure, unit=unit)
        yield {
            "measure": measure,
            "unit": unit,
            "units": compared.units,
            "p_value": compared.p_value,
            "pairs": len(compared.pairs),
            "pairs_that_differ": compared.pairs.differs.sum(),
        }


if __name__ == "__main__":
    given = arguments(__doc__, f"a folder with {', '.join(SYMBOLS)}")
    files = price_files(given.prices, SYMBOLS)
    runs = {
        name: run(given, f"parameter-grid/{name}", gps.Experiment(files, "level-tree", SETTINGS, SEEDS, grid))
        for name, grid in GRIDS.items()
    }
    table = pd.concat({name: points(done, files[0]) for name, done in runs.items()}, names=["grid"])
    save(given, "parameter_grid", table)
    found = [{"grid": name, **row} for name, done in runs.items() for row in findings(done)]
    save(given, "parameter_grid_findings", pd.DataFrame(found))
