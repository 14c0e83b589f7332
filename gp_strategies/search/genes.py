"""Exits as genes: typed terminals under a root that holds them beside the rule."""

from collections.abc import Mapping, Sequence
from typing import Any

from gp_strategies.config import Exits
from gp_strategies.rules.nodes import HOLD, Decision, NodeType, Op


class Plan(metaclass=NodeType):
    """The type of a rule together with its exits."""


GENE_TYPES = {name: NodeType(name.title(), (), {}) for name in Exits.model_fields}
IDLE = Op("IDLE", HOLD.meaning, (), Plan, HOLD.word)


def exit_ops(choices: Mapping[str, Sequence[Any]]) -> list[Op]:
    """The root, and each exit's terminals.

    DEAP's generators need a primitive and a terminal of every type, hence each exit's `same` and the idle
    plan.
    """
    ops = [
        Op("with_exits", _the_rule, (Decision, *map(GENE_TYPES.__getitem__, choices)), Plan, "with_exits"),
        IDLE,
    ]
    for name, values in choices.items():
        kind = GENE_TYPES[name]
        ops.append(Op(f"same_{name}", _the_rule, (kind,), kind, "same"))
        ops += [
            Op(f"{name}_{n}", None if value == "none" else value, (), kind, str(value), exit=name)
            for n, value in enumerate(values)
        ]
    return ops


def _the_rule(first: Any, *genes: Any) -> Any:
    """Exits act on trades, and change no decision."""
    return first
