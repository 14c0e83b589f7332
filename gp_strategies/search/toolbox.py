"""The DEAP toolbox for one training window.

Names that end in `_all` work on a generation at once, and the built-in loop calls those. DEAP's usual names
do the same for single individuals, on copies, for a loop of the user's own.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from random import choices
from typing import Any

from deap import base

from gp_strategies.config import Search
from gp_strategies.errors import InputError
from gp_strategies.search.fitness import Scorer
from gp_strategies.search.generating import random_trees
from gp_strategies.search.operators import crossover_named, mutation_named
from gp_strategies.search.primitive_sets import Nodes, PrimitiveSet
from gp_strategies.search.screening import best_of_screen
from gp_strategies.search.selection import Ranking
from gp_strategies.search.trees import UNSCORED, Pruner, Tree

Variation = Callable[..., Sequence[Any]]  # from parents to as many children


def make_toolbox(pset: PrimitiveSet, search: Search, scorer: Scorer) -> base.Toolbox:
    toolbox, prune = base.Toolbox(), Pruner(pset, search.max_depth, search.prune)
    toolbox.pset = pset
    toolbox.register("populate_all", first_generation, pset, search, prune, scorer)
    toolbox.register("evaluate_all", evaluate_all, scorer)
    toolbox.register("select_all", Ranking.select, search=search)
    toolbox.register(
        "mate_all", mate_all, crossovers=[crossover_named(name, pset) for name in search.crossovers]
    )
    toolbox.register(
        "mutate_all", mutate_all, mutations=list(map(mutation_named, search.mutations)), pset=pset
    )
    toolbox.decorate("mate_all", pruning(prune))
    toolbox.decorate("mutate_all", pruning(prune))
    toolbox.register("forget", prune.forget)

    toolbox.register("individual", lambda: Tree(prune(random_trees(pset, search, 1))[0]))
    # Not through the toolbox: that cycle would keep the scorer's tables alive after the search.
    toolbox.register(
        "population", lambda n: list(map(Tree, first_generation(pset, search, prune, scorer, n)))
    )
    toolbox.register("evaluate", evaluate, pset, scorer)
    toolbox.register("select", lambda trees, k: Ranking.by_fitness(trees).select(k, search))
    toolbox.register("mate", on_copies, pset, toolbox.mate_all)
    toolbox.register("mutate", on_copies, pset, toolbox.mutate_all)
    toolbox.register("prune", lambda tree: on_copies(pset, Pruner(pset), tree)[0])
    toolbox.register("rule", pset.rule)
    return toolbox


def pruning(prune: Pruner) -> Callable[[Variation], Variation]:
    """The wrapper around crossover and mutation. Like `gp.staticLimit`, it also holds children to a depth."""

    def decorate(vary: Variation) -> Variation:
        @wraps(vary)
        def vary_and_prune(parents: Sequence[Tree], **registered: Any) -> list[Tree]:
            return prune(vary(parents, **registered), parents) if parents else []

        return vary_and_prune

    return decorate


def mate_all(parents: Sequence[Tree], crossovers: Sequence[Callable[..., Any]]) -> list[Nodes]:
    """Two children for each consecutive pair."""
    children: list[Nodes] = []
    for cross, one, other in zip(choices(crossovers, k=len(parents) // 2), parents[::2], parents[1::2]):
        children += cross(one, other)
    return children


def mutate_all(
    parents: Sequence[Tree], mutations: Sequence[Callable[..., Any]], pset: PrimitiveSet
) -> list[Nodes]:
    return [mutate(parent, pset) for mutate, parent in zip(choices(mutations, k=len(parents)), parents)]


def first_generation(pset: PrimitiveSet, search: Search, prune: Pruner, scorer: Scorer, n: int) -> list[Tree]:
    trees = prune(given)[:n] if (given := scorer.training.first_trees) else []
    if search.start == "screened":
        trees = (trees + prune(best_of_screen(scorer, n)))[:n]
    while len(trees) < n:
        trees += prune(random_trees(pset, search, n - len(trees)))
    return trees


def evaluate_all(scorer: Scorer, trees: Sequence[Tree]) -> None:
    """Give a score to each tree that has none."""
    # Equal trees are one object, which may be in the generation many times.
    if unscored := list({id(tree): tree for tree in trees if tree.score is UNSCORED}.values()):
        for tree, score in zip(unscored, scorer.fitness(unscored).tolist()):
            tree.score = score


def evaluate(pset: PrimitiveSet, scorer: Scorer, tree: Nodes) -> tuple[float, float]:
    evaluate_all(scorer, own := adopted(pset, [tree]))
    return own[0].fitness.values


def on_copies(pset: PrimitiveSet, vary: Variation, *trees: Nodes) -> tuple[Tree, ...]:
    return tuple(map(Tree, vary(adopted(pset, trees))))


def adopted(pset: PrimitiveSet, trees: Sequence[Nodes]) -> list[Tree]:
    """A user's loop may have altered its trees, so they are read anew."""
    own = Pruner(pset, enabled=False)([pset.checked(tree) for tree in trees]) if trees else []
    if len(own) < len(trees):
        raise InputError("A tree is too large to be a rule.")
    return own
