"""The account: it fills orders with its cash, and values what it holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gp_strategies.compiled import kernel
from gp_strategies.config import Trading
from gp_strategies.market.market import Market, Quotes
from gp_strategies.trading.costs import Costs, cost_a_share, tradable_shares
from gp_strategies.trading.orders import Orders
from gp_strategies.trading.ratios import Ratios, returns_of

FILL = np.dtype(
    [
        ("slot", "i8"),
        ("symbol", "i8"),
        ("trade", "i8"),
        ("shares", "f8"),  # bought, or sold if negative
        ("held", "f8"),  # afterwards
        ("price", "f8"),
        ("cost", "f8"),
        ("weight", "f8"),  # that was ordered
    ]
)
POSITION = np.dtype([("shares", "f8"), ("order", "f8"), ("adding", "f8"), ("trade", "i8")])
TOTALS = np.dtype([("cash", "f8"), ("fills", "i8"), ("trades", "i8"), ("skipped", "i8")])


@dataclass(frozen=True, eq=False)
class Ledger:
    """What an account did over a window."""

    market: Market
    orders: Orders
    trading: Trading
    equity: np.ndarray  # at each close
    positions: np.ndarray  # how many there are at each close
    fills: np.ndarray
    trade_count: int
    skipped: int  # entries that the cash could not pay for

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.market.times[self.orders.first : self.orders.last + 1]

    @property
    def bars_per_year(self) -> float:
        return self.trading.bars_per_year or self.market.bars_per_year

    @cached_property
    def returns(self) -> np.ndarray:
        return returns_of(self.equity)

    @cached_property
    def ratios(self) -> Ratios:
        lacking = self.market.bars_lacking(self.orders.first, self.orders.last)
        return Ratios.of(self.returns, self.bars_per_year, self.trading.risk_free, lacking=lacking)

    @property
    def sharpe(self) -> float:
        return float(self.ratios.sharpe()[0])

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Each trade's first and last fill."""
        fills, last = self.fills, np.zeros(self.trade_count, int)
        np.maximum.at(last, fills["trade"], np.arange(len(fills)))
        return fills[fills["shares"] == fills["held"]], fills[last]

    @cached_property
    def profits(self) -> np.ndarray:
        """Of each trade. One that is still open is valued at the last close."""
        fills, (_, latest) = self.fills, self._ends
        spent = np.bincount(fills["trade"], fills["shares"] * fills["price"] + fills["cost"])
        return latest["held"] * self.market.quotes.closes[self.orders.last, latest["symbol"]] - spent

    def trades(self) -> pd.DataFrame:
        entries, exits = self._ends
        times, ended = self.market.times.to_numpy(), exits["held"] == 0
        columns = {
            "entry_time": times[entries["slot"]],
            "entry_price": entries["price"],
            "exit_time": np.where(ended, times[exits["slot"]], np.datetime64("NaT", "us")),
            "exit_price": np.where(ended, exits["price"], np.nan),
            "shares": entries["shares"],
            "pnl": self.profits,
            "symbol": np.array([prices.symbol for prices in self.market.prices], object)[entries["symbol"]],
        }
        return pd.DataFrame(columns, copy=False)


def trade(market: Market, orders: Orders, trading: Trading) -> Ledger:
    equity, positions, fills, totals = _trade(market.quotes, orders, Costs.of(trading))
    return Ledger(
        market, orders, trading, equity, positions, fills, int(totals["trades"][0]), int(totals["skipped"][0])
    )


@kernel(allocates=True)
def _trade(quotes: Quotes, orders: Orders, costs: Costs) -> tuple:
    closes, symbols = orders.weights.shape
    equity, positions = np.empty(closes), np.zeros(closes, np.int64)
    book, totals = np.zeros(symbols, POSITION), np.zeros(1, TOTALS)
    fills = np.empty(orders.weights.size + len(orders.exits), FILL)  # What is never written costs no memory.
    totals[0].cash, waiting, exit = costs.cash, False, 0
    book["order"][:] = np.nan
    for close in range(closes):
        slot = orders.first + close
        if waiting:
            waiting = _fill_orders(quotes, slot, orders.band, costs, book, totals, fills)
        while exit < len(orders.exits) and orders.exits[exit].slot == slot:
            symbol, price = orders.exits[exit].symbol, orders.exits[exit].price
            book[symbol].order = 0
            if book[symbol].shares:
                _fill(slot, symbol, -book[symbol].shares, price, costs, book, totals, fills)
            exit += 1
        equity[close] = totals[0].cash
        for symbol in range(symbols):
            equity[close] += book[symbol].shares * quotes.closes[slot, symbol]
            positions[close] += book[symbol].shares != 0
            if not np.isnan(orders.weights[close, symbol]):
                book[symbol].order, waiting = orders.weights[close, symbol], True
    return equity, positions, fills[: totals[0].fills].copy(), totals


@kernel()
def _fill_orders(
    quotes: Quotes,
    slot: int,
    band: float,
    costs: Costs,
    book: np.ndarray,
    totals: np.ndarray,
    fills: np.ndarray,
) -> bool:
    """Cut first, and then add as much as the cash allows. True if some orders must wait."""
    opens, equity = quotes.opens, totals[0].cash
    for symbol in range(len(book)):
        equity += book[symbol].shares * opens[slot, symbol]
    needed, additions = 0.0, 0
    for symbol in range(len(book)):
        position, price = book[symbol], opens[slot, symbol]
        position.adding = 0
        if np.isnan(position.order) or not quotes.tradable[slot, symbol]:
            continue
        wanted = position.order * equity / price
        if wanted and position.shares and abs(position.shares - wanted) <= band * wanted:
            continue
        if wanted > position.shares:
            position.adding = wanted - position.shares
            needed, additions = needed + position.adding * (price + cost_a_share(price, costs)), additions + 1
        elif position.shares > max(wanted, 0):
            _fill(
                slot,
                symbol,
                tradable_shares(max(wanted, 0), costs) - position.shares,
                price,
                costs,
                book,
                totals,
                fills,
            )
    affordable = min(1, (totals[0].cash - additions * costs.fixed_fee) / needed) if additions else 0.0
    waiting = False
    for symbol in range(len(book)):
        position = book[symbol]
        shares = tradable_shares(position.adding * affordable, costs)
        if shares > 0:
            _fill(slot, symbol, shares, opens[slot, symbol], costs, book, totals, fills)
        if quotes.tradable[slot, symbol]:
            totals[0].skipped += position.order > 0 and not position.shares
            position.order = np.nan
        waiting |= not np.isnan(position.order)
    return waiting


@kernel()
def _fill(
    slot: int,
    symbol: int,
    shares: float,
    price: float,
    costs: Costs,
    book: np.ndarray,
    totals: np.ndarray,
    fills: np.ndarray,
) -> None:
    position, total, fill = book[symbol], totals[0], fills[totals[0].fills]
    if not position.shares:
        position.trade = total.trades
        total.trades += 1
    position.shares += shares
    fill.slot, fill.symbol, fill.trade, fill.weight = slot, symbol, position.trade, position.order
    fill.shares, fill.held, fill.price = shares, position.shares, price
    fill.cost = abs(shares) * cost_a_share(price, costs) + costs.fixed_fee
    total.cash -= shares * price + fill.cost
    total.fills += 1
