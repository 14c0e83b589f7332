"""How much of a planted rule's Sharpe ratio the default search recovers, beside its variants and rivals."""

import numpy as np
import pandas as pd
from common import arguments, save, workers
from markets import OTHER_FAMILIES, TUNING_FAMILIES, noise_market, planted_market, sharpe_of

import gp_strategies as gps
from gp_strategies.config import load_settings
from gp_strategies.features.bits import unpack
from gp_strategies.parallel import open_executor
from gp_strategies.rules.language import predicates_in
from gp_strategies.validation.study import Study
from gp_strategies.validation.walk_forward import out_of_sample, rule_of, train, walk_forward

# The default was chosen on the first range of seeds and the tuning families alone.
TUNING_SEEDS, FRESH_SEEDS = range(14), range(100, 130)
COSTS = {"trading": {"fee": 0.0005, "shares": "fractional", "risk_free": 0}}
VARIANTS = {
    "default": {},
    "no hurdle": {"search.hurdle": -100},
    "hurdle 4": {"search.hurdle": 4},
    "size penalty 0.4": {"search.size_penalty": 0.4},
    "Sharpe fitness, no penalty or hurdle": {"search.fitness": "sharpe"},
    "generation 0 only": {"search.generations": 0},
    "random generation 0": {"search.start": "ramped", "search.initial_depth": [1, 2]},
    "subtree operators": {"search.crossovers": "subtree", "search.mutations": "subtree"},
    "no HOLD leaves": {"search.hold_leaves": False},
    "buy/sell trees": {"search.system": "buy-sell"},
    "the buy/sell paper's pool": {"search.pool": load_settings("buy-sell").search.pool},
    "rolling 4 years": {"validation.train": "4y", "validation.test": "2y"},
}
# As many random trees as the default breeds and screens, with the same fitness, penalty and hurdle.
RANDOM = {"search": {"start": "ramped", "initial_depth": [1, 3], "generations": 0, "population": 15_000}}
TUNING = {name: load_settings(changes=changes) for name, changes in VARIANTS.items()}
RIVALS = {
    "default": load_settings(),
    "level-tree preset": load_settings("level-tree", changes=COSTS),
    "buy-sell preset": load_settings("buy-sell", changes=COSTS),
    "random search": load_settings(changes=RANDOM),
}


def searched(prices, settings):
    study = Study.prepare(prices, settings)
    codes = walk_forward(study, 0)
    traded = out_of_sample(study, codes)
    return (
        traded.times[0],
        traded.sharpe,
        np.median([len(predicates_in(rule_of(study, code))) for code in codes]),
    )


def fitted_tree(prices, bars):
    """scikit-learn's tree of the default's depth, on the default's tests and windows."""
    from sklearn.tree import DecisionTreeRegressor

    study = Study.prepare(prices, load_settings())
    features = unpack(study.bits[0].rows, len(bars)).T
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
    found = {name: searched(prices, one) for name, one in (TUNING if group == "tuning" else RIVALS).items()}
    if group != "tuning":
        start = found["default"][0]
        found["scikit-learn tree"] = fitted_tree(prices, market.bars)
        found["buy and hold"] = start, sharpe_of(market.bars[start:], market.long[start:] | True), 0
    return [
        (group, name, family.__name__, seed, sharpe, market.sharpe(start), tests)
        for name, (start, sharpe, tests) in found.items()
    ]


def best_on_noise(seed):
    study = Study.prepare(gps.load_prices(noise_market(seed)), load_settings())
    return [train(study, window, 0, n).evolution.best.score for n, (window, _) in enumerate(study.plan.folds)]


def recovered(rows):
    """The share is of mean Sharpe ratios, and its standard error is over markets."""
    share = rows.sharpe.mean() / rows.planted.mean()
    error = (rows.sharpe - share * rows.planted).sem() / rows.planted.mean()
    return pd.Series(
        {
            "markets": len(rows),
            "recovered": share,
            "standard_error": error,
            "median_tests": rows.tests.median(),
        }
    )


if __name__ == "__main__":
    given = arguments(__doc__)
    groups = {
        "tuning": (TUNING_FAMILIES, TUNING_SEEDS),
        "fresh seeds": (TUNING_FAMILIES, FRESH_SEEDS),
        "other families": (OTHER_FAMILIES, FRESH_SEEDS),
    }
    jobs = [
        (name, family, seed)
        for name, (families, seeds) in groups.items()
        for family in families
        for seed in seeds
    ]
    with open_executor(**workers(given)) as executor:
        rows = sorted(row for found in executor.map(on_planted, jobs, seconds=600) for row in found)
        noise = np.concatenate(list(executor.map(best_on_noise, range(1000, 1100))))
    table = pd.DataFrame(rows, columns=["group", "search", "family", "seed", "sharpe", "planted", "tests"])
    overall = table.groupby(["group", "search"]).apply(recovered)
    save(given, "default_search", overall.sort_values(["group", "recovered"], ascending=False))
    defaults = table.query("search == 'default' and group != 'tuning'")
    save(given, "default_search_families", defaults.groupby(["group", "family"]).apply(recovered))
    hurdles = [3, 3.25, 3.5, 3.75, 4]
    passing = pd.DataFrame(
        {"hurdle": hurdles, "noise_windows_passing": [np.mean(noise >= h) for h in hurdles]}
    )
    save(given, "default_search_hurdle", passing)
