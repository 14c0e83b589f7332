"""From rules' decisions to orders: the weight that each symbol should have. Cash plays no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.rules.deciding import Decider
from gp_strategies.rules.language import Rule
from gp_strategies.rules.opcodes import Codebook

BAND = 0.2
# A position that ends inside a bar, at a price of its own.
EXIT = np.dtype([("slot", "i8"), ("symbol", "i8"), ("price", "f8")])


@dataclass(frozen=True)
class Stint:
    """One rule's time in charge, from the close of slot `first`."""

    decisions: np.ndarray  # by plane, symbol and word
    first: int
    ready: np.ndarray  # each symbol's first slot with all defined that it needs

    @classmethod
    def of(cls, rule: Rule, features: Features, first: int, joins: np.ndarray | int = 0) -> "Stint":
        """No symbol takes part before its slot in `joins`."""
        codebook = Codebook.of(rule)
        bits, listings = features.bits(codebook.predicates), [slots[0] for slots in features.market.slots]
        decisions = Decider(codebook, bits.rows).decide(codebook.encode(rule))
        return cls(decisions, first, np.maximum(np.maximum(bits.ready, listings), joins))


class Orders(NamedTuple):
    """For a window. Those of a close fill at each symbol's next open, unless later ones replace them."""

    first: int
    last: int
    weights: np.ndarray  # by close and symbol, as shares of the equity; NaN is no order
    band: float  # a position that is within this share of its wanted size is left alone
    exits: np.ndarray  # in order of time


def place_orders(market: Market, stints: Sequence[Stint], last: int) -> Orders:
    """At a boundary's close the new rule decides, and the positions carry over."""
    first, symbols = stints[0].first, len(market.prices)
    weights, sides, until = (
        np.empty((last + 1 - first, symbols)),
        np.zeros(symbols),
        market.listed_until(last),
    )
    resizes = symbols > 1
    for stint, stop in zip(stints, [*(later.first for later in stints[1:]), last + 1]):
        part = weights[stint.first - first : stop - first]
        _weigh(stint.decisions, stint.first, stint.ready, until, resizes, sides, part)
    ended = sorted((slot, symbol) for symbol, slot in enumerate(until) if first < slot < last)
    exits = np.array([(slot, symbol, market.quotes.closes[slot, symbol]) for slot, symbol in ended], EXIT)
    return Orders(first, last, weights, BAND if resizes else np.inf, exits)


@kernel()
def _weigh(
    decisions: np.ndarray,
    first: int,
    ready: np.ndarray,
    until: np.ndarray,
    resizes: bool,
    sides: np.ndarray,
    weights: np.ndarray,
) -> None:
    """The symbols that are ready get equal parts. Without resizing, a close that says keep gives no order."""
    for close in range(len(weights)):
        slot = first + close
        parts = 0
        for symbol in range(len(sides)):
            parts += ready[symbol] <= slot <= until[symbol]
        for symbol in range(len(sides)):
            enter, leave = is_set(decisions[0, symbol], slot), is_set(decisions[1, symbol], slot)
            if not ready[symbol] <= slot <= until[symbol]:
                enter, leave = False, sides[symbol] != 0
            sides[symbol] = 1 if enter else 0 if leave else sides[symbol]
            weights[close, symbol] = sides[symbol] / max(parts, 1) if resizes or enter or leave else np.nan


@kernel()
def is_set(words: np.ndarray, bit: int) -> bool:
    return words[bit >> 6] >> np.uint64(bit & 63) & np.uint64(1) != 0
