"""Giving orders to backtesting.py's broker, so that it fills what our account would."""

from typing import Any

import numpy as np
import pandas as pd

from gp_strategies.output.export.copied.ordering import Instructions, Sizing, is_halted
from gp_strategies.trading.costs import A_HAIR_MORE


class Trader:
    """backtesting.py takes an order at the close before it fills, and we size it at the open.

    So the trader reads the next bar, but only to size an order and to place the exit that fills in it.
    """

    def __init__(self, bars: pd.DataFrame, given: Instructions, sizing: Sizing) -> None:
        self.orders, self.sizing = given.orders.iloc[:, 0].to_numpy(), sizing
        self.halted, self.waiting = is_halted(bars), np.nan
        slots = bars.index.get_indexer(given.exits.time)
        # As multiples of the open, since FractionalBacktest rescales the prices.
        prices = given.exits.price.to_numpy(float) / bars.Open.to_numpy()[slots]
        self.exits = dict(zip(zip(slots, given.exits.before_orders), prices))

    def start(self, strategy: Any) -> None:
        self.prices = strategy.data.df[["Open", "High", "Low", "Close"]].to_numpy()
        self.waiting = np.nan
        self.act(strategy, 0)  # next() is not called on the first bar

    def act(self, strategy: Any, bar: int) -> None:
        if not np.isnan(self.orders[bar]):
            self.waiting = self.orders[bar]
        if bar + 1 == len(self.prices) or self.halted[bar + 1]:
            return
        opening, high, low, _ = self.prices[bar + 1]
        held, weight, self.waiting = strategy.position.size, self.waiting, np.nan
        equity = left = max(strategy.equity + held * (opening - self.prices[bar, 3]), 0)
        is_ended = (bar + 1, True) in self.exits
        if held and (is_ended or held * weight <= 0):
            strategy.position.close()
            left -= strategy._broker._commission(held, opening)
            held, weight = 0, np.nan if held * weight > 0 else weight
        if not np.isnan(weight) and (
            shares := self.shares(strategy, weight * equity / opening, held, opening, left)
        ):
            (strategy.buy if shares > 0 else strategy.sell)(size=abs(shares))
            held += shares
        if held and (bar + 1, False) in self.exits:
            price = np.clip(opening * self.exits[bar + 1, False], low, high)
            kind = "stop" if held * (price - opening) < 0 else "limit"
            (strategy.sell if held > 0 else strategy.buy)(size=abs(held), **{kind: price})

    def shares(self, strategy: Any, wanted: float, held: int, price: float, equity: float) -> int:
        """Those to buy, or to sell if negative. An addition stays within the leverage after its costs."""
        leverage, band, broker = self.sizing.leverage, self.sizing.band, strategy._broker
        if not wanted or (held and (band is None or abs(held - wanted) <= band * abs(wanted))):
            return 0
        if abs(held) > abs(wanted):
            return int(wanted * A_HAIR_MORE) - held
        # The costs are those of the Backtest, which has no public way to ask for them.
        fixed = broker._commission(0, price)
        cost = broker._commission(2**40, price) / 2**40 - fixed / 2**40 + price * broker._spread
        affordable = max(leverage * (equity - fixed) - abs(held) * price, 0) / (price + leverage * cost)
        return int(np.sign(wanted) * min(abs(wanted - held), affordable) * A_HAIR_MORE)
