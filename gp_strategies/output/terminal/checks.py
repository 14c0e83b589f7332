"""The check of a user's own rule."""

from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table

from gp_strategies.output import check_listings, sentences
from gp_strategies.output.listings import Listing
from gp_strategies.output.terminal.layout import plain, table
from gp_strategies.output.terminal.results import VERDICT_COLOURS, accounts, contributors
from gp_strategies.output.terminal.rules import rule

if TYPE_CHECKING:
    from gp_strategies.validation.checking import Checked

MOST_VARIANTS = 5
NOTABLE_HEAT = 0.2


def check(result: "Checked") -> RenderableType:
    settings, variants = result.settings, check_listings.variants(result, MOST_VARIANTS)
    return Group(
        plain(result.verdict_text, VERDICT_COLOURS.get(result.verdict or "", "bold")),
        "",
        rule(result.rule, settings, settings.exits.given),
        *accounts(result),
        *map(plain, sentences.beside_check(result)),
        *contributors(result.contributions),
        "",
        *(_variants(variants) if len(result.variants) > 1 else []),
        plain(result.neighbours_text, "bold yellow" if result.is_peak else ""),
        *([_heat_map(result)] if result.neighbours else []),
        *([table(*check_listings.parts(result))] if result.parts else []),
        table(*check_listings.years(result)),
    )


def _variants(listed: Listing) -> list[RenderableType]:
    """Not a table, whose next column would break into a rule that wraps."""
    lines = (plain(f"{sharpe:>6}  {text}") for text, sharpe in listed.rows)
    return [plain(f"{listed.headings[0]}, by Sharpe ratio:", "bold"), *lines, ""]


def _heat_map(result: "Checked") -> Table:
    shown = table(check_listings.neighbours(result).headings, [])
    for moved, cells in check_listings.heat_map(result).items():
        colours = (
            "" if abs(cell.heat) < NOTABLE_HEAT else "green" if cell.heat > 0 else "red" for cell in cells
        )
        shown.add_row(plain(moved), *map(plain, (cell.text for cell in cells), colours))
    return shown
