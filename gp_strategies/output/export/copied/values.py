"""A rule's values, each by symbol and slot, from plain pandas tables. NaN is undefined."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from gp_strategies.features.indicators.bars import plain_bars
from gp_strategies.features.indicators.computing import evaluated, filled
from gp_strategies.features.indicators.windows import lagged
from gp_strategies.features.operations import calculated
from gp_strategies.features.ranking import _places
from gp_strategies.features.readings import UNDEFINED, levels
from gp_strategies.market.bar_size import usual_step
from gp_strategies.market.inputs import MAX_STALE_STEPS, _period
from gp_strategies.market.market import HOLIDAY_SLOTS
from gp_strategies.market.prices import COLUMNS

Tables = Mapping[str, pd.DataFrame | pd.Series]


class GivenBars:
    """An indicator's bars. A column may be missing, until a formula reads it."""

    def __init__(self, table: pd.DataFrame) -> None:
        bars = plain_bars(table.reindex(columns=COLUMNS))._asdict()
        vars(self).update({name: bars[name] for name in bars if name in table or name not in COLUMNS})

    def __getattr__(self, name: str) -> Any:
        raise lacking(name) if name in COLUMNS else AttributeError(name)


def lacking(name: str) -> ValueError:
    return ValueError(f"The rule needs the column {name!r}, which the bars lack.")


class Symbols:
    """Bars on one calendar. A *slot* is a place in the union of the symbols' times."""

    def __init__(self, bars_by_symbol: Tables, inputs: Tables | None = None) -> None:
        self.inputs = {name.upper(): table for name, table in (inputs or {}).items()}
        tables = {name: as_bars(table) for name, table in bars_by_symbol.items()}
        if not tables:
            raise ValueError("Give the bars of at least one symbol.")
        self.names, self.tables = list(tables), list(tables.values())
        self.bars: list[Any] = [GivenBars(table) for table in self.tables]
        self.times = reduce(pd.Index.union, (table.index for table in self.tables))
        self.slots = [self.times.get_indexer(table.index) for table in self.tables]
        self.shape = len(self.tables), len(self.times)
        every, last = np.arange(len(self.times)), len(self.times) - 1
        self.latest = [own.searchsorted(every, "right") - 1 for own in self.slots]
        ends = np.array([own.max(initial=-1) for own in self.slots])
        self.until = np.where(last - ends > HOLIDAY_SLOTS, ends, last)
        self.listed = (np.array(self.latest) >= 0) & (every <= self.until[:, None])

    def on_calendar(self, each_symbols: list[np.ndarray]) -> np.ndarray:
        """From values for each symbol's own bars, those of its latest bar at each slot."""
        return np.array([np.append(own, np.nan)[bars] for own, bars in zip(each_symbols, self.latest)])


