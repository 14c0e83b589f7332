"""New trees, drawn from a primitive set by type."""

from collections.abc import Sequence
from itertools import product
from math import trunc
from random import random
from typing import Any

from gp_strategies.config import MAX_INITIAL_DEPTH, Search
from gp_strategies.search.primitive_sets import Choices, Nodes, PrimitiveSet


def draw(nodes: Nodes) -> Any:
    """`random.choice`, at a third of its cost."""
    return nodes[trunc(random() * len(nodes))]


def grow(pset: PrimitiveSet, kind: type, least: int, greatest: int) -> list:
    """A random subtree with its leaves between two depths.

    Unlike `gp.generate`, it leaves an argument of another type, such as a branch's condition, shallow.
    """
    terminals, forks = choices = pset.choices[kind.__name__]
    if not forks:
        return [terminals[trunc(random() * len(terminals))]]
    nodes: list = []
    _grow_onto(nodes, pset, (kind,), kind, choices, least, greatest)
    return nodes


def _grow_onto(
    nodes: list, pset: PrimitiveSet, args: Sequence[type], kind: type, own: Choices, least: int, greatest: int
) -> None:
    """A subtree for each of `args`. Those of the type `kind` draw from `own`, and get the full depth."""
    terminals, forks = own
    for arg in args:
        if arg is not kind:
            nodes += grow(pset, arg, 0, 1 if greatest else 0)
        elif greatest <= 0 or (least <= 0 and random() < 0.5):
            nodes.append(terminals[trunc(random() * len(terminals))])
        else:
            nodes.append(fork := forks[trunc(random() * len(forks))])
            _grow_onto(nodes, pset, fork.args, kind, own, least - 1, greatest - 1)


def random_trees(pset: PrimitiveSet, search: Search, count: int) -> list[list]:
    """Each part is full, or with a ramped start full or grown, to a depth from `search.initial_depth`."""
    by_indicators = min(len(pset.pool.indicators), MAX_INITIAL_DEPTH)
    least, greatest = search.initial_depth or (by_indicators, by_indicators)
    least, greatest = min(least, search.max_depth), min(greatest, search.max_depth)
    trees, is_full = [list(pset.frame) for _ in range(count)], search.start == "full"
    for nodes, kind in product(trees, pset.parts):
        depth = least + trunc(random() * (greatest - least + 1))
        nodes += grow(pset, kind, depth if is_full or random() < 0.5 else least, depth)
    return trees
