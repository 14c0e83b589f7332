"""The account: it fills orders with its cash, pays for what it borrows, and values what it holds."""

from typing import NamedTuple

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.config import Trading
from gp_strategies.market.market import Market, Quotes
from gp_strategies.trading.costs import Costs, cost_a_share, tradable_shares
from gp_strategies.trading.exits import RUIN, RULE
from gp_strategies.trading.ledger import CLOSE, FILL, TOTALS, Ledger
from gp_strategies.trading.orders import Orders

DUST = 1e-12  # of the equity: an order this small is only rounding


class Book(NamedTuple):
    """The account as it runs. The first five are by symbol."""

    shares: np.ndarray
    orders: np.ndarray  # the weight that waits for the next open, or NaN
    adding: np.ndarray
    trades: np.ndarray  # the number of the trade that is open
    borrowed: np.ndarray  # interest since the symbol's last fill
    totals: np.ndarray
    fills: np.ndarray
    closes: np.ndarray

    @classmethod
    def of(cls, orders: Orders, cash: float) -> "Book":
        """At the window's first close."""
        symbols, totals = orders.weights.shape[1], np.zeros(1, TOTALS)
        # One fill for each order, and one to end each trade. Room that is never written costs no memory.
        fills = np.empty(2 * orders.weights.size, FILL)
        shares, waiting, adding, borrowed = np.zeros((4, symbols))
        closes = np.zeros(orders.last + 1 - orders.first, CLOSE)
        totals["cash"], closes["equity"][0], waiting[:] = cash, cash, np.nan
        return cls(shares, waiting, adding, np.zeros(symbols, np.int64), borrowed, totals, fills, closes)

    def ledger(self, market: Market, orders: Orders, trading: Trading) -> Ledger:
        fills = self.fills[: self.totals["fills"][0]]
        return Ledger(market, orders, trading, self.closes, fills, self.borrowed, self.totals[0])


def trade(market: Market, orders: Orders, trading: Trading) -> Ledger:
    book = Book.of(orders, trading.cash)
    _trade(market.quotes, orders, Costs.of(trading, market.bars_per_year), book)
    return book.ledger(market, orders, trading)


@kernel()
def _trade(quotes: Quotes, orders: Orders, costs: Costs, book: Book) -> None:
    is_waiting, exit, decision = False, 0, 0
    for slot in range(orders.first, orders.last + 1):
        equity = opening_equity(quotes, slot, book) if is_waiting else 0.0
        for is_later in range(2):
            exit = fill_exits(orders.exits, exit, slot, is_later, costs, book)
            if is_waiting and not is_later:
                is_waiting = fill_orders(quotes, slot, equity, orders, costs, book)
        if not mark(quotes.closes[slot], slot, slot - orders.first, costs, book):
            return
        if decision < len(orders.deciding) and orders.deciding[decision] == slot:
            is_waiting |= place_orders(orders.weights[decision], book)
            decision += 1


@kernel(forceinline=True)
def place_orders(weights: np.ndarray, book: Book) -> bool:
    """True if any of them has something to fill."""
    is_waiting = False
    for symbol, weight in enumerate(weights):
        if not np.isnan(weight):
            is_needed = weight != 0 or book.shares[symbol] != 0
            book.orders[symbol], is_waiting = weight if is_needed else np.nan, is_waiting or is_needed
    return is_waiting


@kernel(forceinline=True)
def opening_equity(quotes: Quotes, slot: int, book: Book) -> float:
    return max(book.totals[0].cash + _value(book.shares, quotes.opens[slot])[0], 0)


@kernel(forceinline=True)
def fill_exits(exits: np.ndarray, done: int, slot: int, is_later: int, costs: Costs, book: Book) -> int:
    """Those after the first `done` that are due. Gives the new number done."""
    while done < len(exits) and exits[done].slot == slot and exits[done].is_later == is_later:
        exit = exits[done]
        if book.orders[exit.symbol] * exit.side > 0:
            book.orders[exit.symbol] = np.nan
        _close(slot, exit.symbol, exit.price, exit.reason, costs, book)
        done += 1
    return done


