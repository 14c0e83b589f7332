"""An indicator's values, and the check that a user's indicator doesn't look ahead."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.features.indicators.bars import Bars
from gp_strategies.features.indicators.catalogue import BUILTIN, INDICATORS
from gp_strategies.features.indicators.ties import NOISE, TIE, snapped
from gp_strategies.features.indicators.windows import last_defined
from gp_strategies.features.values import Arithmetic, Indicator, Lag, OnInput, Operand
from gp_strategies.plugins import blamed_on

PROBES = 24
MAX_LOOPED_PERIODS = 100_000


def compute(indicator: Indicator, bars: Bars) -> np.ndarray:
    """A built-in indicator."""
    definition = BUILTIN[indicator.name]
    return evaluated(definition.formula, bars, indicator.parameters, snap=not definition.has_unit)


def evaluated(
    formula: Callable[..., np.ndarray], bars: Bars, periods: tuple[float, ...], snap: bool
) -> np.ndarray:
    if max(periods, default=1) > len(bars.Close):
        return np.full(len(bars.Close), np.nan)
    with np.errstate(all="ignore"):
        values = filled(np.asarray(formula(bars, *periods), float))
    return snapped(values) if snap else values


def compute_users(indicator: Indicator, bars: pd.DataFrame) -> np.ndarray:
    return filled(_users_values(indicator, bars))


@lru_cache(4096)
def tolerance(*operands: Operand) -> tuple[float, float]:
    """How near these must be to be tied, relatively and absolutely. The most exact one decides."""
    relative, absolute = zip(*map(_noise, operands))
    return min(relative), min(absolute)


def _noise(operand: Operand) -> tuple[float, float]:
    match operand:
        case Indicator(name) if name in BUILTIN:
            return BUILTIN[name].tie, 0.0 if BUILTIN[name].has_unit else NOISE
        case Lag(value) | OnInput(_, value):
            return _noise(value)
        case Arithmetic(_, "-"):
            return NOISE, 0.0
        case Arithmetic(left, _, right):
            return max(_noise(left)[0], _noise(right)[0]), 0.0
    return TIE, 0.0


def refuse_slow(indicators: Iterable[Indicator], owner: str) -> None:
    """Most indicators cost the same at any period. Those that loop over theirs share a limit."""
    looping = [name for name, definition in BUILTIN.items() if definition.loops]
    if sum(sum(each.parameters) for each in set(indicators) if each.name in looping) > MAX_LOOPED_PERIODS:
        raise InputError(
            f"The periods of {' and '.join(looping)} in {owner} add up to more than the limit of "
            f"{MAX_LOOPED_PERIODS:,} bars."
        )


def filled(values: np.ndarray) -> np.ndarray:
    """NaN while warming up. After that, an undefined or infinite value repeats the last defined one."""
    if np.isnan(values[: len(values) - np.count_nonzero(np.isfinite(values))]).all():
        return values  # only the warm-up is undefined
    return last_defined(values)


def check_causal(indicator: Indicator, bars: pd.DataFrame) -> None:
    """Refuse a user's indicator if cutting off later bars changes an earlier value."""
    whole = _users_values(indicator, bars)
    defined = np.flatnonzero(np.isfinite(whole))
    if not len(defined):
        return
    # Cutting just after a jump catches rare signals, such as a peak that only the next bar confirms.
    jumps = defined[np.argsort(np.abs(np.diff(whole[defined], prepend=0)), kind="stable")[-PROBES // 3 :]]
    spread = np.geomspace(defined[0] + 1, len(bars), PROBES * 2 // 3).astype(int)
    tolerance = 1e-9 * np.median(np.abs(whole[defined]))
    for length in sorted({*spread, *(jumps + 1), len(bars) - 1} - {0}):
        try:
            early = _users_values(indicator, bars.iloc[:length])
        except InputError:
            if length > len(bars) // 2:
                raise
            continue  # some of ta's formulas raise on short input
        if not np.allclose(early, whole[:length], rtol=1e-9, atol=tolerance, equal_nan=True):
            raise InputError(
                f"The indicator {indicator} looks ahead: its values up to {bars['Time'].iloc[length - 1]} "
                "change when the later bars are removed. A value may use only its own bar and earlier ones."
            )


def _users_values(indicator: Indicator, bars: pd.DataFrame) -> np.ndarray:
    _, formula = INDICATORS.find(indicator.name)
    with blamed_on(f"The indicator {indicator}"):
        values = np.asarray(formula(bars.copy(deep=False), *indicator.parameters), float)
    if values.shape != (len(bars),):
        raise InputError(f"The indicator {indicator} must return one number for each bar.")
    return values
