"""Whole searches beside textbook DEAP, and the luck test beside its own searches."""

import random
from statistics import fmean

import gp_strategies as gps
from benchmarks import faster, once, seconds, textbook, within
from gp_strategies.config import load_settings
from gp_strategies.features.bits import unpack
from gp_strategies.validation.luck import shuffled_sharpe
from gp_strategies.validation.study import Study
from gp_strategies.validation.walk_forward import train, walk_forward

BASELINES = {"buy-sell": textbook.buy_sell, "level-tree": textbook.level_tree}


def whole_search(prices, preset, population, bars):
    """The mean over a few seeds, since the rules that a search favours decide what it costs."""
    study = Study.prepare([prices], load_settings(preset, changes={"search.population": population}))
    first, search = max(study.bits[0].ready, len(prices) - bars), study.settings.search
    tests = [row[first:].copy() for row in unpack(study.bits[0].rows, len(prices))]
    opens, closes = (prices.bars[name].to_numpy()[first:].copy() for name in ("Open", "Close"))

    def theirs(seed, search=search):
        random.seed(seed)
        BASELINES[preset](tests, opens, closes, search)

    def ours(seed):
        train(study, (first, len(prices) - 1), seed, 0)

    ours(0), theirs(0, search.model_copy(update={"population": 4}))
    seeds = range(max(1, min(5, 3000 // population)))
    times = (fmean(once(lambda: side(seed)) for seed in seeds) for side in (ours, theirs))  # noqa: B023
    return faster(
        f"{preset} search", f"population {population:,}, {len(opens):,} bars", "textbook DEAP", *times, 15
    )


def rows(daily, intraday):
    (prices,) = gps.load_prices(daily)
    for preset in BASELINES:
        for population, bars in ((200, 252), (200, len(prices)), (1_000, len(prices)), (10_000, len(prices))):
            yield whole_search(prices, preset, population, bars)
    study = Study.prepare([prices], load_settings())
    shuffle, searches = seconds(lambda: shuffled_sharpe(study, 0, 0)), seconds(lambda: walk_forward(study, 0))
    yield within("one shuffle", "default, 20 years", "its searches alone", shuffle, searches, 1.5)
