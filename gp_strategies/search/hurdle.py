"""How good a rule must look in training to count as found, and what its size costs it."""

import math

from gp_strategies.config import Search
from gp_strategies.rules.pool import Pool

# These are in standard errors, so they apply only to a fitness that is a t-statistic.
T_STATISTICS = ("timing", "alpha")
SIZE_PENALTY = 1.0
HURDLE, LEAST_HURDLE = 3.75, 3.5
USUAL_TRIES = 774  # the broad pool's, for which the hurdle was measured on noise
EXIT_TRIES = 0.1  # what each further choice of an exit adds to a predicate's tries, as measured on noise
EXIT_SIZE = 0.5  # what an evolved exit counts as, in predicates


def is_t_statistic(search: Search) -> bool:
    return search.fitness.lower() in T_STATISTICS


def size_penalty(search: Search) -> float:
    unset = SIZE_PENALTY if is_t_statistic(search) else 0.0
    return unset if search.size_penalty is None else search.size_penalty


def hurdle(search: Search, pool: Pool) -> float | None:
    """The best of n tries on noise grows as the root of 2 log n, so a wider search must clear more.

    Shorts add no tries: a rule that is long or short times the market as well as one that is long or flat.
    """
    if search.hurdle is not None or not is_t_statistic(search):
        return search.hurdle
    tries = len(pool.predicates) * (1 + EXIT_TRIES * sum(len(values) - 1 for values in search.exits.values()))
    return round(math.sqrt(max(HURDLE**2 + 2 * math.log(tries / USUAL_TRIES), LEAST_HURDLE**2)), 2)
