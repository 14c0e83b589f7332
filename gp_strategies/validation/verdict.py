"""From p-values to verdicts."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

import numpy as np

from gp_strategies.validation.fills import Doubt

SIGNIFICANCE = 0.05
SHARPE_TIE = 1e-9
LEAST_KEPT = 0.5  # of the lead, once the doubtful fills are made cautiously

Verdict = Literal["edge", "fragile", "no better than holding", "no evidence"]


def holm(p_values: Sequence[float]) -> list[float]:
    # As the fractions that they are, so that 3 x 1/60 is exactly 0.05.
    exact = np.array([Fraction(p_value).limit_denominator(10**7) for p_value in p_values], object)
    order = np.argsort(exact, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(exact[order] * range(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


def verdict(
    p_adjusted: float, sharpe: float, buy_and_hold_sharpe: float, doubt: Doubt | None = None
) -> Verdict:
    if p_adjusted > SIGNIFICANCE:
        return "no evidence"
    to_beat = max(buy_and_hold_sharpe, 0)
    if sharpe <= to_beat + SHARPE_TIE:
        return "no better than holding"
    return "fragile" if doubt and doubt.sharpe - to_beat < LEAST_KEPT * (sharpe - to_beat) else "edge"
