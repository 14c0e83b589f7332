"""What the exported programs share: a rule's variables, conditions and heading."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gp_strategies.config import Distance
from gp_strategies.errors import InputError
from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.indicators.computing import tolerance
from gp_strategies.features.predicates import LEVELS, Crossing, LevelPredicate, Predicate
from gp_strategies.features.values import Arithmetic, Column, Indicator, Lag, OnInput, Operand, Rank, Value
from gp_strategies.output.cases import cases, true_cases
from gp_strategies.output.export.origin import exit_notes, origin
from gp_strategies.rules import nodes
from gp_strategies.rules.language import CHAINED, Expression, Node, Rule, as_text, members_of, predicates_in
from gp_strategies.rules.strategy import Strategy
from gp_strategies.trading.desk import VOLATILITY, band_of, is_resized

Kind = TypeVar("Kind", bound=Operand)


@dataclass(frozen=True)
class Level:
    value: Value


@dataclass(frozen=True)
class Member:
    """One rule of a committee, or a lone rule."""

    conditions: dict[str, str]  # a pair's, by the name of their variable
    cases: list[tuple[str, str]]  # conditions and their words: the first that is true counts, as the last is


class Program:
    """In `spelling`, AND and OR stand between their arguments, and the others are templates."""

    def __init__(self, saved: Strategy, language: str, spelling: Mapping[nodes.Op, str]) -> None:
        self.settings, self.language, self._spelling = saved.settings, language, spelling
        _refuse_users_indicators(saved, language)
        self.variables: dict[Value | Level, str] = {}  # each after those that it is made of
        self.needed: dict[str, None] = {}  # the variables that must be defined before the rule decides
        # What stands in for no rule found is only a yardstick, and must not be traded.
        rules = members_of(saved.rule) if saved.origin.found_rule else [Node(nodes.HOLD)]
        self.suffixes = [f"_{number}" for number in range(1, len(rules) + 1)] if len(rules) > 1 else [""]
        self.members = [self._member(rule, suffix) for rule, suffix in zip(rules, self.suffixes)]
        self.volatility = self._need(VOLATILITY) if self.settings.sizing.volatility else None
        # Each exit's size, and the variable of the ATR that it multiplies.
        self.limits = {name: self._limit(value) for name, value in self.settings.exits.given.items()}

    @property
    def band(self) -> float:
        return band_of(self.settings.sizing)

    @property
    def resizes(self) -> bool:
        """Whether a position is kept near its wanted size even on a lone symbol."""
        return is_resized(self.settings.sizing, symbols=1, members=len(self.members))

    @property
    def words(self) -> list[nodes.Op]:
        said = {word for member in self.members for _, word in member.cases}
        return [leaf for leaf in nodes.LEAVES if leaf.word in said]

    @property
    def borrows(self) -> bool:
        """Whether it can be short, or hold more than its equity."""
        sizing = self.settings.sizing
        return nodes.SHORT in self.words or (sizing.leverage > 1 and bool(self.volatility or sizing.size > 1))

    def name(self, operand: Operand | Level) -> str:
        """A number as it is written, or a value's variable."""
        if not isinstance(operand, Value | Level):
            return repr(float(operand))
        if operand not in self.variables:
            name = self._new_name(operand)
            self.variables[operand] = name or f"value_{len(self.variables) + 1}"
        return self.variables[operand]

    def refuse(self, *parts: str) -> None:
        """Those that the language can't express, if there are any."""
        if parts:
            raise InputError(
                f"The export to {self.language} can't express {', '.join(dict.fromkeys(parts))}. "
                "Export the rule to python instead."
            )

    def beyond_one_chart(self) -> Iterator[str]:
        """The parts that need more than one symbol's prices."""
        for value in self.variables:
            if isinstance(value, Column | OnInput):
                yield str(value)
            elif isinstance(value, Rank):
                yield "PERCENTILE" if value.as_percentile else "RANK"
        if self.settings.sizing.together:
            yield "a portfolio (sizing.together)"

    def _new_name(self, value: Value | Level) -> str | None:
        match value:
            case Indicator(name, periods):
                return "_".join([name.lower(), *map(str, periods or ["value"])])
            case Level(inner):
                return f"{self.name(inner)}_level"
            case Lag(inner, bars):
                return f"{self.name(inner)}_lag_{bars}"
            case Rank(inner, as_percentile):
                return f"{self.name(inner)}_{'percentile' if as_percentile else 'rank'}"
            case Arithmetic(left, _, right):
                self.name(left)
                self.name(right)
        return None

    def _need(self, operand: Operand | Level) -> str:
        name = self.name(operand)
        if isinstance(operand, Value | Level):
            self.needed[name] = None
        return name

    def _limit(self, value: str | int) -> tuple[float, str | None]:
        if not isinstance(value, str):
            return int(value), None
        multiple, period = Distance.parse(value)
        return multiple, self._need(Indicator("ATR", (period,))) if period else None

    def _member(self, rule: Rule, suffix: str) -> Member:
        if not rule.op.labels:
            return Member({}, [(self._code(condition), action.word) for condition, action in cases(rule)])
        names = [f"to_{label}{suffix}" for label in rule.op.labels]
        words = {leaf.meaning: leaf.word for leaf in nodes.LEAVES}
        decided = [(self._all(names, case), words[value]) for case, value in true_cases(rule.op)]
        return Member(
            dict(zip(names, map(self._code, rule.args))),
            [*decided, (self._spelling[nodes.TRUE], nodes.HOLD.word)],
        )

    def _all(self, conditions: Sequence[str], case: Sequence[bool]) -> str:
        negated = self._spelling[nodes.NOT].format
        return self._spelling[nodes.AND].join(
            code if is_true else negated(code) for code, is_true in zip(conditions, case)
        )

    def _code(self, part: Expression, bracketed: bool = False) -> str:
        if not isinstance(part, Node):
            code = self._predicate(part)
            if not isinstance(part, LevelPredicate | Crossing) and part.sign in ("<", ">"):
                return code
        elif not part.args:
            return self._spelling[part.op]
        else:
            args = [self._code(arg, bracketed=True) for arg in part.args]
            if spelling := self._spelling.get(part.op):
                code = spelling.join(args) if part.op in CHAINED else spelling.format(*args)
            else:  # a user's primitive, from its truth table
                terms = [f"({self._all(args, case)})" for case, _ in true_cases(part.op)]
                code = self._spelling[nodes.OR].join(terms) or self._spelling[nodes.FALSE]
        return f"({code})" if bracketed else code

    def _predicate(self, part: Predicate) -> str:
        if isinstance(part, LevelPredicate):
            return f"{self._need(Level(_on_own_bars(_lowered(part.value))))} == {LEVELS[part.level]}"
        left, right = map(_lowered, part.operands)
        high, low = (right, left) if part.sign in ("<", ">=") else (left, right)

        def above(one: Operand, other: Operand) -> str:
            return f"above({self._need(one)}, {self._need(other)}, {tolerance_code(*part.operands)})"

        if isinstance(part, Crossing):
            if not part.values:  # it too waits for a bar before
                self._need(Lag(Indicator("Close"), 1))
            now = _on_own_bars(high), _on_own_bars(low)
            before = (Lag(side, 1) if isinstance(side, Value) else side for side in now)
            return self._all([above(*now), above(*before)], [True, False])
        if part.sign == "==":
            return self._all([above(high, low), above(low, high)], [False, False])
        return self._all([above(high, low)], [part.sign in ("<", ">")])


