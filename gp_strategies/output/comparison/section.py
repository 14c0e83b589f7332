"""A comparison for the experiment's report."""

from typing import Any

import pandas as pd

from gp_strategies.output.charts.bands import MOST_LINES, TITLES
from gp_strategies.output.charts.tables import MOST_GENERATIONS, Table
from gp_strategies.output.comparison.findings import finding, notes
from gp_strategies.output.comparison.tables import shown
from gp_strategies.runs.comparing import GridComparison
from gp_strategies.runs.summary import by_point
from gp_strategies.storage.run_folder import RunFolder


def section(summary: pd.DataFrame, folder: RunFolder) -> tuple[dict[str, Any] | None, dict[str, Table]]:
    """What comparison.html.jinja shows, which is nothing without a grid, and its charts' table."""
    if by_point(summary).ngroups == 1:
        return None, {}
    compared = GridComparison(summary, folder=folder)
    context = {
        "finding": finding(compared),
        "notes": notes(compared),
        "tables": shown(compared).values(),
        "unit": compared.unit,
        "charts": TITLES if compared.units else {},
        "points": len(compared.names),
        "lines": MOST_LINES,
    }
    return context, {"bands": _bands(compared)} if compared.units else {}


def _bands(compared: GridComparison) -> Table:
    rows = compared.generations[compared.generations["point"].isin(compared.names[:MOST_LINES])]
    generation = rows["generation"]
    step, lasts = generation.max() // MOST_GENERATIONS + 1, generation.groupby(rows["point"]).transform("max")
    columns = ["point", "generation", *(field + end for field in TITLES for end in ("", "_q1", "_q3"))]
    return rows.loc[(generation % step == 0) | (generation == lasts), columns].round(6).to_dict("list")
