"""Whole searches beside textbook DEAP and gplearn, and the luck test beside its own searches."""

import random
from functools import partial
from statistics import fmean

import gp_strategies as gps
from benchmarks import faster, gap, once, seconds, symbolic, textbook, within

BASELINES = {"buy-sell": textbook.buy_sell, "level-tree": textbook.level_tree}
MOST_IN_GPLEARN = 1_000  # individuals, to keep the benchmark short


def whole_search(prices, preset, population, bars):
    """The mean over a few seeds, since the rules that a search favours decide what it costs."""
    settings = {"search.population": population, "data.start": f"{prices.bars.index[-bars]:%Y-%m-%d}"}
    training = gps.toolbox(prices, preset, settings=settings).training
    table, search = training.truths(), training.settings.search
    truths = [column.to_numpy(copy=True) for _, column in table.items()]
    opens, closes = (prices.bars.loc[table.index, name].to_numpy(copy=True) for name in ("Open", "Close"))

    def with_deap(seed, search=search):
        random.seed(seed)
        BASELINES[preset](truths, opens, closes, search)

    def with_gplearn(seed, search=search):
        return symbolic.evolve(preset, truths, opens, closes, search, seed)

    def ours(seed):
        gps.evolve_window(training, seed)

    def mean_seconds(side):
        return fmean(once(partial(side, seed)) for seed in range(max(1, min(5, 3000 // population))))

    few = search.model_copy(update={"population": 20})
    ours(0), with_deap(0, few)
    row = partial(faster, f"{preset} search", f"population {population:,}, {len(opens):,} bars")
    our_time = mean_seconds(ours)
    yield row("textbook DEAP", our_time, mean_seconds(with_deap), 20)
    if population <= MOST_IN_GPLEARN:
        fitted = with_gplearn(0, few)
        long, rule = fitted.predict(table.to_numpy()), symbolic.best_rule(fitted, table.columns)
        replayed = gps.backtest(rule, prices, start=training.start, settings=training.settings).strategy
        finals = replayed.final_equity, textbook.whole_share_account(long, ~long, opens, closes, False)
        yield row("gplearn", our_time, mean_seconds(with_gplearn), 20, gap=gap(*finals))


def rows(daily, intraday):
    """`gap` is between our final equity and gplearn's, for a rule that gplearn found."""
    (prices,) = gps.load_prices(daily)
    for preset in BASELINES:
        for population, bars in ((200, 252), (200, len(prices)), (1_000, len(prices)), (10_000, len(prices))):
            yield from whole_search(prices, preset, population, bars)
    yield one_shuffle(prices)


def one_shuffle(prices):
    # With no hurdle there is always a rule, and so something to shuffle for.
    study = gps.study(prices, settings={"validation.shuffles": 19, "search.hurdle": -100})
    searches, shuffles = seconds(lambda: gps.walk_forward(study)), len(gps.luck_test(study).shuffled_sharpes)
    shuffle = (once(lambda: gps.luck_test(study)) - searches) / shuffles
    return within("one shuffle", "default, 20 years", "its searches alone", shuffle, searches, 1.5)
