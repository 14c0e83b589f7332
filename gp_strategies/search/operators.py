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
    start, other_start = _random_node(one, part), _random_node(other, part)
    if one[start].ret is not other[other_start].ret:
        return one, other
    here, there = one.searchSubtree(start), other.searchSubtree(other_start)
    child, other_child = one.copy(), other.copy()
    child[here], other_child[there] = other[there], one[here]
    return child, other_child


def graft(one: Tree, other: Tree) -> tuple[Nodes, Nodes]:
    """Each takes the whole of the other in place of a random leaf, which joins two findings in one rule."""
    part = _random_part(one)

    def grafted(stock: Tree, donor: Tree) -> Nodes:
        if stock.bounds[part] == stock.bounds[part + 1]:
            return stock  # too bare to have the part
        while stock[leaf := _random_node(stock, part)].arity:
            pass
        scion = donor[donor.bounds[part] : donor.bounds[part + 1]]
        return _with(stock, leaf, scion) if scion and scion[0].ret is stock[leaf].ret else stock

    return grafted(one, other), grafted(other, one)


def regrow_subtree(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Replace a random subtree with a new one, up to two deep."""
    index = _random_node(tree, _random_part(tree))
    return _with(tree, index, grow(pset, tree[index].ret, 0, trunc(random() * 3)))


def swap_subtrees(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Two random nodes, neither above the other, change places with their subtrees."""
    part = _random_part(tree)
    for _ in range(SWAP_TRIES if tree.bounds[part + 1] - tree.bounds[part] > 1 else 0):
        one, other = _random_node(tree, part), _random_node(tree, part)
        if one != other and (first := tree.searchSubtree(min(one, other))).stop <= max(one, other):
            child, second = tree.copy(), tree.searchSubtree(max(one, other))
            child[second], child[first] = tree[first], tree[second]
            return child
    return tree


def extend(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Put one more fork above a random node. Its other arguments are new leaves, or a new condition."""
    index = _random_node(tree, _random_part(tree))
    old = tree[index]
    terminals, forks = pset.choices[old.ret.__name__]
    if not forks or old.ret not in (fork := draw(forks)).args:
        return tree
    place = draw([place for place, arg in enumerate(fork.args) if arg is old.ret])
    nodes = [fork]
    for number, arg in enumerate(fork.args):
        if number == place:
            nodes += tree[tree.searchSubtree(index)]
        else:
            nodes += [_other_than(old, terminals)] if arg is old.ret else grow(pset, arg, 0, 1)
    return _with(tree, index, nodes)


def nudge(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Move one predicate, wherever it stands, a step along its grid: the next period, threshold or level."""
    neighbours = pset.pool.neighbours
    if not tree.size:
        return tree
    while (old := draw(tree)).opcode >= len(neighbours):
        pass
    new = pset.nodes[draw(neighbours[old.opcode] or range(len(neighbours)))]
    return [new if node is old else node for node in tree]


def replace_node(tree: Tree, pset: PrimitiveSet) -> Nodes:
    """Change one node for another with the same types. A branch has no twin, so its condition changes."""
    index = _random_node(tree, _random_part(tree))
    while (old := tree[index]).arity:
        twins = [one for one in pset.choices[old.ret.__name__][1] if one.args == old.args and one is not old]
        if twins:
            return [*tree[:index], draw(twins), *tree[index + 1 :]]
        index += 1
    return _with(tree, index, [_other_than(old, pset.choices[old.ret.__name__][0])])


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


def _with(tree: Tree, index: int, subtree: Nodes) -> Nodes:
    child = tree.copy()
    child[tree.searchSubtree(index)] = subtree
    return child


def _other_than(old: Any, nodes: Nodes) -> Any:
    while (new := draw(nodes)) is old and len(nodes) > 1:
        pass
    return new
