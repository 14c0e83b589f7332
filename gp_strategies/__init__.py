"""Evolve short, readable trading rules, and learn whether they beat luck."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gp_strategies.version import __version__ as __version__

if TYPE_CHECKING:
    from gp_strategies.api.checking import Check as Check
    from gp_strategies.api.checking import check as check
    from gp_strategies.api.comparing import compare as compare
    from gp_strategies.api.evolving import Result as Result
    from gp_strategies.api.evolving import Run as Run
    from gp_strategies.api.evolving import evolve as evolve
    from gp_strategies.api.evolving import run as run
    from gp_strategies.api.extending import crossover as crossover
    from gp_strategies.api.extending import fitness as fitness
    from gp_strategies.api.extending import indicator as indicator
    from gp_strategies.api.extending import mutation as mutation
    from gp_strategies.api.extending import primitive as primitive
    from gp_strategies.api.extending import toolbox as toolbox
    from gp_strategies.api.prices import fetch as fetch
    from gp_strategies.api.prices import load_prices as load_prices
    from gp_strategies.api.prices import sample_prices as sample_prices
    from gp_strategies.api.replaying import Backtest as Backtest
    from gp_strategies.api.replaying import Strategy as Strategy
    from gp_strategies.api.replaying import backtest as backtest
    from gp_strategies.api.scripting import load_settings as load_settings
    from gp_strategies.api.scripting import parallel_map as parallel_map
    from gp_strategies.api.signalling import book as book
    from gp_strategies.api.signalling import signal as signal
    from gp_strategies.api.validating import evolve_window as evolve_window
    from gp_strategies.api.validating import luck_test as luck_test
    from gp_strategies.api.validating import study as study
    from gp_strategies.api.validating import walk_forward as walk_forward
    from gp_strategies.api.watching import signals as signals
    from gp_strategies.errors import InputError as InputError
    from gp_strategies.errors import RunError as RunError
    from gp_strategies.runs.experiment import Experiment as Experiment

# Imported on first use, so that `--help` starts at once.
_HOMES = {
    "api.checking": ("Check", "check"),
    "api.evolving": ("Result", "Run", "evolve", "run"),
    "api.comparing": ("compare",),
    "api.extending": ("crossover", "fitness", "indicator", "mutation", "primitive", "toolbox"),
    "api.validating": ("evolve_window", "luck_test", "study", "walk_forward"),
    "api.prices": ("fetch", "load_prices", "sample_prices"),
    "api.replaying": ("Backtest", "Strategy", "backtest"),
    "api.signalling": ("book", "signal"),
    "api.watching": ("signals",),
    "api.scripting": ("load_settings", "parallel_map"),
    "errors": ("InputError", "RunError"),
    "runs.experiment": ("Experiment",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
