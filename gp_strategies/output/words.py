"""A rule in plain English."""

from gp_strategies.features.indicators import BUILTIN
from gp_strategies.features.predicates import Indicator, LevelPredicate, Operand
from gp_strategies.output.cases import cases
from gp_strategies.rules import nodes
from gp_strategies.rules.language import CHAINED, Expression, Node, Rule

ACTIONS = {nodes.LONG: "be long", nodes.CLOSE_LONG: "be in cash", nodes.HOLD: "keep the position as it is"}
FIFTHS = ("bottom", "second-lowest", "middle", "second-highest", "top")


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
    verb = "is not" if negated else "is"
    if isinstance(part, LevelPredicate):
        return f"{_noun(part.indicator)} {verb} in the {FIFTHS[part.level]} fifth of its recent range"
    if not isinstance(part, Node):
        return f"{_noun(part.left)} {verb} {'above' if part.sign == '>' else 'below'} {_noun(part.right)}"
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


def _noun(operand: Operand) -> str:
    if not isinstance(operand, Indicator):
        return f"{operand:,.15g}"
    if operand.name not in BUILTIN:
        return str(operand)
    definition = BUILTIN[operand.name]
    return definition.words.format_map(dict(zip(definition.periods, operand.parameters)))
