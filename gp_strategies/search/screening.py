"""The small rules that a screened start scores, to make generation 0 of the best."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import combinations, permutations
from math import ceil, comb
from typing import Any

import numpy as np

from gp_strategies.config import Search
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
from gp_strategies.search.fitness import Scorer
from gp_strategies.search.pairing import ANCHORS, ROUNDS, Pair, promising_pairs
from gp_strategies.search.primitive_sets import Nodes, PrimitiveSet
from gp_strategies.search.selection import Ranking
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


def best_of_screen(scorer: Scorer, count: int) -> list[Tree]:
    pset, pairs = scorer.training.pset, scorer.search.pairs
    trees = simple_trees(pset)
    if pairs_tried(pset, scorer.search):
        trees = trees + Pruner(pset)(_paired(pset, promising_pairs(scorer.training, scorer.gains, pairs)))
    if scorer.search.max_depth < 2 and IF in pset.ops:  # Those that are too deep would crowd out the rest.
        trees = [tree for tree in trees if tree.size < 2]
    return Ranking(trees, scorer.fitness(trees), np.array([tree.size for tree in trees])).best(count)


def pairs_tried(pset: PrimitiveSet, search: Search) -> int:
    """How many pairs the screen looks at, however roughly. Only decision trees have a place for them."""
    count = len(pset.pool.predicates)
    return min(ROUNDS * ANCHORS * count, comb(count, 2)) if search.pairs and IF in pset.ops else 0


@lru_cache(2)
def simple_trees(pset: PrimitiveSet) -> list[Tree]:
    """Every rule of one predicate, and the pool's bands: enter beyond one threshold, and leave beyond
    another.

    Every stretch of the day is there too, since neither of its ends need score well alone.
    With genes, these get as few exits as they can have. Then every rule that only enters meets each exit in
    turn.
    """
    named, predicates = pset.mapping, pset.nodes[: len(pset.pool.predicates)]
    bands = [(predicates[strict], predicates[loose]) for strict, loose in pset.pool.bands]
    has_branches, keep = IF.name in named, named.get(HOLD.name)
    leaves, opposites = _words(pset)
    say = partial(_branches if has_branches else _conditions, pset)
    rules = [say(yes, no, one, one) for yes, no in opposites for one in predicates]
    if keep:  # Bands are many. With both sides, a mutation can make one of theirs flat.
        rules += [say(yes, no, strict, loose) for yes, no in opposites[:2] for strict, loose in bands]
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


def _paired(pset: PrimitiveSet, pairs: Sequence[Pair]) -> list[Nodes]:
    """Decision trees that say one word on a pair's bars, and its opposite on all others."""
    named, rules = pset.mapping, []
    branch = named[IF.name]
    for yes, no in ((named[yes.name], named[no.name]) for yes, no in _words(pset)[1]):
        for one, one_is_true, other, other_is_true in pairs:
            inner = [branch, pset.nodes[other], *((yes, no) if other_is_true else (no, yes))]
            rules.append([branch, pset.nodes[one], *([*inner, no] if one_is_true else [no, *inner])])
    genes = _simple_plans(pset)[0] if pset.genes else []
    return [[*pset.frame, *rule, *genes] for rule in rules]


def _words(pset: PrimitiveSet) -> tuple[set[Op], list[tuple[Op, Op]]]:
    """What the set's trees can say, and which of those are opposites."""
    leaves = {op for op in pset.ops if op in LEAVES} if IF in pset.ops else _sayings(pset.frame[-1].name)
    opposites = [(yes, no) for pair in OPPOSITES if {*pair} <= leaves for yes, no in (pair, pair[::-1])]
    return leaves, opposites[:6]  # With both sides, FLAT does all that the two closing words do.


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


def _conditions(pset: PrimitiveSet, yes: Op, no: Op, strict: Any, loose: Any) -> list:
    """The same, as a buy tree and a sell tree."""
    named, root = pset.mapping, pset.frame[-1]
    conditions = {label: [strict] for label in LABELS[yes]} | {
        label: [named[XOR.name], loose, named[TRUE.name]] for label in LABELS[no]
    }
    labels = next(op.labels for op in PAIRS if op.name == root.name)
    return [root, *(node for label in labels for node in conditions.get(label, [named[FALSE.name]]))]


def _sayings(root: str) -> set[Op]:
    labels = next(op.labels for op in PAIRS if op.name == root)
    return {leaf for leaf, own in LABELS.items() if {*own} <= {*labels}}
