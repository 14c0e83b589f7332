"""What the search sees equals what a backtest reports, through the account and through its shortcut."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gp_strategies.config import Search, Settings, Trading
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices
from gp_strategies.rules.opcodes import Codebook
from gp_strategies.rules.parsing import parse_rule
from gp_strategies.search.fitness import FITNESSES, Scorer, scorer_for
from gp_strategies.search.training import Training
from gp_strategies.trading.account import trade
from gp_strategies.trading.metrics import Metrics
from gp_strategies.trading.orders import Stint, place_orders
from tests import slow
from tests.made_up import bouncing_bars, prices_from, random_bars, random_prices, rules, with_halts
from tests.trading.test_account import accounts

DIP = parse_rule("LONG if ROC(1) < 0 else CLOSE_LONG")
firsts = st.sampled_from([20, 63, 64, 130])


def scored(rule, stocks, fitness, trading=None, first=20, scorer=scorer_for):
    """The search's score and trades, and the ledger that a backtest of the same window gives."""
    features, codebook, trading = Features(Market(tuple(stocks)), 10), Codebook.of(rule), trading or Trading()
    stint, last = Stint.of(rule, features, first), len(features.market.times) - 1
    pset = SimpleNamespace(codebook=codebook, pool=codebook)
    in_force = Settings(trading=trading, search=Search(fitness=fitness))
    training = Training(features, pset, in_force, stint.ready, first, last)
    (score,), (trades,) = FITNESSES.builtin[fitness](scorer(training), [codebook.encode(rule)])
    return score, trades, trade(features.market, place_orders(features.market, [stint], last), trading)


def uneven_stocks():
    """One lists late, one has holidays of its own, and one is delisted."""
    late, holidays, delisted = (
        random_bars(300, 1).iloc[90:],
        random_bars(300, 2),
        random_bars(300, 3).iloc[:200],
    )
    frames = late, holidays.drop(holidays.index[::7]), delisted
    return [Prices(f"S{number}", frame, 252) for number, frame in enumerate(frames)]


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
        metrics = Metrics.of(ledger)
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
    assert score == pytest.approx(getattr(Metrics.of(ledger), fitness))

    rising = prices_from(*[100 * 1.001 ** np.arange(300)] * 2)
    score, _, ledger = scored(parse_rule("LONG"), [rising], fitness, Trading(fee=0))
    assert getattr(Metrics.of(ledger), fitness) is None
    assert score == pytest.approx({"sortino": 0.252, "calmar": 1.001**252 - 1}[fitness] / 0.01, rel=0.01)


@settings(max_examples=60)
@given(rules(), accounts, firsts, st.sampled_from([0, 0.1]))
def test_timing_equals_its_slow_twin(rule, trading, first, halts):
    prices = with_halts(random_prices(200), halts)
    _, trades, _ = slow.simulate(slow.decisions(rule, prices, 10), prices, trading, first)
    edges, costs = slow.timing(prices, first, trades, trading)
    expected = (edges.sum() - costs) / np.linalg.norm(edges) if edges.any() else 0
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
