"""Selection, drawn for a whole generation at once from Python's global `random`, as in DEAP."""

import random
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from gp_strategies.config import Search
from gp_strategies.search.trees import Tree

LARGEST = np.finfo(float).max


class Ranking:
    """A population's scores and sizes, and its order from best to worst. Ties go to the smaller rule."""

    def __init__(self, trees: Sequence[Tree], scores: np.ndarray, sizes: np.ndarray) -> None:
        self.trees, self.scores, self.sizes = trees, scores, sizes

    @classmethod
    def by_score(cls, trees: Sequence[Tree]) -> Self:
        """For the search's own trees."""
        scores = np.fromiter([tree.score for tree in trees], float, len(trees))
        return cls(trees, scores, np.fromiter([tree.size for tree in trees], int, len(trees)))

    @classmethod
    def by_fitness(cls, trees: Sequence[Tree]) -> Self:
        """For any evaluated DEAP individuals. A fitness that is not finite ranks last."""
        scores, sizes = np.array([tree.fitness.values for tree in trees]).T
        return cls(trees, np.where(np.isfinite(scores), scores, -np.inf), sizes)

    @cached_property
    def order(self) -> np.ndarray:
        return np.lexsort((self.sizes, -self.scores))

    def best(self, count: int) -> list[Tree]:
        return self._at(self.order[:count]) if count else []

    def best_distinct(self, count: int) -> list[Tree]:
        """One tree for each score, since trees with the very same score are one rule in different words."""
        return self._at(self.order[np.unique(-self.scores[self.order], return_index=True)[1][:count]])

    def leader(self) -> Tree:
        """The first of `best`, without the sorting, which a roulette never needs."""
        (tied,) = (self.scores == self.scores.max()).nonzero()
        return self.trees[tied[self.sizes[tied].argmin()]]

    def select(self, count: int, search: Search) -> list[Tree]:
        if search.selection == "tournament":
            return self.tournament(count, search.tournament_size)
        return self.roulette(count) if search.selection == "roulette" else self.nsga2(count)

    def tournament(self, count: int, size: int) -> list[Tree]:
        # The best rank among `size` even draws, from one draw: the minimum's distribution, inverted.
        ranks = (1 - _uniform(count) ** (1 / size)) * len(self.order)
        return self._at(self.order[ranks.astype(int)])

    def roulette(self, count: int) -> list[Tree]:
        """Weighs by fitness less the generation's worst, and draws evenly if all that are usable tie."""
        usable = np.isfinite(self.scores)
        weights = np.where(usable, self.scores - self.scores[usable].min(initial=LARGEST), 0)
        wheel = (weights if weights.any() else usable if usable.any() else ~usable).cumsum()
        draws, picks = _uniform(count) * wheel[-1], np.empty(count, int)
        rising = draws.argsort()  # Searching in order more than pays for the sorting.
        picks[rising] = wheel.searchsorted(draws[rising])
        return self._at(picks)

    def nsga2(self, count: int) -> list[Tree]:
        """Binary tournaments on Pareto rank and then crowding, over fitness and size."""
        ranked = survivors_by_front(self.trees, len(self.trees))
        ranks = (1 - np.sqrt(_uniform(count))) * len(ranked)
        return [ranked[rank] for rank in ranks.astype(int)]

    def _at(self, indices: np.ndarray) -> list[Tree]:
        trees = self.trees
        return [trees[index] for index in indices.tolist()]


def survivors_by_front(trees: Sequence[Tree], count: int) -> list[Tree]:
    """NSGA-II's survivors among the distinct usable trees, best front first."""
    from deap import tools

    # Equal rules can be separate objects, depending on what the pruner remembers.
    distinct = list({tuple(map(id, tree)): tree for tree in trees}.values())
    usable = [tree for tree in distinct if np.isfinite(tree.fitness.values[0])] or distinct[:1]
    ranked = []
    for front in tools.sortLogNondominated(usable, min(count, len(usable))):
        tools.emo.assignCrowdingDist(front)
        ranked += sorted(front, key=lambda tree: -tree.fitness.crowding_dist)
    return ranked[:count]


def _uniform(count: int) -> np.ndarray:
    """Strictly between 0 and 1."""
    return (np.frombuffer(random.randbytes(4 * count), "<u4") + 0.5) / 2**32
