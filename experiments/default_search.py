"""How much of a planted rule's Sharpe ratio the default search recovers, beside its variants and rivals."""

from itertools import product

import numpy as np
import pandas as pd
from common import arguments, save, workers
from families import HARD_FAMILIES, USUAL_FAMILIES
from markets import noise_market, planted_market, sharpe_of
from unseen_families import UNSEEN_FAMILIES

import gp_strategies as gps

# The default was chosen on seeds below 40, and never on the unseen families.
TUNING_SEEDS, FRESH_SEEDS = range(7), range(100, 130)
NOISE_SEEDS = range(1000, 1100)
COSTS = {"trading": {"fee": 0.0005, "shares": "fractional", "risk_free": 0}}
GROUPS = {
    "tuning": (USUAL_FAMILIES, TUNING_SEEDS),
    "usual families": (USUAL_FAMILIES, FRESH_SEEDS),
    "hard families": (HARD_FAMILIES, FRESH_SEEDS),
    "unseen families": (UNSEEN_FAMILIES, FRESH_SEEDS),
}
VARIANTS = {
    "no hurdle": {"search.hurdle": -100},
    "hurdle 4": {"search.hurdle": 4},
    "the fittest wins": {"search.winner": "fittest"},
    "no pairs": {"search.pairs": 0},
    "1,000 trees, 12 generations": {"search.population": 1000, "search.generations": 12},
    "size penalty 0.4": {"search.size_penalty": 0.4},
    "Sharpe fitness, no penalty or hurdle": {"search.fitness": "sharpe"},
    "generation 0 only": {"search.generations": 0},
    "random generation 0": {"search.start": "ramped", "search.initial_depth": [1, 2]},
    "subtree operators": {"search.crossovers": "subtree", "search.mutations": "subtree"},
    "no keep leaves": {"search.hold_leaves": False},
    "buy/sell trees": {"search.system": "buy-sell"},
    "the buy/sell paper's pool": {"search.pool": gps.load_settings("buy-sell").search.pool},
    "rolling 4 years": {"validation.train": "4y", "validation.test": "2y"},
}
# The fittest of three times as many random trees as the default scores, with its pool, fitness, penalty and
# hurdle.
RANDOM = {
    "search": {
        "start": "ramped",
        "initial_depth": [1, 3],
        "generations": 0,
        "population": 15_000,
        "winner": "fittest",
    }
}
TUNING = {name: gps.load_settings(settings=changes) for name, changes in VARIANTS.items()}
RIVALS = {
    "level-tree preset": gps.load_settings("level-tree", settings=COSTS),
    "buy-sell preset": gps.load_settings("buy-sell", settings=COSTS),
    "random search": gps.load_settings(settings=RANDOM),
}


def searches(study):
    """Each training window's search, by the window's end, as the walk-forward makes them."""
    found = {}

    def fit(training, seed):
        found[training.end] = gps.evolve_window(training, seed)

    gps.walk_forward(study, fit)
    return found


def traded(study):
    """The start, Sharpe ratio and median size of the walk-forward's rules."""
    found = searches(study)
    account = gps.walk_forward(study, lambda training, seed: found[training.end].strategy).out_of_sample
    sizes = [search.best.size if search.strategy else 0 for search in found.values()]
    return account.start, account.sharpe, np.median(sizes)


def fitted_tree(study, bars):
    """scikit-learn's tree of the default's depth, on the default's predicates and windows."""
    from sklearn.tree import DecisionTreeRegressor

    features = study.training((0, len(bars) - 1)).truths().to_numpy()
    gains = bars.Open.pct_change().shift(-2) / bars.Close.pct_change().ewm(span=30).std()
    long = pd.Series(False, bars.index)
    for (first, last), (_, stop) in study.plan.folds:
        tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=100, random_state=0)
        # A gain is known two bars after its decision.
        tree.fit(features[first : last - 1], gains.iloc[first : last - 1].clip(-2, 2))
        long.iloc[last:stop] = tree.predict(features[last:stop]) > 0
    start = bars.index[study.plan.out_of_sample[0]]
    return start, sharpe_of(bars[start:], long[start:]), tree.get_n_leaves() - 1


def on_planted(job):
    group, family, seed = job
    market = planted_market(family, seed)
    prices = gps.load_prices(market.bars)
    found = {"default": traded(study := gps.study(prices))}
    if group != "tuning":
        start = found["default"][0]
        found["scikit-learn tree"] = fitted_tree(study, market.bars)
        found["buy-and-hold"] = start, sharpe_of(market.bars[start:], market.long[start:] | True), 0
    for name, settings in (TUNING if group == "tuning" else RIVALS).items():
        found[name] = traded(gps.study(prices, settings=settings))
    return [
        (group, name, family.__name__, seed, sharpe, market.sharpe(start), size)
        for name, (start, sharpe, size) in found.items()
    ]


def best_on_noise(seed):
    return [search.generations[-1].best.score for search in searches(gps.study(noise_market(seed))).values()]


def recovered(rows):
    """The share is of mean Sharpe ratios, and its standard error is over markets."""
    share = rows.sharpe.mean() / rows.planted.mean()
    error = (rows.sharpe - share * rows.planted).sem() / rows.planted.mean()
    return pd.Series(
        {
            "markets": len(rows),
            "recovered": share,
            "standard_error": error,
            "median_size": rows["size"].median(),
        }
    )


def save_recovery(given, group):
    jobs = product([group], *GROUPS[group])
    rows = sorted(row for found in gps.parallel_map(on_planted, jobs, **workers(given)) for row in found)
    table = pd.DataFrame(rows, columns=["group", "search", "family", "seed", "sharpe", "planted", "size"])
    overall = table.groupby(["group", "search"]).apply(recovered)
    save(given, "default_search", overall.sort_values("recovered", ascending=False), part="group")
    if group != "tuning":
        families = table.query("search == 'default'").groupby(["group", "family"]).apply(recovered)
        save(given, "default_search_families", families, part="group")


def save_hurdles(given):
    scores = np.concatenate(gps.parallel_map(best_on_noise, NOISE_SEEDS, **workers(given)))
    hurdles = [3, 3.25, 3.5, 3.75, 4]
    passing = [np.mean(scores >= hurdle) for hurdle in hurdles]
    save(given, "default_search_hurdle", pd.DataFrame({"hurdle": hurdles, "noise_windows_passing": passing}))


if __name__ == "__main__":
    given = arguments(__doc__, parts=[*GROUPS, "noise"])
    for part in given.only:
        if part == "noise":
            save_hurdles(given)
        else:
            save_recovery(given, part)
