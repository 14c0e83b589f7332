"""One symbol's clean bars, as the rest of the package sees them."""

import hashlib
import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.further_columns import NO_COLUMNS, Columns
from gp_strategies.market.ticks import doubt_on_last

if TYPE_CHECKING:
    from gp_strategies.market.inputs import Input

COLUMNS = ("Open", "High", "Low", "Close", "Volume")
MAX_SYMBOL_BARS = 30_000_000
_HEADER = pd.Index(COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class Prices:
    """`bars` has float64 COLUMNS with no gaps (Volume is 0 where unknown) and rising, zone-less times."""

    symbol: str
    bars: pd.DataFrame
    bars_per_year: float
    notes: tuple[str, ...] = ()
    had_adjusted_close: bool = False
    read_with: Data | None = None
    # These two go by time, so that cutting the bars cuts what is seen of them.
    columns: Columns = NO_COLUMNS
    inputs: tuple["Input", ...] = ()

    def __len__(self) -> int:
        return len(self.bars.index)

    def __repr__(self) -> str:
        return f"Prices({self.symbol!r}, {len(self):,} bars, {self.stamp(0)} to {self.stamp(-1)})"

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.bars.index

    @property
    def ohlcv(self) -> pd.DataFrame:
        """Just COLUMNS and in their order, whatever a user has since added to `bars`."""
        return self.bars if self.bars.columns.equals(_HEADER) else self.bars[_HEADER].astype(float)

    @property
    def arrays(self) -> np.ndarray:
        """A row for each of COLUMNS, in far less time than pandas takes to give one."""
        return self.ohlcv.to_numpy().T

    @cached_property
    def intraday(self) -> bool:
        return not self.times.is_normalized

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the times and values, and of all that they can see of columns and inputs."""
        digest = hashlib.sha256(self.times.as_unit("us").asi8.tobytes() + self.ohlcv.to_numpy().tobytes())
        for name, column in self.further.items():
            digest.update(str(name).encode() + column.to_numpy().tobytes())
        for each in self.inputs:
            latest = each.latest(self.times)
            seen = each.prices.between(0, latest[-1]).digest
            digest.update(f"{each.name} {seen}".encode() + latest.tobytes())
        return digest.hexdigest()

    @cached_property
    def further(self) -> pd.DataFrame:
        """The further numeric columns, on these bars."""
        return self.columns.parsed.numbers.reindex(self.times)

    @property
    def suspect_last_bar(self) -> str | None:
        """A sentence if the last bar looks like a bad tick, which no later bar confirms or refutes yet."""
        doubt = doubt_on_last(self.arrays)
        if doubt is None or len(self) - 1 in self.accepted_moves(self.read_with):
            return None
        return f"The last bar, {self.stamp(-1)}, may be a bad tick or follow a split: {doubt}."

    def confirmed(self) -> "Prices":
        """These prices without a suspect last bar, on which no result should rest."""
        if not (suspect := self.suspect_last_bar):
            return self
        note = f"{suspect} It is left out. If the move is real, add {self.split_option(-1, 1)}."
        return replace(self, bars=self.bars.iloc[:-1], notes=(*self.notes, note))

    def accepted_moves(self, data: Data | None) -> set[int]:
        """The bars on the days whose move `data.splits` calls real."""
        days = [day for day, ratio in data.splits_of(self.symbol).items() if ratio == 1] if data else []
        return {
            bar
            for day in days
            for first in [bars_before(self.times, day)]
            for bar in range(first, max(first + 1, bars_through(self.times, day)))
        }

    def split_option(self, bar: int, ratio: float | str) -> str:
        """The option that gives this symbol alone a split on a bar's day."""
        return "--set " + shlex.quote(f"data.splits.{self.symbol}.{self.times[bar].date()}={ratio}")

    def stamp(self, bar: int) -> str:
        return iso_time(self.times[bar], self.intraday)

    def between(self, first: int, last: int) -> "Prices":
        """The bars from `first` to `last`, both included."""
        return (
            self
            if (first, last) == (0, len(self) - 1)
            else replace(self, bars=self.bars.iloc[first : last + 1])
        )

    def span(self, start: str | None, end: str | None) -> tuple[int, int]:
        """The first and last bar inside two ISO times."""
        first = bars_before(self.times, start) if start else 0
        last = bars_through(self.times, end) - 1 if end else len(self) - 1
        if first > last:
            raise InputError(
                f"{self.symbol} has no bars from {start or 'its start'} to {end or 'its end'}: "
                f"its prices run from {self.stamp(0)} to {self.stamp(-1)}."
            )
        return first, last


def bars_table(arrays: np.ndarray, times: pd.DatetimeIndex) -> pd.DataFrame:
    """From a row for each of COLUMNS. It is one block of memory, so `Prices.arrays` copies nothing."""
    return pd.DataFrame(np.ascontiguousarray(arrays).T, times, _HEADER.view(), copy=False)


def iso_time(time: pd.Timestamp, intraday: bool) -> str:
    """ISO 8601: a plain date unless the bars are intraday."""
    return time.isoformat() if intraday else time.date().isoformat()


def bars_before(times: pd.DatetimeIndex, time: str | pd.Timestamp) -> int:
    return int(np.count_nonzero(times < pd.Timestamp(time)))


def bars_through(times: pd.DatetimeIndex, end: str) -> int:
    """How many bars lie at or before an ISO time. A plain date includes its whole day."""
    return int(np.count_nonzero((times if "T" in end else times.normalize()) <= pd.Timestamp(end)))
