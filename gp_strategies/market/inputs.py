"""Inputs: other series that rules may read, and when each of their bars becomes known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.config.values import duration, input_name
from gp_strategies.errors import InputError, unknown
from gp_strategies.market.bar_size import bar_size, usual_step
from gp_strategies.market.loading import read_series
from gp_strategies.market.prices import Prices, iso_time

MAX_STALE_STEPS = 10
DAYS_A_MONTH = 365.25 / 12

InputFrames: TypeAlias = Mapping[str, pd.DataFrame | pd.Series]


@dataclass(frozen=True, eq=False)
class Input:
    name: str
    prices: Prices
    step: pd.Timedelta
    stamps: pd.DatetimeIndex  # its times, on the clock of the prices that it serves
    known: pd.DatetimeIndex  # each bar is used by the bars that are stamped then or later

    def latest(self, times: pd.DatetimeIndex) -> np.ndarray:
        """For each time, the last bar that is known, or -1."""
        return np.searchsorted(self.known.to_numpy(), times.to_numpy(), "right") - 1

    def as_known(self, values: np.ndarray, times: pd.DatetimeIndex) -> np.ndarray:
        """From a value for each of its bars, the one in force at each time."""
        return np.append(values, np.nan)[self.latest(times)]

    def refuse_unless_covering(self, times: pd.DatetimeIndex) -> None:
        """It may start late, but it isn't carried on for long after its end."""
        intraday, expiry = not times.is_normalized, self.known[-1] + MAX_STALE_STEPS * self.step
        first, last = (iso_time(time, intraday) for time in (times[0], times[-1]))
        if self.known[0] > times[-1] or expiry < times[0]:
            raise InputError(
                f"The input {self.name} doesn't overlap the prices: it runs from {self.prices.stamp(0)} to "
                f"{self.prices.stamp(-1)}, and they from {first} to {last}."
            )
        if expiry < times[-1]:
            raise InputError(
                f"The input {self.name} ends on {self.prices.stamp(-1)}, over {MAX_STALE_STEPS} of its steps "
                f"before the prices do, on {last}. Bring it up to date, or add "
                f"--set data.end={iso_time(expiry, intraday)}."
            )


def read_inputs(data: Data, frames: InputFrames) -> list[Input]:
    """Those that the settings name, and those given as frames."""
    sources = [*data.inputs.items(), *frames.items()]
    if len({str(name).upper() for name, _ in sources}) < len(sources):
        raise InputError("Two inputs have one name. Letter case doesn't tell them apart.")
    inputs = []
    for name, source in sources:
        try:
            inputs.append(_timed(replace(read_series(source, data), symbol=input_name(name)), data))
        except ValueError as error:
            raise InputError(f"The input {name}: {error}") from None
    return inputs


def with_inputs(prices: Prices, inputs: Sequence[Input], data: Data) -> Prices:
    """Prices that were loaded before keep their other inputs, timed afresh if the settings name them."""
    if not (inputs or prices.inputs or data.same_close or data.delay or data.offset):
        return prices
    named = {name.upper() for name in (*data.same_close, *data.delay, *data.offset)}
    kept = [_timed(one.prices, data) if one.name.upper() in named else one for one in prices.inputs]
    by_name = {source.name.upper(): source for source in (*kept, *inputs)}
    prices = replace(prices, inputs=tuple(by_name[name] for name in sorted(by_name)))
    for name in (*data.delay, *data.offset):
        input_named(prices, name)
    for source in (input_named(prices, name) for name in data.same_close):
        if len(prices) > 1 and source.step > 1.5 * usual_step(prices.times):
            raise InputError(
                f"data.same_close is for bars of one size. {source.name} has {bar_size(source.prices.times)} "
                f"bars, which close after the {bar_size(prices.times)} ones of {prices.symbol}."
            )
    return prices


def input_named(prices: Prices, name: str) -> Input:
    for source in prices.inputs:
        if source.name.upper() == name.upper():
            return source
    advice = f"Name its file, as --set data.inputs.{name}=FILE.csv."
    if not prices.inputs:
        raise InputError(f"Unknown input {name!r}. {advice}")
    raise unknown("input", name, [source.name for source in prices.inputs], advice)


def _timed(prices: Prices, data: Data) -> Input:
    name, step = prices.symbol, usual_step(prices.times)
    offset, delay = (
        next((duration(text) for key, text in table.items() if key.upper() == name.upper()), None)
        for table in (data.offset, data.delay)
    )
    if offset is None and prices.intraday:
        raise InputError(
            "its bars are intraday, and times carry no zone. Say what to add to its times to get those of "
            f"the prices, as --set data.offset.{name}=0h if both files keep one clock."
        )
    closes = prices.times if name.upper() in map(str.upper, data.same_close) else prices.times + _period(step)
    shift = offset or pd.Timedelta(0)
    return Input(name, prices, step, prices.times + shift, closes + shift + (delay or pd.Timedelta(0)))


def _period(step: pd.Timedelta) -> pd.Timedelta | pd.DateOffset:
    """Months, quarters and years follow the calendar."""
    months = round(step.days / DAYS_A_MONTH)
    is_monthly = months and abs(step.days - months * DAYS_A_MONTH) < 5
    return pd.DateOffset(months=months) if is_monthly else step
