"""The options that commands share, and how commands print."""

import json
import shlex
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from gp_strategies.version import __version__

if TYPE_CHECKING:
    from gp_strategies import Backtest, Check
    from gp_strategies.config import Settings

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)

PriceList = Annotated[list[str], Argument(metavar="PRICES...", help="Files, folders, globs or yahoo:TICKER.")]
RuleFile = Annotated[str, Argument(metavar="RULE", help="A rule file, a run folder, or a rule's text.")]
Preset = Annotated[str | None, Option(metavar="NAME", help="trend, rotation, level-tree or buy-sell.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Settings that override the preset.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One setting. Repeatable.")]
Plugins = Annotated[list[Path] | None, Option("--plugin", metavar="FILE.py", help="Your own functions.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Start = Annotated[str | None, Option(metavar="DATE", help="First bar traded.")]
End = Annotated[str | None, Option(metavar="DATE", help="Last bar traded.")]
AnyBarSize = Annotated[bool, Option("--any-bar-size", help="Allow bars of another size than in training.")]
Symbol = Annotated[str | None, Option(metavar="NAME", help="Which one, if the file holds several.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write a report.")]
Together = Annotated[bool, Option("--together", help="Trade all the symbols in one account.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Workers. Default: all cores.")]
Backend = Annotated[str, Option(metavar="local|scoop", help="What runs the workers.")]
Hostfile = Annotated[Path | None, Option(metavar="FILE", help="Machines for the scoop back end.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run folder. Default: one under runs/.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Evolve short, readable trading rules, and learn whether they beat luck."""


def load_plugins(plugins: list[Path] | None) -> None:
    from gp_strategies.plugins import load_plugin

    for path in plugins or ():
        load_plugin(path)


def settings_from(
    preset: str | None,
    config: Path | None,
    changes: list[str] | None,
    base: "Settings | None" = None,
    **bounds: str | None,
) -> "Settings":
    from gp_strategies.config import load_settings

    return load_settings(preset, config, changes_from(changes, **bounds), base)


def changes_from(changes: list[str] | None, **bounds: str | None) -> dict[str, Any]:
    from gp_strategies.config import parse_assignment

    dates = {f"data.{name}": date for name, date in bounds.items() if date is not None}
    return dict(map(parse_assignment, changes or ())) | dates


def tell_unused(changes: list[str] | None, is_used: Callable[[str], bool], reason: str) -> None:
    """Name each `--set` that will have no effect."""
    keys = (change.partition("=")[0].strip() for change in changes or ())
    tell(f"--set {key} has no effect: {reason}." for key in keys if not is_used(key))


def show(as_json: bool, document: Callable[[], dict[str, Any]], views: Callable[[], Iterable[Any]]) -> None:
    if as_json:
        print(json.dumps(document(), indent=1, allow_nan=False))
        return
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else 110)
    for view in views():
        console.print(view)


def command_line() -> str:
    return shlex.join(["gp-strategies", *sys.argv[1:]])


def write_report(result: "Backtest | Check", path: Path, files: list[str]) -> None:
    asked = result.model_copy(update={"command": command_line(), "files": files})
    tell([str(asked.report(path))], "Report: ")


def exit_if(errors: list[str]) -> None:
    """For bad input that spoiled some results, after the others are printed."""
    if errors:
        tell(errors, "Error: ")
        raise typer.Exit(2)


def tell(lines: Iterable[str], prefix: str = "Note: ") -> None:
    for line in lines:
        print(prefix + line, file=sys.stderr)
