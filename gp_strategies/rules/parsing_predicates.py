"""Reading the predicates of a rule or a pool, and the values in them."""

import ast
import inspect
import math
from functools import cache

from gp_strategies.config import MAX_PERIOD
from gp_strategies.errors import InputError, unknown
from gp_strategies.features.indicators import INDICATORS, Definition
from gp_strategies.features.predicates import (
    CROSSINGS,
    LEVELS,
    Comparison,
    Crossing,
    LevelPredicate,
    Predicate,
)
from gp_strategies.features.values import (
    Arithmetic,
    Column,
    Indicator,
    Lag,
    OnInput,
    Operand,
    Rank,
    Value,
    parts_of,
)
from gp_strategies.rules.syntax import Misfit

MAX_VALUE_DEPTH = 30
MAX_VALUE_PARTS = 100
COMPARISONS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.GtE: ">=", ast.Gt: ">"}
OPERATIONS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
RANKS = ("RANK", "PERCENTILE")
_builtin_signature = cache(inspect.signature)


def is_predicate(part: ast.expr) -> bool:
    """Whether the text asks a question, well or badly, where other text gives a value."""
    match part:
        case ast.Call(ast.Name(name)):
            return name.upper().startswith("CROSSES_")
    return isinstance(part, ast.Compare)


def read_predicate(part: ast.expr, runnable: bool = True) -> Predicate:
    match part:
        case ast.Compare(left, [ast.Is()], [ast.Name(name) as level]):
            levels = [known.lower() for known in LEVELS]
            if name.lower() not in levels:
                raise Misfit(level, unknown("level", name, LEVELS))
            return LevelPredicate(read_value(left, runnable), levels.index(name.lower()))
        case ast.Compare(left, [sign], [right]) if type(sign) in COMPARISONS:
            return Comparison(_operand(left, runnable), COMPARISONS[type(sign)], _operand(right, runnable))
        case ast.Compare():
            raise Misfit(part, "a predicate has one of <, <=, ==, >= and >, or `is` and a level.")
        case ast.Call(ast.Name(name), args, keywords) if is_predicate(part):
            signs = {word: sign for sign, word in CROSSINGS.items()}
            if name.upper() not in signs:
                raise Misfit(part, unknown("crossing", name, signs))
            if len(args) != 2 or keywords:
                raise Misfit(part, f"write it as {name.upper()}(a, b), with two values.")
            return Crossing(_operand(args[0], runnable), signs[name.upper()], _operand(args[1], runnable))
    raise Misfit(part, "expected a predicate, such as RSI(14) < 30 or ATR(14) is High.")


def read_value(part: ast.expr, runnable: bool = True, depth: int = 0) -> Value:
    value = _operand(part, runnable, depth)
    if not isinstance(value, Value):
        raise Misfit(part, "expected an indicator, such as Close or RSI(14), and not a number.")
    return value


def _operand(part: ast.expr, runnable: bool, depth: int = 0) -> Operand:
    if depth > MAX_VALUE_DEPTH:
        raise Misfit(part, f"the value is deeper than the limit of {MAX_VALUE_DEPTH}.")
    below = depth + 1
    match part:
        case ast.Constant() | ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant()):
            return _number(part)
        case ast.UnaryOp(ast.UAdd(), inner):
            return _operand(inner, runnable, below)
        case ast.UnaryOp(ast.USub(), inner):
            value: Value = Arithmetic(-1.0, "*", _operand(inner, runnable, below))
        case ast.BinOp(left, sign, right):
            if type(sign) not in OPERATIONS:
                raise Misfit(part, "values take only +, -, * and /.")
            sides = _operand(left, runnable, below), _operand(right, runnable, below)
            value = Arithmetic(sides[0], OPERATIONS[type(sign)], sides[1])
        case ast.Subscript(inner, bars):
            value = read_value(inner, runnable, below)
            value = Lag(value, lag) if (lag := _lag(bars)) else value
        case ast.Call(ast.Name(name), args, []) if name.upper() in RANKS:
            if len(args) != 1:
                raise Misfit(part, f"write it as {name.upper()}(x), with one value.")
            value = Rank(read_value(args[0], runnable, below), name.upper() == "PERCENTILE")
        case ast.Name(name):
            value = _named(part, name, [], runnable)
        case ast.Call(ast.Name(name), args, []):
            value = _named(part, name, args, runnable)
        case ast.Attribute(ast.Name(source), name):
            value = OnInput(source.upper(), _named(part, name, [], runnable))
        case ast.Call(ast.Attribute(ast.Name(source), name), args, []):
            value = OnInput(source.upper(), _named(part, name, args, runnable))
        case _:
            raise Misfit(part, "expected a value, such as Close, RSI(14) or VIX.Close.")
    if len(list(parts_of(value))) > MAX_VALUE_PARTS:
        raise Misfit(part, f"the value has more than the limit of {MAX_VALUE_PARTS} parts.")
    return value


def _named(part: ast.expr, name: str, args: list[ast.expr], runnable: bool) -> Indicator | Column:
    match name.upper(), args:
        case "COLUMN", [ast.Constant(str(header))] if header.strip() and header.isprintable():
            return Column(" ".join(header.split()))
        case "COLUMN", _:
            raise Misfit(part, 'write it as COLUMN("name"), with the name in quotes.')
        case "RANK" | "PERCENTILE", _:
            raise Misfit(part, f"write it as {name.upper()}(x), and not on an input.")
    given = [_number(arg) for arg in args]
    parameters = tuple(int(n) if n.is_integer() else n for n in given)
    if not runnable:
        return Indicator(name, parameters)
    try:
        name, formula = INDICATORS.find(name)
    except InputError as error:
        raise Misfit(part, error) from None
    signature = (
        _builtin_signature(formula.formula) if isinstance(formula, Definition) else inspect.signature(formula)
    )
    try:
        signature.bind(None, *given)
    except TypeError:
        raise Misfit(part, f"write it as {name}({', '.join(list(signature.parameters)[1:])}).") from None
    if isinstance(formula, Definition) and not all(n.is_integer() and 1 <= n <= MAX_PERIOD for n in given):
        raise Misfit(part, f"a period is a whole number from 1 to {MAX_PERIOD:,}.")
    return Indicator(name, parameters)


def _lag(part: ast.expr) -> int:
    bars = _number(part)
    if bars < 0:
        raise Misfit(part, "a negative lag would look into the future. X[1] is X one bar ago.")
    if not bars.is_integer() or bars > MAX_PERIOD:
        raise Misfit(part, f"a lag is a whole number from 0 to {MAX_PERIOD:,}.")
    return int(bars)


def _number(part: ast.expr) -> float:
    sign = 1
    if isinstance(part, ast.UnaryOp) and isinstance(part.op, ast.USub | ast.UAdd):
        sign, part = -1 if isinstance(part.op, ast.USub) else 1, part.operand
    match part:
        case ast.Constant(int(value) | float(value)) if abs(value) < math.ldexp(1, 1000):
            return float(sign * value)
        case ast.List():
            raise Misfit(part, "expected a finite number. A list is for `check`, or for search.pool.")
    raise Misfit(part, "expected a finite number.")
