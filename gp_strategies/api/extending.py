"""Adding your own functions, and driving the DEAP toolbox with your own loop."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gp_strategies.config import Settings, load_settings
from gp_strategies.features.indicators import INDICATORS
from gp_strategies.market.sources import PriceSources, load_all
from gp_strategies.plugins import Function
from gp_strategies.rules.nodes import PRIMITIVES, users_gate
from gp_strategies.search.fitness import FITNESSES, scorer_for
from gp_strategies.search.operators import CROSSOVERS, MUTATIONS
from gp_strategies.search.toolbox import make_toolbox
from gp_strategies.validation.study import Study

if TYPE_CHECKING:
    from deap.base import Toolbox


def indicator(function: Function) -> Function:
    """Register `function(bars, *numbers)`, which gives one value for each bar and NaN while warming up."""
    return INDICATORS.add(function)


def primitive(function: Function) -> Function:
    """Register `function(a, b, ...)`, which makes one boolean of two to four."""
    users_gate(function.__name__, function)
    return PRIMITIVES.add(function)


def fitness(function: Function) -> Function:
    """Register `function(returns)`, which scores a rule from its training returns. Higher is better."""
    return FITNESSES.add(function)


def mutation(function: Function) -> Function:
    """Register `function(tree, pset)`, which gives a DEAP tree. It may alter `tree`, which is a copy."""
    return MUTATIONS.add(function)


def crossover(function: Function) -> Function:
    """Register `function(one, other)`, which gives two DEAP trees. It may alter both, which are copies."""
    return CROSSOVERS.add(function)


def toolbox(
    prices: PriceSources, preset: str | None = None, *, settings: Settings | Mapping[str, Any] | None = None
) -> "Toolbox":
    """A DEAP toolbox that scores on all of `prices` between `data.start` and `data.end`.

    It has `pset`, `individual`, `population`, `mate`, `mutate`, `prune`, `select`, `evaluate` and `rule`.
    """
    in_force = load_settings(preset, changes=settings).updated({"validation.split": 0.5})
    study = Study.prepare(load_all(prices, in_force.data), in_force)
    everything = study.plan.folds[0][0][0], study.plan.latest[1]
    return make_toolbox(study.pset, in_force.search, scorer_for(study.training(everything)))
