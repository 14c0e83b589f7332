"""Adding your own functions, and driving the DEAP toolbox with your own loop."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gp_strategies.api.replaying import as_strategy
from gp_strategies.config import Settings, load_settings
from gp_strategies.features.indicators import INDICATORS
from gp_strategies.market.sources import PriceSources, load_all
from gp_strategies.plugins import Function
from gp_strategies.rules.nodes import PRIMITIVES, users_gate
from gp_strategies.search.fitness import FITNESSES, Scorer, scorer_for
from gp_strategies.search.operators import CROSSOVERS, MUTATIONS
from gp_strategies.search.primitive_sets import Nodes
from gp_strategies.search.toolbox import adopted, make_toolbox
from gp_strategies.search.trees import Tree
from gp_strategies.validation.study import Study

if TYPE_CHECKING:
    from deap.base import Toolbox


def indicator(function: Function) -> Function:
    """Register a `function` of bars and numbers, which gives a value for each bar and NaN while warming up.

    >>> @gps.indicator
    ... def RANGE(bars, n):
    ...     return (bars.High - bars.Low).rolling(n).mean()
    >>> gps.signal("LONG if RANGE(5) > 0 else CLOSE_LONG", "prices.csv").position
    'LONG'
    """
    return INDICATORS.add(function)


def primitive(function: Function) -> Function:
    """Register a `function` that makes one boolean of two to four. `search.primitives` adds it to a search.

    >>> @gps.primitive
    ... def two_of(a, b, c):
    ...     return a + b + c >= 2
    >>> "two_of" in gps.toolbox("prices.csv", settings={"search.primitives": ["two_of"]}).pset.mapping
    True
    """
    users_gate(function.__name__, function)
    return PRIMITIVES.add(function)


def fitness(function: Function) -> Function:
    """Register a `function` that scores a rule from its training returns. Higher is better.

    >>> @gps.fitness
    ... def worst_bar(returns):
    ...     return returns.min()
    >>> result = gps.evolve("prices.csv", "buy-sell", settings={"search.fitness": "worst_bar"})
    """
    return FITNESSES.add(function)


def mutation(function: Function) -> Function:
    """Register a `function` of a tree and its `pset` that gives a DEAP tree. It may alter the tree, a copy.

    >>> gps.mutation(deap.gp.mutInsert)
    <function mutInsert ...>
    >>> result = gps.evolve("prices.csv", "buy-sell", settings={"search.mutations": ["mutInsert"]})
    """
    return MUTATIONS.add(function)


def crossover(function: Function) -> Function:
    """Register a `function` that makes two DEAP trees of two. It may alter both, which are copies.

    >>> gps.crossover(deap.gp.cxOnePoint)
    <function cxOnePoint ...>
    >>> result = gps.evolve("prices.csv", "buy-sell", settings={"search.crossovers": ["cxOnePoint"]})
    """
    return CROSSOVERS.add(function)


def toolbox(
    prices: PriceSources, preset: str | None = None, *, settings: Settings | Mapping[str, Any] | None = None
) -> "Toolbox":
    """A DEAP toolbox that scores on all of `prices` between `data.start` and `data.end`.

    `preset` and `settings` are as for `load_settings`.

    >>> toolbox = gps.toolbox("prices.csv", "level-tree")
    >>> score, size = toolbox.evaluate(toolbox.individual())
    """
    in_force = load_settings(preset, changes=settings).updated({"validation.split": 0.5})
    study = Study.prepare(load_all(prices, in_force.data), in_force)
    training = study.training((study.plan.folds[0][0][0], study.plan.latest[1]))
    tools = make_toolbox(study.pset, study.settings.search, scorer := scorer_for(training))
    tools.training = training
    tools.register("encode", lambda trees: Encoded(adopted(study.pset, trees)))
    tools.register("strategy", lambda tree: as_strategy(training.strategy_of(tree)))
    tools.register("score", _score, scorer)
    return tools


class Encoded(list[Tree]):
    """Trees in the form that the built-in search keeps them in."""


def _score(scorer: Scorer, trees: Sequence[Nodes]) -> np.ndarray:
    own = trees if isinstance(trees, Encoded) else adopted(scorer.training.pset, trees)
    return scorer.fitness(own) if own else np.empty(0)
