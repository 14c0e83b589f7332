"""The leaves of a rule: questions about a bar that are true or false."""

from dataclasses import dataclass
from functools import cached_property

from gp_strategies.features.values import Indicator, OnInput, Operand, Rank, Value, parts_of, written

LEVELS = ("VeryLow", "Low", "Medium", "High", "VeryHigh")
CROSSINGS = {">": "CROSSES_ABOVE", "<": "CROSSES_BELOW"}


class _Question:
    @property
    def operands(self) -> tuple[Operand, ...]:
        raise NotImplementedError

    @cached_property
    def values(self) -> tuple[Value, ...]:
        """The operands that are not plain numbers."""
        return tuple(operand for operand in self.operands if isinstance(operand, Value))

    @cached_property
    def parts(self) -> tuple[Operand, ...]:
        return tuple(parts_of(*self.operands))

    @cached_property
    def has_rank(self) -> bool:
        return any(isinstance(part, Rank) for part in self.parts)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(part.input for part in self.parts if isinstance(part, OnInput))

    @cached_property
    def indicators(self) -> tuple[Indicator, ...]:
        """At any depth, those on an input's bars included."""
        return tuple(part for part in self.parts if isinstance(part, Indicator))


@dataclass(frozen=True)
class LevelPredicate(_Question):
    value: Value
    level: int

    def __str__(self) -> str:
        return f"{self.value} is {LEVELS[self.level]}"

    @property
    def operands(self) -> tuple[Operand, ...]:
        return (self.value,)


@dataclass(frozen=True)
class _TwoSided(_Question):
    left: Operand
    sign: str
    right: Operand

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.left, self.right

    @property
    def wording(self) -> tuple[str, str, str]:
        """The text before, between and after the two sides."""
        raise NotImplementedError

    def around(self, side: int) -> tuple[str, str]:
        """The text before and after the left side, or with a `side` of 1 the right."""
        before, between, after = self.wording
        if side:
            return before + written(self.left) + between, after
        return before, between + written(self.right) + after

    def __str__(self) -> str:
        return written(self.left).join(self.around(0))


class Comparison(_TwoSided):
    """`sign` is <, <=, ==, >= or >."""

    @property
    def wording(self) -> tuple[str, str, str]:
        return "", f" {self.sign} ", ""


class Crossing(_TwoSided):
    """A comparison by < or > that is true on this bar, and was false on the bar before."""

    @property
    def wording(self) -> tuple[str, str, str]:
        return f"{CROSSINGS[self.sign]}(", ", ", ")"


Predicate = LevelPredicate | Comparison | Crossing
