"""demo, evolve, run and report."""

import json
import sys
import zlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import gp_strategies as gps
from gp_strategies.cli import options as given
from gp_strategies.cli.options import (
    app,
    changes_from,
    exit_if,
    load_plugins,
    settings_from,
    show,
    tell,
    tell_unused,
)

if TYPE_CHECKING:
    from gp_strategies.runs.experiment import Experiment

RESULTS_SHOWN_IN_FULL = 3
FILE_LAYOUT = ("data.columns", "data.date_format", "data.decimal", "data.encoding")


@app.command()
def demo(
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    plugins: given.Plugins = None,
    seed: given.Seed = 0,
    jobs: given.Jobs = None,
    out: given.Out = None,
    as_json: given.Json = False,
) -> None:
    """Evolve rules offline: on the NASDAQ, or a made-up portfolio."""
    load_plugins(plugins)
    settings = settings_from(preset, config, changes)
    tell_unused(changes, lambda key: not key.startswith(FILE_LAYOUT), "the demo brings its own prices")
    _complete(
        gps.Experiment(gps.sample_prices(settings), settings=settings, seeds=[seed]),
        "evolve",
        out,
        as_json,
        jobs=jobs,
    )


@app.command()
def evolve(
    prices: given.PriceList,
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    plugins: given.Plugins = None,
    start: given.Start = None,
    end: given.End = None,
    together: given.Together = False,
    original: Annotated[str | None, Option("--from", metavar="RULE", help="A rule to improve on.")] = None,
    seed: given.Seed = 0,
    jobs: given.Jobs = None,
    backend: given.Backend = "local",
    hostfile: given.Hostfile = None,
    out: given.Out = None,
    as_json: given.Json = False,
) -> None:
    """Evolve rules for each symbol, and test them against luck."""
    from gp_strategies.api.evolving import starting_from

    load_plugins(plugins)
    settings = starting_from(original, preset, config, changes_from(changes, start=start, end=end))
    experiment = gps.Experiment(prices, settings=settings, seeds=[seed], together=together)
    _complete(experiment, "evolve", out, as_json, jobs=jobs, backend=backend, hostfile=hostfile)


@app.command()
def run(
    file: Annotated[Path, Argument(metavar="EXPERIMENT.toml")],
    preset: given.Preset = None,
    config: given.Config = None,
    changes: given.Changes = None,
    plugins: given.Plugins = None,
    jobs: given.Jobs = None,
    backend: given.Backend = "local",
    hostfile: given.Hostfile = None,
    out: given.Out = None,
    as_json: given.Json = False,
) -> None:
    """Run symbols x seeds x settings, or what is missing of them."""
    from gp_strategies.config import flatten, load_settings

    load_plugins(plugins)
    experiment = gps.Experiment.load(file)
    in_file = load_settings(preset or experiment.preset, changes=experiment.settings)
    experiment = replace(experiment, settings=settings_from(None, config, changes, in_file))
    tell_unused(
        changes, lambda key: key not in flatten(experiment.grid), "the experiment's grid overrides it"
    )
    # Two experiments of one name, in different folders, must not share a run folder.
    out = out or Path("runs", f"{file.stem}-{zlib.crc32(bytes(file.resolve())):08x}")
    _complete(experiment, "run", out, as_json, jobs=jobs, backend=backend, hostfile=hostfile)


@app.command()
def report(folder: Annotated[Path, Argument(metavar="DIR")], as_json: given.Json = False) -> None:
    """Write a run folder's report.html again."""
    path = str(gps.Run(folder).report())
    print(json.dumps({"report": path}) if as_json else path)


def _complete(
    experiment: "Experiment", kind: Literal["evolve", "run"], out: Path | None, as_json: bool, **workers: Any
) -> None:
    from gp_strategies.api.evolving import complete, default_folder
    from gp_strategies.market.notes import summed_up
    from gp_strategies.output import documents, terminal
    from gp_strategies.runs.experiment import plan_tasks

    tasks, errors = plan_tasks(experiment)
    out, command = out or default_folder(tasks), given.command_line()
    try:
        done = complete(tasks, errors, kind, out=out, progress=True, command=command, **workers)
    except KeyboardInterrupt:
        raise gps.RunError(
            f"Stopped. What was finished is in {out}, and the same command does the rest."
        ) from None
    in_full = list(done) if kind == "evolve" and len(done) <= RESULTS_SHOWN_IN_FULL else []
    files = {"report": str(done.path / "report.html"), "summary": str(done.path / "summary.csv")}

    def document() -> dict[str, Any]:
        results = {"results": [documents.outcome(result) for result in done]} if kind == "evolve" else {}
        return {**results, "folder": str(done.path), **files, "errors": done.errors}

    if kind == "evolve" and not in_full:
        tell(summed_up({result.symbol: result.notes for result in done}))
    overview = [] if len(in_full) == 1 else [terminal.experiment(done.summary)]
    show(as_json, document, lambda: [*overview, *map(terminal.outcome, in_full)])
    for result in in_full:
        tell(result.notes, f"Note on {result.symbol}: ")
    paths = [*(f"Rule: {result.rule_file}" for result in in_full), f"Report: {files['report']}"]
    print(*paths, sep="\n", file=sys.stderr if as_json else sys.stdout)
    exit_if(done.errors)
