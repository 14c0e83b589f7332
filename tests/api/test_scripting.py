"""What scripts use beside `evolve`: scoring lists of trees, single searches and workers."""

import random

import pytest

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


def test_the_search_of_one_window_is_the_built_in_fitter():
    study = gps.study(trending_bars(), settings=SMALL)
    own = gps.walk_forward(study, lambda training, seed: gps.evolve_window(training, seed).strategy)
    assert own.out_of_sample == gps.walk_forward(study).out_of_sample != own.buy_and_hold
