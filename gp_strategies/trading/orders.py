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


@kernel()
def weigh(
    sides: np.ndarray,
    deciding: np.ndarray,
    scales: np.ndarray,
    ready: np.ndarray,
    until: np.ndarray,
    among_held: bool,
    leverage: float,
) -> None:
    """Turn sides into weights, in place. `scales` is by slot and symbol, or one row for all slots."""
    for close, slot in enumerate(deciding):
        weights, scale = sides[close], scales[min(slot, len(scales) - 1)]
        parts = total = 0.0
        for symbol in range(len(weights)):
            parts += abs(weights[symbol]) if among_held else ready[symbol] <= slot <= until[symbol]
            weights[symbol] *= scale[symbol]
            total += abs(weights[symbol])
        shrink = 1 / max(parts, 1, total / leverage)
        for symbol in range(len(weights)):
            weights[symbol] *= shrink
