"""A rule as text for other programs. Each target is a module with a `render(saved)`."""

from importlib import import_module

from gp_strategies.errors import unknown
from gp_strategies.rules.strategy import Strategy

TARGETS = ("python", "pine", "freqtrade", "dot", "svg")


def export(saved: Strategy, to: str) -> str:
    if to not in TARGETS:
        raise unknown("export target", str(to), TARGETS)
    return import_module(f"{__name__}.{to}").render(saved)
