"""The order of a market's symbols by a value, on each slot."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gp_strategies.features.indicators.ties import above
from gp_strategies.market.market import Market

SLOTS_AT_ONCE = 256  # few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Standings:
    places: np.ndarray  # by symbol and slot: 1 for the highest, and 0 for a symbol that takes no part
    counts: np.ndarray  # by slot: the symbols that take part

    @classmethod
    def among_listed(cls, market: Market, values: np.ndarray, relative: float, absolute: float) -> Self:
        """`values` are by symbol and slot. Ties go by name."""
        slots = np.arange(len(market.times))
        first, last = np.array([own[0] for own in market.slots]), market.listed_until(len(slots) - 1)
        absent = np.isnan(values) | (slots < first[:, None]) | (slots > last[:, None])
        by_name = np.argsort([prices.symbol for prices in market.prices], kind="stable")
        places = np.empty(values.shape, np.min_scalar_type(len(values)))
        for start in range(0, len(slots), SLOTS_AT_ONCE):
            part = by_name, slice(start, start + SLOTS_AT_ONCE)
            negated = np.ascontiguousarray(np.where(absent[part], np.inf, -values[part]).T)
            places[part] = _places(negated, relative, absolute).T
        places[absent] = 0
        return cls(places, np.count_nonzero(~absent, axis=0))

    def of(self, symbols: slice, as_percentile: bool) -> np.ndarray:
        places = np.where(self.places[symbols] > 0, self.places[symbols], np.nan)
        return 100 * (self.counts - places + 0.5) / self.counts if as_percentile else places


def _places(rows: np.ndarray, relative: float, absolute: float) -> np.ndarray:
    """From 1 for each row's lowest value. Tied values keep the order of their columns."""
    width, order = rows.shape[1], rows.argsort(axis=1)
    rising = np.take_along_axis(rows, order, axis=1)
    # Each run of ties gets one number, and sorting again orders the columns inside it.
    order[:, 1:] += width * above(rising[:, 1:], rising[:, :-1], relative, absolute).cumsum(axis=1)
    order.sort(axis=1)
    places = np.empty_like(order)
    np.put_along_axis(places, order % width, np.arange(1, width + 1), axis=1)
    return places
