"""Reading a rule: its decisions and conditions."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gp_strategies.config import Exits, parse_assignment
from gp_strategies.errors import InputError, unknown
from gp_strategies.features.indicators.computing import refuse_slow
from gp_strategies.rules import nodes
from gp_strategies.rules.language import (
    MAX_DEPTH,
    MAX_NODES,
    Expression,
    Node,
    Rule,
    committee,
    node,
    predicates_in,
    walk,
)
from gp_strategies.rules.parsing_predicates import read_predicate
from gp_strategies.rules.syntax import MAX_CHARACTERS, Misfit, syntax_tree

ACTIONS = {op.word.lower(): op for op in nodes.LEAVES}
RULE_KEYS = ("rule", "rules", *nodes.BOTH_PAIRS.labels)
LABEL = re.compile(rf"(?:^|;)\s*({'|'.join(nodes.BOTH_PAIRS.labels)})\s*:", re.IGNORECASE)
EXIT_LABEL = re.compile(rf";\s*({'|'.join(Exits.model_fields)})\s*:", re.IGNORECASE)
MEMBER = re.compile(r"""(?:[^|"']|"[^"]*"|'[^']*'|["'])+""")  # up to a | that is not in a column's name
MAX_MEMBERS = 100


def parse_rule(text: str, runnable: bool = True) -> Rule:
    """A rule that is only to be shown need not be `runnable`: it may name indicators that aren't loaded."""
    return _committee(member_texts(text), runnable)


def exits_apart(text: str) -> tuple[str, dict[str, Any]]:
    """A rule's text, and the exits that follow it on its line, unchecked."""
    rule, *parts = EXIT_LABEL.split(text)
    names, values = (
        [name.lower() for name in parts[::2]],
        [one.replace("True", "true") for one in parts[1::2]],
    )
    if len(set(names)) < len(names):
        raise InputError("The rule gives one of its exits twice.")
    return rule, dict(parse_assignment(f"{name}={value}") for name, value in zip(names, values))


def member_texts(text: str) -> list[str]:
    return MEMBER.findall(text) or [text]


def from_text(table: Mapping[str, Any], runnable: bool = True) -> Rule:
    """A rule from the keys that a rule file uses."""
    given = {key: table[key] for key in RULE_KEYS if table.get(key) is not None}
    if (
        list(given) == ["rules"]
        and isinstance(members := given["rules"], list)
        and members
        and _are_texts(members)
    ):
        return _committee(members, runnable)
    if list(given) == ["rule"] and _are_texts(given.values()):
        return parse_rule(given["rule"], runnable)
    return _within_limit(_pair(given, runnable))


def _are_texts(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _committee(texts: Sequence[str], runnable: bool) -> Rule:
    if len(texts) > MAX_MEMBERS or (len(texts) > 1 and sum(map(len, texts)) + len(texts) > MAX_CHARACTERS):
        raise InputError(f"A committee is limited to {MAX_MEMBERS} rules and {MAX_CHARACTERS:,} characters.")
    return _within_limit(committee([_member(text, runnable) for text in texts]))


def _member(text: str, runnable: bool) -> Rule:
    if LABEL.match(text.lstrip()):
        parts = LABEL.split(text)
        if len(set(labels := [label.lower() for label in parts[1::2]])) == len(labels):
            return _pair(dict(zip(labels, parts[2::2])), runnable)
    with syntax_tree(text, "rule") as tree:
        return _decision(tree, 0, runnable)


def _pair(texts: Mapping[str, Any], runnable: bool) -> Rule:
    op = next((op for op in nodes.PAIRS if set(op.labels) == set(texts)), None)
    if op is None or not _are_texts(texts.values()):
        raise InputError(
            "Give either `rule`, a list of `rules`, or both `buy` and `sell`, as quoted text. "
            "`short` and `cover` may stand beside those two, or in their place."
        )
    sides = []
    for label in op.labels:
        with syntax_tree(texts[label], f"{label} rule") as tree:
            sides.append(_condition(tree, 0, runnable))
    return Node(op, tuple(sides))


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
    raise Misfit(
        part, "expected LONG, SHORT, FLAT, CLOSE_LONG, CLOSE_SHORT, HOLD, or `A if CONDITION else B`."
    )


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
