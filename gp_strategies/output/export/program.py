"""What the Python and Pine exports share: a rule's variables, conditions and heading."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gp_strategies.errors import InputError
from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.indicators.computing import tolerance
from gp_strategies.features.predicates import LEVELS, Comparison, LevelPredicate
from gp_strategies.features.values import Indicator, Operand, Value
from gp_strategies.output.cases import cases, true_cases
from gp_strategies.output.export.origin import origin
from gp_strategies.rules import nodes
from gp_strategies.rules.language import CHAINED, Expression, Node, Rule, as_text, predicates_in
from gp_strategies.rules.strategy import Strategy


@dataclass(frozen=True)
class Program:
    rule: Rule
    language: str
    spelling: Mapping[nodes.Op, str]  # AND and OR stand between their arguments, the others are templates

    @property
    def indicators(self) -> dict[str, Indicator]:
        """By the name of their variable."""
        used = [indicator for predicate in predicates_in(self.rule) for indicator in predicate.indicators]
        if own := dict.fromkeys(indicator.name for indicator in used if indicator.name not in BUILTIN):
            raise InputError(
                f"Only built-in indicators can be exported to {self.language}, and the rule uses your own "
                f"{', '.join(own)}. It can still be drawn, as dot or svg."
            )
        return {_variable(indicator): indicator for indicator in used}

    @property
    def levels(self) -> dict[str, str]:
        """Each level's variable, and that of its indicator."""
        names = [
            _variable(predicate.value)
            for predicate in predicates_in(self.rule)
            if isinstance(predicate, LevelPredicate)
        ]
        return {f"{name}_level": name for name in names}

    @property
    def plain(self) -> list[str]:
        """The indicators' variables that have no level, which would be defined later."""
        levelled = set(self.levels.values())
        return [name for name in self.indicators if name not in levelled]

    @property
    def sides(self) -> dict[str, str]:
        """A pair's conditions, by the name of their variable."""
        return dict(zip(self.rule.op.labels, map(self._code, self.rule.args)))

    @property
    def cases(self) -> list[tuple[str, str]]:
        """Conditions and their actions. The first that is true counts, and the last always is."""
        if not (labels := self.rule.op.labels):
            return [(self._code(condition), action.word) for condition, action in cases(self.rule)]
        actions = {leaf.meaning: leaf.word for leaf in nodes.LEAVES}
        decided = [(self._all(labels, case), actions[value]) for case, value in true_cases(self.rule.op)]
        return [*decided, (self.spelling[nodes.TRUE], nodes.HOLD.word)]

    def _all(self, conditions: Sequence[str], case: Sequence[bool]) -> str:
        negated = self.spelling[nodes.NOT].format
        return self.spelling[nodes.AND].join(
            code if is_true else negated(code) for code, is_true in zip(conditions, case)
        )

    def _code(self, part: Expression, bracketed: bool = False) -> str:
        if isinstance(part, LevelPredicate):
            code = f"{_variable(part.value)}_level == {LEVELS[part.level]}"
        elif isinstance(part, Comparison) and part.sign in ("<", ">"):
            high, low = (part.left, part.right) if part.sign == ">" else (part.right, part.left)
            return f"above({_variable(high)}, {_variable(low)}, {tolerance_code(high, low)})"
        elif not isinstance(part, Node):
            raise InputError(f"`{part}` can't be exported to {self.language}.")
        elif not part.args:
            return self.spelling[part.op]
        else:
            args = [self._code(arg, bracketed=True) for arg in part.args]
            if spelling := self.spelling.get(part.op):
                code = spelling.join(args) if part.op in CHAINED else spelling.format(*args)
            else:  # a user's primitive, from its truth table
                terms = [f"({self._all(args, case)})" for case, _ in true_cases(part.op)]
                code = self.spelling[nodes.OR].join(terms) or self.spelling[nodes.FALSE]
        return f"({code})" if bracketed else code


def tolerance_code(*operands: Operand) -> str:
    """The last two arguments of `above` and of a level."""
    return ", ".join(map(repr, tolerance(*operands)))


def heading(saved: Strategy, comment: str) -> str:
    """Comment lines. Users' text is never wrapped, so that it can't start a line and pass for a directive."""
    rule = [
        line
        for key, text in as_text(saved.rule).items()
        for line in textwrap.wrap(f"{key}: {text}", 100, subsequent_indent="    ", break_long_words=False)
    ]
    return "\n".join(f"{comment} {line}" for line in [*origin(saved), *rule, f"Prices: {_prices(saved)}."])


def _prices(saved: Strategy) -> str:
    adjusted = saved.record.get("adjusted")
    if adjusted is True:
        return "adjusted for splits or dividends"
    if adjusted is False or not (saved.settings.data.adjust or saved.settings.data.splits):
        return "taken as they were"
    return "the rule file doesn't say whether they were adjusted"


def _variable(operand: Operand) -> str:
    if not isinstance(operand, Value):
        return repr(float(operand))
    if not isinstance(operand, Indicator):
        raise InputError(f"`{operand}` can't be exported.")
    return "_".join([operand.name.lower(), *map(str, operand.parameters or ["value"])])
