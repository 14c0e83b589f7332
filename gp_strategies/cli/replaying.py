"""backtest and export."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

import gp_strategies as gps
from gp_strategies.cli import options as given
from gp_strategies.cli.options import app, load_plugins, settings_from, show, tell, tell_unused


@app.command()
def backtest(
    rule: given.RuleFile,
    prices: given.PriceList,
    start: given.Start = None,
    end: given.End = None,
    symbol: given.Symbol = None,
    report: given.Report = None,
    together: given.Together = False,
    any_bar_size: given.AnyBarSize = False,
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    plugins: given.Plugins = None,
    as_json: given.Json = False,
) -> None:
    """Trade a rule on past prices, beside buy-and-hold."""
    from gp_strategies.output import documents, terminal
    from gp_strategies.rules.strategy import SCORED_WITH

    strategy = _strategy(rule, plugins)
    settings = settings_from(preset, config, changes, strategy.settings, start=start, end=end)
    tell_unused(
        changes, lambda key: key.startswith(SCORED_WITH), "backtest neither searches nor tests against luck"
    )
    result = gps.backtest(
        strategy, prices, settings=settings, together=together, symbol=symbol, any_bar_size=any_bar_size
    )
    tell(result.notes)
    if report:
        given.write_report(result, report, prices)
    show(as_json, lambda: documents.backtest(result), lambda: [terminal.backtest(result)])


@app.command()
def export(
    rule: given.RuleFile,
    to: Annotated[str, Option(metavar="python|pine|freqtrade|dot|svg", help="The language.")],
    plugins: given.Plugins = None,
    as_json: given.Json = False,
) -> None:
    """Print a rule as code or as a picture."""
    text = _strategy(rule, plugins).export(to.lower())
    print(json.dumps({"to": to, "text": text}) if as_json else text.rstrip("\n"))


def _strategy(rule: str, plugins: list[Path] | None) -> "gps.Strategy":
    from gp_strategies.api.replaying import as_strategy

    load_plugins(plugins)
    return as_strategy(rule)
