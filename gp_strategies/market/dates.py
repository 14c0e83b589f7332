"""The market inside `data.start` and `data.end`."""

from collections.abc import Iterable

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.market import Market
from gp_strategies.market.notes import MAX_REPEATS, some_of, summed_up
from gp_strategies.market.prices import Prices
from gp_strategies.market.splits import GapError, check_gaps, merged


def in_use(symbols: Iterable[Prices], data: Data) -> tuple[Market, list[str]]:
    """The symbols up to `data.end`, and notes on those that have no bar inside the dates."""
    present, absent = [], {}
    for prices in symbols:
        try:
            present.append(prices.between(0, prices.span(data.start, data.end)[1]))
        except InputError as error:
            absent[prices.symbol] = str(error)
    notes = list(absent.values())
    if len(notes) > MAX_REPEATS:
        notes = [f"{notes[0]} Nor have {some_of(list(absent)[1:])} any."]
    if not present:
        raise InputError(" ".join(notes))
    market = Market(tuple(present))
    market.refuse_mixed_bar_sizes()
    return market, notes


def price_notes(market: Market, first: int, data: Data) -> list[str]:
    """Every symbol's notes from slot `first` on, or one error with the large gaps of all."""
    notes, errors = {}, []
    for symbol, prices in enumerate(market.prices):
        try:
            gaps = check_gaps(prices.confirmed(), *market.bars(symbol, first, len(market.times)), data)
            notes[prices.symbol] = [*prices.notes, *gaps]
        except GapError as error:
            errors.append(error)
    if errors:
        raise merged(errors)[0]
    of_inputs = summed_up({source.name: source.prices.notes for source in market.prices[0].inputs})
    return (summed_up(notes) if len(notes) > 1 else notes[market.name]) + of_inputs