def _lowered(operand: Kind) -> Kind | Value:
    """With whatever is lagged taken from the symbol's own bars."""
    match operand:
        case Lag(value, bars):
            return Lag(_on_own_bars(_lowered(value)), bars)
        case Rank(value, as_percentile):
            return Rank(_lowered(value), as_percentile)
        case Arithmetic(left, sign, right):
            return Arithmetic(_lowered(left), sign, _lowered(right))
    return operand


def _on_own_bars(operand: Kind) -> Kind | Value:
    """A rank moves even while its symbol has no bar. A lag of 0 holds it still."""
    match operand:
        case Rank():
            return Lag(operand, 0)
        case Arithmetic(left, sign, right):
            return Arithmetic(_on_own_bars(left), sign, _on_own_bars(right))
    return operand


def _refuse_users_indicators(saved: Strategy, language: str) -> None:
    used = [indicator.name for predicate in predicates_in(saved.rule) for indicator in predicate.indicators]
    if own := dict.fromkeys(name for name in used if name not in BUILTIN):
        raise InputError(
            f"Only built-in indicators can be exported to {language}, and the rule uses your own "
            f"{', '.join(own)}. It can still be drawn, as dot or svg."
        )


def tolerance_code(*operands: Operand) -> str:
    """The last two arguments of `above`, of a level and of a rank."""
    return ", ".join(map(repr, tolerance(*operands)))


def heading(saved: Strategy, comment: str) -> str:
    """Comment lines. Users' text is never wrapped, so that it can't start a line and pass for a directive."""
    texts = as_text(saved.rule)
    labelled = [("rule", text) for text in texts["rules"]] if "rules" in texts else texts.items()
    rule = [
        line
        for key, text in labelled
        for line in textwrap.wrap(f"{key}: {text}", 100, subsequent_indent="    ", break_long_words=False)
    ]
    if not saved.origin.found_rule:
        rule = ["This program never enters a position."]
    lines = [*origin(saved), *rule, *exit_notes(saved), f"Prices: {_prices(saved)}."]
    return "\n".join(f"{comment} {line}" for line in lines)


def _prices(saved: Strategy) -> str:
    adjusted = saved.record.get("adjusted")
    if adjusted is True:
        return "adjusted for splits or dividends"
    if adjusted is False or not (saved.settings.data.adjust or saved.settings.data.splits):
        return "taken as they were"
    return "the rule file doesn't say whether they were adjusted"
