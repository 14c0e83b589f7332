"""Everything about a walk-forward that is settled before any search: the bars, the pool and the windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from gp_strategies.config import Exits, Search, Settings
from gp_strategies.errors import InputError
from gp_strategies.features.features import Features
from gp_strategies.features.predicates import Predicate
from gp_strategies.market.dates import in_use, price_notes
from gp_strategies.market.market import Market, Window
from gp_strategies.market.prices import Prices, bars_before
from gp_strategies.market.splits import large_gaps
from gp_strategies.rules.language import Rule, predicates_in
from gp_strategies.rules.nodes import gate_named
from gp_strategies.rules.parsing import exits_apart, parse_rule
from gp_strategies.rules.pool import read_pool
from gp_strategies.rules.strategy import Strategy
from gp_strategies.search.fitness import FITNESSES
from gp_strategies.search.operators import CROSSOVERS, MUTATIONS
from gp_strategies.search.primitive_sets import Nodes, PrimitiveSet, primitive_set
from gp_strategies.search.starting import admitting_original, as_trees, first_rules, original
from gp_strategies.search.training import Training
from gp_strategies.trading.desk import Desk, Stint
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.replay import never_defined
from gp_strategies.validation.shuffling import shuffled
from gp_strategies.validation.usable_pool import defined_in_time, informative, sitting_out
from gp_strategies.validation.windows import Plan, lay_windows, thin_windows


@dataclass(frozen=True, eq=False)
class Study:
    desk: Desk
    pset: PrimitiveSet
    joins: np.ndarray  # each symbol's first slot with the whole pool defined
    plan: Plan
    notes: list[str]
    as_given: dict[str, Prices]  # with any suspect last bar, from which a signal must abstain
    first_trees: Sequence[Nodes]  # the rule that the search starts from, and its neighbours

    @classmethod
    def prepare(cls, stocks: Sequence[Prices], settings: Settings) -> "Study":
        settings = admitting_original(settings)
        market, absent = in_use(map(Prices.confirmed, stocks), settings.data)
        market.refuse_too_large()
        start = settings.first_date(market.times[-1])
        inputs = [source.name for source in market.prices[0].inputs]
        whole = read_pool(settings.search.pool, inputs, with_exits=bool(settings.search.exits))
        whole = whole.including(_predicates(first_rules(settings, None)))
        if len(market.prices) > 1 and _has_gap_in_use(market, whole.predicates, start, settings):
            price_notes(market, bars_before(market.times, start) if start else 0, settings.data)  # raises
        features = Features(market, settings.levels.window)
        features.refuse_look_ahead(whole.predicates)
        pool, notes = defined_in_time(whole, features, settings.validation, start)
        desk = Desk(features, settings)
        joins, plan = _joins_and_plan(desk, pool.predicates, market.times, start)
        if start and not settings.data.start and pd.Timestamp(start) > market.times[joins.min()]:
            notes.append(settings.why_first_date(start))
        if settings.validation.shuffles != 0 and 2 * settings.validation.block > np.ptp(plan.out_of_sample):
            raise InputError(
                "validation.block is over half of the test period, which leaves nothing to shuffle."
            )
        notes += sitting_out(market, joins)
        pool = informative(pool, features, joins, plan.folds[0][0][1])
        notes += absent + thin_windows(market.times, plan)
        notes += price_notes(market, plan.folds[0][0][0], settings.data)
        as_given = {stock.symbol: stock for stock in stocks}
        # A threshold's step needs the values' spread, which only the first training window may tell.
        rules = first_rules(settings, partial(features.sample, last=plan.folds[0][0][1]))
        pset = primitive_set(pool.including(_predicates(rules)) if rules else pool, settings.search)
        return cls(desk, pset, joins, plan, notes, as_given, as_trees(rules, pset, settings))

    @property
    def features(self) -> Features:
        return self.desk.features

    @property
    def market(self) -> Market:
        return self.desk.market

    @property
    def settings(self) -> Settings:
        return self.desk.settings

    def training(self, window: Window) -> Training:
        return Training(self.desk, self.pset, self.joins, *window, self.first_trees)

    @cached_property
    def original(self) -> Ledger | None:
        """The out-of-sample account of the rule that the search starts from."""
        given, (first, last) = original(self.settings), self.plan.out_of_sample
        return self.desk.ledger([self.stint(given, first)], last) if given else None

    def stint(self, found: Strategy | None, first: int) -> Stint:
        """A strategy that says nothing of exits has the study's."""
        strategy = found or Strategy.stand_in(self.settings)
        exits = Exits(**strategy.exits) if "exits" in strategy.scored_with else self.settings.exits
        return self.desk.stint(strategy.rule, first, exits, self.joins)

    def ledgers(self, strategy: Strategy, window: Window) -> tuple[Ledger, Ledger]:
        """One strategy over one window with fresh cash, and buy-and-hold."""
        return self.desk.ledger([self.stint(strategy, window[0])], window[1]), self.desk.buy_and_hold(
            *window, self.joins
        )

    def shuffled(self, rng: np.random.Generator) -> "Study":
        """The same study of a market with nothing to find after the first training window."""
        after, block = self.plan.out_of_sample[0], self.settings.validation.block
        return self.on(shuffled(self.market, after, block, rng, mirror=self._reads_the_clock))

    @cached_property
    def _reads_the_clock(self) -> bool:
        return self.features.reads_the_clock(self.pset.pool.predicates)

    def on(self, market: Market) -> "Study":
        """The same study of other prices at the same times."""
        return replace(self, desk=Desk(Features(market, self.settings.levels.window), self.settings))


