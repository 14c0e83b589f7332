"""New trees, drawn from a primitive set by type."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import combinations, permutations, product
from math import ceil, trunc
from random import random
from typing import Any

from gp_strategies.config import MAX_INITIAL_DEPTH, Search
from gp_strategies.features.predicates import Comparison
from gp_strategies.features.values import Indicator
from gp_strategies.rules.nodes import (
    CLOSE_LONG,
    CLOSE_SHORT,
    FALSE,
    FLAT,
    HOLD,
    IF,
    LEAVES,
    LONG,
    PAIRS,
    SHORT,
    TRUE,
    XOR,
    Op,
)
from gp_strategies.search.primitive_sets import Choices, Nodes, PrimitiveSet
from gp_strategies.search.trees import Pruner, Tree

HOUR = Indicator("HOUR")
SCREENED_GENES = 6  # of each exit's choices
OPPOSITES = ((LONG, SHORT), (LONG, FLAT), (SHORT, FLAT), (LONG, CLOSE_LONG), (SHORT, CLOSE_SHORT))
# The conditions of a pair that say each word.
LABELS = {
    LONG: ["buy"],
    CLOSE_LONG: ["sell"],
    SHORT: ["short"],
    CLOSE_SHORT: ["cover"],
    FLAT: ["sell", "cover"],
    HOLD: [],
}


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


@lru_cache(2)
def simple_trees(pset: PrimitiveSet) -> list[Tree]:
    """Every rule of one predicate, and every band: enter beyond one threshold, and leave beyond another.

    Every stretch of the day is there too, since neither of its ends need score well alone.
    With genes, these get as few exits as they can have. Then every rule that only enters meets each exit in
    turn.
    """
    named, predicates = pset.mapping, pset.nodes[: len(pset.pool.predicates)]
    bands = [(predicates[strict], predicates[loose]) for strict, loose in pset.pool.bands]
    has_branches, keep = IF.name in named, named.get(HOLD.name)
    leaves = {op for op in pset.ops if op in LEAVES} if has_branches else _sayings(pset.frame[-1].name)
    say = partial(_branches if has_branches else _pairs, pset)
    opposites = [(yes, no) for pair in OPPOSITES if {*pair} <= leaves for yes, no in (pair, pair[::-1])]
    opposites = opposites[:6]  # With both sides, FLAT does all that the two closing words do.
    rules = [say(yes, no, one, one) for yes, no in opposites for one in predicates]
    if keep:
        rules += [say(yes, no, strict, loose) for yes, no in opposites for strict, loose in bands]
    if has_branches:
        rules += [
            [named[IF.name], end, named[no.name], *say(yes, no, start, start)]
            for yes, no in opposites
            for start, end in combinations(_hours(pset), 2)
        ]
    if pset.genes:
        entries = [pair for entry in (LONG, SHORT) if entry in leaves for pair in permutations((entry, HOLD))]
        entering = [say(yes, no, one, one) for yes, no in entries for one in predicates] if keep else rules
        plans = _simple_plans(pset)
        rules = [[pset.frame[0], *rule, *plans[0]] for rule in rules] + [
            [pset.frame[0], *rule, *plan]
            for plan in plans
            if any(pset.genes[gene.opcode].meaning for gene in plan)
            for rule in entering
        ]
    return Pruner(pset, enabled=False)(rules)


def _hours(pset: PrimitiveSet) -> list:
    """The calendar pool's `HOUR >= x`, earliest first."""
    hours: dict[Any, Any] = {
        one.right: node
        for one, node in zip(pset.pool.predicates, pset.nodes)
        if isinstance(one, Comparison) and (one.left, one.sign) == (HOUR, ">=") and one in pset.pool.optional
    }
    return [hours[hour] for hour in sorted(hours)]


def _simple_plans(pset: PrimitiveSet) -> list[list]:
    """The genes with the fewest exits, and then those with one gene changed."""
    genes = [
        sorted(pset.terminals[kind], key=lambda gene: bool(pset.genes[gene.opcode].meaning))
        for kind in pset.frame[0].args[1:]
    ]
    plain = [own[0] for own in genes]
    return [plain] + [
        [*plain[:at], gene, *plain[at + 1 :]]
        for at, (_, *others) in enumerate(genes)
        for gene in others[:: ceil(len(others) / SCREENED_GENES) or 1]
    ]


def _branches(pset: PrimitiveSet, yes: Op, no: Op, strict: Any, loose: Any) -> list:
    """`yes` where `strict` is true, and `no` where `loose` is false."""
    named = pset.mapping
    between = [] if strict is loose else [named[IF.name], loose, named[HOLD.name]]
    return [named[IF.name], strict, named[yes.name], *between, named[no.name]]


def _pairs(pset: PrimitiveSet, yes: Op, no: Op, strict: Any, loose: Any) -> list:
    """The same, as the conditions of a pair."""
    named, root = pset.mapping, pset.frame[-1]
    conditions = {label: [strict] for label in LABELS[yes]} | {
        label: [named[XOR.name], loose, named[TRUE.name]] for label in LABELS[no]
    }
    labels = next(op.labels for op in PAIRS if op.name == root.name)
    return [root, *(node for label in labels for node in conditions.get(label, [named[FALSE.name]]))]


def _sayings(root: str) -> set[Op]:
    labels = next(op.labels for op in PAIRS if op.name == root)
    return {leaf for leaf, own in LABELS.items() if {*own} <= {*labels}}
