"""A rule with exits and its account, a bar at a time, so that exits act on what the account really holds."""

import numpy as np

from gp_strategies.compiled import kernel
from gp_strategies.trading.account import Book, fill_exits, fill_orders, mark, opening_equity, place_orders
from gp_strategies.trading.costs import Costs
from gp_strategies.trading.exits import DELISTED
from gp_strategies.trading.following import (
    Course,
    Watch,
    exit_at_open,
    exit_later,
    note_exit,
    side_after,
    side_if_filled,
)
from gp_strategies.trading.orders import Orders, Weighing, weigh_close


@kernel()
def trade_with_exits(
    course: Course,
    members: np.ndarray,
    trades: np.ndarray,
    sides: np.ndarray,
    weights: np.ndarray,
    watch: Watch,
    weighing: Weighing,
    orders: Orders,
    count: int,
    costs: Costs,
    book: Book,
) -> int:
    """Adds to the first `count` of `orders.exits`, and gives their number.

    It writes the stint's `sides` and then its `weights`, so one array serves if the sides aren't wanted.
    After a ruin the orders go on as if all were filled, since an account with lower costs may trade them.
    """
    quotes, exits, close, is_waiting = watch.quotes, orders.exits, 0, True
    for slot in range(course.first, course.stop):
        bar, done, decides = slot + 1, count, close < len(course.deciding) and course.deciding[close] == slot
        for symbol in range(len(trades)):
            own, trade = members[symbol], trades[symbol]
            side = side_after(course, slot, decides, symbol, own, trade, watch.plan)
            if decides:
                sides[close, symbol] = weights[close, symbol] = side
            if bar <= course.last:
                count = exit_at_open(bar, symbol, own, trade, watch, exits, count)
        if decides:
            weigh_close(weights[close], slot, weighing)
            is_waiting |= place_orders(weights[close], book)
            close += 1
        if bar > course.last:
            break
        is_solvent = not book.totals[0].ruined_at
        if is_solvent:
            equity = opening_equity(quotes, bar, book) if is_waiting else 0.0
            if done < count:
                done = fill_exits(exits[:count], done, bar, 0, costs, book)
            is_waiting = is_waiting and fill_orders(quotes, bar, equity, orders, costs, book)
        for symbol in range(len(trades)):
            trade, shares = trades[symbol], book.shares[symbol]
            held = (
                int(shares > 0) - int(shares < 0) if is_solvent else side_if_filled(bar, symbol, trade, watch)
            )
            count = exit_later(bar, symbol, held, members[symbol], trade, watch, exits, count)
            if bar == course.until[symbol] < course.last:
                price = quotes.closes[bar, symbol]
                count = note_exit(exits, count, bar, np.True_, symbol, trade, DELISTED, price)
        if is_solvent:
            if done < count:
                fill_exits(exits[:count], done, bar, 1, costs, book)
            mark(quotes.closes[bar], bar, bar - orders.first, costs, book)
    return count
