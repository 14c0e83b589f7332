"""Orders: the weight that each symbol should have."""

from typing import NamedTuple

import numpy as np

from gp_strategies.compiled import kernel


class Orders(NamedTuple):
    """For a window. Those of a close fill at each symbol's next open, unless later ones replace them."""

    first: int
    last: int
    deciding: np.ndarray  # the slots of the closes that give orders
    weights: np.ndarray  # by deciding close and symbol, as signed shares of the equity; NaN is no order
    band: float  # a position that is within this share of its wanted size is left alone
    leverage: float
    exits: np.ndarray  # `following.EXIT`, in order of time


class Weighing(NamedTuple):
    """What turns a stint's sides into weights."""

    scales: np.ndarray  # by slot and symbol, or one row for all slots
    ready: np.ndarray  # for each symbol, as is `until`
    until: np.ndarray
    among_held: bool
    leverage: float


@kernel()
def weigh(sides: np.ndarray, deciding: np.ndarray, how: Weighing) -> None:
    """Turn sides into weights, in place."""
    for close, slot in enumerate(deciding):
        weigh_close(sides[close], slot, how)


@kernel(forceinline=True)
def weigh_close(weights: np.ndarray, slot: int, how: Weighing) -> None:
    scale = how.scales[min(slot, len(how.scales) - 1)]
    parts = total = 0.0
    for symbol in range(len(weights)):
        parts += abs(weights[symbol]) if how.among_held else how.ready[symbol] <= slot <= how.until[symbol]
        weights[symbol] *= scale[symbol]
        total += abs(weights[symbol])
    shrink = 1 / max(parts, 1, total / how.leverage)
    for symbol in range(len(weights)):
        weights[symbol] *= shrink
