"""A rule in plain English."""

from collections.abc import Mapping

from gp_strategies.config import Sizing
from gp_strategies.output.cases import cases
from gp_strategies.output.nouns import predicate_clause
from gp_strategies.rules import nodes
from gp_strategies.rules.language import CHAINED, Expression, Node, Rule, members_of

ACTIONS = {
    nodes.LONG: "be long",
    nodes.SHORT: "be short",
    nodes.FLAT: "be in cash",
    nodes.CLOSE_LONG: "close any long",
    nodes.CLOSE_SHORT: "close any short",
    nodes.HOLD: "keep the position as it is",
}
CONSTANT_RULES = {nodes.LONG: "Buy and hold.", nodes.SHORT: "Go short, and stay so."}
EXITS = {
    "stop": "Stop out {} against the entry's open.",
    "target": "Take the profit at {} from the entry's open.",
    "trailing": "Stop out {} from the best close of the trade.",
    "bars": "Leave at the open after {} closes in the trade.",
    "daily": "Leave at each day's last close.",
}


def in_words(rule: Rule, exits: Mapping[str, object] = {}) -> list[str]:
    """Short sentences, to be read in order."""
    members = members_of(rule)
    sentences = (
        _sentences(rule)
        if len(members) == 1
        else [
            f"The position is the mean of {len(members)} rules' sides.",
            *(f"{number}. {' '.join(_sentences(member))}" for number, member in enumerate(members, 1)),
        ]
    )
    return [*sentences, *exits_in_words(exits)]


def exits_in_words(exits: Mapping[str, object]) -> list[str]:
    return [EXITS[name].format(value) for name, value in exits.items()]


def sizing_in_words(sizing: Sizing) -> list[str]:
    """What differs from trading with all the equity at every bar."""
    sentences = []
    if sizing.rebalance != "bar":
        sentences.append(f"Decide at each {sizing.rebalance}'s first close.")
    if sizing.volatility:
        sentences.append(f"Size each position for a yearly volatility of {100 * sizing.volatility:g}%.")
    elif sizing.size != 1:
        sentences.append(f"Trade with {100 * sizing.size:g}% of the equity.")
    if sizing.divide == "held":
        sentences.append("Share the equity among the symbols that are held.")
    if sizing.leverage != 1 or sizing.volatility or sizing.size > 1:
        sentences.append(f"Keep all positions together within {sizing.leverage:g} times the equity.")
    if sizing.band:
        sentences.append(f"Leave a position alone while it is within {100 * sizing.band:g}% of its size.")
    return sentences


def _sentences(rule: Rule) -> list[str]:
    if labels := rule.op.labels:
        said = [f"{label.capitalize()} when {_clause(side)}." for label, side in zip(labels, rule.args)]
        if len(labels) > 2:
            return [
                *said,
                "Buying and selling at once cancel out, as do shorting and covering, and buying "
                "and shorting.",
            ]
        return [*said, f"If both or neither apply, {ACTIONS[nodes.HOLD]}."]
    if rule.op != nodes.IF:
        return [CONSTANT_RULES.get(rule.op, "Never enter.")]
    *tested, (_, last) = cases(rule)
    goes_short = any(action == nodes.SHORT for _, action in cases(rule))
    actions = ACTIONS if goes_short else ACTIONS | {nodes.CLOSE_LONG: ACTIONS[nodes.FLAT]}
    sentences = [
        f"{'Otherwise, if' if number else 'If'} {_clause(condition)}, {actions[action]}."
        for number, (condition, action) in enumerate(tested)
    ]
    return [*sentences, f"Otherwise, {actions[last]}."]


def _clause(part: Expression, negated: bool = False) -> str:
    if not isinstance(part, Node):
        return predicate_clause(part, negated)
    if not part.args:
        return "the market is open" if (part.op == nodes.TRUE) != negated else "the impossible happens"
    if part.op == nodes.NOT:
        return _clause(part.args[0], not negated)
    if negated:
        return f"it is not true that ({_clause(part)})"
    clauses = [f"({_clause(arg)})" if _is_compound(arg) else _clause(arg) for arg in part.args]
    if part.op == nodes.XOR:
        return f"either {' or '.join(clauses)}, but not both"
    if part.op in CHAINED:
        return f" {part.op.word} ".join(clauses)
    return f"{part.op.word} is true of ({'; '.join(clauses)})"


def _is_compound(part: Expression) -> bool:
    if isinstance(part, Node) and part.op == nodes.NOT:
        return _is_compound(part.args[0])
    return isinstance(part, Node) and bool(part.args)