@kernel(forceinline=True)
def fill_orders(quotes: Quotes, slot: int, equity: float, orders: Orders, costs: Costs, book: Book) -> bool:
    """Close and cut first, and then add as much as the leverage allows. True if some orders must wait."""
    opens, totals = quotes.opens[slot], book.totals[0]
    needed, additions, is_waiting = 0.0, 0, False
    for symbol in range(len(opens)):
        weight, price, book.adding[symbol] = book.orders[symbol], opens[symbol], 0
        if np.isnan(weight):
            continue
        if not quotes.tradable[slot, symbol]:
            is_waiting = True
            continue
        book.orders[symbol], value, wanted = np.nan, book.shares[symbol] * price, weight * equity
        if value * weight <= 0:
            _close(slot, symbol, price, RULE, costs, book)
        elif orders.band == np.inf or abs(value - wanted) <= orders.band * abs(wanted):
            continue
        elif abs(value) > abs(wanted):
            cut = tradable_shares(wanted / price, costs) - book.shares[symbol]
            if cut:
                _fill(slot, symbol, cut, price, weight, RULE, costs, book)
            continue
        if wanted:
            book.orders[symbol], book.adding[symbol] = weight, wanted / price - book.shares[symbol]
            needed += abs(book.adding[symbol]) * (
                price + orders.leverage * cost_a_share(price, weight, costs)
            )
            additions += 1
    if additions:
        net, gross = _value(book.shares, opens)
        affordable = min(
            max(orders.leverage * (totals.cash + net - additions * costs.fixed_fee) - gross, 0) / needed, 1
        )
        for symbol in range(len(opens)):
            if book.adding[symbol]:
                shares = tradable_shares(book.adding[symbol] * affordable, costs)
                if abs(shares) * opens[symbol] > DUST * equity:
                    _fill(slot, symbol, shares, opens[symbol], book.orders[symbol], RULE, costs, book)
                totals.skipped += not book.shares[symbol]
                book.orders[symbol] = np.nan
    return is_waiting


@kernel(forceinline=True)
def mark(closes: np.ndarray, slot: int, number: int, costs: Costs, book: Book) -> bool:
    """Charge interest, and record the close. False if that ends the account."""
    totals, record = book.totals[0], book.closes[number]
    net, gross = _value(book.shares, closes)
    long, short = (gross + net) / 2, (gross - net) / 2
    if costs.borrow and gross:
        # What negative cash costs is shared among the longs, which it paid for.
        on_longs = max(-totals.cash, 0) / long if long > 0 else 0.0
        for symbol, shares in enumerate(book.shares):
            interest = costs.borrow * abs(shares) * closes[symbol] * (1 if shares < 0 else on_longs)
            book.borrowed[symbol] += interest
            totals.cash -= interest
    if totals.cash + net > 0:
        record.equity, record.long, record.short = totals.cash + net, long, short
        return True
    for symbol in range(len(closes)):
        _close(slot, symbol, closes[symbol], RUIN, Costs(0.0, 0.0, 0.0, 0.0, 0.0, False), book)
    totals.ruined_at = slot
    return False


@kernel(fastmath={"reassoc"})
def _value(shares: np.ndarray, prices: np.ndarray) -> tuple[float, float]:
    """Of the positions: net, and with the shorts counted as longs."""
    net = gross = 0.0
    for symbol in range(len(shares)):
        net += shares[symbol] * prices[symbol]
        gross += abs(shares[symbol] * prices[symbol])
    return net, gross


@kernel(forceinline=True)
def _close(slot: int, symbol: int, price: float, reason: int, costs: Costs, book: Book) -> None:
    if book.shares[symbol]:
        _fill(slot, symbol, -book.shares[symbol], price, 0.0, reason, costs, book)


@kernel(forceinline=True)
def _fill(
    slot: int, symbol: int, shares: float, price: float, weight: float, reason: int, costs: Costs, book: Book
) -> None:
    totals = book.totals[0]
    fill = book.fills[totals.fills]
    if not book.shares[symbol]:
        book.trades[symbol] = totals.trades
        totals.trades += 1
    book.shares[symbol] += shares
    fill.slot, fill.symbol, fill.trade, fill.reason = slot, symbol, book.trades[symbol], reason
    fill.shares, fill.held, fill.price, fill.weight = shares, book.shares[symbol], price, weight
    fill.cost = abs(shares) * cost_a_share(price, shares, costs) + costs.fixed_fee
    fill.interest, book.borrowed[symbol] = book.borrowed[symbol], 0
    totals.cash -= shares * price + fill.cost
    totals.fills += 1
