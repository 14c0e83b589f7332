"""A search that starts from the user's rule: its settings, its pool and its first trees."""

from collections.abc import Iterator

import numpy as np
from deap import gp

from gp_strategies.config import Exits, Settings
from gp_strategies.errors import InputError
from gp_strategies.rules.language import Node, Rule, members_of, ops_in, walk
from gp_strategies.rules.neighbours import Sample, steps_from
from gp_strategies.rules.nodes import CLOSE_SHORT, FALSE, LONG, PAIRS, SHORT
from gp_strategies.rules.opcodes import OPCODE
from gp_strategies.rules.parsing import exits_apart, parse_rule
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.primitive_sets import ROOTS, Nodes, PrimitiveSet

MOST_NODES = 60
DEEPEST = 30


def original(settings: Settings) -> Strategy | None:
    """With its own exits, or if it has none those of the settings."""
    if not settings.search.start_from:
        return None
    text, exits = exits_apart(settings.search.start_from)
    own = settings.model_copy(update={"exits": Exits()}).updated({"exits": exits}) if exits else settings
    return Strategy.scored(parse_rule(text), own, {})


def admitting_original(settings: Settings) -> Settings:
    """With the original's kind of tree, and room for its sides, its members and its depth."""
    if not (given := original(settings)):
        return settings
    search, members, ops = settings.search, members_of(given.rule), set(ops_in(given.rule))
    kinds = {"buy-sell" if member.op in PAIRS else "decision-tree" for member in members}
    if len(kinds) > 1 or sum(1 for _ in walk(given.rule)) > MOST_NODES:
        raise InputError(
            f"A rule to start from has up to {MOST_NODES} nodes, in decision trees or in pairs, not both."
        )
    goes_long = bool(ops & {LONG, ROOTS["long"], ROOTS["both"]})
    goes_short = bool(ops & {SHORT, CLOSE_SHORT, ROOTS["short"], ROOTS["both"]})
    lacks_a_side = {"long": goes_short, "short": goes_long, "both": False}[search.sides]
    changes = {
        "system": kinds.pop(),
        "sides": "both" if lacks_a_side else search.sides,
        "rules": min(max(search.rules, len(members)), 20),
        "max_depth": min(max(search.max_depth, *map(_depth, members)), DEEPEST),
    }
    return settings.updated({"search": changes})


def first_rules(settings: Settings, sample: Sample | None) -> list[Rule]:
    """The original's members, and their neighbours."""
    members = members_of(given.rule) if (given := original(settings)) else []
    near = (step.strategy.rule for member in members for step in steps_from(Strategy(member), sample))
    return list(dict.fromkeys([*members, *near]))


def as_trees(rules: list[Rule], pset: PrimitiveSet, settings: Settings) -> list[Nodes]:
    """The set gains the nodes that the rules need."""
    for op in dict.fromkeys(op for rule in rules for op in ops_in(rule)):
        if op not in (*pset.ops, *PAIRS):
            pset.add(op)
    trees = []
    for rule in rules:
        if rule.op in PAIRS:
            root, given = ROOTS[settings.search.sides], dict(zip(rule.op.labels, rule.args))
            rule = Node(root, tuple(given.get(label, Node(FALSE)) for label in root.labels))
        nodes = pset.node_array[np.frombuffer(pset.codebook.encode(rule), OPCODE)].tolist()
        trees.append([pset.frame[0], *nodes, *_own_genes(pset, settings)] if pset.genes else nodes)
    return trees


def _own_genes(pset: PrimitiveSet, settings: Settings) -> Iterator[gp.Terminal]:
    """For each exit that evolves, the original's if it is among the choices, and otherwise the first."""
    for name, kind in zip(settings.search.exits, pset.frame[0].args[1:]):
        genes, own = pset.terminals[kind], getattr(settings.exits, name)
        yield next((gene for gene in genes if pset.genes[gene.opcode].meaning == own), genes[0])


def _depth(rule: Node) -> int:
    """At least the search's own count, in which `a and b and c` is two deep."""
    below = max((_depth(arg) for arg in rule.args if isinstance(arg, Node)), default=0)
    return below + max(len(rule.args) - len(rule.op.args), 0) + bool(rule.args)
