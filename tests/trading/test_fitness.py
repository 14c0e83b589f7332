"""What the search sees equals what a backtest reports, through the account and through its shortcut."""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_strategies as gps
from gp_strategies.config import Exits, Search, Settings, Sizing, Trading
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices
from gp_strategies.rules.opcodes import Codebook
from gp_strategies.rules.parsing import parse_rule
from gp_strategies.search.fitness import FITNESSES, Scorer, ShortcutScorer, scorer_for
from gp_strategies.search.training import Training
from gp_strategies.trading import shortcut
from gp_strategies.trading.desk import Desk
from gp_strategies.trading.metrics import Metrics
from tests import slow
from tests.made_up import (
    bouncing_bars,
    exit_plans,
    full_accounts,
    prices_from,
    random_bars,
    random_prices,
    rules,
    uneven_stocks,
    with_halts,
)
from tests.trading.test_account import accounts

DIP = parse_rule("LONG if ROC(1) < 0 else CLOSE_LONG")
firsts = st.sampled_from([20, 63, 64, 130])


def scored(rule, stocks, fitness, trading=None, first=20, scorer=scorer_for, **sections):
    """The search's score and trades, and the ledger that a backtest of the same window gives."""
    codebook = Codebook.of(rule)
    sides = "both" if "SHORT" in str(rule) or "short" in str(rule) else "long"
    in_force = Settings(trading=trading or Trading(), search=Search(fitness=fitness, sides=sides), **sections)
    desk = Desk(Features(Market(tuple(stocks)), 10), in_force)
    stint, last = desk.stint(rule, first, in_force.exits), len(desk.market.times) - 1
    pset = SimpleNamespace(
        codebook=codebook, pool=codebook, genes={}, nodes=codebook.parts, exits=lambda code, fixed: fixed
    )
    training = Training(desk, pset, stint.ready, first, last)
    (score,), (trades,) = FITNESSES.builtin[fitness](scorer(training), [codebook.encode(rule)])
    return score, trades, desk.ledger([stint], last)


def wild_prices():
    """Shorts lose everything here."""
    bars = random_bars(200, 4)
    return Prices("WILD", bars.assign(**(bars[["Open", "High", "Low", "Close"]] / 50) ** 12 * 50), 252)


MARKETS = [
    random_prices(257),
    with_halts(random_prices(257), 0.2),
    replace(random_prices(200, freq="3h"), bars_per_year=2920),
    wild_prices(),
]


@settings(max_examples=400)
@given(rules(both_sides=True), full_accounts, exit_plans, firsts, st.sampled_from(MARKETS))
def test_the_shortcut_scores_as_the_account_does(rule, trading, exits, first, prices):
    exits = exits.model_copy(update={"daily": exits.daily and prices.intraday})
    for fitness in ("sharpe", "return", "calmar", "timing"):
        quick, plain = (
            scored(
                rule, [prices], fitness, trading.model_copy(update={"borrow": 0}), first, scorer, exits=exits
            )[:2]
            for scorer in (ShortcutScorer, Scorer)
        )
        assert quick == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"search.sides": "both", "exits.stop": "1%"},
        {"trading": {"shares": "whole", "cash": 52, "fee": 0}},  # Many entries wait for a price it can pay.
        {"search.sides": "both", "search.exits": {"bars": [3, 500]}},
    ],
)
def test_a_generation_on_a_long_window_scores_as_each_rule_does_in_the_account(changes):
    """The shortcut takes such a window in blocks and the rules in groups, and trades span the blocks."""
    count = 2 * 64 * int(shortcut.BLOCK) + 500
    bars = with_halts(random_prices(count, freq="D", start="1970"), 0.1).bars
    bars[["Open", "High", "Low", "Close"]] = 50 * (bars[["Open", "High", "Low", "Close"]] / 50) ** 0.1
    pool = ["RSI(3) < [5, 50]", "RSI(3) > 95", "Close > SMA([5, 100])"]
    search = {"search.pool": pool, "search.start": "ramped", "validation.max_years": 0}
    toolbox = gps.toolbox(bars, settings=search | changes)
    random.seed(0)
    codes = [tree.code for tree in toolbox.encode(toolbox.population(shortcut.GROUP + 9))]
    for fitness in ("sharpe", "timing"):
        quick, plain = (
            np.array(FITNESSES.builtin[fitness](scorer(toolbox.training), codes))
            for scorer in (ShortcutScorer, Scorer)
        )
        assert plain[1].max() > 100
        assert quick == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize("fitness", FITNESSES.builtin)
@pytest.mark.parametrize(
    "section", [{"exits": Exits(stop="1%")}, {"exits": Exits(bars=1)}, {"sizing": Sizing(volatility=0.1)}]
)
def test_every_fitness_sees_the_exits_and_the_sizing(fitness, section):
    rule, market = parse_rule("LONG if ROC(9) > 0 else SHORT"), [random_prices(400)]
    assert scored(rule, market, fitness, first=70, **section)[0] != pytest.approx(
        scored(rule, market, fitness, first=70)[0]
    )


