"""A rule as nested nodes, and how it prints."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gp_strategies.features.predicates import Predicate
from gp_strategies.rules.nodes import AND, COMMITTEE, FALSE, FLAT, IF, LONG, NOT, OR, TRUE, Op

MAX_NODES = 2_000
MAX_DEPTH = 100
CHAINED = (AND, OR)  # These take two or more arguments.


@dataclass(frozen=True)
class Node:
    op: Op
    args: tuple["Node | Predicate", ...] = ()

    def __str__(self) -> str:
        op, args = self.op, self.args
        if op == IF:
            return f"{_bracketed(args[1], IF)} if {args[0]} else {args[2]}"
        if op == NOT:
            return f"not {_bracketed(args[0], *CHAINED)}"
        if op in CHAINED:
            return f" {op.word} ".join(_bracketed(arg, *CHAINED) for arg in args)
        if op == COMMITTEE:
            return " | ".join(map(str, args))
        if op.labels:
            return "; ".join(f"{label}: {arg}" for label, arg in zip(op.labels, args))
        return f"{op.word}({', '.join(map(str, args))})" if args else op.word


# A whole rule is a node whose type is Decision.
Rule = Node
Expression = Node | Predicate
BUY_AND_HOLD, STAY_FLAT = Node(LONG), Node(FLAT)


def committee(members: Sequence[Rule]) -> Rule:
    return members[0] if len(members) == 1 else Node(COMMITTEE, tuple(members))


def members_of(rule: Rule) -> list[Rule]:
    return [arg for arg in rule.args if isinstance(arg, Node)] if rule.op == COMMITTEE else [rule]


def node(op: Op, args: Iterable[Expression]) -> Node:
    """A node in the one form that printing and reading both give: `a and (b and c)` is `a and b and c`."""
    flat: list[Expression] = []
    for arg in args:
        flat += arg.args if isinstance(arg, Node) and arg.op == op and op in CHAINED else [arg]
    return Node(op, tuple(flat))


def walk(expression: Expression) -> Iterator[Expression]:
    """Every part, parents first."""
    yield expression
    if isinstance(expression, Node):
        for arg in expression.args:
            yield from walk(arg)


def predicates_in(expression: Expression) -> list[Predicate]:
    """From left to right, repeats included. Their number is the rule's size."""
    return [part for part in walk(expression) if not isinstance(part, Node)]


def ops_in(rule: Rule) -> Iterator[Op]:
    """Parents first, without the constants, which every primitive set has."""
    return (part.op for part in walk(rule) if isinstance(part, Node) and part.op not in (TRUE, FALSE))


def as_text(rule: Rule) -> dict[str, Any]:
    """A rule under the keys that a rule file uses."""
    if rule.op == COMMITTEE:
        return {"rules": list(map(str, rule.args))}
    return dict(zip(rule.op.labels, map(str, rule.args))) or {"rule": str(rule)}


def _bracketed(expression: Expression, *ops: Op) -> str:
    return f"({expression})" if isinstance(expression, Node) and expression.op in ops else str(expression)
