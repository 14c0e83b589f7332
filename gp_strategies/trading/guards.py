"""Exits in the account's shortcut: which a tree has, and where one ends a trade."""

from typing import Any, NamedTuple

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.rules.deciding import ALL, ONE
from gp_strategies.rules.opcodes import NO_VALUE
from gp_strategies.trading.exits import BARS, DAILY, RULE, Ranges, levels, reached
from gp_strategies.trading.tallying import Stretch, next_bit

NEAR = 1e-9  # wider than any tie with a level


class Guards(NamedTuple):
    """The exits of a generation's trees."""

    fixed: np.ndarray  # a plan
    genes: np.ndarray  # by opcode, the limit that a gene puts in its place in the plan
    ranges: Ranges  # from the stretch's first bar


@kernel()
def read_genes(opcodes: np.ndarray, meanings: np.ndarray, guards: Guards, plan: np.ndarray) -> None:
    for place in range(len(plan)):
        plan[place] = guards.fixed[place]
    for opcode in opcodes:
        if meanings[opcode].holds_genes and meanings[opcode].exit != NO_VALUE:
            plan[meanings[opcode].exit] = guards.genes[opcode]


@kernel(forceinline=True)
def first_exit(side: int, entry: Any, end: Any, stretch: Stretch, plan: np.ndarray, ranges: Ranges) -> tuple:
    """The bar, price and reason of a trade's exit, if the rule itself ends it at the open of `end`."""
    bars, stop = stretch.bars, end
    if plan[BARS].size < end - entry:
        stop = min(next_bit(stretch.waiting, entry + np.uint64(plan[BARS].size) - ONE, end, ALL) + ONE, end)
    best, is_daily = bars[entry].open, plan[DAILY].size < np.inf
    at = levels(plan, ranges, 0, side, np.int64(entry), best, best)
    is_trailing = at[1] > -np.inf
    bar = entry if is_daily or is_trailing or at[0] > -np.inf or at[2] < np.inf else stop
    while bar < stop:
        if not (is_daily or is_trailing):  # Most bars reach no level, and this tight loop passes over those.
            below, above = (at[0], at[2]) if side > 0 else (-at[2], -at[0])
            below, above = below + NEAR * best, above - NEAR * best
            while bar + ONE < stop and ranges.lows[bar, 0] > below and ranges.highs[bar, 0] < above:
                bar += ONE
        reason, price = reached(at, side, bars[bar].open, ranges.highs[bar, 0], ranges.lows[bar, 0])
        if reason != RULE:
            return bar, price, reason
        if is_daily and ranges.ends_day[bar, 0]:
            return bar, bars[bar].close, DAILY
        if is_trailing:
            best = side * max(side * best, side * bars[bar].close)
            at = levels(plan, ranges, 0, side, np.int64(entry), bars[entry].open, best)
        bar += ONE
    return stop, bars[stop].open, BARS if stop < end else RULE
