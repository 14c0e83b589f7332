"""backtest, signal and export."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import gp_strategies as gps
from gp_strategies.cli import options as given
from gp_strategies.cli.options import app, exit_if, load_plugins, settings_from, show, tell, tell_unused

REPLAYED_WITH = ("data", "levels", "trading", "sizing", "exits")
SIGNALLED_WITH = ("data", "levels", "sizing", "exits", "trading.bars_per_year", "validation.max_years")
BOOKED_WITH = (*SIGNALLED_WITH, "trading.cash", "trading.shares")


@app.command()
def backtest(
    rule: given.RuleFile,
    prices: given.PriceList,
    start: given.Start = None,
    end: given.End = None,
    symbol: Annotated[
        str | None, Option(metavar="NAME", help="Which one, if the file holds several.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a report.")] = None,
    together: given.Together = False,
    any_bar_size: given.AnyBarSize = False,
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    plugins: given.Plugins = None,
    as_json: given.Json = False,
) -> None:
    """Trade a rule on past prices, beside buy-and-hold."""
    from gp_strategies.errors import unknown
    from gp_strategies.output import documents, terminal

    strategy = _strategy(rule, plugins)
    settings = settings_from(preset, config, changes, strategy.settings, start=start, end=end)
    tell_unused(
        changes, lambda key: key.startswith(REPLAYED_WITH), "backtest neither searches nor tests against luck"
    )
    loaded = gps.load_prices(prices, settings)
    chosen = [one for one in loaded if symbol is None or one.symbol.lower() == symbol.lower()]
    if not chosen:
        raise unknown("symbol", str(symbol), (one.symbol for one in loaded))
    result = gps.backtest(strategy, chosen, settings=settings, together=together, any_bar_size=any_bar_size)
    tell(result.notes)
    if report:
        tell([str(result.report(report))], "Report: ")
    show(as_json, lambda: documents.backtest(result), lambda: [terminal.backtest(result)])


@app.command()
def signal(
    rule: given.RuleFile,
    prices: given.PriceList,
    position: Annotated[str | None, Option(metavar="long|short|flat", help="Your position now.")] = None,
    holdings: Annotated[
        Path | None, Option(metavar="FILE", help="Your shares and cash, for a portfolio.")
    ] = None,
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
    """Say what a rule would do at the next open, and why."""
    from gp_strategies.market.sources import load_each
    from gp_strategies.market.splits import merged
    from gp_strategies.output import terminal

    strategy = _strategy(rule, plugins)
    settings = settings_from(preset, config, changes, strategy.settings, start=start, end=end)
    together = together or bool(holdings) or settings.sizing.together
    used = BOOKED_WITH if together else SIGNALLED_WITH
    tell_unused(changes, lambda key: key.startswith(used), "signal reads only the prices and the rule")
    if together:
        if position:
            raise gps.InputError(
                "--position is for one symbol. Give a portfolio's positions with --holdings FILE."
            )
        book = gps.book(strategy, prices, holdings=holdings, settings=settings, any_bar_size=any_bar_size)
        tell(note for one in book for note in one.notes)
        show(as_json, lambda: {"signals": [one.model_dump() for one in book]}, lambda: [terminal.book(book)])
        return
    lowered: Any = position and position.lower()
    signals, errors, refusals = [], list[str](), []
    for stock, _ in load_each(prices, settings.data, errors):
        try:
            signals.append(
                gps.signal(strategy, stock, position=lowered, settings=settings, any_bar_size=any_bar_size)
            )
        except gps.InputError as error:
            refusals.append(error)
    errors += map(str, merged(refusals))
    if not signals:
        raise gps.InputError("\n".join(dict.fromkeys(errors)))
    for one in signals:
        tell(one.notes, f"Note on {one.symbol}: ")
    show(
        as_json,
        lambda: {"signals": [one.model_dump() for one in signals]},
        lambda: map(terminal.signal, signals),
    )
    exit_if(errors)


@app.command()
def export(
    rule: given.RuleFile,
    to: Annotated[str, Option(metavar="python|pine|dot|svg", help="The language.")],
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
