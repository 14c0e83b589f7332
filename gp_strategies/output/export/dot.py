"""A rule as a Graphviz graph."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator

from gp_strategies.output.export.look import COLOURS, EDGE_COLOUR, NOTE_COLOUR, label_lines
from gp_strategies.output.export.origin import exit_notes, origin
from gp_strategies.output.outline import Outline, outline
from gp_strategies.rules.strategy import Strategy


def render(saved: Strategy) -> str:
    caption = _quoted(
        line for note in [*origin(saved), *exit_notes(saved)] for line in textwrap.wrap(note, 80)
    )
    statements = [
        f'graph [label={caption}, fontname="Helvetica", fontcolor="{NOTE_COLOUR}", ordering=out]',
        'node [shape=box, style="rounded,filled", fontname="Helvetica"]',
        f'edge [color="{EDGE_COLOUR}", fontname="Helvetica", fontcolor="{NOTE_COLOUR}"]',
        *_statements(outline(saved.rule), 0, itertools.count(1)),
    ]
    return "digraph rule {\n" + "".join(f"    {statement};\n" for statement in statements) + "}\n"


def _statements(part: Outline, number: int, numbers: Iterator[int]) -> Iterator[str]:
    fill, border, text = COLOURS[part.kind]
    label = _quoted(label_lines(part.label))
    yield f'n{number} [label={label}, fillcolor="{fill}", color="{border}", fontcolor="{text}"]'
    for (answer, branch), child in zip(part.branches, numbers):
        yield f"n{number} -> n{child} [label={_quoted([answer])}]"
        yield from _statements(branch, child, numbers)


def _quoted(lines: Iterable[str]) -> str:
    # Graphviz reads HTML entities even in a plain label.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
