"""inspect, fetch and config: what comes before a search."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import gp_strategies as gps
from gp_strategies.cli import options as given
from gp_strategies.cli.options import app, settings_from, show, tell, tell_unused
from gp_strategies.errors import InputError, RunError


@app.command()
def inspect(
    prices: given.PriceList,
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    as_json: given.Json = False,
) -> None:
    """Show how price files are read."""
    from gp_strategies.output import documents, terminal

    settings = settings_from(preset, config, changes)
    tell_unused(
        changes, lambda key: key.startswith(("data", "trading.bars_per_year")), "inspect only reads prices"
    )
    symbols = [documents.inspection(stock, settings) for stock in gps.load_prices(prices, settings)]
    show(as_json, lambda: {"symbols": symbols}, lambda: [terminal.inspection(symbols)])


@app.command()
def fetch(
    tickers: Annotated[list[str], Argument(metavar="TICKER...")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for TICKER.csv.")] = Path(),
    as_json: given.Json = False,
) -> None:
    """Download daily prices from Yahoo Finance."""
    from gp_strategies.market import yahoo

    files, errors = [], []
    for ticker in tickers:
        try:
            path, notes = yahoo.fetch(ticker, out)
            files.append(str(path.resolve()))
            tell(f"{path.stem}: {note}" for note in notes)
        except (InputError, RunError) as error:
            errors.append(error)
    print(json.dumps({"files": files}) if as_json else "\n".join(files))
    if errors:
        tell(map(str, errors), "Error: ")
        raise typer.Exit(2 if all(isinstance(error, InputError) for error in errors) else 1)


@app.command()
def config(
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    as_json: given.Json = False,
) -> None:
    """Print the settings in force, as a TOML file to start from."""
    from gp_strategies.storage.settings_file import as_toml

    settings = settings_from(preset, config, changes)
    print(settings.model_dump_json(indent=1) if as_json else as_toml(settings).rstrip())