def as_bars(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A series is taken for closes. A row with no close is no bar."""
    if isinstance(table, pd.Series):
        table = pd.DataFrame({"Open": table, "High": table, "Low": table, "Close": table})
    if "Close" not in table:
        raise lacking("Close")
    table = table[table["Close"].notna()]
    is_timed = isinstance(table.index, pd.DatetimeIndex)
    if not table.index.is_unique or (is_timed and not table.index.is_monotonic_increasing):
        raise ValueError("Bars must come oldest first, each with a time of its own.")
    return table


def clock(times: pd.Index) -> pd.DatetimeIndex:
    """The times as they read, without their zone."""
    if not isinstance(times, pd.DatetimeIndex):
        raise ValueError("This rule needs bars that have their times as a DatetimeIndex.")
    return times.tz_localize(None)


def indicator(market: Symbols, formula: Callable[..., np.ndarray], *periods: int, snap: bool) -> np.ndarray:
    return market.on_calendar([evaluated(formula, bars, periods, snap) for bars in market.bars])


def column(market: Symbols, name: str) -> np.ndarray:
    """Letter case counts only where it tells two columns apart. An empty cell repeats the last value."""
    columns = []
    for table in market.tables:
        headers = {" ".join(str(header).split()): header for header in table}
        found = [name] if name in headers else [text for text in headers if text.lower() == name.lower()]
        if not found:
            raise lacking(name)
        columns.append(filled(table[headers[found[0]]].astype(float).to_numpy()))
    return market.on_calendar(columns)


def input_named(market: Symbols, name: str) -> Symbols:
    if name not in market.inputs:
        raise ValueError(f"The rule reads the input {name}. Pass it as inputs={{{name!r}: its bars}}.")
    return Symbols({name: market.inputs[name]})


def as_known(
    market: Symbols, source: Symbols, values: np.ndarray, same_close: bool, delay: float, offset: float | None
) -> np.ndarray:
    """An input's values, as far as each bar knows them. `delay` and `offset` are in seconds."""
    (name,), stamps, times = source.names, clock(source.times), clock(market.times)
    if offset is None and not stamps.is_normalized:
        raise ValueError(f"{name} is intraday. Set data.offset.{name} in the rule file, and export it again.")
    step = usual_step(stamps)
    if same_close and len(times) > 1 and step > 1.5 * usual_step(times):
        raise ValueError(f"data.same_close is for bars of one size, and those of {name} are longer.")
    known = (stamps if same_close else stamps + _period(step)) + pd.Timedelta(seconds=delay + (offset or 0))
    if known.empty or known[0] > times[-1] or known[-1] + MAX_STALE_STEPS * step < times[-1]:
        raise ValueError(f"The input {name} starts after the bars, or ends too long before they do.")
    in_force = np.append(values, np.nan)[known.to_numpy().searchsorted(times.to_numpy(), "right") - 1]
    return market.on_calendar([in_force[own] for own in market.slots])


def lag(market: Symbols, values: np.ndarray, bars: int) -> np.ndarray:
    """As they were that many of each symbol's own bars ago."""
    return market.on_calendar([lagged(row[own], bars) for row, own in zip(values, market.slots)])


def level(market: Symbols, values: np.ndarray, window: int, relative: float, absolute: float) -> np.ndarray:
    each = [levels(row[own], window, relative, absolute) for row, own in zip(values, market.slots)]
    return market.on_calendar([np.where(own == UNDEFINED, np.nan, own) for own in each])


def arithmetic(market: Symbols, left: np.ndarray | float, sign: str, right: np.ndarray | float) -> np.ndarray:
    return calculated(np.broadcast_to(left, market.shape), sign, np.broadcast_to(right, market.shape))


def rank(market: Symbols, values: np.ndarray, relative: float, absolute: float) -> np.ndarray:
    """1 for the highest, among the symbols that are listed and have the value. Ties go by name."""
    present, places = market.listed & ~np.isnan(values), np.empty(market.shape)
    by_name = np.argsort(list(map(str, market.names)), kind="stable")
    with np.errstate(invalid="ignore"):
        places[by_name] = _places(np.where(present, -values, np.inf)[by_name].T, relative, absolute).T
    return np.where(present, places, np.nan)


def percentile(market: Symbols, values: np.ndarray, relative: float, absolute: float) -> np.ndarray:
    places = rank(market, values, relative, absolute)
    counts = np.count_nonzero(~np.isnan(places), axis=0)
    return 100 * (counts - places + 0.5) / counts


def defined(market: Symbols, *needed: np.ndarray) -> np.ndarray:
    """Where a symbol is listed and has all these values."""
    return reduce(np.logical_and, (~np.isnan(values) for values in needed), market.listed)


def first_true(market: Symbols, *cases: tuple[np.ndarray, int]) -> np.ndarray:
    """The word of the first case that is true."""
    conditions = [np.broadcast_to(condition, market.shape) for condition, _ in cases]
    return np.select(conditions, [np.int8(word) for _, word in cases])
