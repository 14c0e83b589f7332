import itertools
import random

import numpy as np
import pytest

import gp_strategies as gps
from gp_strategies.search import trees
from gp_strategies.trading.metrics import Metrics
from tests.made_up import SMALL, random_prices

WINDOW = (50, 399)


def trained(preset=None, **search):
    study = gps.study(
        random_prices(400), preset, settings=SMALL | {"search": search, "validation.split": 0.5}
    )
    return study, gps.evolve_window(study.training(WINDOW), 0)


@pytest.mark.parametrize("preset", [None, "level-tree", "buy-sell"])
@pytest.mark.parametrize("selection", ["roulette", "tournament", "nsga2"])
@pytest.mark.parametrize("fitness", ["sharpe", "return", "sortino", "calmar"])
def test_every_selection_and_fitness_works_with_either_system(preset, selection, fitness):
    study, found = trained(preset, selection=selection, fitness=fitness)
    metrics = Metrics.of(*study.ledgers(found.strategy, WINDOW))
    reported = metrics.return_pct / 100 if fitness == "return" else getattr(metrics, fitness)
    # As fitness a divisor is at least 1%, which binds for a rule that hardly trades.
    if metrics.exposure_pct > 10:
        assert found.best.score == pytest.approx(reported)
    assert 0 < found.best.score <= (reported or np.inf) + 1e-9
    assert len(found.generations) == 4


@pytest.mark.parametrize("population", [2, 3, 7, 100])
def test_copying_the_best_keeps_the_size_and_never_loses_ground(population):
    _, found = trained("buy-sell", population=population, generations=10)
    scores = [generation.best.score for generation in found.generations]
    assert scores == sorted(scores)
    assert {generation.individuals for generation in found.generations} == {population}


def test_level_tree_children_join_their_parents():
    _, found = trained("level-tree", population=200, generations=25)
    sizes = [generation.individuals for generation in found.generations]
    assert sizes[0] == 200
    assert np.mean(sizes[1:]) == pytest.approx(200 + 0.35 * 200, abs=6)


def test_a_size_penalty_shrinks_rules_and_a_minimum_of_trades_binds():
    assert trained("buy-sell", size_penalty=5)[1].best.size < trained("buy-sell")[1].best.size
    study, found = trained("level-tree", min_trades=70, population=200)
    assert Metrics.of(*study.ledgers(found.strategy, WINDOW)).trades >= 70


def test_the_front_trades_fitness_against_size():
    front = trained("buy-sell", selection="nsga2", population=100, generations=10)[1].front()
    assert len(front) > 2
    assert all(one.size < other.size and one.score < other.score for one, other in itertools.pairwise(front))


@pytest.mark.parametrize("selection", ["tournament", "nsga2"])
def test_the_result_does_not_depend_on_the_cache(monkeypatch, selection):
    def history():
        generations = trained("buy-sell", selection=selection, generations=8)[1].generations
        return [(generation.best.code, generation.mean_fitness) for generation in generations]

    remembered = history()
    monkeypatch.setattr(trees, "REMEMBERED_TREES", 0)
    assert history() == remembered


def test_a_search_leaves_the_callers_random_state_alone():
    state = random.getstate()
    trained("buy-sell")
    assert random.getstate() == state
