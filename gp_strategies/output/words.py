"""A rule in plain English."""

from gp_strategies.output.cases import cases
from gp_strategies.output.nouns import predicate_clause
from gp_strategies.rules import nodes
from gp_strategies.rules.language import CHAINED, Expression, Node, Rule

ACTIONS = {nodes.LONG: "be long", nodes.CLOSE_LONG: "be in cash", nodes.HOLD: "keep the position as it is"}


def in_words(rule: Rule) -> list[str]:
    """Short sentences, to be read in order."""
    if rule.op == nodes.PAIR:
        buy, sell = map(_clause, rule.args)
        return [f"Buy when {buy}.", f"Sell when {sell}.", f"If both or neither apply, {ACTIONS[nodes.HOLD]}."]
    if rule.op != nodes.IF:
        return ["Buy and hold." if rule.op == nodes.LONG else "Never buy."]
    *tested, (_, last) = cases(rule)
    sentences = [
        f"{'Otherwise, if' if number else 'If'} {_clause(condition)}, {ACTIONS[action]}."
        for number, (condition, action) in enumerate(tested)
    ]
    return [*sentences, f"Otherwise, {ACTIONS[last]}."]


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
