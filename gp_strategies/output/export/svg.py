"""A rule as a picture. It has no ids and no style sheet, so a page can hold any number of them."""

import textwrap
from collections.abc import Sequence
from html import escape

from gp_strategies.output.export.layout import FONT_SIZE, LETTER, LINE, Box, Edge, lay_out
from gp_strategies.output.export.look import COLOURS, EDGE_COLOUR, NOTE_COLOUR
from gp_strategies.output.export.origin import exit_notes, origin
from gp_strategies.output.outline import outline
from gp_strategies.rules.language import Rule
from gp_strategies.rules.strategy import Strategy

MARGIN = 12
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def render(saved: Strategy) -> str:
    return draw(saved.rule, [*(origin(saved) if saved.record else ()), *exit_notes(saved)]) + "\n"


def draw(rule: Rule, caption: Sequence[str] = ()) -> str:
    drawing = lay_out(outline(rule))
    notes = [line for note in caption for line in textwrap.wrap(note, max(48, int(drawing.width / LETTER)))]
    inner = max([drawing.width, *(len(note) * LETTER for note in notes)])
    width = round(inner + 2 * MARGIN)
    height = round(drawing.height + 2 * MARGIN + ((len(notes) + 1) * LINE if notes else 0))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" style="max-width:100%;height:auto" role="img" aria-label="{escape(str(rule))}" '
        f'font-family="{FONTS}" font-size="{FONT_SIZE}" text-anchor="middle">',
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
        f'<g transform="translate({(width - drawing.width) / 2:.1f} {MARGIN})">',
        *map(_line, drawing.edges),
        *(_answer(edge) for edge in drawing.edges if edge.label),
        *map(_box, drawing.boxes),
        _text(notes, drawing.width / 2, drawing.height + LINE * (1 + len(notes) / 2), NOTE_COLOUR),
        "</g></svg>",
    ]
    return "\n".join(filter(None, parts))


def _line(edge: Edge) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in edge.points)
    return f'<polyline points="{points}" fill="none" stroke="{EDGE_COLOUR}" stroke-width="1.25"/>'


def _answer(edge: Edge) -> str:
    (x, y), width = edge.label_at, len(edge.label) * LETTER + 4
    backing = f'<rect x="{x - width / 2:.1f}" y="{y - 7:.1f}" width="{width:.1f}" height="15" fill="#fff"/>'
    return backing + _text([edge.label], x, y, NOTE_COLOUR)


def _box(box: Box) -> str:
    fill, border, text = COLOURS[box.kind]
    return (
        f'<rect x="{box.x:.1f}" y="{box.y:.1f}" width="{box.width:.1f}" height="{box.height:.1f}" '
        f'rx="{6 if box.kind == "predicate" else box.height / 2}" fill="{fill}" stroke="{border}"/>'
    ) + _text(box.lines, *box.centre, text)


def _text(lines: Sequence[str], x: float, y: float, colour: str) -> str:
    """Lines centred on a point."""
    baseline = y - (len(lines) - 1) * LINE / 2 + FONT_SIZE / 3
    return "".join(
        f'<text x="{x:.1f}" y="{baseline + row * LINE:.1f}" fill="{colour}">{escape(line)}</text>'
        for row, line in enumerate(lines)
    )
