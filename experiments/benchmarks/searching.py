"""Whole searches beside textbook DEAP, and the luck test beside its own searches."""

import random
from statistics import fmean

import gp_strategies as gps
from benchmarks import faster, once, seconds, textbook, within

BASELINES = {"buy-sell": textbook.buy_sell, "level-tree": textbook.level_tree}


def whole_search(prices, preset, population, bars):
    """The mean over a few seeds, since the rules that a search favours decide what it costs."""
    settings = {"search.population": population, "data.start": f"{prices.bars.index[-bars]:%Y-%m-%d}"}
    training = gps.toolbox(prices, preset, settings=settings).training
    table, search = training.truths(), training.settings.search
    truths = [column.to_numpy(copy=True) for _, column in table.items()]
    opens, closes = (prices.bars.loc[table.index, name].to_numpy(copy=True) for name in ("Open", "Close"))

    def theirs(seed, search=search):
        random.seed(seed)
        BASELINES[preset](truths, opens, closes, search)

    def ours(seed):
        gps.evolve_window(training, seed)

    ours(0), theirs(0, search.model_copy(update={"population": 4}))
    seeds = range(max(1, min(5, 3000 // population)))
    times = (fmean(once(lambda: side(seed)) for seed in seeds) for side in (ours, theirs))  # noqa: B023
    return faster(
        f"{preset} search", f"population {population:,}, {len(opens):,} bars", "textbook DEAP", *times, 20
    )


def rows(daily, intraday):
    (prices,) = gps.load_prices(daily)
    for preset in BASELINES:
        for population, bars in ((200, 252), (200, len(prices)), (1_000, len(prices)), (10_000, len(prices))):
            yield whole_search(prices, preset, population, bars)
    yield one_shuffle(prices)


def one_shuffle(prices):
    # With no hurdle there is always a rule, and so something to shuffle for.
    study = gps.study(prices, settings={"validation.shuffles": 19, "search.hurdle": -100})
    searches, shuffles = seconds(lambda: gps.walk_forward(study)), len(gps.luck_test(study).shuffled_sharpes)
    shuffle = (once(lambda: gps.luck_test(study)) - searches) / shuffles
    return within("one shuffle", "default, 20 years", "its searches alone", shuffle, searches, 1.5)
