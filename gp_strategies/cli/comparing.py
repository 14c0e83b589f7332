"""compare."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gp_strategies as gps
from gp_strategies.cli import options as given
from gp_strategies.cli.options import app, show, tell


@app.command()
def compare(
    folder: Annotated[Path, Argument(metavar="DIR", help="An experiment's run folder.")],
    measure: Annotated[
        str, Option(metavar="COLUMN", help="Or sharpe, return_pct, train_sharpe, tests and so on.")
    ] = "sharpe_lead",
    unit: Annotated[
        str | None,
        Option(metavar="symbol|seed", help="One observation. Default: symbol, if there are several."),
    ] = None,
    to: Annotated[str | None, Option(metavar="markdown|latex|csv", help="Print it in this format.")] = None,
    table: Annotated[
        str | None, Option(metavar="points|pairs", help="The only table that --to prints.")
    ] = None,
    as_json: given.Json = False,
) -> None:
    """Test an experiment's grid points against each other."""
    from gp_strategies.output.comparison import formats, screen

    if table and not to:
        raise gps.InputError("--table needs --to markdown, latex or csv.")
    run = gps.Run(folder)
    tell(run.errors, "Note: No result for ")
    compared = gps.compare(run, measure=measure, unit=unit)
    if to:
        text = compared.export(to.lower(), table)
        print(json.dumps({"to": to, "text": text}) if as_json else text.rstrip("\n"))
    else:
        show(as_json, lambda: formats.document(compared), lambda: [screen.view(compared)])
