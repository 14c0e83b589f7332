"""The strategies next to one: with a number a step away, or without a predicate or an exit."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from gp_strategies.config import Exits
from gp_strategies.errors import InputError
from gp_strategies.features.predicates import LEVELS, LevelPredicate, Predicate
from gp_strategies.features.values import Value, written
from gp_strategies.rules.language import Expression, Node, Rule, predicates_in
from gp_strategies.rules.nodes import FALSE, TRUE
from gp_strategies.rules.parsing_predicates import read_predicate
from gp_strategies.rules.strategy import Strategy
from gp_strategies.rules.syntax import syntax_tree

STEP = 0.2  # of a period or a factor, or of the standard deviation of what a threshold is held against
# A column's name, a lag and a digit in a name are matched only so as to be passed over.
NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|\[\d+\]|[^\W\d]\w*|(\d+(?:\.\d+)?(?:e[-+]\d+)?)')

Sample = Callable[[Value], np.ndarray]  # a value's readings, which size the step of its threshold


@dataclass(frozen=True)
class Step:
    strategy: Strategy
    moved: str  # the predicate or exit, with the number that moved in braces
    direction: int
    to: str


def steps_from(strategy: Strategy, sample: Sample | None) -> Iterator[Step]:
    """Without a `sample`, thresholds stay where they are."""
    for predicate in dict.fromkeys(predicates_in(strategy.rule)):
        for direction in (-1, 1):
            for moved, to, text in _moves(predicate, direction, sample):
                with suppress(InputError), syntax_tree(text, "rule") as tree:  # such as a period of 0
                    rule = _with(strategy.rule, predicate, read_predicate(tree))
                    yield Step(replace(strategy, rule=rule), moved, direction, to)
    for name, value in strategy.exits.items():
        for direction in (-1, 1):
            for moved, to, text in _each_number_moved(str(value), direction):
                with suppress(ValueError):
                    exits = Exits(**strategy.exits | {name: int(text) if name == "bars" else text})
                    yield Step(with_exits(strategy, exits), f"{name}: {moved}", direction, to)


def without_each(strategy: Strategy) -> Iterator[tuple[str, list[Strategy]]]:
    """Each predicate and exit, and the ways to do without it: a predicate may be always true, or never."""
    for predicate in dict.fromkeys(predicates_in(strategy.rule)):
        rules = [_with(strategy.rule, predicate, Node(constant)) for constant in (TRUE, FALSE)]
        yield str(predicate), [replace(strategy, rule=rule) for rule in rules]
    for name, value in strategy.exits.items():
        others = {key: kept for key, kept in strategy.exits.items() if key != name}
        yield f"{name}: {value}", [with_exits(strategy, Exits(**others))]


def with_exits(strategy: Strategy, exits: Exits) -> Strategy:
    return replace(strategy, scored_with=strategy.scored_with | {"exits": exits.given})


def _moves(predicate: Predicate, direction: int, sample: Sample | None) -> Iterator[tuple[str, str, str]]:
    """What moved, its new value, and the predicate's new text."""
    if isinstance(predicate, LevelPredicate):
        yield from _each_number_moved(str(predicate), direction)
        if 0 <= (level := predicate.level + direction) < len(LEVELS):
            moved = f"{predicate.value} is {{{LEVELS[predicate.level]}}}"
            yield moved, LEVELS[level], str(replace(predicate, level=level))
        return
    for side, (own, other) in enumerate([predicate.operands, predicate.operands[::-1]]):
        before, after = predicate.around(side)
        if isinstance(own, Value):
            moves = list(_each_number_moved(str(own), direction))
        elif sample and isinstance(other, Value):
            moves = [
                (f"{{{written(own)}}}", to, to) for to in _threshold_moved(own, direction, sample(other))
            ]
        else:
            moves = []
        yield from ((before + moved + after, to, before + new + after) for moved, to, new in moves)


def _each_number_moved(text: str, direction: int) -> Iterator[tuple[str, str, str]]:
    for found in NUMBER.finditer(text):
        if found[1]:
            number, before, after = Decimal(found[1]), text[: found.start()], text[found.end() :]
            # A whole number in a call is a period, and so is one that stands alone, as an exit's bars do.
            is_period = found[1].isdigit() and after.lstrip()[:1] in (")", ",", "")
            step = max(round(STEP * int(number)), 1) if is_period else _one_digit(STEP * float(number))
            to = written(float(number + direction * step))
            yield f"{before}{{{found[1]}}}{after}", to, before + to + after


def _threshold_moved(threshold: float, direction: int, readings: np.ndarray) -> list[str]:
    """Nothing, if the step would leave the readings' range."""
    if not len(readings := readings[np.isfinite(readings)]):
        return []
    least = Decimal(1 if np.array_equal(readings, readings.round()) else 0)
    moved = float(Decimal(repr(threshold)) + direction * max(_one_digit(STEP * readings.std()), least))
    return [written(moved)] if readings.min() <= moved <= readings.max() else []


def _one_digit(number: float) -> Decimal:
    return Decimal(f"{number:.0e}")


def _with(rule: Rule, old: Predicate, new: Expression) -> Rule:
    args = (
        _with(arg, old, new) if isinstance(arg, Node) else new if arg == old else arg for arg in rule.args
    )
    return Node(rule.op, tuple(args))
