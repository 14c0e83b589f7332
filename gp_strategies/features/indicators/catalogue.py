"""The table of built-in indicators."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_strategies.features.indicators.bars import Bars
from gp_strategies.features.indicators.ties import NOISE
from gp_strategies.plugins import Registry

Formula = Callable[..., np.ndarray]


@dataclass(frozen=True)
class Definition:
    """An indicator and its translations.

    `formula(bars, *periods)` uses only pandas, NumPy, ta and other functions of its package, because the
    Python export is its source. It is NaN while warming up.

    `pine` is the body of a Pine Script function of the same periods. It may call other indicators by name,
    and the helpers in output/export/pine_library.py. Without it the Pine export refuses the indicator.

    `has_unit` marks values in units of price or volume, and `loops` a formula with a pass over the bars for
    each bar of its period. `tie` is how far rounding may move a value, relatively: TIE for plain averages.
    """

    formula: Formula
    words: str  # in plain English, with the formula's parameters in braces
    pine: str | None = None
    has_unit: bool = False
    loops: bool = False
    tie: float = NOISE

    @property
    def periods(self) -> list[str]:
        """The names of the formula's parameters."""
        return list(inspect.signature(self.formula).parameters)[1:]

    @np.errstate(all="ignore")
    def __call__(self, bars: Bars, *periods: float) -> np.ndarray:
        return self.formula(bars, *periods)


BUILTIN: dict[str, Definition] = {}
INDICATORS = Registry("indicator", BUILTIN)


def builtin(name: str, words: str, pine: str | None = None, **traits: Any) -> Callable[[Formula], Formula]:
    def define(formula: Formula) -> Formula:
        BUILTIN[name] = Definition(formula, words, pine, **traits)
        return formula

    return define
