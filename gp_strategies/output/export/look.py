"""What the DOT and SVG pictures share: colours and line breaks."""

import re
import textwrap
from typing import NamedTuple

LABEL_WIDTH = 30
EDGE_COLOUR = "#8793a3"
NOTE_COLOUR = "#556070"


class Colours(NamedTuple):
    fill: str
    border: str
    text: str


COLOURS = {
    "predicate": Colours("#eef3fb", "#7f9cc9", "#1b2a41"),
    "logic": Colours("#ffffff", "#8793a3", "#3b4656"),
    "long": Colours("#dff3e6", "#3f9d63", "#14532d"),
    "short": Colours("#fde8e6", "#d0695f", "#7f1d1d"),
    "leave": Colours("#fdf5e1", "#d49a1a", "#713f12"),
    "keep": Colours("#f1f2f4", "#9aa1ab", "#3b4656"),
}


def label_lines(label: str) -> list[str]:
    """A line for each `and` and `or`. A long test is wrapped, but not among its periods or after its sign."""
    clauses = re.split(r" (?=and |or )", re.sub(r"(,|<|>|\bis) ", "\\1\0", label))
    lines = [line for text in clauses for line in textwrap.wrap(text, LABEL_WIDTH, break_long_words=False)]
    return [line.replace("\0", " ") for line in lines]
