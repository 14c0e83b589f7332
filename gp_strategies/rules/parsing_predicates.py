"""Reading the predicates of a rule or a pool."""

import ast
import inspect
import math

from gp_strategies.config import MAX_PERIOD
from gp_strategies.errors import InputError, unknown
from gp_strategies.features.indicators import INDICATORS, Definition
from gp_strategies.features.predicates import (
    LEVELS,
    Comparison,
    Indicator,
    LevelPredicate,
    Operand,
    Predicate,
)
from gp_strategies.rules.syntax import Misfit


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
