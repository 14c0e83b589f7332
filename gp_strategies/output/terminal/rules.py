"""A rule as a tree, and as text to copy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.text import Text
from rich.tree import Tree

from gp_strategies.config import Settings
from gp_strategies.output.outline import Outline, outline
from gp_strategies.output.rule_text import rule_text
from gp_strategies.output.terminal.layout import plain
from gp_strategies.output.words import exits_in_words, sizing_in_words
from gp_strategies.rules.language import Rule

COLOURS = {
    "long": "green",
    "short": "red",
    "leave": "yellow",
    "keep": "dim",
    "logic": "cyan",
    "predicate": "",
}


def rule(shown: Rule, settings: Settings, exits: Mapping[str, object]) -> RenderableType:
    """The tree, its exits and sizing in words, and then all of it as a rule file holds it."""
    drawn = outline(shown)
    words = [*exits_in_words(exits), *sizing_in_words(settings.sizing)]
    text = [_RuleText(shown, settings, exits)] if drawn.branches or words else []
    return Group(_branch(Tree(_label("", drawn)), drawn), *map(plain, words), *text)


@dataclass(frozen=True)
class _RuleText:
    """It breaks its own lines, since the console's breaks would not be valid TOML."""

    rule: Rule
    settings: Settings
    exits: Mapping[str, object]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for line in rule_text(self.rule, self.settings, self.exits, options.max_width).split("\n"):
            yield plain(line, "dim")


def _label(edge: str, part: Outline) -> Text:
    return Text.assemble((f"{edge}: " if edge else "", "dim"), (part.label, COLOURS[part.kind]))


def _branch(tree: Tree, part: Outline) -> Tree:
    for edge, child in part.branches:
        _branch(tree.add(_label(edge, child)), child)
    return tree
