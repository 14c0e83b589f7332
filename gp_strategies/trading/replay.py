"""Replaying a given strategy: its decisions and its backtest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from gp_strategies.config import Settings
from gp_strategies.errors import InputError
from gp_strategies.features.features import Features
from gp_strategies.features.predicates import Predicate
from gp_strategies.market.dates import in_use, price_notes
from gp_strategies.market.prices import Prices, bars_before, bars_through
from gp_strategies.records import Record
from gp_strategies.rules.language import Rule, predicates_in
from gp_strategies.rules.strategy import Strategy
from gp_strategies.trading.desk import Desk
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.metrics import Contribution, Metrics, account_notes, equity_table


class Period(Record):
    name: str
    strategy: Metrics
    buy_and_hold: Metrics


class Replay:
    """A rule's decisions on a market, inside `data.start` and `data.end`."""

    def __init__(self, rule: Rule, symbols: Sequence[Prices], settings: Settings) -> None:
        self.rule, self.settings = rule, settings
        self.market, self._absent = in_use(symbols, settings.data)
        self.first = bars_before(self.market.times, settings.data.start) if settings.data.start else 0
        self.last = len(self.market.times) - 1
        self.features = Features(self.market, settings.levels.window)
        self.features.refuse_look_ahead(predicates_in(rule))
        self.desk = Desk(self.features, settings)
        self.stint = self.desk.stint(rule, self.first, settings.exits)
        self.ready = int(self.stint.ready.min())

    def ledgers(self, first: int, last: int) -> tuple[Ledger, Ledger]:
        """The rule's account, and buy-and-hold's."""
        return self.desk.ledger([replace(self.stint, first=first)], last), self.desk.buy_and_hold(first, last)

    def notes(self, first: int) -> list[str]:
        """The prices' notes. A gap from slot `first` on that looks like a split is an error."""
        return [*self._absent, *price_notes(self.market, first, self.settings.data)]

    def never_defined(self) -> str:
        if self.features.bits(predicates_in(self.rule)).ready.min() <= self.last:
            return f"sizing.volatility needs over 60 bars, and {self.market.name} has {self.last + 1:,}."
        return never_defined(self.features, predicates_in(self.rule))

    def periods(self, training: tuple[str, str]) -> list[Period]:
        """The parts of the window after, in and before the rule's training, each with fresh cash."""
        start, end = (
            bars_before(self.market.times, training[0]),
            bars_through(self.market.times, training[1]) - 1,
        )
        spans = {"after training": (end, self.last), "training": (start, end), "before training": (0, start)}
        periods = []
        for name, (first, last) in spans.items():
            if (first := max(first, self.first)) < (last := min(last, self.last)):
                ours, theirs = Metrics.side_by_side(*self.ledgers(first, last))
                periods.append(Period(name=name, strategy=ours, buy_and_hold=theirs))
        return periods


class Replayed(Record):
    """A rule's backtest beside buy-and-hold."""

    symbol: str
    strategy: Metrics
    buy_and_hold: Metrics
    periods: list[Period]  # empty unless the rule's training dates are known
    contributions: list[Contribution]
    notes: list[str]
    rule: Rule = Field(exclude=True, repr=False)
    found_rule: bool = Field(exclude=True, repr=False)  # false for the stand-in of a search that found none
    prices: Sequence[Any] = Field(exclude=True, repr=False)  # of Prices, which pydantic can't describe
    # For its page: the command that asked for it, and the price files as they were given there.
    command: str | None = Field(None, exclude=True, repr=False)
    files: list[str] = Field(default_factory=list, exclude=True, repr=False)
    settings: Settings = Field(exclude=True, repr=False)
    trades: pd.DataFrame = Field(exclude=True, repr=False)
    equity: pd.DataFrame = Field(exclude=True, repr=False)

    @classmethod
    def of(cls, strategy: Strategy, symbols: Sequence[Prices], settings: Settings) -> Self:
        replay = Replay(strategy.rule, [prices.confirmed() for prices in symbols], settings)
        market, first, last, training = replay.market, replay.first, replay.last, strategy.origin.training
        if first == last:
            raise InputError(
                f"A backtest needs two bars or more, and the window holds only {market.stamp(last)}."
            )
        notes = replay.notes(first)
        traded, buy_and_hold = replay.ledgers(first, last)
        notes += account_notes(traded, buy_and_hold)
        if replay.ready > last:
            notes.append(replay.never_defined())
        elif replay.ready > first:
            notes.append(
                f"The rule stays flat until {market.stamp(replay.ready)}, while its indicators warm up."
            )
        ours, theirs = Metrics.side_by_side(traded, buy_and_hold)
        return cls(
            symbol=market.name,
            strategy=ours,
            buy_and_hold=theirs,
            periods=replay.periods(training) if training else [],
            contributions=Contribution.each(traded),
            notes=notes,
            rule=strategy.rule,
            found_rule=strategy.origin.found_rule,
            prices=symbols,
            settings=settings,
            trades=traded.trades(),
            equity=equity_table(traded, buy_and_hold),
        )


def never_defined(features: Features, predicates: list[Predicate]) -> str:
    slowest, prices = (
        predicates[np.argmax(features.bits(predicates).defined_from[:, 0])],
        features.market.prices[0],
    )
    volume = "" if prices.bars["Volume"].any() else " and no volume"
    return f"`{slowest}` is never defined on {prices.symbol}, which has {len(prices):,} bars{volume}."
