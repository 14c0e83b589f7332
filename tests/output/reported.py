"""Made-up runs for the report's tests, and a reader for their pages."""

import json
import re
from functools import cache
from html import unescape

import pandas as pd

import gp_strategies as gps
from gp_strategies.market.prices import Prices
from tests.made_up import QUICK_POOL, random_prices, trending_bars

AWKWARD = "<b>&\"=1+1</script><!--<script>'{{x}}"
QUICK = {
    "search.pool": QUICK_POOL,
    "search.population": 20,
    "search.generations": 3,
    "validation.shuffles": 0,
}


@cache
def with_edge():
    return gps.evolve(
        Prices(AWKWARD, trending_bars(), 252), settings=QUICK | {"validation.shuffles": 19}, jobs=1
    )


@cache
def no_rule_together():
    stocks = [random_prices(600, seed, symbol) for seed, symbol in enumerate(("ONE", AWKWARD))]
    settings = QUICK | {"search.hurdle": 99, "search.selection": "nsga2"}
    return gps.evolve(stocks, settings=settings, together=True, jobs=1)


def without_fitness():
    unmet = {"search.generations": 0, "search.min_trades": 9999}
    return gps.evolve(random_prices(500), settings=QUICK | unmet, jobs=1)


def intraday_backtest(rule="LONG if ROC(1) < 0 else CLOSE_LONG", bars=300):
    return gps.backtest(rule, random_prices(bars, start="2024-03-04 09:30", freq="min"))


def experiment_in(folder, seeds=(1, 2)):
    stocks = [random_prices(400, seed, symbol) for seed, symbol in enumerate(("ONE", AWKWARD))]
    grid = {"search.population": [10, 20]}
    experiment = gps.Experiment([*stocks, folder / "absent.csv"], settings=QUICK, seeds=seeds, grid=grid)
    return gps.run(experiment, out=folder / "run", jobs=1)


def markup(page):
    return page[page.index("<main>") : page.index("</main>")]


def text_of(page, element_id=None):
    found = (
        re.search(rf'<(\w+) id="{element_id}">(.*?)</\1>', page, re.DOTALL)[2] if element_id else markup(page)
    )
    return unescape(re.sub(r"<[^>]*>", "", found))


def table_of(page, name):
    return pd.DataFrame(json.loads(re.search(r'id="tables">(.*?)</script>', page)[1])[name])
