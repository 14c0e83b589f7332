"""The leaves of a rule: questions about a bar that are true or false."""

from dataclasses import dataclass

LEVELS = ("VeryLow", "Low", "Medium", "High", "VeryHigh")


@dataclass(frozen=True)
class Indicator:
    name: str
    parameters: tuple[float, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(_written, self.parameters))})" if self.parameters else self.name


Operand = Indicator | float


@dataclass(frozen=True)
class LevelPredicate:
    indicator: Indicator
    level: int

    def __str__(self) -> str:
        return f"{self.indicator} is {LEVELS[self.level]}"

    @property
    def indicators(self) -> tuple[Indicator, ...]:
        return (self.indicator,)


@dataclass(frozen=True)
class Comparison:
    left: Operand
    sign: str
    right: Operand

    def __str__(self) -> str:
        return f"{_written(self.left)} {self.sign} {_written(self.right)}"

    @property
    def indicators(self) -> tuple[Indicator, ...]:
        return tuple(side for side in (self.left, self.right) if isinstance(side, Indicator))


Predicate = LevelPredicate | Comparison


def _written(operand: Operand) -> str:
    return str(operand) if isinstance(operand, Indicator) else repr(operand).removesuffix(".0")
