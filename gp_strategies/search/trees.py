"""The individual, and the pruning that every new one goes through."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

from deap import base, gp

from gp_strategies.rules.language import MAX_NODES
from gp_strategies.rules.opcodes import OPCODE
from gp_strategies.rules.pruning import prune, survey
from gp_strategies.search.primitive_sets import Nodes, PrimitiveSet

UNSCORED = float("nan")
REMEMBERED_TREES = 300_000


class Fitness(base.Fitness):
    """The score, then the size, so that ties go to the smaller rule."""

    weights = (1.0, -1.0)


class Tree(gp.PrimitiveTree):
    """Those that the search makes are shared and never altered, so they can remember facts about themselves.

    The facts are slots, so that a clone, which DEAP's operators may alter, has none of them.
    """

    __slots__ = ("bounds", "code", "score", "size")
    __init__ = list.__init__  # all that DEAP's does, without the Python call
    code: bytes  # the nodes' opcodes
    bounds: Sequence[int]  # where each part starts, and where the last one ends
    size: int
    score: float  # UNSCORED until it is scored

    @cached_property
    def fitness(self) -> Fitness:
        """Made on demand, because it costs more than the tree and the loop needs only `score`."""
        score = getattr(self, "score", UNSCORED)
        return Fitness(() if score is UNSCORED else (score, self.size))


class Pruner:
    """Turns a generation's lists of nodes into pruned trees. Equal trees are one object, scored once."""

    def __init__(self, pset: PrimitiveSet, max_depth: int = MAX_NODES, enabled: bool = True) -> None:
        self.pset, self.max_depth, self.enabled = pset, max_depth, enabled
        self._known: dict[bytes, Tree] = {}

    def __call__(self, children: Sequence[Nodes], parents: Sequence[Tree] = ()) -> list[Tree]:
        """A child that is still too deep or too large gives way to its parent, if it has one."""
        pset, known = self.pset, self._known
        if len(known) > REMEMBERED_TREES:
            self.forget()
        encoded, meanings, logic = pset.encode(children), pset.codebook.meanings, pset.pool.logic
        if self.enabled:
            encoded = prune(encoded, meanings, logic)
        fits, sizes, bounds = survey(*encoded, meanings, len(logic), len(pset.parts), self.max_depth)
        codes, nodes = encoded.opcodes.tobytes(), pset.node_array.take(encoded.opcodes).tolist()
        bounds = zip(*bounds.T.tolist())
        facts = zip(encoded.ends.tolist(), fits.tolist(), sizes.tolist(), bounds, parents or repeat(None))
        trees, start, width = [], 0, OPCODE.itemsize
        for stop, is_within_limits, size, parts, parent in facts:
            if is_within_limits:
                tree = known.get(code := codes[width * start : width * stop])
                if tree is None:
                    tree = known[code] = Tree(nodes[start:stop])
                    tree.code, tree.bounds, tree.size = code, parts, size
                    tree.score = UNSCORED
                trees.append(tree)
            elif parent:
                trees.append(parent)
            start = stop
        return trees

    def forget(self) -> None:
        self._known.clear()
