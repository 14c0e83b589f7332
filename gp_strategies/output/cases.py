"""A rule as a list in which the first match counts, which is how words and code state it."""

from collections.abc import Iterator, Sequence

from gp_strategies.rules import nodes
from gp_strategies.rules.language import Expression, Node, node


def cases(part: Expression, given: tuple[Expression, ...] = ()) -> Iterator[tuple[Expression, nodes.Op]]:
    """Each leaf of a decision tree, after what must be true to reach it. The last case is always true."""
    assert isinstance(part, Node)
    if part.op == nodes.IF:
        condition, yes, no = part.args
        yield from cases(yes, (*given, condition))
        yield from cases(no, given)
    elif len(given) > 1:
        yield node(nodes.AND, given), part.op
    else:
        yield given[0] if given else Node(nodes.TRUE), part.op


def true_cases(gate: nodes.Op) -> Iterator[tuple[Sequence[bool], int]]:
    """From a gate's truth table: the arguments for which it is not false or keep, and its value there."""
    for case, value in enumerate(gate.truth_table):
        if value:
            yield [bool(case >> number & 1) for number in range(len(gate.args))], value
