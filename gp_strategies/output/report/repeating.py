"""How a page's result was asked for, and how to ask for it again."""

import shlex
from collections.abc import Collection, Iterable
from functools import cache
from itertools import pairwise
from typing import Any

from gp_strategies.config import Settings, flatten, load_settings
from gp_strategies.config.settings import PRESETS
from gp_strategies.output.rule_text import written
from gp_strategies.trading.replay import Replayed
from gp_strategies.validation.outcome import Outcome


def evolving(outcome: Outcome, command: str | None) -> str:
    """A shell command, or a Python call where the prices came from no file."""
    together = len(outcome.prices) > 1
    options = [
        "--seed",
        str(outcome.seed),
        *(["--together"] if together else []),
        "--config",
        "settings.toml",
    ]
    files = [source.file for source in outcome.prices if source.file]
    if files and len(files) == len(outcome.prices):
        return shlex.join(["gp-strategies", "evolve", *_paths(files), *options, *_plugins(command)])
    if (command or "").startswith("gp-strategies demo"):
        # A preset also chooses the demo's prices.
        options = [*_options(command, "--preset"), *options, *_plugins(command)]
        return shlex.join(["gp-strategies", "demo", *options])
    keywords = f"seed={outcome.seed}, together=True" if together else f"seed={outcome.seed}"
    return f'gps.evolve(prices, {keywords}, config="settings.toml")'


def replaying(name: str, rule: str, replayed: Replayed, **numbers: int) -> str:
    """The same for a backtest or a check.

    Its rule is given as text, so that the command needs no rule file.
    """
    together, command = len(replayed.prices) > 1, replayed.command
    if not replayed.files:
        keywords = "".join(
            f", {key}={value}" for key, value in (numbers | ({"together": True} if together else {})).items()
        )
        return f'gps.{name}({rule!r}, prices, settings=gps.load_settings(config="settings.toml"){keywords})'
    options = [
        *(word for key, value in numbers.items() for word in (f"--{key}", str(value))),
        *_options(command, "--symbol"),
        *(["--together"] if together else []),
        "--config",
        "settings.toml",
    ]
    return shlex.join(["gp-strategies", name, rule, *_paths(replayed.files), *options, *_plugins(command)])


def as_preset(settings: Settings, varied: Collection[str] = ()) -> tuple[str, list[str]]:
    """The nearest preset, and the changes to it that give `settings`, apart from the `varied` ones.

    A run folder keeps the settings and not the preset's name.
    """
    own = _flat(settings)
    changes = {
        name: {key: value for key, value in own.items() if preset.get(key) != value and key not in varied}
        for name, preset in _presets().items()
    }
    nearest = min(changes, key=lambda name: len(changes[name]))
    return nearest, [
        f"{key} unset" if value is None else f"{key} = {written(value)}"
        for key, value in changes[nearest].items()
    ]


@cache
def _presets() -> dict[str, dict[str, Any]]:
    names = ["default", *sorted(path.stem for path in PRESETS.glob("*.toml"))]
    return {name: _flat(load_settings(name)) for name in names}


def _flat(settings: Settings) -> dict[str, Any]:
    return flatten(settings.model_dump(mode="json"))


def _paths(files: Iterable[str]) -> list[str]:
    return [f"./{file}" if file.startswith("-") else file for file in dict.fromkeys(files)]


def _plugins(command: str | None) -> list[str]:
    return _options(command, "--plugin")


def _options(command: str | None, name: str) -> list[str]:
    """The words of `command` that give this option."""
    if name not in (command or ""):
        return []
    found = []
    for word, following in pairwise([*shlex.split(command or ""), ""]):
        if word == name:
            found += [word, following]
        elif word.startswith(f"{name}="):
            found.append(word)
    return found
