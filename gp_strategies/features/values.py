"""The numbers that predicates compare: one for each bar."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}


@dataclass(frozen=True)
class Indicator:
    name: str
    parameters: tuple[float, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(written, self.parameters))})" if self.parameters else self.name


@dataclass(frozen=True)
class Column:
    """A further column of the price file."""

    name: str

    def __str__(self) -> str:
        return f"COLUMN({json.dumps(self.name, ensure_ascii=False)})"


@dataclass(frozen=True)
class OnInput:
    """A value on an input's own bars, as far as each of the symbol's bars knows it."""

    input: str
    value: Indicator | Column

    def __str__(self) -> str:
        return f"{self.input}.{self.value}"


@dataclass(frozen=True)
class Lag:
    """A value as it was that many of the symbol's bars ago."""

    value: "Value"
    bars: int

    def __str__(self) -> str:
        return f"{_bracketed(self.value, max(PRECEDENCE.values()))}[{self.bars}]"


@dataclass(frozen=True)
class Arithmetic:
    left: "Operand"
    sign: str
    right: "Operand"

    def __str__(self) -> str:
        own = PRECEDENCE[self.sign]
        return f"{_bracketed(self.left, own - 1)} {self.sign} {_bracketed(self.right, own)}"


@dataclass(frozen=True)
class Rank:
    """A value's place among the market's symbols: 1 for the highest, or as a percentile near 100."""

    value: "Value"
    as_percentile: bool = False

    def __str__(self) -> str:
        return f"{'PERCENTILE' if self.as_percentile else 'RANK'}({self.value})"


Value = Indicator | Column | OnInput | Lag | Arithmetic | Rank
Operand = Value | float


def parts_of(*operands: Operand) -> Iterator[Operand]:
    """The operands and all that is inside them, parents first."""
    for operand in operands:
        yield operand
        if isinstance(operand, Arithmetic):
            yield from parts_of(operand.left, operand.right)
        elif isinstance(operand, OnInput | Lag | Rank):
            yield from parts_of(operand.value)


def written(operand: Operand) -> str:
    return str(operand) if isinstance(operand, Value) else repr(operand).removesuffix(".0")


def _bracketed(operand: Operand, up_to_precedence: int) -> str:
    is_looser = isinstance(operand, Arithmetic) and PRECEDENCE[operand.sign] <= up_to_precedence
    return f"({operand})" if is_looser else written(operand)
