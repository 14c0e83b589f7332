"""Operators and selection, through the toolbox that DEAP users get."""

import os
import random
import subprocess
import sys
from collections import Counter
from functools import partial

import numpy as np
import pytest
from deap import algorithms, gp, tools

import gp_strategies as gps
from gp_strategies.config import PRESETS
from gp_strategies.rules.nodes import Condition, Decision
from gp_strategies.search.operators import CROSSOVERS, MUTATIONS
from gp_strategies.search.selection import Ranking
from tests.made_up import SMALL, random_prices

PRICES = random_prices(400)
EXITS = {"stop": ["none", "2%", "2 ATR(14)"], "trailing": ["3%"], "bars": ["none", 5]}
ROOT_LEVELS = {"level-tree": 0, "buy-sell": 1}


@pytest.mark.parametrize("preset", ROOT_LEVELS)
@pytest.mark.parametrize(
    ("kind", "name"),
    [*(("crossovers", n) for n in CROSSOVERS.builtin), *(("mutations", n) for n in MUTATIONS.builtin)],
)
def test_operators_give_pruned_typed_trees_within_limits_and_leave_parents_alone(preset, kind, name):
    toolbox = gps.toolbox(
        PRICES, preset, settings={f"search.{kind}": name, "search.max_depth": 4, "levels.window": 20}
    )
    random.seed(1)
    trees, changed = toolbox.population(20), 0
    for _ in range(60):
        parents = random.sample(trees, 2 if kind == "crossovers" else 1)
        before = [list(parent) for parent in parents]
        children = toolbox.mate(*parents) if kind == "crossovers" else toolbox.mutate(*parents)
        assert parents == before
        for child, parent in zip(children, parents):
            assert isinstance(child, gp.PrimitiveTree)
            assert child is not parent
            assert child.height <= 4 + ROOT_LEVELS[preset]
            assert toolbox.prune(child) == child  # which refuses a tree that is not well typed
            changed += child != parent
        trees += children
    assert changed > 10


def test_the_types_are_distinct_and_enforced():
    toolbox = gps.toolbox(PRICES, "level-tree", settings=SMALL)
    (branch,) = toolbox.pset.primitives[Decision]
    assert branch.args == [Condition, Decision, Decision]
    test = toolbox.pset.terminals[Condition][0]
    with pytest.raises(gps.InputError, match="not well typed"):
        toolbox.evaluate(gp.PrimitiveTree([branch, test, test, test]))


def test_crossover_keeps_buy_with_buy():
    toolbox = gps.toolbox(PRICES, "buy-sell", settings={"search.prune": False})
    names = toolbox.pset.mapping
    buy, sell = toolbox.pset.terminals[Condition][:2]
    parent = gp.PrimitiveTree([names["buy_sell"], names["and_"], buy, buy, names["or_"], sell, sell])
    random.seed(0)
    for child in (child for _ in range(50) for child in toolbox.mate(parent, parent)):
        assert sell not in child[child.searchSubtree(1)]
        assert buy not in child[child.searchSubtree(1).stop :]


def test_the_level_tree_preset_starts_from_full_trees_with_a_level_for_each_indicator():
    toolbox = gps.toolbox(PRICES, "level-tree", settings={"search.prune": False, "levels.window": 20})
    assert {(tree.height, len(tree)) for tree in toolbox.population(50)} == {(3, 7 * 2 + 8)}


@pytest.mark.parametrize("preset", ROOT_LEVELS)
def test_deaps_own_loop_and_operators_drive_the_toolbox(preset):
    toolbox = gps.toolbox(PRICES, preset, settings=SMALL)
    toolbox.register("mate", gp.cxOnePoint)
    random.seed(0)
    population, best = toolbox.population(30), tools.HallOfFame(1)
    start = max(toolbox.evaluate(tree)[0] for tree in population)
    algorithms.eaSimple(population, toolbox, 0.6, 0.3, 10, halloffame=best, verbose=False)
    assert best[0].fitness.values == toolbox.evaluate(best[0])
    assert best[0].fitness.values[0] > start


