"""The luck test: the whole search again on shuffled markets, and the verdict that follows."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Literal

import numpy as np
import pandas as pd

from gp_strategies.config import Validation
from gp_strategies.errors import InputError
from gp_strategies.market.panel import Panel
from gp_strategies.market.prices import Prices
from gp_strategies.validation.fills import Doubt
from gp_strategies.validation.study import Study
from gp_strategies.validation.walk_forward import out_of_sample, walk_forward

SIGNIFICANCE = 0.05
USUAL_SHUFFLES = 199
ENOUGH_MATCHES = 10
ROUNDING = 1e-9
LEAST_KEPT = 0.5  # of the lead, once the doubtful fills are made cautiously

Verdict = Literal["edge", "fragile", "no better than holding", "no evidence"]


def most_shuffles(validation: Validation, results: int) -> int:
    """The cap on shuffles, which must let a p-value reach 0.05 after correction for `results` results."""
    if validation.shuffles is None:
        return max(USUAL_SHUFFLES, 40 * results - 1)
    if 0 < validation.shuffles < (least := 20 * results - 1):
        raise InputError(
            f"With validation.shuffles = {validation.shuffles}, the corrected p-value of {results} "
            f"result{'s' * (results > 1)} can never reach 0.05. Use at least {least}, or 0 for no luck test."
        )
    return validation.shuffles


def shuffled_sharpe(study: Study, seed: int, shuffle: int) -> float:
    """The out-of-sample Sharpe ratio of the same walk-forward search on one shuffled market."""
    rng = np.random.default_rng([seed, shuffle])
    other = study.on(shuffled(study.panel, study.plan.out_of_sample[0], study.settings.validation.block, rng))
    return out_of_sample(other, walk_forward(other, seed)).sharpe


def shuffled(panel: Panel, after: int, block: int, rng: np.random.Generator) -> Panel:
    """The market with the slots after `after` in another order, the same for every stock."""
    source = np.arange(len(panel.times))
    source[after + 1 :] = after + 1 + _permutation(panel, after, block, rng)
    return Panel(
        tuple(
            _rebuilt(stock, slots.searchsorted(source[slots]))
            for stock, slots in zip(panel.stocks, panel.slots)
        )
    )


def _permutation(panel: Panel, after: int, block: int, rng: np.random.Generator) -> np.ndarray:
    """A slot moves only among those with the same time of day, on which the same stocks traded."""
    times = panel.times[after + 1 :]
    day, _ = pd.factorize(days := times.normalize())
    clock, clocks = pd.factorize(times - days, sort=True)
    kind = clock
    for slots in panel.slots:
        traded = np.zeros(len(panel.times), bool)
        traded[slots] = True
        kind, _ = pd.factorize(2 * kind + traded[after + 1 :])
    # A block's slots draw one lot, and so stay together. An intraday block is part of a day, or whole days.
    blocks, distinct = pd.factorize(day // max(1, block // len(clocks)) * len(clocks) + clock // block)
    lots = rng.permutation(len(distinct))[blocks]
    source = np.empty(len(times), int)
    source[np.argsort(kind, kind="stable")] = np.lexsort((lots, kind))
    return source


def _rebuilt(stock: Prices, source: np.ndarray) -> Prices:
    """Each bar takes the gap, shape and volume of the bar in `source`, starting from the last close."""
    bars = stock.bars.to_numpy()
    opens, closes = bars[:, 0], bars[:, 3]
    before = np.append(opens[0], closes[:-1])
    # The scale is exactly 1 until the first bar that moves.
    scale = np.cumprod(np.append(before[0], closes[source[:-1]]) / before[source])
    moved = bars[source]
    moved[:, :4] *= scale[:, None]
    return replace(stock, bars=pd.DataFrame(moved, stock.times, stock.bars.columns))


def matches(real: float, sharpes: Sequence[float]) -> np.ndarray:
    return np.asarray(sharpes) >= real - ROUNDING


def settled(real: float, sharpes: Sequence[float], most: int) -> tuple[float, int] | None:
    """The p-value and the number of shuffles that it rests on, once those in order so far decide it.

    This is Besag and Clifford's sequential test, which stops at the tenth match.
    """
    matching = np.flatnonzero(matches(real, sharpes[:most]))
    if len(matching) >= ENOUGH_MATCHES:
        run = int(matching[ENOUGH_MATCHES - 1]) + 1
        return ENOUGH_MATCHES / run, run
    return ((len(matching) + 1) / (most + 1), most) if len(sharpes) >= most else None


def holm(p_values: Sequence[float]) -> list[float]:
    # As the fractions that they are, so that 3 x 1/60 is exactly 0.05.
    exact = np.array([Fraction(p_value).limit_denominator(10**7) for p_value in p_values], object)
    order = np.argsort(exact, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(exact[order] * range(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


def verdict(p_adjusted: float, sharpe: float, holding_sharpe: float, doubt: Doubt | None = None) -> Verdict:
    if p_adjusted > SIGNIFICANCE:
        return "no evidence"
    to_beat = max(holding_sharpe, 0)
    if sharpe <= to_beat + ROUNDING:
        return "no better than holding"
    return "fragile" if doubt and doubt.sharpe - to_beat < LEAST_KEPT * (sharpe - to_beat) else "edge"
