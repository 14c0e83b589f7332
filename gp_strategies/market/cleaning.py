"""One stated treatment for each kind of dirty bar, counted in the notes."""

import numpy as np
import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.market.cells import refuse
from gp_strategies.market.notes import count, written
from gp_strategies.market.prices import bars_table

ALMOST_A_DAY = np.timedelta64(20, "h")
LIVE_ROW_EVIDENCE = 30  # rows


def in_time_order(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """One row for each time, oldest first, with strictly rising `wall` times."""
    if not rows["instant"].is_monotonic_increasing:
        rows = rows.sort_values("instant", kind="stable")
    rows = _with_live_row_merged(rows, notes)
    steps = np.diff(rows["instant"].to_numpy())
    steps = steps[steps.astype(bool)]
    if not len(steps) or (steps >= ALMOST_A_DAY).mean() > 0.5:
        days = rows["wall"].dt.normalize()
        # Local midnights, given in UTC, can fall twice on the date when daylight saving starts.
        if days.nunique() <= len(steps) and (steps >= ALMOST_A_DAY).all():
            days = rows["wall"].dt.round("D")
        rows = rows.assign(wall=days, instant=days).sort_values("instant", kind="stable")
    return _through_repeated_hour(_without_duplicates(rows, notes), notes)


def _with_live_row_merged(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A download of daily bars may repeat its last day with the latest quote, at that quote's time."""
    wall = rows["wall"].to_numpy()[-LIVE_ROW_EVIDENCE:]
    days = wall.astype("datetime64[D]")
    clocks = wall - days
    if len(wall) < 3 or days[-1] != days[-2] or (np.diff(wall[:-1]) < ALMOST_A_DAY).any():
        return rows
    # Local midnights in UTC are 23 hours apart when daylight saving starts.
    if clocks[-1] in clocks[:-1] or wall[-1] - wall[-2] == np.timedelta64(23, "h"):
        return rows
    notes.append(f"The last row, stamped {written(wall[-1])}, is a live quote, and updates that day's bar.")
    merged, live = rows.iloc[:-1].copy(), rows.iloc[-1].drop(["wall", "instant"]).astype(float)
    for role, value in live[live > 0].items():
        known = merged[role].iloc[-1]
        # The quote may cover only part of the day.
        keep = {"open": known > 0, "high": known > value, "low": 0 < known < value, "volume": known > value}
        if not keep.get(str(role), False):
            merged.loc[merged.index[-1], role] = value
    return merged


def _without_duplicates(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    instant = rows["instant"].to_numpy()
    again = np.append(False, instant[1:] == instant[:-1])
    if not again.any():
        return rows
    values = rows.drop(columns=["wall", "instant"]).fillna(0)
    differs = again & (values != values.shift()).any(axis=1)
    if differs.any():
        at = int(differs.argmax())
        raise InputError(
            f"rows {rows.index[at - 1]} and {rows.index[at]} are different bars for the same time, "
            f"{str(rows['wall'].iloc[at]).removesuffix(' 00:00:00')}. Delete one, or name the column that "
            "tells them apart with data.columns.symbol or data.columns.time."
        )
    count(notes, "Dropped {}.", again.sum(), "exact duplicate")
    return rows[~again]


def _through_repeated_hour(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """When clocks go back, the hour's second pass is stamped just after its first, so that no bar is lost."""
    wall = rows["wall"].to_numpy()
    if (wall[1:] > wall[:-1]).all():
        return rows
    ticks = np.arange(len(wall)).astype("timedelta64[us]")
    rising = np.maximum.accumulate(wall - ticks) + ticks
    moved = np.count_nonzero(rising != wall)
    count(notes, "Stamped {} just after the bar before, where the clocks went back.", moved)
    return rows.assign(wall=rising)


def refuse_impossible(rows: pd.DataFrame) -> None:
    close = rows["close"]
    refuse(close.to_numpy() <= 0, close, "is a close at or below 0. Correct or delete the row.")
    for role in filter(rows.__contains__, ("open", "high", "low")):
        column = rows[role]
        refuse(column.to_numpy() < 0, column, f"is a negative {role}. Correct or delete the row.")


def repaired(given: dict[str, np.ndarray], notes: list[str]) -> pd.DataFrame:
    """From columns by role, Open, High, Low, Close and Volume by time, with nothing missing."""
    close, missing = given["close"], np.full(len(given["close"]), np.nan)
    opens, high, low, volume = (given.get(role, missing) for role in ("open", "high", "low", "volume"))
    no_open, no_high, no_low = ~(opens > 0), ~(high > 0), ~(low > 0)
    filled = np.where(no_open, close, opens)
    top, bottom = np.maximum(filled, close), np.minimum(filled, close)
    if (no_open & no_high & no_low).all():
        notes.append("Closes only: each bar has open = high = low = close, so orders fill at the next close.")
    else:
        narrow = ((high < top) & ~no_high) | (low > bottom)
        count(notes, "Took the close as the open of {} with none.", np.count_nonzero(no_open))
        count(
            notes,
            "Took a missing high or low from the open and close of {}.",
            np.count_nonzero(no_high | no_low),
        )
        count(notes, "Widened {} to hold the open and close.", np.count_nonzero(narrow))
        _note_stale_opens(np.append(False, opens[1:] == close[:-1]), given["wall"], notes)
    no_volume = ~(volume >= 0)  # Interactive Brokers writes -1.
    if (volume > 0).any():
        count(notes, "Volume is taken as 0 in {} with none.", np.count_nonzero(no_volume))
    else:
        notes.append("No volume: it is taken as 0.")
    np.fmax(top, high, out=top)
    np.fmin(bottom, low, out=bottom, where=~no_low)
    arrays = np.array([filled, top, bottom, close, np.where(no_volume, 0, volume)])
    return bars_table(arrays, pd.DatetimeIndex(given["wall"], name="Date"))


def as_series(rows: pd.DataFrame) -> pd.DataFrame:
    """As `repaired`, for values that need not be prices. Only beside positive closes is 0 a missing value."""
    close, given = rows["close"], rows.reindex(columns=["open", "high", "low", "volume"])
    if (close > 0).all():
        given = given.where(given > 0)
    opens = given["open"].fillna(close)
    high, low = np.fmax(np.fmax(opens, close), given["high"]), np.fmin(np.fmin(opens, close), given["low"])
    arrays = np.array([opens, high, low, close, given["volume"].fillna(0).clip(lower=0)])
    return bars_table(arrays, pd.DatetimeIndex(rows["wall"], name="Date"))


def _note_stale_opens(stale: np.ndarray, times: np.ndarray, notes: list[str]) -> None:
    if not stale.any():
        return
    year = times.astype("datetime64[Y]").view("int64") + 1970
    years = np.flatnonzero(2 * np.bincount(year[stale], minlength=year[-1] + 1) > np.bincount(year))
    if len(years):
        runs = np.split(years, np.flatnonzero(np.diff(years) > 1) + 1)
        listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        notes.append(f"Most opens just repeat the last close in {listed}, so fills there are at that close.")
