"""Both searches as DEAP's manual would have them: `eaSimple`, `gp.compile`, and a compiled backtest.

They get their predicates ready-made, don't prune, and select by tournament: DEAP's roulette is quadratic.
"""

import operator
import random
from functools import partial

import numba
import numpy as np
from deap import algorithms, base, creator, gp, tools

creator.create("Score", base.Fitness, weights=(1.0,))
creator.create("Sides", list, fitness=creator.Score)
creator.create("LevelTree", gp.PrimitiveTree, fitness=creator.Score)


class Flags:
    """The type of a node that is true or false on each bar."""


@numba.njit
def whole_share_account(enter, leave, opens, closes, wants_sharpe):
    cash = before = 10_000.0
    shares = total = squares = 0.0
    for bar in range(1, len(opens)):
        if shares == 0 and enter[bar - 1]:
            shares = np.floor(cash / opens[bar])
            cash -= shares * opens[bar]
        elif shares > 0 and leave[bar - 1]:
            shares, cash = 0.0, cash + shares * opens[bar]
        if wants_sharpe:
            equity = cash + shares * closes[bar]
            change, before = equity / before - 1, equity
            total, squares = total + change, squares + change * change
    if not wants_sharpe:
        return cash + shares * closes[-1]
    mean = total / (len(opens) - 1)
    return (mean - 0.025 / 252) / np.sqrt(squares / (len(opens) - 1) - mean * mean) if squares else 0.0


def buy_sell(truths, opens, closes, search):
    pset = gp.PrimitiveSetTyped("side", [Flags] * len(truths), Flags)
    for gate in (operator.and_, operator.or_, operator.xor):
        pset.addPrimitive(gate, [Flags, Flags], Flags)
    shallow = gp.staticLimit(operator.attrgetter("height"), search.max_depth)

    def on_one_side(change, *individuals):
        side = random.randrange(2)
        for individual, tree in zip(individuals, change(*(individual[side] for individual in individuals))):
            individual[side] = tree
        return individuals

    def evaluate(individual):
        buy, sell = (gp.compile(tree, pset)(*truths) for tree in individual)
        return (whole_share_account(buy & ~sell, sell & ~buy, opens, closes, False),)

    regrow = partial(gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=pset)
    sides = [
        [gp.PrimitiveTree(gp.genHalfAndHalf(pset, 2, 4)) for _ in "bs"] for _ in range(search.population)
    ]
    mate, mutate = partial(on_one_side, shallow(gp.cxOnePoint)), partial(on_one_side, shallow(regrow))
    _evolve(list(map(creator.Sides, sides)), mate, mutate, evaluate, search)


def level_tree(truths, opens, closes, search):
    pset = gp.PrimitiveSetTyped("tree", [], Flags)
    for number, truth in enumerate(truths):
        pset.addPrimitive(
            lambda yes, no, truth=truth: truth & yes | ~truth & no, [Flags, Flags], Flags, f"if{number}"
        )
    pset.addTerminal(np.ones(len(opens), bool), Flags, "LONG")
    pset.addTerminal(np.zeros(len(opens), bool), Flags, "CLOSE_LONG")
    shallow = gp.staticLimit(operator.attrgetter("height"), search.max_depth)

    def evaluate(tree):
        long = gp.compile(tree, pset)
        return (whole_share_account(long, ~long, opens, closes, True),)

    trees = [creator.LevelTree(gp.genFull(pset, 3, 3)) for _ in range(search.population)]
    _evolve(trees, shallow(gp.cxOnePoint), partial(gp.mutNodeReplacement, pset=pset), evaluate, search)


def _evolve(population, mate, mutate, evaluate, search):
    toolbox = base.Toolbox()
    for name, function in {"mate": mate, "mutate": mutate, "evaluate": evaluate}.items():
        toolbox.register(name, function)
    toolbox.register("select", tools.selTournament, tournsize=3)
    algorithms.eaSimple(
        population, toolbox, search.crossover, search.mutation, search.generations, verbose=False
    )
