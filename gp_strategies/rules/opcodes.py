"""Trees as the kernels see them: arrays of opcodes in prefix order, and a table that says what each means."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gp_strategies.config import Exits
from gp_strategies.features.predicates import Predicate
from gp_strategies.rules.language import CHAINED, Expression, Node, Rule, node, walk
from gp_strategies.rules.nodes import (
    AND,
    FALSE,
    MAX_ARGUMENTS,
    NOT,
    OR,
    PLANES,
    TRUE,
    Condition,
    Decision,
    Op,
)

OPCODE = np.dtype(np.int32)
CASES = 2**MAX_ARGUMENTS
NO_VALUE = -1
MEANING = np.dtype(
    [
        ("arity", "i8"),
        ("is_condition", "?"),
        ("is_branch", "?"),  # it chooses between two decisions
        ("is_frame", "?"),  # it can't nest in itself, so it only holds a tree's parts together
        ("holds_genes", "?"),  # it changes no decision: it is a gene, or a node above one
        ("exit", "i8"),  # a gene's place in a plan of exits
        ("negates", "?"),
        ("neutral", "i8"),  # the constant that `and` or `or` ignores
        ("truth", "i8"),  # a condition's truth table, a bit for each case
        ("terms", "i8", PLANES),  # a gate's planes, each as an xor of products of its arguments
    ],
    align=True,
)


class Trees(NamedTuple):
    """Many trees, end to end."""

    opcodes: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, codes: Sequence[bytes]) -> "Trees":
        ends = np.fromiter(map(len, codes), np.int64, len(codes)).cumsum() // OPCODE.itemsize
        return cls(np.frombuffer(bytearray(b"".join(codes)), OPCODE), ends)


class Codebook:
    """A predicate's opcode is its row of the bit table. FALSE and TRUE come next, and then the other ops."""

    def __init__(self, predicates: Sequence[Predicate], ops: Sequence[Op] = ()) -> None:
        self.predicates = predicates
        self.parts: list[Predicate | Op] = [*predicates, *dict.fromkeys([FALSE, TRUE, *ops])]
        self.meanings = np.zeros(len(self.parts), MEANING)
        self.meanings[len(predicates) :] = [_meaning(op) for op in self.parts if isinstance(op, Op)]

    @classmethod
    def of(cls, *rules: Rule) -> "Codebook":
        parts = [part for rule in rules for part in walk(rule)]
        predicates = dict.fromkeys(part for part in parts if not isinstance(part, Node))
        return cls(list(predicates), [part.op for part in parts if isinstance(part, Node)])

    def encode(self, rule: Rule) -> bytes:
        opcodes = {part: opcode for opcode, part in enumerate(self.parts)}
        return np.array([opcodes[part] for part in _in_prefix_order(rule)], OPCODE).tobytes()

    def decode(self, code: bytes) -> Rule:
        stack: list[Expression] = []
        for opcode in np.frombuffer(code, OPCODE)[::-1].tolist():
            part = self.parts[opcode]
            stack.append(node(part, [stack.pop() for _ in part.args]) if isinstance(part, Op) else part)
        assert isinstance(stack[0], Node)
        return stack[0]


def _in_prefix_order(rule: Rule) -> Iterator[Predicate | Op]:
    for part in walk(rule):
        if isinstance(part, Node):
            yield from [part.op] * (len(part.args) - 1 if part.op in CHAINED else 1)
        else:
            yield part


def _meaning(op: Op) -> tuple:
    """All from the op's types and function, and nothing from its name."""
    holds_genes = bool(op.exit) or not {*op.args} <= {Condition, Decision}
    table = op.truth_table if op.is_gate and not holds_genes else [0]
    values = table * (CASES // len(table))
    planes = [
        sum((value >> plane & 1) << case for case, value in enumerate(values)) for plane in range(PLANES)
    ]
    is_condition = op.ret is Condition
    neutral = 1 if table == AND.truth_table else 0 if table == OR.truth_table else NO_VALUE
    is_frame = bool(op.args) and op.ret not in op.args
    return (
        len(op.args),
        is_condition,
        Decision in op.args and not holds_genes,
        is_frame,
        holds_genes,
        list(Exits.model_fields).index(op.exit) if op.exit else NO_VALUE,
        is_condition and table == NOT.truth_table,
        neutral if is_condition else NO_VALUE,
        planes[0],
        [_as_terms(plane) for plane in planes],
    )


# For each argument, the cases in which it is true.
WHERE_TRUE = (0xAAAA, 0xCCCC, 0xF0F0, 0xFF00)


def _as_terms(truth: int) -> int:
    """The algebraic normal form: bit n is set if the product of the arguments in n's bits is a term."""
    for argument, cases in enumerate(WHERE_TRUE):
        truth ^= truth << 2**argument & cases
    return truth
