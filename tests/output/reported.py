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


def two_sided_backtest(bars=600, **settings):
    rule = "LONG if ROC(3) > 1 else SHORT if ROC(3) < -1 else HOLD; stop: 2%; target: 4%"
    return gps.backtest(rule, random_prices(bars), settings=settings)


def panel(symbols=14, bars=400):
    return [random_prices(bars, seed, f"S{seed:03}" if seed else AWKWARD) for seed in range(symbols)]


@cache
def portfolio():
    """Both sides, with a stop and a luck test."""
    settings = {"search.sides": "both", "search.hurdle": -99, "exits.stop": "9%", "validation.shuffles": 99}
    return gps.evolve(panel(bars=1200), settings=QUICK | settings, together=True, jobs=1)


def experiment_in(folder, seeds=(1, 2)):
    stocks = [random_prices(400, seed, symbol) for seed, symbol in enumerate(("ONE", AWKWARD))]
    grid = {"search.population": [10, 20]}
    experiment = gps.Experiment([*stocks, folder / "absent.csv"], settings=QUICK, seeds=seeds, grid=grid)
    return gps.run(experiment, out=folder / "run", jobs=1)


def markup(page):
    return page[page.index("<main>") : page.index("</main>")]


def text_of(page, element_id=None):
    found = (
        re.search(rf'<(\w+) id="{element_id}"[^>]*>(.*?)</\1>', page, re.DOTALL)[2]
        if element_id
        else markup(page)
    )
    return unescape(re.sub(r"<[^>]*>", "", found))


def rows_of(page, section):
    """The cells of the section's last table, by heading."""
    table = re.search(rf'<section id="{section}">(.*?)</section>', page, re.DOTALL)[1].rpartition("<table")[2]
    headings, *rows = (
        [unescape(re.sub(r"<[^>]*>", "", cell)) for cell in re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", row)]
        for row in re.findall(r"<tr.*?</tr>", table, re.DOTALL)
    )
    return pd.DataFrame(rows, columns=headings)


def numbers(cells):
    return [float(re.sub("[,%]", "", cell)) for cell in cells]


def table_of(page, name):
    return pd.DataFrame(json.loads(re.search(r'id="tables">(.*?)</script>', page)[1])[name])
