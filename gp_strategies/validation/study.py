"""Everything about a walk-forward that is settled before any search: the bars, the pool and the windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gp_strategies.config import Data, Search, Settings
from gp_strategies.errors import InputError
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market, Window
from gp_strategies.market.notes import MAX_REPEATS, some_of, summed_up
from gp_strategies.market.prices import Prices, bars_before
from gp_strategies.market.splits import GapError, check_gaps, large_gaps, merged
from gp_strategies.rules.language import Rule
from gp_strategies.rules.nodes import gate_named
from gp_strategies.rules.pool import read_pool
from gp_strategies.search.fitness import FITNESSES
from gp_strategies.search.operators import CROSSOVERS, MUTATIONS
from gp_strategies.search.primitive_sets import PrimitiveSet, primitive_set
from gp_strategies.search.training import Training
from gp_strategies.trading.account import Ledger, trade
from gp_strategies.trading.orders import Stint, place_orders
from gp_strategies.trading.replay import never_defined
from gp_strategies.validation.shuffling import shuffled
from gp_strategies.validation.usable_pool import defined_in_time, informative, sitting_out
from gp_strategies.validation.windows import Plan, lay_windows, thin_windows


@dataclass(frozen=True, eq=False)
class Study:
    features: Features
    settings: Settings
    pset: PrimitiveSet
    joins: np.ndarray  # each symbol's first slot with the whole pool defined
    plan: Plan
    notes: list[str]
    as_given: dict[str, Prices]  # with any suspect last bar, from which a signal must abstain

    @classmethod
    def prepare(cls, stocks: Sequence[Prices], settings: Settings) -> "Study":
        market, absent = _in_use(stocks, settings.data)
        features, start = Features(market, settings.levels.window), settings.first_date(market.times[-1])
        whole = read_pool(settings.search.pool, [source.name for source in market.prices[0].inputs])
        features.refuse_look_ahead(whole.predicates)
        pool, notes = defined_in_time(whole, features, settings.validation, start)
        joins = features.bits(pool.predicates).ready
        if (ready := int(joins.min())) == len(market.times):
            raise InputError(
                f"{never_defined(features, pool.predicates)} Give more history, or change search.pool."
            )
        if start and not settings.data.start and pd.Timestamp(start) > market.times[ready]:
            notes.append(
                f"Only the latest {settings.validation.max_years} years are used, from {start}, so that an "
                "edge that died long ago can't decide the verdict. Set data.start to go further back."
            )
        plan = lay_windows(market.times, ready, start, settings.validation)
        if settings.validation.shuffles != 0 and 2 * settings.validation.block > np.ptp(plan.out_of_sample):
            raise InputError(
                "validation.block is over half of the test period, which leaves nothing to shuffle."
            )
        notes += sitting_out(market, joins)
        pool = informative(pool, features, joins, plan.folds[0][0][1])
        notes += absent + thin_windows(market.times, plan)
        notes += _price_notes(market, plan, settings.data, by_symbol=len(stocks) > 1)
        as_given = {stock.symbol: stock for stock in stocks}
        return cls(features, settings, primitive_set(pool, settings.search), joins, plan, notes, as_given)

    @property
    def market(self) -> Market:
        return self.features.market

    def training(self, window: Window) -> Training:
        return Training(self.features, self.pset, self.settings, self.joins, *window)

    def ledger(self, rule: Rule, window: Window) -> Ledger:
        """One rule over one window, with fresh cash."""
        orders = place_orders(self.market, [Stint.of(rule, self.features, window[0], self.joins)], window[1])
        return trade(self.market, orders, self.settings.trading)

    def shuffled(self, rng: np.random.Generator) -> "Study":
        """The same study of a market with nothing to find after the first training window."""
        after, block = self.plan.out_of_sample[0], self.settings.validation.block
        return self.on(shuffled(self.market, after, block, rng, keep_clock=not self._reads_the_clock))

    @cached_property
    def _reads_the_clock(self) -> bool:
        return self.features.reads_the_clock(self.pset.pool.predicates)

    def on(self, market: Market) -> "Study":
        """The same study of other prices at the same times."""
        return replace(self, features=Features(market, self.settings.levels.window))


def check_names(search: Search) -> None:
    """Fail before any work if the settings name something that doesn't exist."""
    read_pool(search.pool)
    FITNESSES.find(search.fitness)
    for find, names in (
        (CROSSOVERS.find, search.crossovers),
        (MUTATIONS.find, search.mutations),
        (gate_named, search.primitives),
    ):
        for name in names:
            find(name)


def stop_at_gaps(stocks: Sequence[Prices], settings: Settings) -> None:
    """Raises the GapError that `Study.prepare` would, at little cost where there is no large gap."""
    market, _ = _in_use(stocks, settings.data)
    start = settings.first_date(market.times[-1])
    if settings.data.adjust and any(
        large_gaps(stock, settings.data)[bars_before(stock.times, start) if start else 0 :].any()
        for stock in market.prices
    ):
        Study.prepare(stocks, settings)  # Only the windows tell whether the gap is in the dates in use.


def _price_notes(market: Market, plan: Plan, data: Data, by_symbol: bool) -> list[str]:
    """Every stock's notes, or one error with the large gaps of all."""
    notes, errors = {}, []
    for number, stock in enumerate(market.prices):
        first, last = market.bars(number, plan.folds[0][0][0], plan.latest[1])
        try:
            notes[stock.symbol] = [*stock.notes, *check_gaps(stock, first, last, data)]
        except GapError as error:
            errors.append(error)
    if errors:
        raise merged(errors)[0]
    of_inputs = summed_up({source.name: source.prices.notes for source in market.prices[0].inputs})
    return (summed_up(notes) if by_symbol else notes[market.name]) + of_inputs


def _in_use(stocks: Sequence[Prices], data: Data) -> tuple[Market, list[str]]:
    """The stocks up to `data.end`, and notes on those that have no bar inside the dates."""
    present, absent = [], {}
    for stock in map(Prices.confirmed, stocks):
        try:
            present.append(stock.between(0, stock.span(data.start, data.end)[1]))
        except InputError as error:
            absent[stock.symbol] = str(error)
    notes = list(absent.values())
    if len(notes) > MAX_REPEATS:
        notes = [f"{notes[0]} Nor have {some_of(list(absent)[1:])} any."]
    if not present:
        raise InputError(" ".join(notes))
    market = Market(tuple(present))
    market.refuse_mixed_bar_sizes()
    return market, notes
