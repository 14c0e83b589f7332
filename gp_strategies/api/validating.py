"""The walk-forward and the luck test, for any fitter and with no run folder."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gp_strategies.api.replaying import Strategy, as_strategy
from gp_strategies.config import Settings, load_settings
from gp_strategies.market.sources import PriceSources, load_all
from gp_strategies.plugins import blamed_on
from gp_strategies.rules.language import Rule, predicates_in
from gp_strategies.search import loop
from gp_strategies.search.loop import Evolution, evolved
from gp_strategies.search.training import Fitter, Training
from gp_strategies.validation import luck
from gp_strategies.validation import walk_forward as walking
from gp_strategies.validation.study import Study

UsersFitter = Callable[[Training, int], Strategy | Rule | str | Path | None]


def study(
    prices: PriceSources, preset: str | None = None, *, settings: Settings | Mapping[str, Any] | None = None
) -> Study:
    """The bars, the pool and the windows of a walk-forward. Several symbols in `prices` are traded together.

    `preset` and `settings` are as for `load_settings`.

    >>> len(gps.study("prices.csv").plan.folds)
    5
    """
    in_force = load_settings(preset, changes=settings)
    return Study.prepare(load_all(prices, in_force.data), in_force)


def evolve_window(training: Training, seed: int = 0) -> Evolution:
    """One built-in search from `seed`, on a `training` window such as a fitter gets.

    The result's `strategy` is None if no rule was found. Its `best` tree has a `score` and a `size`.

    >>> len(gps.evolve_window(gps.toolbox("prices.csv", "buy-sell").training).generations)
    16
    """
    return loop.evolve_window(training, seed)


def walk_forward(study: Study, fitter: UsersFitter | None = None, *, seed: int = 0) -> walking.Walk:
    """Fit each training window of a `study`, and trade the results through the test windows.

    `fitter` makes a rule, or None, of a training window and a number drawn from `seed`. The default is the
    built-in search.

    >>> gps.walk_forward(gps.study("prices.csv"), lambda training, seed: "LONG").out_of_sample.trades
    1
    """
    return walking.walk_forward(study, _fitter(fitter), seed)


def luck_test(study: Study, fitter: UsersFitter | None = None, *, seed: int = 0) -> luck.Luck:
    """The walk-forward, and the same again on shuffled markets.

    `study`, `fitter` and `seed` are as for `walk_forward`.

    >>> gps.luck_test(gps.study("prices.csv"), lambda training, seed: "LONG").p_value
    1.0
    """
    return luck.luck_test(study, _fitter(fitter), seed)


def _fitter(fit: UsersFitter | None) -> Fitter:
    if fit is None:
        return evolved

    def checked(training: Training, seed: int) -> Strategy | None:
        with blamed_on("The fitter"):
            found = fit(training, seed)
        if found is None:
            return None
        strategy = as_strategy(found)
        training.features.refuse_look_ahead(predicates_in(strategy.rule))
        return strategy

    return checked
