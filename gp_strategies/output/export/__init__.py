"""A rule as text for other programs. Each target is a module with a `render(saved)`."""

from importlib import import_module

from gp_strategies.errors import InputError, unknown
from gp_strategies.rules.strategy import Strategy
from gp_strategies.storage.formats import oldest_format

TARGETS = ("python", "pine", "dot", "svg")


def export(saved: Strategy, to: str) -> str:
    if to not in TARGETS:
        raise unknown("export target", str(to), TARGETS)
    if (
        to in ("python", "pine")
        and oldest_format({name: saved.settings.model_dump()[name] for name in ("sizing", "exits")}) > 1
    ):
        raise InputError(f"Exits and sizing can't be exported to {to} yet.")
    return import_module(f"{__name__}.{to}").render(saved)
