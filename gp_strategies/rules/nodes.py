"""Every kind of node, declared once: its name, its types and its function.

The primitive sets are made of these. The kernels' tables, pruning, the parser and the printers read them.
"""

import inspect
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from gp_strategies.errors import InputError
from gp_strategies.plugins import Registry, blamed_on

MAX_ARGUMENTS = 4
# A decision is a set of these bits. The kernels keep a row of bars, a *plane*, for each.
ENTER_LONG, LEAVE_LONG, ENTER_SHORT, LEAVE_SHORT = 1, 2, 4, 8  # Entering one side also leaves the other.
PLANES = 4


class NodeType(type):
    """DEAP's crossover draws from a set of types, whose order must not depend on their addresses."""

    def __hash__(cls) -> int:
        return zlib.crc32(cls.__name__.encode())


class Condition(metaclass=NodeType):
    """The type of a node that is true or false on each bar."""


class Decision(metaclass=NodeType):
    """The type of a node that says which side to enter or leave on each bar, or to keep it."""


@dataclass(frozen=True)
class Op:
    """`meaning` is a function of arrays of bars, or a terminal's value."""

    name: str  # in a primitive set
    meaning: Any = field(compare=False, repr=False)
    args: tuple[type, ...] = field(compare=False, repr=False)
    ret: type = field(compare=False, repr=False)
    word: str = field(compare=False, repr=False)  # in a rule's text
    labels: tuple[str, ...] = field(default=(), compare=False, repr=False)  # if it names its arguments
    exit: str = field(default="", compare=False, repr=False)  # if it is a gene: the exit that it sets

    @property
    def is_gate(self) -> bool:
        """Whether all its arguments are conditions, so that a truth table says all about it."""
        return all(arg is Condition for arg in self.args)

    @cached_property
    def truth_table(self) -> list[int]:
        """A gate's value in each case. Bit n of a case's number is argument n."""
        if not self.args:
            return [int(self.meaning)]
        cases = np.arange(2 ** len(self.args))
        values = self.meaning(*(cases >> n & 1 == 1 for n in range(len(self.args))))
        return np.asarray(values, int).tolist()


def _buy_or_sell(buy: np.ndarray, sell: np.ndarray) -> np.ndarray:
    return np.where(buy == sell, HOLD.meaning, np.where(buy, LONG.meaning, CLOSE_LONG.meaning))


def _short_or_cover(short: np.ndarray, cover: np.ndarray) -> np.ndarray:
    return np.where(short == cover, HOLD.meaning, np.where(short, SHORT.meaning, CLOSE_SHORT.meaning))


def _either_side(buy: np.ndarray, sell: np.ndarray, short: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """Two entries cancel each other, and one makes what is said of the other side needless."""
    both = _buy_or_sell(buy, sell) | _short_or_cover(short, cover)
    entries = both & (ENTER_LONG | ENTER_SHORT)
    return np.where(entries == ENTER_LONG | ENTER_SHORT, HOLD.meaning, np.where(entries, entries, both))


ONE, TWO = (Condition,), (Condition, Condition)

TRUE = Op("TRUE", True, (), Condition, "True")
FALSE = Op("FALSE", False, (), Condition, "False")
NOT = Op("not_", np.logical_not, ONE, Condition, "not")
AND = Op("and_", np.logical_and, TWO, Condition, "and")
OR = Op("or_", np.logical_or, TWO, Condition, "or")
XOR = Op("xor_", np.logical_xor, TWO, Condition, "xor")

LONG = Op("LONG", ENTER_LONG, (), Decision, "LONG")
CLOSE_LONG = Op("CLOSE_LONG", LEAVE_LONG, (), Decision, "CLOSE_LONG")
SHORT = Op("SHORT", ENTER_SHORT, (), Decision, "SHORT")
CLOSE_SHORT = Op("CLOSE_SHORT", LEAVE_SHORT, (), Decision, "CLOSE_SHORT")
FLAT = Op("FLAT", LEAVE_LONG | LEAVE_SHORT, (), Decision, "FLAT")
HOLD = Op("HOLD", 0, (), Decision, "HOLD")
IF = Op("if_then_else", np.where, (Condition, Decision, Decision), Decision, "if")
PAIR = Op("buy_sell", _buy_or_sell, TWO, Decision, "signals", labels=("buy", "sell"))
SHORT_PAIR = Op("short_cover", _short_or_cover, TWO, Decision, "signals", labels=("short", "cover"))
BOTH_PAIRS = Op(
    "both_sides", _either_side, TWO + TWO, Decision, "signals", labels=PAIR.labels + SHORT_PAIR.labels
)
# Its members keep their own sides, so it is no function of their decisions, and is in no primitive set.
COMMITTEE = Op("committee", None, (Decision, Decision), Decision, "committee")

LEAVES = (LONG, SHORT, FLAT, CLOSE_LONG, CLOSE_SHORT, HOLD)
PAIRS = (PAIR, SHORT_PAIR, BOTH_PAIRS)
BUILTIN_OPS = (TRUE, FALSE, NOT, AND, OR, XOR, *LEAVES, IF, *PAIRS)
PRIMITIVES = Registry("primitive", {name: op.meaning for op in BUILTIN_OPS for name in (op.word, op.name)})


def gate_named(name: str) -> Op:
    """The condition that a rule writes as a call: `xor`, or a user's primitive."""
    name, function = PRIMITIVES.find(name)
    if name == XOR.word:
        return XOR
    if name in PRIMITIVES.builtin:
        raise InputError(f"{name} is part of the rule language, and not a primitive to call.")
    return users_gate(name, function)


def users_gate(name: str, function: Callable[..., object]) -> Op:
    """The function is asked once about each case, so it may use `and`, `or`, `not` and `if`."""
    count = len(inspect.signature(function).parameters)
    if not 2 <= count <= MAX_ARGUMENTS:
        raise InputError(f"The primitive {name} must take 2 to {MAX_ARGUMENTS} conditions.")
    with blamed_on(f"The primitive {name}"):
        answers = [function(*(bool(case >> n & 1) for n in range(count))) for case in range(2**count)]
        if any(answer not in (True, False) for answer in answers):
            raise InputError(f"The primitive {name} must give True or False. For ~a, write `not a`.")
    return Op(name, partial(_looked_up, np.array(answers, bool)), (Condition,) * count, Condition, name)


def _looked_up(answers: np.ndarray, *conditions: np.ndarray) -> np.ndarray:
    return answers[sum(np.multiply(condition, 2**n) for n, condition in enumerate(conditions))]
