"""Giving orders to backtesting.py's broker, so that it fills what our account would."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from gp_strategies.output.export.copied.ordering import Reading, Sizing, course_of, watch_of, weighing_of
from gp_strategies.output.export.copied.values import Symbols
from gp_strategies.trading.costs import A_HAIR_MORE
from gp_strategies.trading.following import exit_at_open, exit_later, side_after
from gp_strategies.trading.orders import weigh_close


class Trader:
    """backtesting.py takes an order at the close before it fills, and we size it at the open.

    So the trader reads the next bar, but only to size an order and to place the exit that fills in it.
    It follows the rule a bar at a time, since exits count from the entries that the broker's cash pays for.
    """

    def __init__(self, market: Symbols, reading: Reading, sizing: Sizing) -> None:
        self.course, (self.members,), (self.trade,) = course_of(market, reading, sizing)
        self.deciding, self.watch = set(self.course.deciding), watch_of(market, reading.limits)
        self.sizing, self.weighing = sizing, weighing_of(market, reading, sizing, self.course)
        self.waiting = np.nan

    def start(self, strategy: Any) -> None:
        self.prices = strategy.data.df[["Open", "High", "Low", "Close"]].to_numpy()
        self.act(strategy, 0)  # next() is not called on the first bar

    def act(self, strategy: Any, bar: int) -> None:
        members, trade, watch, decides = self.members, self.trade, self.watch, bar in self.deciding
        weights = np.array([side_after(self.course, bar, decides, 0, members, trade, watch.plan)])
        if decides and not np.isnan(weights[0]):
            weigh_close(weights, bar, self.weighing)
            self.waiting = weights[0]
        if bar + 1 == len(self.prices):
            return
        held, exits = strategy.position.size, [SimpleNamespace()]
        if watch.quotes.tradable[bar + 1, 0]:
            held = self.fill(strategy, bar, exit_at_open(bar + 1, 0, members, trade, watch, exits, 0))
        if exit_later(bar + 1, 0, np.sign(held), members, trade, watch, exits, 0):
            opening, high, low, _ = self.prices[bar + 1]
            # As a multiple of the open, since FractionalBacktest rescales the prices.
            price = np.clip(opening * (exits[0].price / watch.quotes.opens[bar + 1, 0]), low, high)
            kind = "stop" if held * (price - opening) < 0 else "limit"
            (strategy.sell if held > 0 else strategy.buy)(size=abs(held), **{kind: price})

    def fill(self, strategy: Any, bar: int, is_ended: bool) -> int:
        """Order what fills at the next open, and give the shares that are held after it."""
        opening, held, weight = self.prices[bar + 1, 0], strategy.position.size, self.waiting
        self.waiting = np.nan
        equity = left = max(strategy.equity + held * (opening - self.prices[bar, 3]), 0)
        if held and (is_ended or held * weight <= 0):
            strategy.position.close()
            left -= strategy._broker._commission(held, opening)
            held, weight = 0, np.nan if held * weight > 0 else weight
        if not np.isnan(weight) and (
            shares := self.shares(strategy, weight * equity / opening, held, opening, left)
        ):
            (strategy.buy if shares > 0 else strategy.sell)(size=abs(shares))
            held += shares
        return held

    def shares(self, strategy: Any, wanted: float, held: int, price: float, equity: float) -> int:
        """Those to buy, or to sell if negative. An addition stays within the leverage after its costs."""
        leverage, band, broker = self.sizing.leverage, self.sizing.band, strategy._broker
        if held and (band is None or abs(held - wanted) <= band * abs(wanted)):
            return 0
        if abs(held) > abs(wanted):
            return int(wanted * A_HAIR_MORE) - held
        # The costs are those of the Backtest, which has no public way to ask for them.
        fixed = broker._commission(0, price)
        cost = broker._commission(2**40, price) / 2**40 - fixed / 2**40 + price * broker._spread
        affordable = max(leverage * (equity - fixed) - abs(held) * price, 0) / (price + leverage * cost)
        return int(np.sign(wanted) * min(abs(wanted - held), affordable) * A_HAIR_MORE)
