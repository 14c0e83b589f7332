"""The generation loop that both systems share."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import getstate, random, setstate
from random import seed as reseed

import numpy as np
from deap import base

from gp_strategies.config import Search
from gp_strategies.rules.language import Rule
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.consensus import VOTERS, consensus, seeks_consensus
from gp_strategies.search.fitness import scorer_for
from gp_strategies.search.hurdle import hurdle
from gp_strategies.search.selection import Ranking, survivors_by_front
from gp_strategies.search.toolbox import make_toolbox
from gp_strategies.search.training import Training
from gp_strategies.search.trees import Tree

LEAST_GAIN = 0.01  # the share by which a further member must raise a committee's fitness


@dataclass(frozen=True)
class Generation:
    """A line of the system log."""

    best: Tree
    fellows: tuple[Rule, ...]  # the committee's members so far
    mean_fitness: float  # over the trees with a finite fitness
    mean_size: float
    individuals: int
    voters: Sequence[Tree]  # its best trees, if the winner is their consensus


@dataclass(frozen=True)
class Evolution:
    training: Training
    generations: list[Generation]
    last: Ranking
    best: Tree  # the winner, or the fittest if no tree is good enough to count as a rule
    strategy: Strategy | None  # the winner's

    def strategy_of(self, tree: Tree) -> Strategy:
        """For a tree of the last generation."""
        return self.training.strategy_of(tree, self.generations[-1].fellows)

    def front(self) -> list[Tree]:
        """The last generation's trees that no smaller one matches, smallest first."""
        front: list[Tree] = []
        for tree in self.last.best(len(self.last.trees)):
            if not front or (tree.size < front[-1].size and tree.score > -np.inf):
                front.append(tree)
        return front[::-1]


def evolved(training: Training, seed: int) -> Strategy | None:
    """The built-in fitter."""
    return evolve_window(training, seed).strategy


def evolve_window(training: Training, seed: int) -> Evolution:
    """A committee is chosen greedily: each member is the rule that most improves the mean of those before
    it.
    """
    search = training.settings.search
    with _isolated(seed):
        log, last = _run(training, ())
        for _ in range(search.rules - 1):
            more, ranking = _run(training, (*log[-1].fellows, training.pset.rule(log[-1].best)))
            if not more[-1].best.score > log[-1].best.score + LEAST_GAIN * abs(log[-1].best.score):
                break
            log, last = log + more, ranking
    best, fellows, needed = log[-1].best, log[-1].fellows, hurdle(search, training.pset.pool)
    if best.score == -np.inf or (needed is not None and best.score < needed):
        return Evolution(training, log, last, best, None)
    if log[-1].voters and needed is not None:
        best = consensus(scorer_for(training), [tree for step in log for tree in step.voters], needed)
    return Evolution(training, log, last, best, training.strategy_of(best, fellows))


def _run(training: Training, fellows: tuple[Rule, ...]) -> tuple[list[Generation], Ranking]:
    search, log = training.settings.search, []
    toolbox = make_toolbox(training.pset, search, scorer_for(training, fellows))
    # A further member is there for its gain in fitness, which a rule that is only like it may lack.
    has_vote = seeks_consensus(search) and not fellows
    breed = _enlarge if search.keep_parents else _replace
    population = toolbox.populate_all(search.population)
    for step in range(search.generations + 1):
        toolbox.evaluate_all(population)
        if search.selection == "nsga2":
            population = survivors_by_front(population, search.population)
        ranking, count = Ranking.by_score(population), len(population)
        usable = ranking.scores[ranking.scores > -np.inf]
        mean = usable.sum() / len(usable) if len(usable) else np.nan
        voters = ranking.best_distinct(VOTERS) if has_vote else ()
        log.append(Generation(ranking.leader(), fellows, mean, ranking.sizes.sum() / count, count, voters))
        if step < search.generations:
            rivals = population if search.selection == "nsga2" else []
            population = rivals + breed(toolbox, search, ranking)
    toolbox.forget()
    return log, ranking


def _replace(toolbox: base.Toolbox, search: Search, ranking: Ranking) -> list[Tree]:
    """Fixed shares of the best, of children and of mutants. Copies of the selected make up the rest."""
    size = search.population
    elite = ranking.best(max(round(search.elite * size), 1) if search.elite else 0)
    children = min(round(search.crossover * size), size - len(elite))
    mutants = min(round(search.mutation * size), size - len(elite) - children)
    parents = toolbox.select_all(ranking, size - len(elite) + 1)
    return [
        *elite,
        *toolbox.mate_all(parents[: children + children % 2])[:children],
        *toolbox.mutate_all(parents[children + 1 : children + 1 + mutants]),
        *parents[children + 1 + mutants :],
    ]


def _enlarge(toolbox: base.Toolbox, search: Search, ranking: Ranking) -> list[Tree]:
    """Children join their parents, and a mutant takes its parent's place."""
    drawn = toolbox.select_all(ranking, search.population)
    crossover, mutation = search.crossover, search.mutation
    mating = [tree for pair in zip(drawn[::2], drawn[1::2]) if random() < crossover for tree in pair]
    children = toolbox.mate_all(mating)
    mutating = [index for index in range(len(drawn)) if random() < mutation]
    for index, mutant in zip(mutating, toolbox.mutate_all([drawn[index] for index in mutating])):
        drawn[index] = mutant
    return ranking.best(round(search.elite * search.population)) + drawn + children


@contextmanager
def _isolated(seed: int) -> Iterator[None]:
    """Seed the global `random` that DEAP's operators use, and give the caller's state back afterwards.

    The cycle collector pauses too: trees hold no cycles, and it would only walk over them again and again.
    """
    state, collecting = getstate(), gc.isenabled()
    reseed(seed)
    gc.disable()
    try:
        yield
    finally:
        setstate(state)
        if collecting:
            gc.enable()
