"""Compiled pruning of a whole generation. It keeps every decision, and never grows a tree.

`meanings` is a codebook's, and `logic` is `Pool.logic`. FALSE and TRUE are the opcodes after the predicates'.
"""

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.rules.language import MAX_NODES
from gp_strategies.rules.opcodes import CASES, NO_VALUE, WHERE_TRUE, Trees

GONE = -1
# A branch above the current node: where it, its yes and its no were written, and what was possible before it.
OPEN_BRANCH = np.dtype([("start", "i8"), ("yes", "i8"), ("no", "i8"), ("before", "i8")])


def prune(trees: Trees, meanings: np.ndarray, logic: np.ndarray) -> Trees:
    """Simplify each tree's conditions until nothing changes, and then drop its pointless branches."""
    nodes, pruned = len(trees.opcodes), Trees(np.empty_like(trees.opcodes), np.empty_like(trees.ends))
    room, path = np.empty(2 * nodes + len(logic), np.int64), np.empty(nodes, OPEN_BRANCH)
    _prune(*trees, *pruned, meanings, logic, room, path)
    return Trees(pruned.opcodes[: pruned.ends[-1]], pruned.ends)


@kernel()
def _prune(
    opcodes: np.ndarray,
    ends: np.ndarray,
    code: np.ndarray,
    new_ends: np.ndarray,
    meanings: np.ndarray,
    logic: np.ndarray,
    room: np.ndarray,
    path: np.ndarray,
) -> None:
    after, asks, possible = room[: len(code)], room[len(code) : 2 * len(code)], room[2 * len(code) :]
    for predicate in logic:
        possible[predicate.question] = predicate.answers
    read = start = 0
    for tree in range(len(ends)):
        stop, has_gates, has_branches = start + ends[tree] - read, False, False
        for index in range(start, stop):
            code[index] = opcodes[read]
            node = meanings[code[index]]
            has_gates |= node.is_condition or (node.holds_genes and node.arity == 1)
            has_branches |= node.is_branch
            read += 1
        while has_gates and _simplify(code, after, asks, start, stop, meanings, logic):
            kept = start
            for index in range(start, stop):
                code[kept] = code[index]
                kept += code[index] != GONE
            stop = kept
        if has_branches:
            stop = _drop_branches(code, start, stop, meanings, logic, possible, path)
        new_ends[tree] = start = stop


@kernel(allocates=True)
def survey(
    opcodes: np.ndarray, ends: np.ndarray, meanings: np.ndarray, predicates: int, parts: int, max_depth: int
) -> tuple:
    """Whether each tree is within the limits, its size, and where its parts start and the last one ends."""
    after, below = np.empty(len(opcodes), np.int64), np.empty(len(opcodes), np.int64)
    fits, sizes, bounds = (
        np.empty(len(ends), np.bool_),
        np.empty_like(ends),
        np.empty((len(ends), parts + 1), np.int64),
    )
    start = 0
    for tree in range(len(ends)):
        size = 0
        for index in range(ends[tree] - 1, start - 1, -1):
            node, child, depth = meanings[opcodes[index]], index + 1, 0
            for _ in range(node.arity):
                depth = max(depth, below[child] + (not node.is_frame))
                child = after[child]
            after[index], below[index] = child, depth
            size += opcodes[index] < predicates
        fits[tree] = below[start] <= max_depth and ends[tree] - start <= MAX_NODES
        sizes[tree], index = size, start
        while meanings[opcodes[index]].is_frame:
            index += 1
        for part in range(parts + 1):
            bounds[tree, part] = index - start
            index = after[index] if index < ends[tree] else index
        start = ends[tree]
    return fits, sizes, bounds


@kernel()
def _drop_branches(
    code: np.ndarray,
    read: int,
    stop: int,
    meanings: np.ndarray,
    logic: np.ndarray,
    possible: np.ndarray,
    path: np.ndarray,
) -> int:
    """One pass from the root, carrying the answers still possible for each question. Gives the new end."""
    false, size, depth = len(logic), read, 0
    while read < stop:
        if meanings[code[read]].is_branch:
            condition = code[read + 1]
            can_pass, can_fail, answers = condition != false, condition != false + 1, 0
            if condition < false:
                answers, true_for = possible[logic[condition].question], logic[condition].true_for
                can_pass, can_fail = answers & true_for != 0, answers & ~true_for != 0
                possible[logic[condition].question] = answers & true_for if can_pass else answers
            yes = _subtree_end(code, read + 1, meanings)
            if not can_pass:
                read = _subtree_end(code, yes, meanings)
                continue
            branch = path[depth]
            branch.start, branch.no, branch.before = size if can_fail else GONE, 0, answers
            if can_fail:
                branch.yes = size = _move(code, read, yes, size)
            read, depth = yes, depth + 1
            continue
        end = _subtree_end(code, read, meanings) if depth else read + 1
        size, read = _move(code, read, end, size), end
        while depth:
            branch = path[depth - 1]
            if branch.start == GONE:
                read = _subtree_end(code, read, meanings)
            else:
                condition = code[branch.start + 1]
                if condition < false:
                    ruled_out = 0 if branch.no else logic[condition].true_for
                    possible[logic[condition].question] = branch.before & ~ruled_out
                if not branch.no:
                    branch.no = size
                    break
                if _same(code, branch.yes, branch.no, branch.no, size):
                    size = _move(code, branch.no, size, branch.start)
            depth -= 1
    return size


