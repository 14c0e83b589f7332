"""Vary the level-tree search's population, generations, crossover, mutation and pruning."""

import time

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


def row(result):
    last = result.log.query("generation == generation.max() and fold < fold.max()")
    return {
        "mean_size": last.mean_tests.mean(),
        "best_size": last.best_tests.mean(),
        "train_sharpe": last.best_fitness.mean(),
        "test_sharpe": result.out_of_sample.sharpe,
        "sharpe_lead": result.out_of_sample.sharpe - result.buy_and_hold.sharpe,
    }


if __name__ == "__main__":
    given = arguments(__doc__, f"a folder with {', '.join(SYMBOLS)}")
    files = price_files(given.prices, SYMBOLS)
    keys = [key.removeprefix("search.") for grid in GRIDS.values() for key in grid]
    runs = pd.DataFrame(
        {"grid": name, **result.settings.search.model_dump(include=set(keys)), **row(result)}
        for name, grid in GRIDS.items()
        for result in run(
            given, f"parameter-grid/{name}", gps.Experiment(files, "level-tree", SETTINGS, SEEDS, grid)
        )
    )
    points = runs.groupby(["grid", *keys], sort=False)
    table = points.median()
    table["sharpe_lead_q1"], table["sharpe_lead_q3"] = (points.sharpe_lead.quantile(q) for q in (0.25, 0.75))
    table["milliseconds"] = [
        milliseconds_a_search(files[0], SETTINGS | {"search": dict(zip(keys, point))})
        for _, *point in table.reset_index()[["grid", *keys]].astype(object).to_numpy().tolist()
    ]
    save(given, "parameter_grid", table)
