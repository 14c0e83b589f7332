from dataclasses import replace

import numpy as np
import pytest

import gp_strategies as gps
from gp_strategies.rules.pool import read_pool
from gp_strategies.search import fitness
from gp_strategies.search.consensus import consensus
from gp_strategies.search.fitness import Scorer, scorer_for
from gp_strategies.search.pairing import promising_pairs
from gp_strategies.search.starting import as_trees
from gp_strategies.search.timing import Gains
from gp_strategies.search.toolbox import adopted
from tests.made_up import bouncing_bars, random_bars, random_prices

FLAGS = [f'COLUMN("{name}") > 0' for name in "ABCDEFGH"]


def with_flags(seed, tilt, count=3000):
    """Random columns. `tilt` of them at a close is added to the move from the next open to the one after."""
    bars, rng = random_bars(count, seed), np.random.default_rng(seed)
    bars[list("ABCDEFGH")] = rng.choice([-1, 1], (count, 8))
    moves = np.exp(tilt(bars).shift(2, fill_value=0).cumsum())
    bars[["Open", "High", "Low", "Close"]] *= moves.to_numpy()[:, None]
    return bars


def training_on(bars, **search):
    study = gps.study(bars, settings={"search": search, "trading.fee": 0})
    return study.training(study.plan.latest)


def scored(training, texts):
    rules = [gps.Strategy.parse(text).rule for text in texts]
    trees = adopted(training.pset, as_trees(rules, training.pset, training.settings))
    for tree, score in zip(trees, scorer_for(training).fitness(trees).tolist()):
        tree.score = score
    return trees


def test_a_grid_of_periods_and_thresholds_has_every_band_of_each_period():
    pool = read_pool(["RSI([2, 3, 4, 5, 6, 7, 8, 9, 10, 11]) > [30, 50, 70]"])
    bands = {(str(pool.predicates[strict]), str(pool.predicates[loose])) for strict, loose in pool.bands}
    assert bands == {
        (f"RSI({n}) > {strict}", f"RSI({n}) > {loose}")
        for n in range(2, 12)
        for strict, loose in ((50, 30), (70, 30), (70, 50))
    }


def test_a_huge_grid_has_few_bands():
    pool = read_pool([f"RSI({list(range(2, 100))}) > {list(range(10, 90))}"])
    assert len(pool.bands) < 10 * len(pool.predicates)


@pytest.mark.parametrize("c", [1, -1])
@pytest.mark.parametrize("f", [1, -1])
@pytest.mark.parametrize("sides", ["long", "both"])
def test_generation_0_holds_a_planted_pair(c, f, sides):
    bars = with_flags(0, lambda bars: 0.008 * ((c == bars.C) & (f == bars.F)) - 0.002)
    training = training_on(bars, pool=FLAGS, generations=0, population=2, pairs=1, sides=sides)
    (pair,) = promising_pairs(training, Gains.of(training), 1)
    assert {pair[:2], pair[2:]} == {(2, c > 0), (5, f > 0)}
    found = gps.evolve_window(training).strategy
    assert all(name in str(found) for name in ('"C"', '"F"'))
    alone = replace(training, desk=training_on(bars, pool=FLAGS, generations=0, population=2, pairs=0).desk)
    assert gps.evolve_window(alone).best.size == 1


def test_prices_after_the_window_change_neither_the_pairs_nor_the_winner():
    bars = bouncing_bars(1500)
    other = bars.copy()
    other.iloc[1001:] = random_bars(1500, 5).to_numpy()[1001:]
    found = []
    for prices in (bars, other):
        study = gps.study(prices, settings={"data.adjust": False, "validation.train": 700})
        training = study.training((300, 1000))
        found.append(
            (promising_pairs(training, Gains.of(training), 40), gps.evolve_window(training).strategy)
        )
    assert found[0] == found[1] and found[0][1]


def test_the_consensus_prefers_a_plateau_to_a_lone_peak_of_much_the_same_height():
    plateau = [f"LONG if RSI({n}) < 50 else CLOSE_LONG" for n in range(8, 15)]
    training = training_on(
        with_flags(1, lambda bars: 0 * bars.A), pool=[FLAGS[0], "RSI([8, 9, 10, 11, 12, 13, 14]) < 50"]
    )
    peak, *others = trees = scored(training, [f"LONG if {FLAGS[0]} else CLOSE_LONG", *plateau])
    for step, tree in enumerate(trees):
        tree.score = 5 - 0.01 * step
    assert consensus(scorer_for(training), trees, 3.75) in others[1:-1]
    assert consensus(scorer_for(training), trees, 4.995) is peak
    peak.score = 7
    assert consensus(scorer_for(training), trees, 3.75) is peak


def test_the_winner_clears_the_hurdle_and_is_the_same_in_batches_and_through_the_account(monkeypatch):
    training = training_on(bouncing_bars(1500))
    found = gps.evolve_window(training)
    assert 3.75 <= found.best.score <= found.generations[-1].best.score
    voters = [tree for generation in found.generations for tree in generation.voters]
    monkeypatch.setattr(fitness, "CELLS_IN_A_BATCH", 10_000)
    assert consensus(Scorer(training), voters, 3.75) is found.best


@pytest.mark.parametrize("search", [{"winner": "fittest"}, {"fitness": "sharpe"}])
def test_otherwise_the_winner_is_the_last_generations_best(search):
    found = gps.evolve_window(training_on(bouncing_bars(1500), **search))
    assert found.strategy and found.best is found.generations[-1].best


@pytest.mark.parametrize("symbols", [1, 3])
def test_a_rule_that_enters_and_never_leaves_has_timed_nothing(symbols):
    stocks = [random_prices(900, seed, f"S{seed}") for seed in range(symbols)]
    settings = {"search.pool": "SMA(50) > SMA(200)", "sizing.together": True}
    study = gps.study(stocks, settings=settings)
    rules = [f"LONG if SMA(50) > SMA(200) else {word}" for word in ("HOLD", "CLOSE_LONG")]
    rules.append("HOLD if SMA(50) > SMA(200) else LONG")
    once, again, other = scored(study.training(study.plan.latest), rules)
    assert once.score == other.score == 0 != again.score


def test_a_search_one_deep_still_screens_every_predicate():
    bars = bouncing_bars(1500)
    shallow = gps.evolve_window(training_on(bars, max_depth=1, population=2, generations=0, winner="fittest"))
    without_pairs = training_on(bars, hold_leaves=False, pairs=0, generations=0, winner="fittest")
    assert shallow.best.score == gps.evolve_window(without_pairs).best.score


def test_pairs_of_trees_one_deep_are_screened_too():
    assert gps.evolve_window(training_on(bouncing_bars(1500), system="buy-sell", max_depth=1)).strategy


@pytest.mark.parametrize("seed", range(3))
def test_a_committee_keeps_the_member_that_earned_its_place(seed):
    bars = with_flags(seed, lambda bars: 0.002 * (bars.A + bars.B + bars.C))
    found = gps.evolve_window(training_on(bars, pool=FLAGS, rules=3, population=30, max_depth=1))
    assert found.generations[-1].fellows and found.best is found.generations[-1].best
