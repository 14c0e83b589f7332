"""check."""

from typing import Annotated

from typer import Option

import gp_strategies as gps
from gp_strategies.cli import options as given
from gp_strategies.cli.options import app, changes_from, load_plugins, show, tell, tell_unused

ALSO_USED = ("search.exits", "validation.shuffles", "validation.block", "validation.max_years")


@app.command()
def check(
    rule: given.RuleFile,
    prices: given.PriceList,
    tried: Annotated[int, Option(metavar="N", help="How many ideas you tried in all.")] = 1,
    start: given.Start = None,
    end: given.End = None,
    symbol: given.Symbol = None,
    report: given.Report = None,
    together: given.Together = False,
    any_bar_size: given.AnyBarSize = False,
    seed: given.Seed = 0,
    jobs: given.Jobs = None,
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    plugins: given.Plugins = None,
    as_json: given.Json = False,
) -> None:
    """Test your own rule, or the best of its variants, against luck."""
    from gp_strategies.output import documents, terminal
    from gp_strategies.rules.strategy import SCORED_WITH

    load_plugins(plugins)
    tell_unused(changes, lambda key: key.startswith(SCORED_WITH + ALSO_USED), "check doesn't search")
    result = gps.check(
        rule,
        prices,
        tried=tried,
        preset=preset,
        config=config,
        settings=changes_from(changes, start=start, end=end),
        together=together,
        symbol=symbol,
        any_bar_size=any_bar_size,
        seed=seed,
        jobs=jobs,
    )
    tell(result.notes)
    if report:
        given.write_report(result, report, prices)
    show(as_json, lambda: documents.check(result), lambda: [terminal.check(result)])
