"""Crossovers and mutations on DEAP trees, by their nodes' types.

They leave their parents alone and give lists of nodes, which the toolbox's wrappers prune.
"""

from bisect import bisect
from collections.abc import Callable
from functools import partial
from math import trunc
from random import random, randrange
from typing import Any

from deap import gp

from gp_strategies.plugins import Registry, blamed_on
from gp_strategies.search.generating import draw, grow
from gp_strategies.search.genes import Plan
from gp_strategies.search.primitive_sets import Nodes, PrimitiveSet
from gp_strategies.search.trees import Tree

SWAP_TRIES = 20


def cross_subtrees(one: Tree, other: Tree) -> tuple[Nodes, Nodes]:
    """Swap two random subtrees of the same part, so that buy crosses with buy."""
    part = trunc(random() * (len(one.bounds) - 1))  # evenly, and without a call for every child
    here, there = one.searchSubtree(_random_node(one, part)), other.searchSubtree(_random_node(other, part))
    child, other_child = one.copy(), other.copy()
    subtree, other_subtree = child[here], other_child[there]
    if subtree[0].ret is other_subtree[0].ret:
        child[here], other_child[there] = other_subtree, subtree
    return child, other_child


def graft(one: Tree, other: Tree) -> tuple[Nodes, Nodes]:
    """Each takes the whole of the other in place of a random leaf, which joins two findings in one rule."""
    part = _random_part(one)
    return _grafted(one, other, part), _grafted(other, one, part)


def _grafted(stock: Tree, donor: Tree, part: int) -> Nodes:
    if stock.bounds[part] == stock.bounds[part + 1]:
        return stock  # too bare to have the part
    child, scion = stock.copy(), donor[donor.bounds[part] : donor.bounds[part + 1]]
    while child[leaf := _random_node(stock, part)].arity:
        pass
    if scion and scion[0].ret is child[leaf].ret:
        child[leaf : leaf + 1] = scion
    return child


def regrow_subtree(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Replace a random subtree with a new one, up to two deep."""
    child, index = tree.copy(), _random_node(tree, _random_part(tree))
    child[tree.searchSubtree(index)] = grow(pset, child[index].ret, 0, trunc(random() * 3))
    return child


def swap_subtrees(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Two random nodes, neither above the other, change places with their subtrees."""
    part = _random_part(tree)
    for _ in range(SWAP_TRIES if tree.bounds[part + 1] - tree.bounds[part] > 1 else 0):
        one, other = _random_node(tree, part), _random_node(tree, part)
        if other < one:
            one, other = other, one
        if (first := tree.searchSubtree(one)).stop <= other:
            child, second = tree.copy(), tree.searchSubtree(other)
            child[second], child[first] = child[first], child[second]
            return child
    return tree


def extend(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Put one more fork above a random node. Its other arguments are new leaves, or a new condition."""
    child, index = tree.copy(), _random_node(tree, _random_part(tree))
    old, where = child[index], tree.searchSubtree(index)
    kind = old.ret
    terminals, forks = pset.choices[kind.__name__]
    if not forks or not (fork := draw(forks)).nesting_places:
        return tree
    nodes, place = [fork], draw(fork.nesting_places)
    for number, arg in enumerate(fork.args):
        if number == place:
            nodes += child[where]
        elif arg is kind:
            nodes.append(_other_than(old, terminals))
        else:
            nodes += grow(pset, arg, 0, 1)
    child[where] = nodes
    return child


def nudge(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Move one predicate, wherever it stands, a step along its grid: the next period, threshold or level."""
    neighbours = pset.pool.neighbours
    if not tree.size:
        return tree
    while (old := tree[trunc(random() * len(tree))]).opcode >= len(neighbours):
        pass
    new = pset.nodes[draw(neighbours[old.opcode] or range(len(neighbours)))]
    return [new if node is old else node for node in tree]


def replace_node(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Change one node for another with the same types. A branch has no twin, so its condition changes."""
    child, index = tree.copy(), _random_node(tree, _random_part(tree))
    while (old := child[index]).arity and not pset.twins[old.opcode]:
        index += 1
    if old.arity:
        child[index] = draw(pset.twins[old.opcode])
    else:
        child[index] = _other_than(old, pset.choices[old.ret.__name__][0])
    return child


CROSSOVERS = Registry("crossover", {"subtree": cross_subtrees, "graft": graft})
MUTATIONS = Registry(
    "mutation",
    {
        "subtree": regrow_subtree,
        "swap": swap_subtrees,
        "extend": extend,
        "nudge": nudge,
        "point": replace_node,
    },
)


def crossover_named(name: str, pset: PrimitiveSet) -> Callable[..., Any]:
    name, function = CROSSOVERS.find(name)
    return function if name in CROSSOVERS.builtin else partial(_users_crossover, function, pset)


def mutation_named(name: str) -> Callable[..., Any]:
    name, function = MUTATIONS.find(name)
    return function if name in MUTATIONS.builtin else partial(_users_mutation, function)


def _users_crossover(
    cross: Callable[..., Any], pset: PrimitiveSet, one: Tree, other: Tree
) -> tuple[Nodes, Nodes]:
    """As in DEAP, a user's operator may alter its input, so it gets copies."""
    with blamed_on(f"The operator {cross.__name__}"):
        child, other_child = cross(Tree(one), Tree(other))
        return pset.checked(child), pset.checked(other_child)


def _users_mutation(mutate: Callable[..., Any], tree: Tree, pset: PrimitiveSet) -> Nodes:
    with blamed_on(f"The operator {mutate.__name__}"):
        mutant = mutate(Tree(tree), pset)
        return pset.checked(mutant if isinstance(mutant, gp.PrimitiveTree) else mutant[0])


def _random_part(tree: Tree) -> int:
    """Evenly, or beside genes by its number of nodes, so that they don't starve the rule of changes."""
    if tree[0].ret is Plan:
        return bisect(tree.bounds, randrange(tree.bounds[0], len(tree))) - 1
    return trunc(random() * (len(tree.bounds) - 1))


def _random_node(tree: Tree, part: int) -> int:
    """The place of a node of the part's own type. A tree that is too bare to have the part gives its root."""
    start, stop = tree.bounds[part], tree.bounds[part + 1]
    if start == stop:
        return 0
    kind = tree[start].ret
    while tree[index := start + trunc(random() * (stop - start))].ret is not kind:
        pass
    return index


def _other_than(old: Any, nodes: Nodes) -> Any:
    while (new := nodes[trunc(random() * len(nodes))]) is old and len(nodes) > 1:
        pass
    return new
