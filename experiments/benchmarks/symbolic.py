"""The search in gplearn: one tree of logic over ready-made predicates, long while it is true.

Its trees have no types, so it can't breed a buy tree beside a sell tree. It has textbook DEAP's backtest.
"""

import numpy as np

from benchmarks.textbook import whole_share_account

GATES = {"and": np.logical_and, "or": np.logical_or, "xor": np.logical_xor, "not": np.logical_not}
# For each preset: its gates, and the depths of generation 0 as a range that leaves out its end.
TREES = {"buy-sell": (("and", "or", "xor"), (2, 5)), "level-tree": (("and", "or", "not"), (3, 4))}


def evolve(preset, truths, opens, closes, search, seed):
    """The fitted regressor."""
    from gplearn.fitness import make_fitness
    from gplearn.functions import make_function
    from gplearn.genetic import SymbolicRegressor

    def fitness(_, long, weights):
        if len(long) < len(opens):  # gplearn first tries it on two made-up numbers.
            return 0.0
        score = whole_share_account(long, ~long, opens, closes, search.fitness == "sharpe")
        # As a yearly Sharpe ratio or as growth, which is the scale of gplearn's penalty for size.
        return score * 252**0.5 if search.fitness == "sharpe" else score / 10_000

    names, depths = TREES[preset]
    gates = [make_function(function=GATES[n], name=n, arity=GATES[n].nin, wrap=False) for n in names]
    return SymbolicRegressor(
        population_size=search.population,
        generations=search.generations + 1,  # It counts generation 0.
        tournament_size=search.tournament_size,
        function_set=gates,
        const_range=None,
        init_depth=depths,
        metric=make_fitness(function=fitness, greater_is_better=True, wrap=False),
        stopping_criteria=np.inf,
        p_crossover=search.crossover,
        p_subtree_mutation=search.mutation,
        p_hoist_mutation=0,
        p_point_mutation=0,
        low_memory=True,
        random_state=seed,
    ).fit(np.array(truths).T, closes)


def best_rule(fitted, predicates):
    """Its best tree as the text of one of our rules."""
    nodes = iter(fitted._program.program)

    def text():
        if isinstance(node := next(nodes), int):
            return predicates[node]
        return f"(not {text()})" if node.arity == 1 else f"({text()} {node.name} {text()})"

    return f"LONG if {text()} else CLOSE_LONG"