def _joins_and_plan(
    desk: Desk, predicates: Sequence[Predicate], times: pd.DatetimeIndex, start: str | None
) -> tuple[np.ndarray, Plan]:
    """The windows lie on `times`, from when the first of the desk's symbols joins."""
    settings, features = desk.settings, desk.features
    choices = [Exits(**{name: value}) for name, values in settings.search.exits.items() for value in values]
    joins = np.max([features.bits(predicates).ready, *map(desk.ready, [settings.exits, *choices])], axis=0)
    if joins.min() == len(desk.market.times):
        raise InputError(
            f"{never_defined(features, list(predicates))} Give more history, or change search.pool."
        )
    ready = times.get_loc(desk.market.times[joins.min()])
    return joins, lay_windows(times, ready, start, settings.validation)


def _has_gap_in_use(
    market: Market, predicates: Sequence[Predicate], start: str | None, settings: Settings
) -> bool:
    """Whether one symbol's indicators make that sure: the windows start no later than it is ready."""
    if not (gaps := _large_gaps(market, start, settings)):
        return False
    oldest = min(market.prices, key=lambda prices: (prices.times[0], -len(prices)))
    desk = Desk(Features(Market((oldest,)), settings.levels.window), settings)
    try:
        _, plan = _joins_and_plan(desk, predicates, market.times, start)
    except InputError:  # It may not hold for the other symbols.
        return False
    return max(gaps) >= market.times[plan.folds[0][0][0]]


def _large_gaps(market: Market, start: str | None, settings: Settings) -> list[pd.Timestamp]:
    """The close before each that comes from `start` on."""
    if not settings.data.adjust:
        return []
    return [
        prices.times[bar - 1]
        for prices in market.prices
        for bar in np.flatnonzero(large_gaps(prices, settings.data))
        if not start or prices.times[bar] >= pd.Timestamp(start)
    ]


def _predicates(rules: Sequence[Rule]) -> list[Predicate]:
    return [predicate for rule in rules for predicate in predicates_in(rule)]


def check_names(search: Search) -> None:
    """Fail before any work if the settings name something that doesn't exist."""
    read_pool(search.pool)
    FITNESSES.find(search.fitness)
    if search.start_from:
        parse_rule(exits_apart(search.start_from)[0])
    for find, names in (
        (CROSSOVERS.find, search.crossovers),
        (MUTATIONS.find, search.mutations),
        (gate_named, search.primitives),
    ):
        for name in names:
            find(name)


def stop_at_gaps(stocks: Sequence[Prices], settings: Settings) -> None:
    """Raises the GapError that `Study.prepare` would, at little cost where there is no large gap."""
    market, _ = in_use(map(Prices.confirmed, stocks), settings.data)
    if _large_gaps(market, settings.first_date(market.times[-1]), settings):
        Study.prepare(stocks, settings)  # Only the windows tell whether the gap is in the dates in use.
