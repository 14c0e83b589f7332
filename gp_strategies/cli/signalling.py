"""signal."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gp_strategies as gps
from gp_strategies.cli import options as given
from gp_strategies.cli.options import app, exit_if, load_plugins, settings_from, show, tell, tell_unused


@app.command()
def signal(
    rules: Annotated[str, Argument(metavar="RULES", help="A rule, a folder of rule files, or a run folder.")],
    prices: given.PriceList,
    position: Annotated[str | None, Option(metavar="long|short|flat", help="Your position now.")] = None,
    holdings: Annotated[
        Path | None, Option(metavar="FILE", help="Your shares and cash, for a portfolio.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page.")] = None,
    start: given.Start = None,
    end: given.End = None,
    together: given.Together = False,
    any_bar_size: given.AnyBarSize = False,
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    plugins: given.Plugins = None,
    as_json: given.Json = False,
) -> None:
    """Say what one rule, or many, would do at the next open."""
    from gp_strategies.output import signal_table
    from gp_strategies.rules.strategy import SCORED_WITH

    load_plugins(plugins)
    settings_from(preset, config, changes, start=start, end=end)  # so that a wrong one is named only once
    used = (*SCORED_WITH, "validation.max_years")
    tell_unused(changes, lambda key: key.startswith(used), "signal reads only the prices and the rule")
    lowered: Any = position and position.lower()
    found = gps.signals(
        rules,
        prices,
        position=lowered,
        holdings=holdings,
        together=together,
        settings=lambda own: settings_from(preset, config, changes, own, start=start, end=end),
        any_bar_size=any_bar_size,
    )
    tell(signal_table.notes(found.signals))
    if report:
        tell([str(found.report(report))], "Report: ")
    show(
        as_json,
        lambda: {"signals": [one.model_dump() for one in found], "errors": found.errors},
        lambda: [signal_table.view(found.signals)],
    )
    exit_if(found.errors)
