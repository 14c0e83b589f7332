"""Bad ticks: prices so far from their neighbours that nobody traded there. Only this looks at later bars."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from gp_strategies.market.notes import count, some_of, written

SPIKE = 3.0
# Skipping the gap on one side of a smaller spike would make its other side a lasting gain or loss.
SPIKE_IF_SKIPPING = 1.6
# No market moves this far and back, but pence for pounds do. Real wicks have reached 40.
WILD = 50.0
SHORT_RUN_BARS = 30
SHORT_RUN_TIME = np.timedelta64(7, "D")
ROUNDING = 1 - 1e-9


def without_bad_ticks(
    rows: pd.DataFrame, known_days: Iterable[str], spike: float, notes: list[str]
) -> pd.DataFrame:
    """Drops each row whose close is bad, and blanks other bad prices. A move on a known day is no tick."""
    wall = rows["wall"].to_numpy()
    known = np.zeros(len(rows), bool)
    for day in map(np.datetime64, known_days):
        known[wall.searchsorted(day) : wall.searchsorted(day + 1)] = True
    if "split" in rows:
        known |= rows["split"].fillna(1).to_numpy() != 1
    close, opens, adjusted = (_given(rows, role) for role in ("close", "open", "adj_close"))
    bad = _bad_closes(close, opens, wall, spike) & ~known
    if bad[0] and (known[1] or _times_off(adjusted[0], adjusted[1]) < spike):
        bad[0] = _times_off(close[0], opens[0]) >= spike  # Else a split came after the first bar.
    if bad.any():
        _note(notes, "Dropped {} whose close is a bad tick", wall[bad])
        rows = rows[~bad]
        wall, close, opens, adjusted, known = (each[~bad] for each in (wall, close, opens, adjusted, known))
    bad_open = _spikes(opens, np.append(close[0], close[:-1]), close, spike) & ~known
    opens = np.where(bad_open, np.nan, opens)
    # A bad open has usually stretched the high or the low to hold it.
    reach = np.where(bad_open, np.sqrt(spike), WILD * ROUNDING)
    top, bottom = np.fmax(opens, close), np.fmin(opens, close)
    blanks = {"open": bad_open}
    for role in ("high", "low"):
        extreme = _given(rows, role)
        blanks[role] = (extreme >= top * reach) | (extreme * reach <= bottom)
    if "adj_close" in rows:
        factor = pd.Series(adjusted / close).ffill().bfill().to_numpy()
        # A factor that is off on the first bar alone may be a split, if the adjusted close is not off too.
        blanks["adj_close"] = _bad_closes(factor, factor, wall, spike) & ~np.isnan(adjusted)
        if blanks["adj_close"][0]:
            blanks["adj_close"][0] = _times_off(adjusted[0], adjusted[1]) >= spike
    for role, bad in blanks.items():
        if bad.any():
            _note(notes, f"Ignored the {role.replace('adj_', 'adjusted ')} of {{}} as a bad tick", wall[bad])
            rows = rows.assign(**{role: rows[role].mask(bad)})
    return rows


def doubt_on_last(bars: pd.DataFrame) -> str | None:
    """Why the last bar may be a bad tick, which only a later bar could settle."""
    if len(bars) < 2:
        return None
    before, last = bars["Close"].iloc[-2], bars.iloc[-1]
    for name, limit in (("Close", SPIKE), ("Open", SPIKE), ("High", WILD), ("Low", WILD)):
        if _times_off(last[name], before) >= limit * ROUNDING:
            return f"its {name.lower()} is {last[name]:.6g}, after a close of {before:.6g}"
    return None


def _given(rows: pd.DataFrame, role: str) -> np.ndarray:
    values = np.asarray(rows.get(role, np.nan))
    return np.broadcast_to(np.where(values > 0, values, np.nan), len(rows))


def _times_off(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.maximum(one / other, other / one)


def _spikes(values: np.ndarray, before: np.ndarray, after: np.ndarray, times: float) -> np.ndarray:
    """Where a value is `times` above both of its neighbours, or as far below both."""
    times *= ROUNDING
    return (values >= times * np.maximum(before, after)) | (values * times <= np.minimum(before, after))


def _bad_closes(close: np.ndarray, opens: np.ndarray, wall: np.ndarray, spike: float) -> np.ndarray:
    bad = np.zeros(len(close), bool)
    steps = _times_off(close[1:], close[:-1])
    if len(close) < 3 or not (steps >= spike * ROUNDING).any():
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
    before = np.append(close[2], close[:-2])  # The first bar is held against the two that follow it.
    off = _spikes(close[:-1], before, opens[1:], spike) & _spikes(
        close[:-1], before, close[1:], np.sqrt(spike)
    )
    bad = np.append(off, False)
    for bar in np.flatnonzero(bad[1:] & bad[:-1]):  # A good close between two bad ones is off both.
        usual = np.median(close[max(bar - 5, 0) : bar + 7])
        bad[bar : bar + 2] &= _times_off(close[bar : bar + 2], usual) >= np.sqrt(spike)
    return bad


def _note(notes: list[str], sentence: str, times: np.ndarray) -> None:
    count(notes, f"{sentence}: {some_of([written(time) for time in times])}.", len(times))
