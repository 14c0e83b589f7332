"""Replaying a given rule: its decisions and its backtest."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from gp_strategies.config import Settings, Trading
from gp_strategies.errors import InputError
from gp_strategies.market.panel import Panel
from gp_strategies.market.prices import Prices, bars_before, bars_through
from gp_strategies.market.splits import check_gaps
from gp_strategies.rules.bits import Readings
from gp_strategies.rules.language import Rule, Test
from gp_strategies.rules.opcodes import encode
from gp_strategies.trading.account import Account, Portfolio, decisions_of, holding
from gp_strategies.trading.metrics import Metrics, Record


class Replay:
    """A rule's decisions on one stock, inside `data.start` and `data.end`."""

    def __init__(self, rule: Rule, prices: Prices, settings: Settings) -> None:
        self.rule, self.settings = rule, settings
        self.first, self.last = prices.span(settings.data.start, settings.data.end)
        self.prices = prices.between(0, self.last)
        self.readings = Readings(self.prices, settings.levels.window)
        code, tests = encode(rule)
        self.readings.refuse_look_ahead(tests)
        bits = self.readings.bits(tests)
        self.ready, self.decisions = bits.ready, decisions_of(code, bits)
        self.slowest = tests[int(bits.defined_from.argmax())] if tests else None

    def account(self, trading: Trading | None = None) -> Account:
        trading = trading or self.settings.trading
        return Account(self.prices, self.decisions, self.first, self.last, trading, self.ready)

    def notes(self, first: int) -> list[str]:
        """The prices' notes. A gap from bar `first` on that looks like a split is an error."""
        return [
            *self.prices.notes,
            *check_gaps(self.prices.confirmed(), first, self.last, self.settings.data),
        ]

    def beside_buy_and_hold(self, first: int, last: int) -> tuple[Portfolio, Portfolio]:
        prices, trading = self.prices, self.settings.trading
        accounts = (
            Account(prices, self.decisions, first, last, trading, self.ready),
            Account(prices, holding(prices), first, last, trading),
        )
        traded, held = (Portfolio(Panel((prices,)), {0: one}, first, last, trading) for one in accounts)
        return traded, held

    def periods(self, training: tuple[str, str]) -> list["Period"]:
        """The parts of the window after, in and before the rule's training, each with fresh cash."""
        start, end = (
            bars_before(self.prices.times, training[0]),
            bars_through(self.prices.times, training[1]) - 1,
        )
        spans = {"after training": (end, self.last), "training": (start, end), "before training": (0, start)}
        periods = []
        for name, (first, last) in spans.items():
            if (first := max(first, self.first)) < (last := min(last, self.last)):
                traded, held = self.beside_buy_and_hold(first, last)
                periods.append(Period(name=name, strategy=traded.metrics(), buy_and_hold=held.metrics()))
        return periods


class Period(Record):
    name: str
    strategy: Metrics
    buy_and_hold: Metrics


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
    def of(
        cls, rule: Rule, prices: Prices, settings: Settings, training: tuple[str, str] | None = None
    ) -> Self:
        replay = Replay(rule, prices.confirmed(), settings)
        prices, first, last = replay.prices, replay.first, replay.last
        if first == last:
            raise InputError(
                f"A backtest needs two bars or more, and the window holds only {prices.stamp(last)}."
            )
        notes = replay.notes(first)
        traded, held = replay.beside_buy_and_hold(first, last)
        notes += skipped_note(traded, held)
        if replay.ready > last:
            notes.append(never_defined(prices, replay.slowest))
        elif replay.ready > first:
            notes.append(
                f"The rule stays flat until {prices.stamp(replay.ready)}, while its indicators warm up."
            )
        return cls(
            symbol=prices.symbol,
            strategy=traded.metrics(),
            buy_and_hold=held.metrics(),
            periods=replay.periods(training) if training else [],
            notes=notes,
            rule=rule,
            settings=settings,
            trades=traded.accounts[0].trades(),
            equity=equity_table(traded, held),
        )


def equity_table(traded: Portfolio, held: Portfolio) -> pd.DataFrame:
    """By time: both equities, the share that is long, and for a single stock its close."""
    columns = {"strategy": traded.equity, "buy_and_hold": held.equity, "position": traded.exposure}
    if len(traded.panel.stocks) == 1:
        columns["close"] = np.asarray(traded.accounts[0].prices.bars["Close"])
    return pd.DataFrame(columns, traded.times.rename("time"))


def skipped_note(traded: Portfolio, held: Portfolio) -> list[str]:
    ours, theirs = (sum(account.skipped for account in one.accounts.values()) for one in (traded, held))
    cause = "one whole share and its fee" if traded.trading.shares == "whole" else "the fixed fee"
    advice = 'Raise trading.cash, or use trading.shares = "fractional" and a lower trading.fixed_fee.'
    skipped = f"{ours:,} for the rule and {theirs:,} for buy-and-hold"
    return (
        [f"Entries skipped because the cash could not pay for {cause}: {skipped}. {advice}"]
        if ours or theirs
        else []
    )


def never_defined(prices: Prices, test: Test | None) -> str:
    volume = "" if prices.bars["Volume"].any() else " and no volume"
    return f"`{test}` is never defined on {prices.symbol}, which has {len(prices):,} bars{volume}."
