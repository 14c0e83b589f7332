"""The predicates that a search may use."""

import ast
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from gp_strategies.errors import InputError
from gp_strategies.features.indicators import INDICATORS
from gp_strategies.features.indicators.computing import refuse_slow
from gp_strategies.features.indicators.ties import TIE
from gp_strategies.features.predicates import LEVELS, Comparison, LevelPredicate, Predicate
from gp_strategies.features.values import Value
from gp_strategies.files import read_toml
from gp_strategies.rules.parsing_predicates import is_predicate, read_predicate, read_value
from gp_strategies.rules.syntax import each_choice, lists_in, syntax_tree

MAX_PREDICATES = 20_000
BUILT_IN = ("broad", "calendar", "ranks", "trend")
THRESHOLDS_IN_A_MASK = 30
BAND_THRESHOLDS = 20  # the most of one value
COARSE_GRID = 6

LOGIC = np.dtype([("question", "i8"), ("true_for", "i8"), ("answers", "i8")])

# The pool entry that a predicate came from, and its position along each of that entry's lists.
Place = tuple[int, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Pool:
    places: dict[Predicate, Place]
    # The built-in pools', which give way where the prices can't define them.
    optional: frozenset[Predicate] = frozenset()

    @cached_property
    def predicates(self) -> list[Predicate]:
        return list(self.places)

    @cached_property
    def indicators(self) -> list[Value]:
        """The distinct values that the predicates ask about."""
        return list(dict.fromkeys(value for predicate in self.predicates for value in predicate.values))

    def only(self, predicates: Sequence[Predicate]) -> "Pool":
        return Pool(
            {predicate: self.places[predicate] for predicate in predicates}, self.optional & {*predicates}
        )

    def including(self, predicates: Iterable[Predicate]) -> "Pool":
        """Those that it lacks are each an entry of their own."""
        added = dict.fromkeys(predicates)
        unused = 1 + max((entry for entry, _ in self.places.values()), default=0)
        places = {one: (entry, ()) for entry, one in enumerate(added, unused)}
        return Pool(self.places | places | self.places, self.optional - added.keys())

    @cached_property
    def neighbours(self) -> list[list[int]]:
        """For each predicate, those that are one step away in a period, a threshold or a level."""
        numbers = {place: number for number, place in enumerate(self.places.values())}
        return [
            [
                numbers[near]
                for axis, step in itertools.product(range(len(position)), (-1, 1))
                if (near := (entry, (*position[:axis], position[axis] + step, *position[axis + 1 :])))
                in numbers
            ]
            for entry, position in self.places.values()
        ]

    @cached_property
    def bands(self) -> list[tuple[int, int]]:
        """Predicates of which the first implies the second, as `RSI(5) > 70` and `RSI(5) > 30`.

        A fine grid gives only every other band, since a mutation can step to the rest.
        """
        logic, asking, bands = self.logic.tolist(), defaultdict(list), list[tuple[int, int]]()
        for number, (question, _, _) in enumerate(logic):
            asking[question].append(number)
        for numbers in asking.values():
            grid = numbers[:: math.ceil(len(numbers) / BAND_THRESHOLDS)]
            for part in (grid,) if len(grid) <= COARSE_GRID else (grid[::2], grid[1::2]):
                bands += itertools.permutations(part, 2)
        return [(strict, loose) for strict, loose in bands if logic[strict][1] & ~logic[loose][1] == 0]

    @cached_property
    def logic(self) -> np.ndarray:
        """What pruning knows of each predicate: its question, the answers that make it true, and all answers.

        A question is a value's level, its place among its thresholds, the order of two values, or a crossing.
        Sets of answers are bit masks.
        """
        thresholds: dict[object, set[float]] = defaultdict(set)
        for predicate in self.predicates:
            if isinstance(predicate, Comparison):
                subject, _, threshold = _against_a_number(predicate)
                thresholds[subject].add(threshold)
        ranks = {subject: _ranks(values) for subject, values in thresholds.items()}
        questions: dict[object, int] = {}
        table = []
        for predicate in self.predicates:
            if isinstance(predicate, LevelPredicate):
                question: object = predicate.value
                true, every = 1 << predicate.level, (1 << len(LEVELS)) - 1
            elif isinstance(predicate, Comparison):
                subject, sign, threshold = _against_a_number(predicate)
                group, rank = divmod(ranks[subject][threshold], THRESHOLDS_IN_A_MASK)
                # Answers alternate: below the first threshold, equal to it, below the second, and so on.
                question, every = (subject, group), (1 << 2 * THRESHOLDS_IN_A_MASK + 1) - 1
                equal = 1 << 2 * rank + 1
                answers = {"<": equal - 1, "=": equal, ">": every & -(2 * equal)}
                true = sum(answers[order] for order in set(sign))
            else:
                question, true, every = predicate, 0b01, 0b11
            table.append((questions.setdefault(question, len(questions)), true, every))
        return np.array(table, LOGIC)


def read_pool(entries: Sequence[str], inputs: Sequence[str] = (), with_exits: bool = False) -> Pool:
    """`inputs` are the names that "broad" takes in. It has more entry signals for a search `with_exits`."""
    return _read_pool(tuple(entries), tuple(inputs), with_exits, INDICATORS.added)


@lru_cache(4)
def _read_pool(
    entries: tuple[str, ...], inputs: tuple[str, ...], with_exits: bool, users_indicators: object
) -> Pool:
    """`users_indicators` is only part of the cache's key."""
    built_in = [
        entry for name in BUILT_IN if name in entries for entry in _built_in(name, inputs, with_exits)
    ]
    own = [entry for entry in entries if entry not in BUILT_IN]
    places: dict[Predicate, Place] = {}
    optional, written = set(), 0
    for number, entry in enumerate([*own, *built_in]):
        with syntax_tree(entry, "search.pool entry") as tree:
            # Counted before they are made, repeats included.
            each = 1 if is_predicate(tree) else len(LEVELS)
            written += each * math.prod(len(part.elts) for part in lists_in(tree))
            if written > MAX_PREDICATES:
                raise InputError(f"search.pool is over the limit of {MAX_PREDICATES:,} predicates.")
            for position, predicate in _grid(tree):
                if predicate not in places:
                    places[predicate] = number, position
                    if number >= len(own):
                        optional.add(predicate)
    if not places:
        raise InputError("search.pool holds no predicate.")
    refuse_slow((indicator for predicate in places for indicator in predicate.indicators), "search.pool")
    return Pool(places, frozenset(optional))


def _built_in(name: str, inputs: Sequence[str], with_exits: bool) -> list[str]:
    table = read_toml(Path(__file__).with_name(f"{name}_pool.toml"))
    # First, so that its finer grids stay whole.
    entries = (table.get("with_exits", []) if with_exits else []) + table["pool"]
    return entries + [entry.format(X=each) for each in inputs for entry in table.get("each_input", [])]


def _grid(tree: ast.expr) -> Iterator[tuple[tuple[int, ...], Predicate]]:
    """Every predicate that an entry gives. A value alone gives its levels."""
    for position, chosen in each_choice(tree):
        if not is_predicate(chosen):
            value = read_value(chosen)
            yield from (((*position, level), LevelPredicate(value, level)) for level in range(len(LEVELS)))
        elif (
            isinstance(predicate := read_predicate(chosen), LevelPredicate)
            or predicate.left != predicate.right
        ):
            yield position, predicate


def _ranks(thresholds: set[float]) -> dict[float, int]:
    """A value can be tied with two thresholds that all but coincide, so those go in different masks."""
    ranks: dict[float, int] = {}
    rank, previous = 0, -math.inf
    for threshold in sorted(thresholds):
        if math.isclose(threshold, previous, rel_tol=3 * TIE):
            rank += -rank % THRESHOLDS_IN_A_MASK
        ranks[threshold] = rank
        rank, previous = rank + 1, threshold
    return ranks


def _against_a_number(predicate: Comparison) -> tuple[object, str, float]:
    """A comparison as (subject, sign, number). The subject of two values is their difference."""
    left, sign, right = predicate.left, predicate.sign, predicate.right
    mirrored = sign.translate(str.maketrans("<>", "><"))
    if not isinstance(right, Value):
        return left, sign, right
    if not isinstance(left, Value):
        return right, mirrored, left
    return ((left, right), sign, 0) if str(left) < str(right) else ((right, left), mirrored, 0)
