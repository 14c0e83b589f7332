"""Bad ticks: prices so far from their neighbours that nobody traded there. Only this looks at later bars."""

from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np
import pandas as pd

from gp_strategies.market.notes import count, some_of, written

SPIKE = 3.0
# Skipping the gap on one side of a smaller spike would make its other side a lasting gain or loss.
SPIKE_IF_SKIPPING = 1.6
# No market moves this far and back, but pence for pounds do. Real wicks have reached 40.
WILD = 50.0
# Auctions and settlements fall a little outside a bar's own range, but not this far.
OUTSIDE = 1.25
SHORT_RUN_BARS = 30
SHORT_RUN_TIME = np.timedelta64(7, "D")
USUAL_BARS = 11
A_HAIR_LESS = 1 - 1e-9


def without_bad_ticks(
    rows: pd.DataFrame, known_days: Iterable[str], spike: float, notes: list[str]
) -> pd.DataFrame:
    """Drops each row whose close is bad, and blanks other bad prices. A move on a known day is no tick."""
    if not may_have_ticks(given := by_role(rows), spike):
        return rows
    stray_open, stray_close = _outside_own_range(given)
    wall = rows["wall"].to_numpy()
    known = ~np.isnan(_given(rows, "split")) & (_given(rows, "split") != 1)
    for day in np.array(list(known_days), "datetime64[D]"):
        known[wall.searchsorted(day) : wall.searchsorted(day + 1)] = True
    close, opens, adjusted = (_given(rows, role) for role in ("close", "open", "adj_close"))
    bad = _bad_closes(close, opens, wall, spike) & ~known
    if bad[0] and (known[1] or _times_off(adjusted[0], adjusted[1]) < spike):
        bad[0] = _times_off(close[0], opens[0]) >= spike  # Else a split came after the first bar.
    bad |= stray_close & ~known
    _note(notes, "Dropped {} whose close is a bad tick", wall[bad])
    rows, known = rows[~bad], known[~bad]
    blanks = _bad_opens_and_extremes(rows, known, spike) | {"adj_close": _bad_adjusted_closes(rows, spike)}
    blanks["open"] |= stray_open[~bad]
    for role, bad in blanks.items():
        if bad.any():
            name = role.replace("adj_", "adjusted ")
            _note(notes, f"Ignored the {name} of {{}} as a bad tick", rows["wall"].to_numpy()[bad])
            rows = rows.assign(**{role: rows[role].mask(bad)})
    return rows


