"""Which two predicates look best together.

Neither need look good alone, so breeding would seldom join them.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64
from numba.extending import intrinsic

from gp_strategies.compiled import kernel
from gp_strategies.features.bits import pack
from gp_strategies.search.timing import Gains
from gp_strategies.search.training import Training
from gp_strategies.trading.tallying import LARGEST_GAIN

GAIN_BITS = 3
ROUNDS, ANCHORS = 2, 24


class Pair(NamedTuple):
    """The bars on which two predicates, by their numbers, have these answers."""

    one: int
    one_is_true: bool
    other: int
    other_is_true: bool


def promising_pairs(training: Training, gains: Gains, count: int) -> list[Pair]:
    """Those whose bars' gains differ most from the rest, roughly and before costs.

    Trying every pair would cost more than the whole search. So each predicate meets a few anchors: first the
    best alone, and then the best partners of those.
    """
    pool, words = training.pset.pool, training.words
    rows = training.features.bits(pool.predicates).rows[:, :, words].reshape(len(pool.predicates), -1).copy()
    planes, entries = _planes(training, gains), np.array([entry for entry, _ in pool.places.values()])
    merits, anchors, rounds = _best_cells(planes[:1], rows, planes)[0][0], list[int](), []
    for _ in range(ROUNDS):
        merits[anchors] = 0
        ranked = np.argsort(-merits, kind="stable")
        # An entry's predicates are much alike, so it gives one anchor.
        new = ranked[np.sort(np.unique(entries[ranked], return_index=True)[1])[:ANCHORS]]
        rounds.append(_best_cells(rows[new], rows, planes))
        merits, anchors = rounds[-1][0].max(axis=0), anchors + new.tolist()
    merits, cells = (np.concatenate(tables).ravel() for tables in zip(*rounds))
    best = np.flatnonzero(merits >= np.sort(merits)[-count:][0])
    return [
        Pair(anchors[at // len(rows)], cells[at] >= 2, at % len(rows), cells[at] % 2 == 1)
        for at in best[np.argsort(-merits[best], kind="stable")[:count]]
    ]


def _planes(training: Training, gains: Gains) -> np.ndarray:
    """Rows of bits: the closes that have a gain after them, then each binary digit of that gain in steps."""
    scale = 2**GAIN_BITS
    steps = ((gains.gains[:, 1:] / LARGEST_GAIN + 1) * scale / 2).clip(0, scale - 1).astype(np.uint8)
    flags = np.zeros((1 + GAIN_BITS, len(steps), training.first % 64 + steps.shape[1] + 1), bool)
    own = flags[:, :, training.first % 64 : -1]
    own[:] = gains.opens[:, 1:] > 0
    own[1:] &= steps >> np.arange(GAIN_BITS, dtype=np.uint8)[:, None, None] & 1 == 1
    return pack(flags).reshape(1 + GAIN_BITS, -1)


def _best_cells(anchors: np.ndarray, rows: np.ndarray, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An anchor and a row cut the bars into four cells, numbered by their two answers as binary digits.

    For each such pair, this gives the merit of the cell that stands out most, and its number. A merit is in
    proportion to the square of the t-statistic of the cell's bars against the rest.
    """
    merits, cells = np.zeros((len(anchors), len(rows))), np.zeros((len(anchors), len(rows)), np.int8)
    _fill_cells(anchors, rows, planes, np.empty((len(rows), 2), np.int64), merits, cells)
    return merits, cells


@kernel()
def _fill_cells(
    anchors: np.ndarray,
    rows: np.ndarray,
    planes: np.ndarray,
    alone: np.ndarray,
    merits: np.ndarray,
    cells: np.ndarray,
) -> None:
    whole = _within(planes[0], planes[0], planes)
    for row in range(len(rows)):
        alone[row, 0], alone[row, 1] = _within(rows[row], rows[row], planes)
    for anchor in range(len(anchors)):
        one = _within(anchors[anchor], anchors[anchor], planes)
        for row in range(len(rows)):
            both, other = _within(anchors[anchor], rows[row], planes), (alone[row, 0], alone[row, 1])
            parts = (_less(_less(whole, one), _less(other, both)), _less(other, both), _less(one, both), both)
            for cell, (bars, total) in enumerate(parts):
                share = bars / max(whole[0], 1)
                merit = (total - share * whole[1]) ** 2 / (bars * (1 - share) + 1)
                if merit > merits[anchor, row]:
                    merits[anchor, row], cells[anchor, row] = merit, cell


@kernel(forceinline=True)
def _within(one: np.ndarray, other: np.ndarray, planes: np.ndarray) -> tuple[int, int]:
    """Where both are true: the number of bars, and the sum of their gains' steps."""
    bars = total = 0
    for word in range(len(one)):
        both = one[word] & other[word]
        bars += _ones_in(both & planes[0, word])  # type: ignore[call-arg]
        for digit in range(GAIN_BITS):
            total += _ones_in(both & planes[1 + digit, word]) << digit
    return bars, total


@kernel()
def _less(sums: tuple[int, int], part: tuple[int, int]) -> tuple[int, int]:
    return sums[0] - part[0], sums[1] - part[1]


@intrinsic
def _ones_in(typing: Any, word: Any) -> tuple:
    """The processor's own count of set bits, for which numba has no name."""
    return int64(word), lambda context, builder, signature, args: builder.ctpop(*args)
