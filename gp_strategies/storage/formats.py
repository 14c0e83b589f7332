"""The formats of stored files: what an older one leaves unsaid, and the oldest that can hold a thing.

The values here are history. They must stay as they are when a default changes.
"""

from collections.abc import Iterable
from typing import Any, Literal

from gp_strategies.features.predicates import Comparison, LevelPredicate
from gp_strategies.features.values import Indicator
from gp_strategies.rules import nodes
from gp_strategies.rules.language import Expression, Node, Rule, walk

FORMATS = (1, 2)
Tables = dict[str, dict[str, Any]]

# What a rule file means by leaving out a setting. A run folder writes all of them out.
FORMAT_1_DEFAULTS: Tables = {
    "data": {"adjust": True, "splits": {}, "columns": {}},
    "levels": {"window": 251},
    "trading": {"cash": 10_000.0, "fee": 0.0005, "fixed_fee": 0.0, "shares": "fractional", "risk_free": 0.0},
}
# The settings that format 1 lacks, each with the value that does as format 1 did.
SINCE_FORMAT_2: Tables = {
    "data": {"gaps": "stop", "inputs": {}, "same_close": [], "delay": {}, "offset": {}},
    "trading": {"slippage": 0.0, "borrow": 0.0},
    "sizing": {
        "together": False,
        "size": 1.0,
        "volatility": None,
        "divide": "all",
        "leverage": 1.0,
        "band": None,
        "rebalance": "bar",
    },
    "exits": {"stop": None, "target": None, "trailing": None, "bars": None, "daily": False},
    "search": {
        "primitives": [],
        "sides": "long",
        "rules": 1,
        "exits": {},
        "start_from": None,
        "pairs": 0,
        "winner": "fittest",
    },
}
FORMAT_1_OPS = {
    *(nodes.TRUE, nodes.FALSE, nodes.NOT, nodes.AND, nodes.OR, nodes.XOR),
    *(nodes.LONG, nodes.CLOSE_LONG, nodes.HOLD, nodes.IF, nodes.PAIR),
}
INDICATORS_SINCE_FORMAT_2 = {
    "Open",
    "High",
    "Low",
    "Volume",
    "HIGHEST",
    "LOWEST",
    "WEEKDAY",
    "DAY",
    "MONTH",
    "HOUR",
}
FORMAT_1_VERDICTS = (None, "edge", "no better than holding", "no evidence")


def written_out(tables: Tables, sections: Iterable[str]) -> Tables:
    """The migration: stored settings, with all that they leave unsaid filled in."""
    return {
        name: FORMAT_1_DEFAULTS.get(name, {}) | SINCE_FORMAT_2.get(name, {}) | tables.get(name, {})
        for name in sections
    }


def without_unused(tables: Tables) -> Tables:
    """Leaves out the newer settings that change nothing, since `written_out` puts them back."""
    kept = {
        name: {
            key: value
            for key, value in table.items()
            if (key, value) not in SINCE_FORMAT_2.get(name, {}).items()
        }
        for name, table in tables.items()
    }
    return {name: table for name, table in kept.items() if table}


def oldest_format(tables: Tables, rules: Iterable[Rule] = (), verdict: str | None = None) -> Literal[1, 2]:
    tables = without_unused(tables)
    is_newer = (
        any(key in tables.get(name, {}) for name, table in SINCE_FORMAT_2.items() for key in table)
        or any("." in key for key in tables.get("data", {}).get("splits", {}))  # a split of one symbol
        or not all(_fits_format_1(part) for rule in rules for part in walk(rule))
        or verdict not in FORMAT_1_VERDICTS
    )
    return 2 if is_newer else 1


def _fits_format_1(part: Expression) -> bool:
    if isinstance(part, Node):
        return part.op in FORMAT_1_OPS
    is_known = isinstance(part, LevelPredicate) or (isinstance(part, Comparison) and part.sign in ("<", ">"))
    return is_known and all(
        isinstance(value, Indicator) and value.name not in INDICATORS_SINCE_FORMAT_2 for value in part.values
    )
