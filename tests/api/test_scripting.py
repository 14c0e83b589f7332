"""What scripts use beside `evolve`: scoring lists of trees, single searches and workers."""

import os
import random

import pytest
from deap import gp

import gp_strategies as gps
from tests.made_up import SMALL, random_bars, trending_bars


@pytest.mark.parametrize("preset", [None, "level-tree", "buy-sell"])
def test_a_list_of_trees_scores_as_each_does(preset):
    toolbox = gps.toolbox(random_bars(900), preset)
    random.seed(0)
    trees = toolbox.population(20)
    each = [toolbox.evaluate(tree)[0] for tree in trees]
    assert toolbox.score(trees).tolist() == toolbox.score(toolbox.encode(trees)).tolist() == each
    assert len(toolbox.score([])) == 0


def test_a_primitive_added_to_the_toolbox_scores_as_it_trades():
    toolbox = gps.toolbox(bars := random_bars(900), "buy-sell")
    pset, training = toolbox.pset, toolbox.training
    pset.addPrimitive(lambda a, b: not (a or b), pset.ins[:2], pset.ins[0], "nor")
    text = "buy_sell(nor(RSI_14_above_70, CCI_20_above_100), RSI_14_above_70)"
    tree = gp.PrimitiveTree.from_string(text, pset)
    traded = gps.backtest(toolbox.rule(tree), bars, start=training.start, settings=training.settings).strategy
    assert traded.trades > 1
    assert 100 * toolbox.evaluate(tree)[0] == pytest.approx(traded.return_pct)


def test_the_search_of_one_window_is_the_built_in_fitter():
    study = gps.study(trending_bars(), settings=SMALL)
    own = gps.walk_forward(study, lambda training, seed: gps.evolve_window(training, seed).strategy)
    assert own.out_of_sample == gps.walk_forward(study).out_of_sample != own.buy_and_hold


@pytest.mark.skipif(os.name != "posix", reason="only SCOOP starts its workers for so little work")
def test_workers_know_the_registered_functions():
    @gps.indicator
    def one(bars):
        return bars.Close * 0 + 1

    def position(limit):
        return gps.signal(f"LONG if one > {limit} else CLOSE_LONG", bars).position

    bars = random_bars(50)
    assert gps.parallel_map(position, [0, 2, 0], backend="scoop", jobs=1) == ["LONG", "FLAT", "LONG"]
