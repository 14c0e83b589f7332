"""New trees, drawn from a primitive set by type."""

from functools import lru_cache
from math import trunc
from random import random
from typing import Any

from gp_strategies.config import MAX_INITIAL_DEPTH, Search
from gp_strategies.rules.nodes import CLOSE_LONG, HOLD, IF, LONG, TRUE, XOR
from gp_strategies.search.primitive_sets import Nodes, PrimitiveSet
from gp_strategies.search.trees import Pruner, Tree


def draw(nodes: Nodes) -> Any:
    """`random.choice`, at a third of its cost."""
    return nodes[trunc(random() * len(nodes))]


def grow(pset: PrimitiveSet, kind: type, least: int, greatest: int) -> list:
    """A random subtree with its leaves between two depths.

    Unlike `gp.generate`, it leaves an argument of another type, such as a branch's condition, shallow.
    """
    nodes: list = []
    _grow_onto(nodes, pset, kind, *pset.choices[kind.__name__], least, greatest)
    return nodes


def _grow_onto(
    nodes: list, pset: PrimitiveSet, kind: type, terminals: Nodes, forks: Nodes, least: int, greatest: int
) -> None:
    if greatest <= 0 or not forks or (least <= 0 and random() < 0.5):
        nodes.append(terminals[trunc(random() * len(terminals))])
        return
    nodes.append(fork := forks[trunc(random() * len(forks))])
    for arg in fork.args:
        if arg is kind and greatest == 1:  # Half of all nodes are such leaves, which need no call.
            nodes.append(terminals[trunc(random() * len(terminals))])
        elif arg is kind:
            _grow_onto(nodes, pset, kind, terminals, forks, least - 1, greatest - 1)
        else:
            _grow_onto(nodes, pset, arg, *pset.choices[arg.__name__], 0, 1 if greatest > 1 else 0)


def random_tree(pset: PrimitiveSet, search: Search) -> list:
    """Each part is full, or with a ramped start full or grown, to a depth from `search.initial_depth`."""
    by_indicators = min(len(pset.pool.indicators), MAX_INITIAL_DEPTH)
    least, greatest = search.initial_depth or (by_indicators, by_indicators)
    least, greatest = min(least, search.max_depth), min(greatest, search.max_depth)
    nodes = list(pset.frame)
    for kind in pset.parts:
        depth = least + trunc(random() * (greatest - least + 1))
        nodes += grow(pset, kind, depth if search.start == "full" or random() < 0.5 else least, depth)
    return nodes


@lru_cache(2)
def simple_trees(pset: PrimitiveSet) -> list[Tree]:
    """Every rule of one predicate, and every band: enter beyond one threshold, and leave beyond another."""
    named, predicates = pset.mapping, pset.nodes[: len(pset.pool.predicates)]
    bands = [(predicates[strict], predicates[loose]) for strict, loose in pset.pool.bands]
    if pset.frame:
        pairs = [
            ([one], [named[XOR.name], other, named[TRUE.name]])
            for one, other in [*zip(predicates, predicates), *bands]
        ]
        trees = [[*pset.frame, *buy, *sell] for pair in pairs for buy, sell in (pair, pair[::-1])]
    else:
        branch, ends, trees = named[IF.name], [named[LONG.name], named[CLOSE_LONG.name]], []
        for yes, no in (ends, ends[::-1]):
            trees += [[branch, one, yes, no] for one in predicates]
            if keep := named.get(HOLD.name):
                trees += [[branch, strict, yes, branch, loose, keep, no] for strict, loose in bands]
    return Pruner(pset, enabled=False)(trees)
