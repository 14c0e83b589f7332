"""Reading rule text. It is parsed with `ast` and never evaluated."""

import ast
import inspect
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from gp_strategies.config import MAX_PERIOD
from gp_strategies.errors import InputError, unknown
from gp_strategies.features.indicators import INDICATORS, Definition
from gp_strategies.features.indicators.computing import refuse_slow
from gp_strategies.features.predicates import (
    LEVELS,
    Comparison,
    Indicator,
    LevelPredicate,
    Operand,
    Predicate,
)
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

MAX_CHARACTERS = 100_000
ACTIONS = {op.word.lower(): op for op in nodes.LEAVES}
RULE_KEYS = ("rule", *nodes.PAIR.labels)
KEYWORDS = re.compile(r"\b(if|else|and|or|not|is|true|false)\b", re.IGNORECASE | re.ASCII)


class Misfit(Exception):
    """A part of the text that is Python, but not the rule language."""

    def __init__(self, part: ast.expr, cause: object) -> None:
        self.part, self.cause = part, cause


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


@contextmanager
def syntax_tree(text: str, name: str) -> Iterator[ast.expr]:
    """The text's syntax tree. A Misfit inside the block becomes an error that gives its place."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The {name} is over the limit of {MAX_CHARACTERS:,} characters.")
    line = KEYWORDS.sub(lambda word: word[0].lower(), " ".join(text.split()))

    def refusal(column: int, cause: object) -> InputError:
        return InputError(
            f"In the {name}, at character {column + 1} ({line[column : column + 40]!r}): {cause}"
        )

    if "#" in line:
        raise refusal(line.index("#"), "a rule can't hold a comment.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(line, mode="eval").body
    except SyntaxError as error:
        raise refusal(max((error.offset or 1) - 1, 0), f"{error.msg}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise refusal(0, "it is nested too deeply, or is not plain text.") from None
    try:
        yield tree
    except Misfit as misfit:
        raise refusal(misfit.part.col_offset, misfit.cause) from None


def read_predicate(part: ast.expr, runnable: bool = True) -> Predicate:
    match part:
        case ast.Compare(left, [ast.Is()], [ast.Name(name) as level]):
            levels = [known.lower() for known in LEVELS]
            if name.lower() not in levels:
                raise Misfit(level, unknown("level", name, LEVELS))
            return LevelPredicate(read_indicator(left, runnable), levels.index(name.lower()))
        case ast.Compare(left, [ast.Lt() | ast.Gt() as sign], [right]):
            operands = _operand(left, runnable), _operand(right, runnable)
            return Comparison(operands[0], "<" if isinstance(sign, ast.Lt) else ">", operands[1])
        case ast.Compare():
            raise Misfit(part, "a predicate has one <, one > or `is` and a level.")
    raise Misfit(part, "expected a predicate, such as RSI(14) < 30 or ATR(14) is High.")


def read_indicator(part: ast.expr, runnable: bool = True) -> Indicator:
    match part:
        case ast.Name(name):
            given = []
        case ast.Call(ast.Name(name), args, []):
            given = [_number(arg) for arg in args]
        case _:
            raise Misfit(part, "expected an indicator, such as Close or RSI(14).")
    parameters = tuple(int(n) if n.is_integer() else n for n in given)
    if not runnable:
        return Indicator(name, parameters)
    try:
        name, formula = INDICATORS.find(name)
    except InputError as error:
        raise Misfit(part, error) from None
    signature = inspect.signature(formula.formula if isinstance(formula, Definition) else formula)
    try:
        signature.bind(None, *given)
    except TypeError:
        raise Misfit(part, f"write it as {name}({', '.join(list(signature.parameters)[1:])}).") from None
    if isinstance(formula, Definition) and not all(n.is_integer() and 1 <= n <= MAX_PERIOD for n in given):
        raise Misfit(part, f"a period is a whole number from 1 to {MAX_PERIOD:,}.")
    return Indicator(name, parameters)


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
    """An indicator's arguments are numbers, and a primitive's are not."""
    return not isinstance(part.operand if isinstance(part, ast.UnaryOp) else part, ast.Constant)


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


def _operand(part: ast.expr, runnable: bool) -> Operand:
    return _number(part) if isinstance(part, ast.Constant | ast.UnaryOp) else read_indicator(part, runnable)


def _number(part: ast.expr) -> float:
    sign = 1
    if isinstance(part, ast.UnaryOp) and isinstance(part.op, ast.USub | ast.UAdd):
        sign, part = -1 if isinstance(part.op, ast.USub) else 1, part.operand
    match part:
        case ast.Constant(int(value) | float(value)) if abs(value) < math.ldexp(1, 1000):
            return float(sign * value)
    raise Misfit(part, "expected a finite number.")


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
