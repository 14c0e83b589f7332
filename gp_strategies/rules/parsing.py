"""Reading a rule: its decisions and conditions."""

import ast
import re
from collections.abc import Mapping

from gp_strategies.errors import InputError, unknown
from gp_strategies.features.indicators.computing import refuse_slow
from gp_strategies.rules import nodes
from gp_strategies.rules.language import (
    MAX_DEPTH,
    MAX_NODES,
    Expression,
    Node,
    Rule,
    node,
    predicates_in,
    walk,
)
from gp_strategies.rules.parsing_predicates import read_predicate
from gp_strategies.rules.syntax import Misfit, syntax_tree

ACTIONS = {op.word.lower(): op for op in nodes.LEAVES}
RULE_KEYS = ("rule", *nodes.PAIR.labels)


def parse_rule(text: str, runnable: bool = True) -> Rule:
    """A rule that is only to be shown need not be `runnable`: it may name indicators that aren't loaded."""
    if pair := re.fullmatch(r"\s*buy:([^;]*);\s*sell:(.*)", text, re.DOTALL):
        return parse_pair(pair[1], pair[2], runnable)
    with syntax_tree(text, "rule") as tree:
        return _within_limit(_decision(tree, 0, runnable))


def parse_pair(buy: str, sell: str, runnable: bool = True) -> Rule:
    sides = []
    for name, text in (("buy rule", buy), ("sell rule", sell)):
        with syntax_tree(text, name) as tree:
            sides.append(_condition(tree, 0, runnable))
    return _within_limit(Node(nodes.PAIR, tuple(sides)))


def from_text(table: Mapping[str, object], runnable: bool = True) -> Rule:
    """A rule from the keys that a rule file uses."""
    match [table.get(key) for key in RULE_KEYS]:
        case str(text), None, None:
            return parse_rule(text, runnable)
        case None, str(buy), str(sell):
            return parse_pair(buy, sell, runnable)
    raise InputError("Give either `rule`, or both `buy` and `sell`, as quoted text.")


def _decision(part: ast.expr, depth: int, runnable: bool) -> Node:
    match part:
        case ast.IfExp(condition, yes, no):
            below = _deeper(part, depth)
            predicate = _condition(condition, below, runnable)
            return Node(
                nodes.IF, (predicate, _decision(yes, below, runnable), _decision(no, below, runnable))
            )
        case ast.Name(name) if name.lower() in ACTIONS:
            return Node(ACTIONS[name.lower()])
        case ast.Name(name):
            raise Misfit(part, unknown("action", name, map(str.upper, ACTIONS)))
    raise Misfit(part, "expected LONG, CLOSE_LONG, HOLD, or `A if TEST else B`.")


def _condition(part: ast.expr, depth: int, runnable: bool) -> Expression:
    match part:
        case ast.BoolOp(operator, args):
            op = nodes.AND if isinstance(operator, ast.And) else nodes.OR
        case ast.UnaryOp(ast.Not(), arg):
            op, args = nodes.NOT, [arg]
        case ast.Call(ast.Name(name), args, []) if any(map(_is_condition, args)):
            op = _gate(part, name, len(args), runnable)
        case ast.Name("true" | "false" as name):
            return Node(nodes.TRUE if name == "true" else nodes.FALSE)
        case _:
            return read_predicate(part, runnable)
    return node(op, [_condition(arg, _deeper(part, depth), runnable) for arg in args])


def _is_condition(part: ast.expr) -> bool:
    """A primitive's arguments are conditions, where those of an indicator or a crossing are values."""
    match part:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.Name("true" | "false"):
            return True
        case ast.Call(ast.Name(name), args):
            return name.upper().startswith("CROSSES_") or any(map(_is_condition, args))
    return False


def _gate(part: ast.expr, name: str, arguments: int, runnable: bool) -> nodes.Op:
    try:
        gate = nodes.gate_named(name)
    except InputError as error:
        if runnable:
            raise Misfit(part, error) from None
        return nodes.Op(name, None, (nodes.Condition,) * arguments, nodes.Condition, name)
    if arguments != len(gate.args):
        raise Misfit(part, f"{gate.word} takes {len(gate.args)} conditions.")
    return gate


def _deeper(part: ast.expr, depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise Misfit(part, f"the rule is deeper than the limit of {MAX_DEPTH}.")
    return depth + 1


def _within_limit(rule: Rule) -> Rule:
    if sum(1 for _ in walk(rule)) > MAX_NODES:
        raise InputError(f"The rule has more than the limit of {MAX_NODES:,} nodes.")
    refuse_slow(
        (indicator for predicate in predicates_in(rule) for indicator in predicate.indicators), "the rule"
    )
    return rule
