"""From a tree and its predicates' bits to the bits of its decisions."""

from typing import Any, NamedTuple

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.rules.nodes import PLANES
from gp_strategies.rules.opcodes import Codebook, Trees

NONE, ALL = np.uint64(0), ~np.uint64(0)
# Indices are unsigned throughout, since numba checks a signed one for being negative at each use.
ONE, TWO = np.uint64(1), np.uint64(2)


class Workspace(NamedTuple):
    """`rows` starts with the predicates' bits, then FALSE's and TRUE's. The rest is room for results."""

    meanings: np.ndarray
    rows: np.ndarray
    predicates: int
    stack: np.ndarray


class Decider:
    """Runs trees over a codebook. `rows` is its predicates' bits, by predicate, symbol and word."""

    def __init__(self, codebook: Codebook, rows: np.ndarray) -> None:
        self.codebook, self._bits, self._room = codebook, rows, 0

    def workspace(self, trees: Trees) -> Workspace:
        """One with room for the longest of `trees`. Memory that is never written costs nothing."""
        room = PLANES * int(max(trees.ends[0], (trees.ends[1:] - trees.ends[:-1]).max(initial=0)))
        count, symbols, words = self._bits.shape
        if room > self._room:
            self._room = 4 * room
            self._rows = np.empty((count + 2 + self._room, symbols * words), np.uint64)
            self._rows[:count].reshape(self._bits.shape)[:] = self._bits
            self._bits = self._rows[:count].reshape(self._bits.shape)  # which frees the original
            self._rows[count], self._rows[count + 1] = NONE, ALL
        return Workspace(self.codebook.meanings, self._rows, count, np.empty(room, np.uint64))

    def decide(self, code: bytes) -> np.ndarray:
        """One tree's decisions, by plane, symbol and word."""
        space = self.workspace(trees := Trees.of([code]))
        evaluate(trees.opcodes, 0, len(trees.opcodes), space, (NONE, np.uint64(space.rows.shape[1])))
        return space.rows[space.stack[:PLANES]].reshape(PLANES, *self._bits.shape[1:])


@kernel(forceinline=True)
def evaluate(opcodes: np.ndarray, start: int, stop: int, space: Workspace, words: tuple) -> None:
    """The stack holds row numbers, so that no leaf is copied. It ends with those of the decision's planes.

    Only the range `words` of each row is worked out.
    """
    meanings, rows, predicates, stack = space
    false, planes = np.uint64(predicates), np.uint64(PLANES)
    true, free, top = false + ONE, false + TWO, NONE
    for index in range(stop - 1, start - 1, -1):
        opcode = np.uint64(opcodes[np.uint64(index)])
        if opcode <= true:
            stack[top], top = opcode, top + ONE
            continue
        node = meanings[opcode]
        if node.is_condition and node.arity <= 2:  # the usual gate
            a, top = stack[top - ONE], top - np.uint64(node.arity)
            _fill(rows, free, node.terms[0], a, stack[top], words)
            stack[top], top, free = free, top + ONE, free + ONE
        elif node.is_branch:
            condition, top = stack[top - ONE], top - ONE - planes
            for place in range(top - planes, top):
                yes, no = stack[place + planes], stack[place]
                if yes == true and no == false:
                    stack[place] = condition
                elif yes != no:
                    for word in range(*words):
                        chosen = rows[condition, word]
                        rows[free, word] = chosen & rows[yes, word] | ~chosen & rows[no, word]
                    stack[place], free = free, free + ONE
        elif not node.holds_genes:
            a = stack[top - ONE] if node.arity > 0 else false
            b = stack[top - TWO] if node.arity > 1 else false
            c = stack[top - TWO - ONE] if node.arity > 2 else false
            d = stack[top - TWO - TWO] if node.arity > 3 else false
            top -= np.uint64(node.arity)
            for plane in range(1 if node.is_condition else PLANES):
                terms = node.terms[plane]
                if terms <= 1:
                    stack[top], top = false + np.uint64(terms), top + ONE
                    continue
                if node.arity <= 2:
                    _fill(rows, free, terms, a, b, words)
                else:
                    for word in range(*words):
                        rows[free, word] = _of_four(
                            terms, rows[a, word], rows[b, word], rows[c, word], rows[d, word]
                        )
                stack[top], top, free = free, top + ONE, free + ONE


@kernel(forceinline=True)
def _fill(rows: np.ndarray, free: Any, terms: int, a: Any, b: Any, words: tuple) -> None:
    for word in range(*words):
        rows[free, word] = _of_two(terms, rows[a, word], rows[b, word])


@kernel()
def _of_two(terms: int, a: int, b: int) -> int:
    return _term(terms, 0) ^ _term(terms, 1) & a ^ b & (_term(terms, 2) ^ _term(terms, 3) & a)


@kernel()
def _of_four(terms: int, a: int, b: int, c: int, d: int) -> int:
    without_d = _of_two(terms, a, b) ^ c & _of_two(terms >> 4, a, b)
    return without_d ^ d & (_of_two(terms >> 8, a, b) ^ c & _of_two(terms >> 12, a, b))


@kernel()
def _term(terms: int, number: int) -> np.uint64:
    """A word of ones if the term is present, else of zeros."""
    return np.uint64(-(terms >> number & 1))