@kernel()
def _simplify(
    code: np.ndarray,
    after: np.ndarray,
    asks: np.ndarray,
    start: int,
    stop: int,
    meanings: np.ndarray,
    logic: np.ndarray,
) -> bool:
    """One round of rewrites, children first. Removed nodes become GONE. True if anything changed.

    Inside `a and b`, b matters only where a is true, so whatever a settles in b becomes a constant (and the
    other way round, and with false for `or`). This covers absorption, and predicates that imply or
    contradict each other. Constants and repeats then fold away.

    `asks` has a bit for each question in a subtree. A fact settles nothing where one of its own isn't asked.
    """
    changed, false = False, len(logic)
    for index in range(stop - 1, start - 1, -1):
        op, end, whole = code[index], index + 1, True
        node, asked = meanings[op], 1 << (logic[op].question % 64) if op < false else 0
        for _ in range(node.arity):
            whole &= code[end] != GONE
            asked |= asks[end]
            end = after[end]
        after[index], asks[index] = end, asked
        if not node.arity or not whole:
            continue
        if node.is_branch and meanings[code[index + 1]].negates:
            yes = after[index + 1]
            code[index + 1] = GONE
            # Three reversals make the two branches change places.
            for low, high in ((yes, after[yes]), (after[yes], end), (yes, end)):
                for offset in range((high - low) // 2):
                    code[low + offset], code[high - 1 - offset] = code[high - 1 - offset], code[low + offset]
            changed = True
        elif node.holds_genes and node.arity == 1:
            code[index], changed = GONE, True
        elif node.is_condition and _fold(code, after, index, node.truth, false):
            changed = True
        elif node.neutral != NO_VALUE:
            for known, other in ((index + 1, after[index + 1]), (after[index + 1], index + 1)):
                # The operands of a nested `and` are known too, and likewise for `or`.
                fact = known
                while fact < after[known]:
                    may_settle = asks[fact] & ~asks[other] == 0
                    if may_settle and code[fact] != GONE and not false <= code[fact] <= false + 1:
                        changed |= _settle(code, after, fact, node.neutral, other, logic)
                    fact = fact + 1 if code[fact] == op else after[fact]
    return changed


@kernel()
def _fold(code: np.ndarray, after: np.ndarray, gate: int, truth: int, false: int) -> bool:
    """Replace a gate that its constant and repeated arguments reduce to a constant, or to one argument."""
    cases, end = (1 << CASES) - 1, after[gate]
    child, number = gate + 1, 0
    while child < end:
        if false <= code[child] <= false + 1:
            cases &= ~WHERE_TRUE[number] if code[child] == false else WHERE_TRUE[number]
        later, later_number = after[child], number + 1
        while later < end:
            if _same(code, child, after[child], later, after[later]):
                cases &= ~(WHERE_TRUE[number] ^ WHERE_TRUE[later_number])
            later, later_number = after[later], later_number + 1
        child, number = after[child], number + 1
    if truth & cases == 0 or truth & cases == cases:
        return _replace(code, gate, end, false + (truth & cases != 0))
    child = gate + 1
    for argument in range(number):
        if (truth ^ WHERE_TRUE[argument]) & cases == 0:
            for index in range(gate, end):
                if not child <= index < after[child]:
                    code[index] = GONE
            return True
        child = after[child]
    return False


@kernel()
def _settle(
    code: np.ndarray, after: np.ndarray, fact: int, value: int, other: int, logic: np.ndarray
) -> bool:
    """Given that the subtree `fact` has `value`, make constants of what that settles in `other`."""
    changed, false = False, len(logic)
    if code[fact] < false:
        known = logic[code[fact]]
        possible = known.true_for if value else known.answers & ~known.true_for
        for index in range(other, after[other]):
            if 0 <= code[index] < false and logic[code[index]].question == known.question:
                shared = possible & logic[code[index]].true_for
                if shared == 0 or shared == possible:
                    changed |= _replace(code, index, index + 1, false + (shared != 0))
    else:
        for index in range(other, after[other] - (after[fact] - fact) + 1):
            if _same(code, fact, after[fact], index, after[index]):
                changed |= _replace(code, index, after[index], false + value)
    return changed


@kernel()
def _replace(code: np.ndarray, start: int, stop: int, constant: int) -> bool:
    code[start] = constant
    for index in range(start + 1, stop):
        code[index] = GONE
    return True


@kernel()
def _same(code: np.ndarray, one: int, one_end: int, other: int, other_end: int) -> bool:
    same = one_end - one == other_end - other
    while same and one < one_end:
        same = code[one] == code[other]
        one, other = one + 1, other + 1
    return same


@kernel()
def _move(code: np.ndarray, start: int, stop: int, to: int) -> int:
    """Copy nodes to an earlier place, and give their new end."""
    for offset in range(stop - start):
        code[to + offset] = code[start + offset]
    return to + stop - start


@kernel()
def _subtree_end(code: np.ndarray, index: int, meanings: np.ndarray) -> int:
    missing = 1
    while missing:
        missing += meanings[code[index]].arity - 1
        index += 1
    return index