def test_a_near_target_gets_no_credit_on_a_random_walk():
    def walk(seed):
        steps = np.random.default_rng(seed).normal(0, 0.001, (800, 100)) * np.random.default_rng(
            [1, seed]
        ).lognormal(0, 0.5, (800, 1))
        paths = 50 * np.cumprod(1 + steps).reshape(800, 100)
        columns = {
            "Open": paths[:, 0],
            "High": paths.max(1),
            "Low": paths.min(1),
            "Close": paths[:, -1],
            "Volume": 1.0,
        }
        return Prices("X", pd.DataFrame(columns, pd.bdate_range("2001", periods=800)), 252)

    scores = [
        scored(DIP, [walk(seed)], "timing", Trading(fee=0), exits=Exits(target="0.5%"))[0]
        for seed in range(60)
    ]
    assert -1.5 < np.mean(scores) < 0.25


@settings(max_examples=120)
@given(rules(), accounts, firsts, st.sampled_from(["one", "halted", "several"]))
def test_each_fitness_equals_the_backtest(rule, trading, first, market):
    stocks = (
        uneven_stocks()
        if market == "several"
        else [with_halts(random_prices(257), 0.2 if market == "halted" else 0)]
    )
    for fitness, field in (("sharpe", "sharpe"), ("return", "return_pct")):
        score, trades, ledger = scored(rule, stocks, fitness, trading, first)
        metrics = Metrics.of(ledger, ledger)
        assert score * (100 if fitness == "return" else 1) == pytest.approx(getattr(metrics, field), abs=1e-7)
        assert trades == metrics.trades
    for fitness in ("sortino", "calmar", "timing"):
        quick, plain = (
            scored(rule, stocks, fitness, trading, first, scorer)[0] for scorer in (scorer_for, Scorer)
        )
        assert quick == pytest.approx(plain, abs=1e-7)


@pytest.mark.parametrize("fitness", ["sortino", "calmar"])
def test_ratios_with_a_divisor(fitness):
    score, _, ledger = scored(DIP, [random_prices(300)], fitness)
    assert score == pytest.approx(getattr(Metrics.of(ledger, ledger), fitness))

    rising = prices_from(*[100 * 1.001 ** np.arange(300)] * 2)
    score, _, ledger = scored(parse_rule("LONG"), [rising], fitness, Trading(fee=0))
    assert getattr(Metrics.of(ledger, ledger), fitness) is None
    assert score == pytest.approx({"sortino": 0.252, "calmar": 1.001**252 - 1}[fitness] / 0.01, rel=0.01)


@settings(max_examples=60)
@given(rules(), accounts, firsts, st.sampled_from([0, 0.1]))
def test_timing_equals_its_slow_twin(rule, trading, first, halts):
    prices = with_halts(random_prices(200), halts)
    _, trades, _ = slow.simulate(slow.decisions(rule, prices, 10), prices, trading, first)
    edges, costs = slow.timing(prices, first, trades, trading)
    expected = (edges.sum() - costs) / np.linalg.norm(edges) if len(trades) > 1 else 0
    assert scored(rule, [prices], "timing", trading, first)[0] == pytest.approx(expected, abs=1e-7)


def test_timing_rewards_an_edge_and_punishes_its_reverse_and_fees():
    market, reverse = [Prices("X", bouncing_bars(), 252)], parse_rule("CLOSE_LONG if ROC(1) < 0 else LONG")
    free = scored(DIP, market, "timing", Trading(fee=0))[0]
    assert free > 8
    assert scored(reverse, market, "timing", Trading(fee=0))[0] == pytest.approx(-free)
    assert scored(DIP, market, "timing", Trading(fee=0.002))[0] < free - 2
    assert scored(parse_rule("LONG"), market, "timing")[0] == 0


def test_timing_is_a_standard_score_on_noise():
    scores = [scored(DIP, [random_prices(500, seed)], "timing", Trading(fee=0))[0] for seed in range(150)]
    assert abs(np.mean(scores)) < 0.25
    assert 0.85 < np.std(scores) < 1.15


def test_timing_together_sums_the_stocks_edges_by_date():
    stocks, free = [replace(random_prices(300, seed), symbol=str(seed)) for seed in range(3)], Trading(fee=0)
    score, _, ledger = scored(DIP, stocks, "timing", free)
    edges = 0
    for prices in stocks:
        own = ledger.trades().query("symbol == @prices.symbol")
        bars = [
            prices.times.get_indexer(pd.DatetimeIndex(own[name])).clip(0)
            for name in ("entry_time", "exit_time")
        ]
        edges += slow.timing(prices, 20, zip(*bars, own.shares), free)[0]
    assert score == pytest.approx(edges.sum() / np.linalg.norm(edges))


def test_copies_of_one_stock_are_no_further_evidence():
    market = Prices("X", bouncing_bars(), 252)
    assert scored(DIP, [market] * 4, "timing")[0] == pytest.approx(scored(DIP, [market], "timing")[0])
