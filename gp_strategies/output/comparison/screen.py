"""A comparison for the terminal."""

from rich.console import Group, RenderableType

from gp_strategies.output.comparison.findings import finding, notes
from gp_strategies.output.comparison.tables import shown
from gp_strategies.output.terminal import plain, table
from gp_strategies.runs.comparing import GridComparison


def view(compared: GridComparison) -> RenderableType:
    parts: list[RenderableType] = [plain(finding(compared), "bold"), *map(plain, notes(compared))]
    for one in shown(compared).values():
        parts += [table(one.headings, one.rows), plain(one.caption, "dim")]
    return Group(*parts)