def by_role(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    return {str(role): column.to_numpy() for role, column in rows.items()}


def may_have_ticks(given: dict[str, np.ndarray], spike: float) -> bool:
    return not _is_calm(given, spike) or any(strays.any() for strays in _outside_own_range(given))


def doubt_on_last(arrays: np.ndarray) -> str | None:
    """Why the last bar of `Prices.arrays` may be a bad tick, which only a later bar could settle."""
    if arrays.shape[1] < 2:
        return None
    before, (opening, high, low, close, _) = arrays[3, -2], arrays[:, -1]
    prices = ("close", close, SPIKE), ("open", opening, SPIKE), ("high", high, WILD), ("low", low, WILD)
    for name, price, limit in prices:
        if max(price / before, before / price) >= limit * A_HAIR_LESS:
            return f"its {name} is {price:.6g}, after a close of {before:.6g}"
    return None


def _is_calm(given: dict[str, np.ndarray], spike: float) -> bool:
    """The quick answer for most files: no price is far enough from its close, or the last, to be a tick."""
    close, adjusted = given["close"], given.get("adj_close", np.empty(0))
    adjusted = adjusted[~np.isnan(adjusted)]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = chain(
            [close[1:] / close[:-1]],
            (given[role] / close for role in ("open", "high", "low") if role in given),
            [adjusted[1:] / adjusted[:-1]],
        )
        limit = np.sqrt(spike)
        return not any(((ratio > limit) | ((ratio < 1 / limit) & (ratio > 0))).any() for ratio in ratios)


def _outside_own_range(given: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The opens, and the closes, that the three other prices of their bar contradict."""
    close = given["close"]
    if not {"open", "high", "low"} <= set(given):
        return np.zeros(len(close), bool), np.zeros(len(close), bool)
    opens, high, low = given["open"], given["high"], given["low"]
    stray_open, stray_close = (
        (own > 0) & _spikes(own, low, high, OUTSIDE) & (low > 0) & (low <= other) & (other <= high)
        for own, other in ((opens, close), (close, opens))
    )
    if stray_close.any():  # Some files adjust their closes alone, and those agree with each other.
        around = np.pad(close, 1, "reflect")
        stray_close &= _spikes(close, around[:-2], around[2:], OUTSIDE)
        stray_close[-1] &= _times_off(close[-1], around[-1]) < SPIKE * A_HAIR_LESS  # Else it is suspect.
    return stray_open, stray_close


def _given(rows: pd.DataFrame, role: str) -> np.ndarray:
    values = np.asarray(rows.get(role, np.nan))
    return np.broadcast_to(np.where(values > 0, values, np.nan), len(rows))


def _times_off(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.maximum(one / other, other / one)


def _spikes(values: np.ndarray, before: np.ndarray, after: np.ndarray, times: float) -> np.ndarray:
    """Where a value is `times` above both of its neighbours, or as far below both."""
    times *= A_HAIR_LESS
    return (values >= times * np.maximum(before, after)) | (values * times <= np.minimum(before, after))


def _bad_closes(close: np.ndarray, opens: np.ndarray, wall: np.ndarray, spike: float) -> np.ndarray:
    bad = np.zeros(len(close), bool)
    steps = _times_off(close[1:], close[:-1])
    if len(close) < 3 or not (steps >= spike * A_HAIR_LESS).any():
        return bad
    for start, end in pairwise(np.flatnonzero(steps >= WILD) + 1):
        short = end - start <= SHORT_RUN_BARS or wall[end - 1] - wall[start] <= SHORT_RUN_TIME
        # The good bars between two bad runs look like a run too.
        if short and not bad[start - 1] and _spikes(close[start], close[start - 1], close[end], WILD / SPIKE):
            bad[start:end] = True
    left = np.flatnonzero(~bad)
    close, opens = close[left], np.where(np.isnan(opens), close, opens)[left]
    if len(left) > 2:
        bad[left] = _lone_spikes(close, opens, spike)
    return bad


def _lone_spikes(close: np.ndarray, opens: np.ndarray, spike: float) -> np.ndarray:
    """A close that the next bar opens near is real, however soon the price comes back."""
    own, next_open, next_close = close[:-1], opens[1:], close[1:]
    before = np.append(close[2], close[:-2])  # The first bar is held against the two that follow it.
    reverts = _spikes(own, before, next_open, spike) & _spikes(own, before, next_close, np.sqrt(spike))
    between_opens = _spikes(own, opens[:-1], next_open, spike)
    bad = np.append(reverts | between_opens, False)
    # A good close between two bad prices is off both as well, but not off the closes around it.
    crowded = np.append(reverts[1:], False) | np.append(False, reverts[:-1])
    doubtful = np.flatnonzero(bad[:-1] & (crowded | ~reverts))
    if len(doubtful):
        usual = pd.Series(close).rolling(USUAL_BARS, min_periods=1, center=True).median().to_numpy()
        bad[doubtful] = _times_off(close[doubtful], usual[doubtful]) >= np.sqrt(spike)
    return bad


def _bad_opens_and_extremes(rows: pd.DataFrame, known: np.ndarray, spike: float) -> dict[str, np.ndarray]:
    close, opens = _given(rows, "close"), _given(rows, "open")
    bad = {"open": _spikes(opens, np.append(close[0], close[:-1]), close, spike) & ~known}
    opens = np.where(bad["open"], np.nan, opens)
    # A bad open has usually stretched the high or the low to hold it.
    reach = np.where(bad["open"], np.sqrt(spike), WILD * A_HAIR_LESS)
    for role in ("high", "low"):
        extreme = _given(rows, role)
        bad[role] = (extreme >= np.fmax(opens, close) * reach) | (extreme * reach <= np.fmin(opens, close))
    return bad


def _bad_adjusted_closes(rows: pd.DataFrame, spike: float) -> np.ndarray:
    adjusted = _given(rows, "adj_close")
    factor = pd.Series(adjusted / _given(rows, "close")).ffill().bfill().to_numpy()
    bad = _bad_closes(factor, factor, rows["wall"].to_numpy(), spike)
    if len(rows) > 2:  # At either end a split moves the factor too, but it leaves the adjusted close level.
        for end, neighbour in ((0, 1), (-1, -2)):
            jumps = [_times_off(each[end], each[neighbour]) >= spike for each in (factor, adjusted)]
            bad[end] = all(jumps) and not bad[neighbour]
    return bad & ~np.isnan(adjusted)


def _note(notes: list[str], sentence: str, times: np.ndarray) -> None:
    count(notes, f"{sentence}: {some_of([written(time) for time in times])}.", len(times))
