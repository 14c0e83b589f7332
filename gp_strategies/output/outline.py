"""A rule as a tree of labels, which the terminal, DOT and SVG all draw."""

from dataclasses import dataclass

from gp_strategies.rules import nodes
from gp_strategies.rules.language import Expression, Node

KINDS = {nodes.LONG: "long", nodes.SHORT: "short", nodes.HOLD: "keep"}


@dataclass(frozen=True)
class Outline:
    label: str
    kind: str  # predicate, logic, long, short, leave or keep
    branches: tuple[tuple[str, "Outline"], ...] = ()  # each with the label of its edge, which may be empty


def outline(part: Expression) -> Outline:
    if not isinstance(part, Node):
        return Outline(str(part), "predicate")
    if part.op == nodes.IF:
        condition, yes, no = part.args
        return Outline(f"{condition}?", "predicate", (("yes", outline(yes)), ("no", outline(no))))
    if part.args:
        edges = part.op.labels or [""] * len(part.args)
        return Outline(part.op.word, "logic", tuple(zip(edges, map(outline, part.args))))
    return Outline(str(part), "predicate" if part.op.ret is nodes.Condition else KINDS.get(part.op, "leave"))
