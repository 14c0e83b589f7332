"""Values and predicates in plain English."""

import calendar

from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.predicates import Crossing, LevelPredicate, Predicate
from gp_strategies.features.values import Arithmetic, Column, Indicator, Lag, OnInput, Operand, Rank

FIFTHS = ("bottom", "second-lowest", "middle", "second-highest", "top")
ORDERS = {"<": "below", "<=": "at most", "==": "equal to", ">=": "at least", ">": "above"}
OPERATIONS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
NAMED_NUMBERS: dict[Operand, dict[Operand, str]] = {
    Indicator("WEEKDAY"): {day + 1: f"a {name}" for day, name in enumerate(calendar.day_name)},
    Indicator("MONTH"): {month: calendar.month_name[month] for month in range(1, 13)},
}


def predicate_clause(predicate: Predicate, negated: bool = False) -> str:
    verb = "is not" if negated else "is"
    if isinstance(predicate, LevelPredicate):
        return f"{noun(predicate.value)} {verb} in the {FIFTHS[predicate.level]} fifth of its recent range"
    if isinstance(predicate, Crossing):
        verb = "does not cross" if negated else "crosses"
    elif predicate.sign == "==" and (name := NAMED_NUMBERS.get(predicate.left, {}).get(predicate.right)):
        return f"it {verb} {name}"
    return f"{noun(predicate.left)} {verb} {ORDERS[predicate.sign]} {noun(predicate.right)}"


def noun(operand: Operand) -> str:
    match operand:
        case Indicator(name, parameters) if name in BUILTIN:
            return BUILTIN[name].words.format_map(dict(zip(BUILTIN[name].periods, parameters)))
        case Indicator():
            return str(operand)
        case Column(name):
            return f'the column "{name}"'
        case OnInput(name, value):
            return f"{name}'s {noun(value).removeprefix('the ')}"
        case Lag(value, bars):
            return f"{_inner(value)} of {'the bar before' if bars == 1 else f'{bars:,} bars ago'}"
        case Arithmetic(left, sign, right):
            return f"{_inner(left)} {OPERATIONS[sign]} {_inner(right)}"
        case Rank(value, as_percentile):
            place = "percentile (100 is the top)" if as_percentile else "rank (1 is the highest)"
            return f"the symbol's {place} by {_inner(value)}"
    return f"{operand:,.15g}"


def _inner(operand: Operand) -> str:
    return f"({noun(operand)})" if isinstance(operand, Arithmetic | Rank) else noun(operand)
