"""Replaying a given strategy: its decisions and its backtest."""

from typing import Self

import pandas as pd
from pydantic import Field

from gp_strategies.config import Settings
from gp_strategies.errors import InputError
from gp_strategies.features.features import Features
from gp_strategies.features.predicates import Predicate
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices, bars_before, bars_through
from gp_strategies.market.splits import check_gaps
from gp_strategies.records import Record
from gp_strategies.rules.language import BUY_AND_HOLD, Rule, predicates_in
from gp_strategies.rules.strategy import Strategy
from gp_strategies.trading.account import Ledger, trade
from gp_strategies.trading.metrics import Metrics, account_notes, equity_table
from gp_strategies.trading.orders import Stint, place_orders


class Period(Record):
    name: str
    strategy: Metrics
    buy_and_hold: Metrics


class Replay:
    """A rule's decisions on one symbol, inside `data.start` and `data.end`."""

    def __init__(self, rule: Rule, prices: Prices, settings: Settings) -> None:
        self.rule, self.settings = rule, settings
        self.first, self.last = prices.span(settings.data.start, settings.data.end)
        self.prices = prices.between(0, self.last)
        self.features = Features(Market((self.prices,)), settings.levels.window)
        self.features.refuse_look_ahead(predicates_in(rule))
        self.stint = Stint.of(rule, self.features, self.first)
        self.ready = int(self.stint.ready[0])

    def ledger(self, rule: Rule, first: int, last: int) -> Ledger:
        market = self.features.market
        return trade(
            market, place_orders(market, [Stint.of(rule, self.features, first)], last), self.settings.trading
        )

    def notes(self, first: int) -> list[str]:
        """The prices' notes. A gap from bar `first` on that looks like a split is an error."""
        return [
            *self.prices.notes,
            *check_gaps(self.prices.confirmed(), first, self.last, self.settings.data),
        ]

    def never_defined(self) -> str:
        return never_defined(self.features, predicates_in(self.rule))

    def periods(self, training: tuple[str, str]) -> list[Period]:
        """The parts of the window after, in and before the rule's training, each with fresh cash."""
        times = self.features.market.times
        start, end = bars_before(times, training[0]), bars_through(times, training[1]) - 1
        spans = {"after training": (end, self.last), "training": (start, end), "before training": (0, start)}
        periods = []
        for name, (first, last) in spans.items():
            if (first := max(first, self.first)) < (last := min(last, self.last)):
                ours, theirs = (
                    Metrics.of(self.ledger(rule, first, last)) for rule in (self.rule, BUY_AND_HOLD)
                )
                periods.append(Period(name=name, strategy=ours, buy_and_hold=theirs))
        return periods


class Replayed(Record):
    """A rule's backtest beside buy-and-hold."""

    symbol: str
    strategy: Metrics
    buy_and_hold: Metrics
    periods: list[Period]  # empty unless the rule's training dates are known
    notes: list[str]
    rule: Rule = Field(exclude=True, repr=False)
    settings: Settings = Field(exclude=True, repr=False)
    trades: pd.DataFrame = Field(exclude=True, repr=False)
    equity: pd.DataFrame = Field(exclude=True, repr=False)

    @classmethod
    def of(cls, strategy: Strategy, prices: Prices, settings: Settings) -> Self:
        replay, training = Replay(strategy.rule, prices.confirmed(), settings), strategy.origin.training
        market, first, last = replay.features.market, replay.first, replay.last
        if first == last:
            raise InputError(
                f"A backtest needs two bars or more, and the window holds only {market.stamp(last)}."
            )
        notes = replay.notes(first)
        traded, buy_and_hold = (replay.ledger(rule, first, last) for rule in (strategy.rule, BUY_AND_HOLD))
        notes += account_notes(traded, buy_and_hold)
        if replay.ready > last:
            notes.append(replay.never_defined())
        elif replay.ready > first:
            notes.append(
                f"The rule stays flat until {market.stamp(replay.ready)}, while its indicators warm up."
            )
        return cls(
            symbol=market.name,
            strategy=Metrics.of(traded),
            buy_and_hold=Metrics.of(buy_and_hold),
            periods=replay.periods(training) if training else [],
            notes=notes,
            rule=strategy.rule,
            settings=settings,
            trades=traded.trades(),
            equity=equity_table(traded, buy_and_hold),
        )


def never_defined(features: Features, predicates: list[Predicate]) -> str:
    slowest, prices = (
        predicates[features.bits(predicates).defined_from[:, 0].argmax()],
        features.market.prices[0],
    )
    volume = "" if prices.bars["Volume"].any() else " and no volume"
    return f"`{slowest}` is never defined on {prices.symbol}, which has {len(prices):,} bars{volume}."
