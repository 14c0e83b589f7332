"""signal."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import gp_strategies as gps
from gp_strategies.cli import options as given
from gp_strategies.cli.options import app, exit_if, load_plugins, settings_from, show, tell, tell_unused

SIGNALLED_WITH = ("data", "levels", "trading", "sizing", "exits", "validation.max_years")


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
    from gp_strategies.api.replaying import as_strategy
    from gp_strategies.market.sources import load_each
    from gp_strategies.market.splits import merged
    from gp_strategies.output import terminal

    load_plugins(plugins)
    strategy = as_strategy(rule)
    settings = settings_from(preset, config, changes, strategy.settings, start=start, end=end)
    together = together or bool(holdings) or settings.sizing.together
    tell_unused(
        changes, lambda key: key.startswith(SIGNALLED_WITH), "signal reads only the prices and the rule"
    )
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