@pytest.mark.parametrize(
    ("preset", "search"),
    [
        *((preset, {}) for preset in ["default", *sorted(path.stem for path in PRESETS.glob("*.toml"))]),
        *(
            ("default", {"system": system, "sides": sides, "exits": exits})
            for system in ("decision-tree", "buy-sell")
            for sides, exits in (("short", {}), ("both", {}), ("long", {"bars": [5]}), ("both", EXITS))
        ),
    ],
)
def test_deaps_own_generators_and_operators_work_on_every_set(preset, search):
    settings = gps.load_settings(preset, settings={"levels.window": 20, "search": search})
    prices = gps.sample_prices(settings) if settings.sizing.together else random_prices(700)
    toolbox = gps.toolbox(prices, settings=settings)
    pset = toolbox.pset
    mutations = [
        partial(gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=pset),
        partial(gp.mutNodeReplacement, pset=pset),
        partial(gp.mutInsert, pset=pset),
        gp.mutShrink,
    ]
    random.seed(0)
    trees = [gp.PrimitiveTree(grow(pset, 0, 3)) for grow in (gp.genFull, gp.genGrow, gp.genHalfAndHalf) * 10]
    for mutate in mutations * 15:
        one, other = map(gp.PrimitiveTree, random.sample(trees, 2))
        trees += [
            *toolbox.mate(one, other),
            *toolbox.mutate(one),
            *gp.cxOnePoint(one, other),
            *mutate(gp.PrimitiveTree(one)),
        ]
    for tree in trees:
        pruned = toolbox.prune(tree)
        assert toolbox.evaluate(pruned)[1] <= toolbox.evaluate(tree)[1]
        assert gps.Strategy.parse(str(toolbox.rule(tree))).rule == toolbox.rule(tree)
        strategy = toolbox.strategy(tree)
        assert gps.Strategy.parse(str(strategy)).exits == strategy.exits
        assert toolbox.strategy(pruned).exits == strategy.exits


def test_a_seed_repeats_in_another_process_even_with_deaps_own_crossover():
    program = """
import gp_strategies as gps
from deap import gp
from tests.made_up import SMALL, random_bars
gps.crossover(gp.cxOnePoint)
settings = SMALL | {"search.crossovers": ["cxOnePoint", "subtree"], "validation.shuffles": 0}
print(gps.evolve(random_bars(400), settings=settings).log.to_csv())"""
    logs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=PRESETS.parents[1]
        )
        for seed in "123"
    }
    assert len(logs) == 1


def test_the_primitive_set_decides_what_is_searched():
    toolbox = gps.toolbox(PRICES, "buy-sell")
    toolbox.pset.addPrimitive(lambda a, b: not (a and b), [Condition, Condition], Condition, "nand")
    random.seed(0)
    assert any(
        "nand(" in str(toolbox.rule(tree)) and toolbox.evaluate(tree) for tree in toolbox.population(20)
    )


def ranking(scores, tests=None):
    return Ranking(range(len(scores)), np.array(scores, float), np.array(tests or [1] * len(scores)))


@pytest.mark.parametrize(
    "draw", [lambda ranked: ranked.roulette(6000), lambda ranked: ranked.tournament(6000, 3)]
)
@pytest.mark.parametrize("scores", [[-3, -2, -1], [-1, 0, 1], [-np.inf, 1, 2]])
def test_selection_favours_the_better(draw, scores):
    random.seed(0)
    counts = Counter(draw(ranking(scores)))
    assert counts.total() == 6000
    assert counts[0] <= counts[1] < counts[2]


@pytest.mark.parametrize(
    ("draw", "shares"),
    [
        (lambda: ranking([0, 0, 0]).roulette(9000), [1 / 3] * 3),
        (lambda: ranking([-np.inf] * 3).roulette(9000), [1 / 3] * 3),
        (lambda: ranking([-np.inf, 5, 5]).roulette(9000), [0, 1 / 2, 1 / 2]),
        (lambda: ranking([-4, -3, -1]).roulette(9000), [0, 1 / 4, 3 / 4]),
        (lambda: ranking([1, 2, 3]).tournament(9000, 3), [1 / 27, 7 / 27, 19 / 27]),
    ],
)
def test_selection_draws_with_the_textbook_odds(draw, shares):
    random.seed(0)
    assert np.bincount(draw(), minlength=3) / 9000 == pytest.approx(shares, abs=0.02)


def test_ties_go_to_the_smaller_rule():
    assert ranking([1, 2, 2], [1, 5, 3]).best(3) == [2, 1, 0]


def test_the_leader_is_the_first_of_the_best_even_among_ties_and_unusable_rules():
    rng = np.random.default_rng(0)
    for _ in range(100):
        ranked = ranking(rng.choice([-np.inf, 0, 1], 4), rng.integers(1, 3, 4).tolist())
        assert [ranked.leader()] == ranked.best(1)


@pytest.mark.parametrize(
    ("genes", "count"),
    [
        ("stop_1, trailing_0, bars_1", 3),
        ("stop_1, trailing_0, same_bars(same_bars(bars_1))", 3),
        ("same_stop(stop_1), same_trailing(trailing_0), bars_0", 2),
        ("stop_0, trailing_0, same_bars(bars_0)", 1),
    ],
)
def test_an_unpruned_tree_pays_for_each_of_its_exits(genes, count):
    toolbox = gps.toolbox(random_prices(700), settings={"search.exits": EXITS})
    pset = toolbox.pset
    rule = f"if_then_else({pset.arguments[0]}, LONG, CLOSE_LONG)"
    idle, tree = (
        gp.PrimitiveTree.from_string(text, pset) for text in ("IDLE", f"with_exits({rule}, {genes})")
    )
    assert pset.count_exits([idle, tree, idle]).tolist() == [0, count, 0]
    assert toolbox.evaluate(tree) == toolbox.evaluate(toolbox.prune(tree))
