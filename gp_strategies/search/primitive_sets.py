"""The typed DEAP primitive sets that define the two kinds of tree."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from deap import gp

from gp_strategies.config import Exits, Search
from gp_strategies.errors import InputError
from gp_strategies.rules.language import Node, Rule
from gp_strategies.rules.nodes import (
    AND,
    BOTH_PAIRS,
    CLOSE_LONG,
    CLOSE_SHORT,
    FALSE,
    FLAT,
    HOLD,
    IF,
    LONG,
    NOT,
    OR,
    PAIR,
    SHORT,
    SHORT_PAIR,
    TRUE,
    XOR,
    Condition,
    Decision,
    Op,
    gate_named,
    users_gate,
)
from gp_strategies.rules.opcodes import OPCODE, Codebook, Trees
from gp_strategies.rules.pool import Pool
from gp_strategies.search.genes import IDLE, Plan, exit_ops

Nodes = Sequence[Any]  # a tree's primitives and terminals, in prefix order
# A type's terminals, and its forks, which are its primitives of several arguments.
Choices = tuple[Nodes, Nodes]


SIDES_LEAVES = {"long": [LONG, CLOSE_LONG], "short": [SHORT, CLOSE_SHORT], "both": [LONG, SHORT, FLAT]}
ROOTS = {"long": PAIR, "short": SHORT_PAIR, "both": BOTH_PAIRS}


def decision_trees(search: Search) -> list[Op]:
    """Inner nodes ask a predicate, and leaves decide.

    DEAP's generators need a primitive of every type, hence the `not`. Pruning swaps the branches instead.
    """
    return [IF, NOT, *SIDES_LEAVES[search.sides], *([HOLD] if search.hold_leaves else [])]


def buy_sell_trees(search: Search) -> list[Op]:
    """A root that pairs a buy tree with a sell tree, each of and, or and xor.

    DEAP's generators need a terminal of every type, hence the HOLD.
    """
    return [ROOTS[search.sides], AND, OR, XOR, HOLD]


SYSTEMS = {"decision-tree": decision_trees, "buy-sell": buy_sell_trees}


def primitive_set(pool: Pool, search: Search) -> "PrimitiveSet":
    ops = [
        *(exit_ops(search.exits) if search.exits else []),
        *SYSTEMS[search.system](search),
        *map(gate_named, search.primitives),
    ]
    return PrimitiveSet(
        search.system.replace("-", "_"), pool, Plan if search.exits else Decision, dict.fromkeys(ops)
    )


SIGNS_IN_NAMES = {"<=": "at most", ">=": "at least", "==": "equals", "<": "below", ">": "above", ".": "point"}
SIGNS_IN_NAMES |= {"-": "minus", "+": "plus", "*": "times", "/": "over", "[": " lag "}


class Primitive(gp.Primitive):
    opcode: int
    code: bytes  # the same, packed

    @cached_property
    def nesting_places(self) -> list[int]:
        """Which of its arguments have its own type."""
        return [place for place, arg in enumerate(self.args) if arg is self.ret]


class Terminal(gp.Terminal):
    opcode: int
    code: bytes  # the same, packed
    arity = 0  # DEAP's is a property, which triples the cost of searchSubtree


class PrimitiveSet(gp.PrimitiveSetTyped):
    """Its arguments are the pool's predicates, as boolean arrays. Each node knows its opcode."""

    def __init__(self, name: str, pool: Pool, root: type, ops: Iterable[Op]) -> None:
        self.pool, self.ops, self.nodes = pool, list[Op](), list[Any]()  # `nodes` is by opcode
        super().__init__(name, [Condition] * len(pool.predicates), root)
        self.renameArguments(**{f"ARG{n}": name for n, name in enumerate(_identifiers(pool))})
        for op in (FALSE, TRUE, *ops):
            self.add(op)
        # Only pruning makes the constants, so they are never drawn.
        self.terminals[Condition] = self.nodes[: len(pool.predicates)]

    def add(self, op: Op) -> None:
        if op.args:
            super().addPrimitive(op.meaning, list(op.args), op.ret, op.name)
        else:
            super().addTerminal(op.meaning, op.ret, op.name)
        self.ops.append(op)
        for derived in ("codebook", "node_array", "choices", "twins", "frame", "parts"):
            self.__dict__.pop(derived, None)

    def addPrimitive(
        self, primitive: Callable[..., Any], in_types: Sequence[type], ret_type: type, name: str | None = None
    ) -> None:
        if {*in_types, ret_type} != {Condition}:
            raise InputError("A primitive of your own takes conditions, and gives a condition.")
        self.add(users_gate(name or primitive.__name__, primitive))

    def _add(self, plain: gp.Primitive | gp.Terminal) -> None:
        is_primitive = isinstance(plain, gp.Primitive)
        node = (
            Primitive(plain.name, plain.args, plain.ret)
            if is_primitive
            else Terminal(plain.value, True, plain.ret)
        )
        node.opcode, node.code = len(self.nodes), OPCODE.type(len(self.nodes)).tobytes()
        self.nodes.append(node)
        super()._add(node)

    @cached_property
    def codebook(self) -> Codebook:
        return Codebook(self.pool.predicates, self.ops)

    @cached_property
    def node_array(self) -> np.ndarray:
        return np.array(self.nodes, object)

    @cached_property
    def choices(self) -> dict[str, Choices]:
        """By a type's name, which is quicker to hash than the type."""
        return {
            kind.__name__: (self.terminals[kind], [one for one in self.primitives[kind] if one.arity > 1])
            for kind in self.terminals
        }

    @cached_property
    def twins(self) -> dict[int, Nodes]:
        """By a primitive's opcode: the other forks with the same types."""
        return {
            node.opcode: [
                fork
                for fork in self.choices[node.ret.__name__][1]
                if fork.args == node.args and fork is not node
            ]
            for node in self.nodes
            if node.arity
        }

    @cached_property
    def frame(self) -> Nodes:
        """The nodes on top of every tree, such as the root of a pair."""
        return [node for node in self.nodes if self.codebook.meanings["is_frame"][node.opcode]]

    @cached_property
    def parts(self) -> list[type]:
        """The types of the subtrees that hang from the frame. Operators act on one part at a time."""
        parts = [self.ret]
        for node in self.frame:
            parts[:1] = node.args
        return parts

    @cached_property
    def genes(self) -> dict[int, Op]:
        """By opcode."""
        return {opcode: op for opcode, op in enumerate(self.ops, len(self.pool.predicates)) if op.exit}

    def exits(self, code: bytes, fixed: Exits) -> Exits:
        """The fixed exits, overridden by a tree's genes."""
        genes = filter(None, map(self.genes.get, np.frombuffer(code, OPCODE).tolist())) if self.genes else ()
        return fixed.model_copy(update={gene.exit: gene.meaning for gene in genes})

    def count_exits(self, trees: Sequence[Nodes]) -> np.ndarray:
        """How many exits each tree's genes switch on."""
        switches_on = np.zeros(len(self.nodes), int)
        switches_on[[opcode for opcode, gene in self.genes.items() if gene.meaning]] = 1
        opcodes, ends = self.encode(trees)
        return np.diff(switches_on[opcodes].cumsum()[ends - 1], prepend=0)

    def encode(self, trees: Sequence[Nodes]) -> Trees:
        ends = np.fromiter(map(len, trees), np.int64, len(trees)).cumsum()
        codes = bytearray().join([node.code for tree in trees for node in tree])
        return Trees(np.frombuffer(codes, OPCODE), ends)

    def checked(self, tree: Nodes) -> Nodes:
        """This set's own nodes for a tree that came from elsewhere, if that is well typed."""
        wanted, nodes = [self.ret], []
        for given in tree:
            node = self.mapping.get(getattr(given, "value", given.name))
            if node is None or not wanted or node.ret is not wanted.pop():
                raise InputError("A tree is not well typed over this primitive set.")
            wanted += reversed(getattr(node, "args", ()))
            nodes.append(node)
        if wanted:
            raise InputError("A tree is incomplete.")
        return nodes

    def rule(self, tree: Nodes) -> Rule:
        """A DEAP tree as a rule, which prints as its text. Its exits are left out."""
        root = self.codebook.decode(b"".join(node.code for node in self.checked(tree)))
        rule = Node(HOLD) if root.op == IDLE else root.args[0] if root.op.ret is Plan else root
        assert isinstance(rule, Node)
        return rule


def _identifiers(pool: Pool) -> list[str]:
    """Predicates that differ only in their punctuation get a number."""
    seen: Counter[str] = Counter()
    names = []
    for name in map(_identifier, map(str, pool.predicates)):
        names.append(f"{name}__{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


def _identifier(predicate: str) -> str:
    for sign, word in SIGNS_IN_NAMES.items():
        predicate = predicate.replace(sign, word)
    return re.sub(r"\W+", "_", predicate if predicate[0].isalpha() else f"is {predicate}").strip("_")
