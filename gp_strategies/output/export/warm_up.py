"""How many bars a rule needs before its values are those that the whole history gives."""

import numpy as np
import pandas as pd

from gp_strategies.features.indicators import compute
from gp_strategies.features.indicators.bars import Bars
from gp_strategies.features.values import Arithmetic, Indicator, Lag, Operand
from gp_strategies.output.export.program import Level

LONGEST = 5_000
SETTLED = 1e-3  # of an indicator's usual change from one bar to the next
COMPARED = 20  # values, since one can agree by chance


class WarmUps:
    """An exponential average never quite forgets its first bar, so this is measured, on a random walk."""

    def __init__(self, level_window: int) -> None:
        self._level_window, self._measured = level_window, dict[Indicator, float]()
        rng, count = np.random.default_rng(0), 2 * LONGEST
        path = np.exp(rng.normal(0, 0.005, 4 * count).cumsum()).reshape(count, 4)
        times = pd.date_range("2001-01-01", periods=count, freq="h")
        self._bars = Bars(times, path[:, 0], path.max(1), path.min(1), path[:, -1], rng.lognormal(size=count))

    def of(self, value: Operand | Level) -> float:
        """Infinite for an indicator that takes more than LONGEST bars."""
        match value:
            case Indicator():
                if value not in self._measured:
                    self._measured[value] = self._measure(value)
                return self._measured[value]
            case Level(inner):
                return self.of(inner) + self._level_window
            case Lag(inner, bars):
                return self.of(inner) + bars
            case Arithmetic(left, _, right):
                return max(self.of(left), self.of(right))
        return 0

    def _measure(self, indicator: Indicator) -> float:
        length = int(max(indicator.parameters, default=1))
        whole = compute(indicator, self._bars)
        tolerance = SETTLED * np.abs(np.diff(whole[-COMPARED:])).mean()
        while length <= LONGEST:
            recent = compute(indicator, Bars(*(column[1 - length - COMPARED :] for column in self._bars)))
            if (np.abs(recent[-COMPARED:] - whole[-COMPARED:]) <= tolerance).all():
                return length
            length += length // 8 + 1
        return np.inf
