"""What searches with shorts, exits, columns, inputs and the calendar recover, and their false alarms."""

from itertools import chain, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd
import wider_markets as markets
from calibration import rate
from common import arguments, save, workers
from default_search import recovered, searches

import gp_strategies as gps

# The search and its hurdle were tuned on seeds below 100.
FRESH_SEEDS, NOISE_SEEDS = range(100, 130), range(1000, 1040)
BOTH = {"search.sides": "both"}
CALENDAR = {"search.pool": ["broad", "calendar"]}
TIME_EXIT = {"search.exits": {"bars": ["none", 2, 3, 5, 7, 10, 20]}}
EXITS = {
    "search.exits": {
        "stop": ["none", "1 ATR(14)", "2 ATR(14)", "4 ATR(14)"],
        "target": ["none", "2 ATR(14)", "4 ATR(14)"],
        "bars": ["none", 5, 20],
    }
}
COLUMN = {"search.pool": ["broad", 'COLUMN("Sentiment") > [-1, -0.5, 0, 0.5, 1]']}
# An input is named here, and gets its file from `study_of`.
VIX = {"data.inputs": ["VIX"]}
EVERYTHING = BOTH | EXITS | CALENDAR | VIX
FOR_FAMILY = {
    markets.two_sided_trend: BOTH,
    markets.short_only: {"search.sides": "short"},
    markets.timed_rebound: TIME_EXIT,
    markets.in_a_column: COLUMN,
    markets.in_another_market: {"data.inputs": ["OTHER"]},
    markets.in_the_hour: CALENDAR,
}
# Whether the noise is hourly, and the settings.
ON_NOISE = {
    "default": (False, {}),
    "short": (False, {"search.sides": "short"}),
    "both sides": (False, BOTH),
    "time exit": (False, TIME_EXIT),
    "three exits": (False, EXITS),
    "calendar": (False, CALENDAR),
    "two inputs": (False, {"data.inputs": ["VIX", "OTHER"]}),
    "everything": (False, EVERYTHING),
    "hourly calendar": (True, CALENDAR),
}
# By the name of a search on noise, or of a family.
LUCK_SEEDS = {
    "everything": range(2000, 2200),
    "hourly calendar": range(2000, 2060),
    **dict.fromkeys(["in_a_column", "in_another_market", "in_the_hour"], range(200, 203)),
}


def study_of(market, settings):
    with TemporaryDirectory() as folder:
        files = {name: str(Path(folder, f"{name}.csv")) for name in settings.get("data.inputs", [])}
        for name, file in files.items():
            market.inputs[name].to_csv(file)
        return gps.study(market.bars, settings=settings | {"data.inputs": files})


def on_planted(job):
    family, seed = job
    market = markets.planted_market(family, seed)
    sizes = []

    def fit(training, seed):
        search = gps.evolve_window(training, seed)
        sizes.append(search.best.size if search.strategy else 0)
        return search.strategy

    walk = gps.walk_forward(study_of(market, FOR_FAMILY[family]), fit)
    planted = market.sharpe(walk.out_of_sample.start, walk.ledger.bars_per_year)
    return family.__name__, walk.out_of_sample.sharpe, planted, median(sizes)


def best_on_noise(job):
    """Whether each training window's best rule cleared the hurdle, and its score."""
    name, seed = job
    hourly, settings = ON_NOISE[name]
    found = searches(study_of(markets.noise_market(seed, hourly=hourly), settings))
    return [
        (name, search.strategy is not None, search.generations[-1].best.score) for search in found.values()
    ]


def judged(job):
    kind, seed = job
    if family := {family.__name__: family for family in markets.FAMILIES}.get(kind):
        market, settings = markets.planted_market(family, seed), FOR_FAMILY[family]
    else:
        hourly, settings = ON_NOISE[kind]
        market = markets.noise_market(seed, hourly=hourly)
    luck = gps.luck_test(study_of(market, settings | {"validation.shuffles": 19}), seed=seed)
    return kind, seed, luck.p_value, luck.verdict, not luck.walk.no_rule_tested


def save_recovery(given):
    rows = gps.parallel_map(on_planted, product(markets.FAMILIES, FRESH_SEEDS), **workers(given))
    table = pd.DataFrame(rows, columns=["family", "sharpe", "planted", "size"])
    save(given, "wider_search", table.groupby("family", sort=False).apply(recovered))


def save_hurdles(given):
    found = gps.parallel_map(best_on_noise, product(ON_NOISE, NOISE_SEEDS), **workers(given))
    table = pd.DataFrame(chain(*found), columns=["search", "passing", "score"])
    summary = table.groupby("search", sort=False).agg(
        windows=("score", "size"),
        passing=("passing", "mean"),
        score_95th_percentile=("score", lambda scores: scores.quantile(0.95)),
    )
    save(given, "wider_search_hurdle", summary)


def save_luck(given, kind):
    rows = gps.parallel_map(judged, product([kind], LUCK_SEEDS[kind]), **workers(given))
    table = pd.DataFrame(rows, columns=["kind", "seed", "p_value", "verdict", "found_a_rule"]).groupby("kind")
    save(given, "wider_search_luck", table.apply(rate).join(table.found_a_rule.sum()), part="kind")


if __name__ == "__main__":
    given = arguments(__doc__, parts=["recovery", "hurdle", *LUCK_SEEDS])
    for part in given.only:
        if part == "recovery":
            save_recovery(given)
        elif part == "hurdle":
            save_hurdles(given)
        else:
            save_luck(given, part)
