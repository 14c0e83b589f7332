"""The symbols that one rule trades, on one calendar. One stock is a market of one symbol."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.market.bar_size import usual_step
from gp_strategies.market.frequency import bars_per_year, missing_bars
from gp_strategies.market.halts import halted
from gp_strategies.market.prices import MAX_SYMBOL_BARS, Prices, iso_time

HOLIDAY_SLOTS = 10  # at most

Window = tuple[int, int]  # two slots, both included


class Quotes(NamedTuple):
    """By slot and symbol. Where a symbol has no bar, each price is its last close, and nothing can fill."""

    opens: np.ndarray
    closes: np.ndarray
    tradable: np.ndarray


@dataclass(frozen=True, eq=False)
class Market:
    """A *slot* is a place in `times`, the union of the symbols' times. A *bar* is one in a symbol's own."""

    prices: tuple[Prices, ...]

    @property
    def name(self) -> str:
        return self.prices[0].symbol if len(self.prices) == 1 else "portfolio"

    @cached_property
    def times(self) -> pd.DatetimeIndex:
        return reduce(pd.DatetimeIndex.union, (prices.times for prices in self.prices))

    @cached_property
    def moments(self) -> np.ndarray:
        """`times` as a plain array, which is far quicker to index."""
        return self.times.values

    @cached_property
    def bars_per_year(self) -> float:
        whole = next((prices for prices in self.prices if len(prices) == len(self.times)), None)
        return whole.bars_per_year if whole else bars_per_year(self.times)

    @cached_property
    def slots(self) -> list[np.ndarray]:
        """For each symbol, the slot of each of its bars."""
        every = np.arange(len(self.times))
        return [every if len(one) == len(every) else self.times.get_indexer(one.times) for one in self.prices]

    @cached_property
    def quotes(self) -> Quotes:
        shape = len(self.times), len(self.prices)
        quotes = Quotes(np.empty(shape), np.empty(shape), np.zeros(shape, bool))
        for symbol, (prices, slots) in enumerate(zip(self.prices, self.slots)):
            opens, _, _, closes, _ = prices.arrays
            quotes.opens[:, symbol] = quotes.closes[:, symbol] = self.on_calendar(symbol, closes)
            quotes.opens[slots, symbol], quotes.tradable[slots, symbol] = opens, ~halted(prices.ohlcv)
        return quotes

    def on_calendar(self, symbol: int, values: np.ndarray) -> np.ndarray:
        """For each slot, the value of the symbol's latest bar, or before its listing that of its first."""
        return values if (stays := self._stays[symbol]) is None else values.repeat(stays)

    @cached_property
    def _stays(self) -> list[np.ndarray | None]:
        """For each symbol that lacks some slots, how many each of its bars stands for."""
        count = len(self.times)
        return [np.diff(own[1:], prepend=0, append=count) if len(own) < count else None for own in self.slots]

    def slots_of(self, bars: np.ndarray) -> np.ndarray:
        """With symbols along the last axis. A bar past a symbol's last is past the market's last slot."""
        slots = np.empty_like(bars)
        for symbol, own in enumerate(self.slots):
            its = bars[..., symbol]
            slots[..., symbol] = np.where(its < len(own), own.take(its, mode="clip"), len(self.times))
        return slots

    def bars(self, symbol: int, first: int, last: int) -> tuple[int, int]:
        """A symbol's first and last bar inside two slots."""
        slots = self.slots[symbol]
        return int(slots.searchsorted(first)), int(slots.searchsorted(last, "right")) - 1

    def listed_until(self, last: int) -> np.ndarray:
        """Each symbol's last slot as seen from `last`. One whose latest bar is recent is only on holiday."""
        latest = np.array([slots[: slots.searchsorted(last, "right")][-1:].sum() for slots in self.slots])
        return np.where(last - latest > HOLIDAY_SLOTS, latest, last)

    def bars_lacking(self, first: int, last: int) -> int:
        """Those that holes in the dates leave out of a window."""
        return int(self._missing[first + 1 : last + 1].sum())

    @cached_property
    def _missing(self) -> np.ndarray:
        return missing_bars(self.times)

    @cached_property
    def year_ends(self) -> np.ndarray:
        """The slots after which a new calendar year starts."""
        years = self.moments.astype("datetime64[Y]")
        return np.flatnonzero(years[1:] != years[:-1])

    def stamp(self, slot: int) -> str:
        return iso_time(pd.Timestamp(self.moments[slot]), self.prices[0].intraday)

    def refuse_too_large(self) -> None:
        if len(self.prices) * len(self.times) > MAX_SYMBOL_BARS:
            raise InputError(
                f"{len(self.prices):,} symbols on {len(self.times):,} bars are over the limit of "
                f"{MAX_SYMBOL_BARS:,} for symbols times bars. Use fewer symbols, or fewer or longer bars."
            )

    def refuse_mixed_bar_sizes(self) -> None:
        if len(self.prices) == 1:
            return
        steps = [usual_step(prices.times) for prices in self.prices if len(prices) > 1]
        if steps and (max(steps) > 1.5 * min(steps) or usual_step(self.times) < 0.75 * min(steps)):
            sizes = ", ".join(
                f"{one.symbol} to {one.stamp(-1)} ({one.bars_per_year:g} a year)" for one in self.prices
            )
            raise InputError(
                f"Symbols traded together need one bar size, stamped on the same days or times: {sizes}."
            )
