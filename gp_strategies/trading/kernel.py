"""The compiled path: code -> enter and leave bits -> position changes -> trades -> returns.

The search and every backtest go through `_trade`, the one account. Codes come as from `opcodes.to_arrays`.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gp_strategies.compiled import kernel
from gp_strategies.rules.language import FIRST_TEST, Op

ONE, NONE, ALL = np.uint64(1), np.uint64(0), ~np.uint64(0)
WORD, TOP_BIT = np.uint64(64), np.uint64(63)
# Columns of a ledger, which has a row for each trade.
SHARES, CASH_BEFORE, CASH_DURING, CASH_AFTER = range(4)
# Columns of a table of statistics, which has a row for each rule.
GROWTH, TRADES, SUM, SQUARES, DOWNSIDE, DRAWDOWN = range(6)
STATISTICS = 6


class Account(NamedTuple):
    cash: float
    fee: float
    fixed_fee: float
    whole_shares: bool


class Window(NamedTuple):
    """A stock's bars up to a window's last. As bits: the closes that decide, and those before a halt."""

    first: int
    live: np.ndarray
    waiting: np.ndarray
    opens: np.ndarray
    closes: np.ndarray


@kernel()
def decide(opcodes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One rule's enter and leave bits."""
    stack = np.empty((_stack_height(opcodes), rows.shape[1]), np.uint64)
    _evaluate(opcodes, 0, len(opcodes), rows, stack)
    return stack[:2]


@kernel()
def replay(decisions: np.ndarray, window: Window, account: Account) -> tuple:
    """Entry and exit bars, the ledger, the closing equity and the number of skipped entries."""
    changes, ledger = _workspace(window)
    count = _changes(decisions, window, changes)
    trades, skipped = _trade(decisions, changes, count, window, account, ledger)
    equity = np.empty(len(window.closes))
    _value(changes, ledger, trades, window.closes, account.cash, equity)
    return changes[: 2 * trades], ledger[:trades], equity, skipped


@kernel()
def score(
    opcodes: np.ndarray,
    ends: np.ndarray,
    rows: np.ndarray,
    window: Window,
    account: Account,
    sums: np.ndarray,
) -> np.ndarray:
    """GROWTH and TRADES of each rule. Given running `sums` of the stock's returns, also SUM and SQUARES."""
    table = np.zeros((len(ends), STATISTICS))
    stack = np.empty((_stack_height(opcodes), rows.shape[1]), np.uint64)
    changes, ledger = _workspace(window)
    for rule in range(len(ends)):
        _evaluate(opcodes, ends[rule - 1] if rule else 0, ends[rule], rows, stack)
        count = _changes(stack, window, changes)
        trades, _ = _trade(stack, changes, count, window, account, ledger)
        table[rule, GROWTH] = ledger[trades - 1, CASH_AFTER] / account.cash if trades else 1.0
        table[rule, TRADES] = trades
        if len(sums):
            table[rule, SUM], table[rule, SQUARES] = _moments(changes, ledger, trades, window.closes, sums)
    return table


@kernel()
def add_returns(
    opcodes: np.ndarray,
    ends: np.ndarray,
    rows: np.ndarray,
    window: Window,
    account: Account,
    slots: np.ndarray,
    returns: np.ndarray,
) -> np.ndarray:
    """Add each rule's return on each bar after the first to `returns[rule, slots[bar]]`. Gives the trades."""
    counts, equity = np.empty(len(ends)), np.empty(len(window.closes))
    stack = np.empty((_stack_height(opcodes), rows.shape[1]), np.uint64)
    changes, ledger = _workspace(window)
    for rule in range(len(ends)):
        _evaluate(opcodes, ends[rule - 1] if rule else 0, ends[rule], rows, stack)
        count = _changes(stack, window, changes)
        trades, _ = _trade(stack, changes, count, window, account, ledger)
        _value(changes, ledger, trades, window.closes, account.cash, equity)
        for bar in range(window.first + 1, len(equity)):
            if equity[bar] != equity[bar - 1]:
                returns[rule, slots[bar]] += equity[bar] / equity[bar - 1] - 1
        counts[rule] = trades
    return counts


@kernel()
def measure(returns: np.ndarray, rate: float) -> np.ndarray:
    """Every statistic but TRADES for each row of returns. DOWNSIDE sums squared shortfalls below `rate`."""
    table = np.zeros((len(returns), STATISTICS))
    for rule in range(len(returns)):
        growth = peak = 1.0
        total = squares = downside = drawdown = 0.0
        for change in returns[rule]:
            growth *= 1 + change
            peak = max(peak, growth)
            drawdown = max(drawdown, 1 - growth / peak)
            total += change
            squares += change * change
            downside += min(change - rate, 0.0) ** 2
        table[rule, GROWTH], table[rule, SUM], table[rule, SQUARES] = growth, total, squares
        table[rule, DOWNSIDE], table[rule, DRAWDOWN] = downside, drawdown
    return table


@kernel()
def sum_while_long(
    opcodes: np.ndarray,
    ends: np.ndarray,
    rows: np.ndarray,
    window: Window,
    sums: np.ndarray,
    slots: np.ndarray,
    gains: np.ndarray,
    edges: np.ndarray,
) -> np.ndarray:
    """For each rule: gains less costs while long, squared gains while long, bars long, and trades.

    `sums[bar]` holds the running sums of gains and of squared gains before that bar's open, and the cost of
    an order there. If `edges` has rows, each slot's gain is added to it, times the position less its mean.
    """
    table = np.empty((len(ends), 4))
    stack = np.empty((_stack_height(opcodes), rows.shape[1]), np.uint64)
    changes, _ = _workspace(window)
    bars = len(window.closes)
    for rule in range(len(ends)):
        _evaluate(opcodes, ends[rule - 1] if rule else 0, ends[rule], rows, stack)
        count = _changes(stack, window, changes)
        gain = squares = 0.0
        long = 0
        for trade in range(count // 2):
            entry, exit = changes[2 * trade], changes[2 * trade + 1]
            gain += sums[exit, 0] - sums[entry, 0] - sums[entry, 2] - sums[exit, 2]
            squares += sums[exit, 1] - sums[entry, 1]
            long += exit - entry
        table[rule, 0], table[rule, 1], table[rule, 2], table[rule, 3] = gain, squares, long, count // 2
        if len(edges):
            exposure, start = long / (bars - window.first - 1), NONE
            for change in range(count + 1):
                stop = np.uint64(slots[changes[change] - 1 if change < count else bars - 1] + 1)
                weight = change % 2 - exposure
                for slot in range(start, stop):
                    edges[rule, slot] += weight * gains[slot]
                start = stop
    return table


@kernel()
def _workspace(window: Window) -> tuple:
    bars = len(window.closes)
    return np.empty(bars + 2, np.uint32), np.empty((bars // 2 + 1, 4))


@kernel()
def _stack_height(opcodes: np.ndarray) -> int:
    """A bound on the rows that `_evaluate` needs. A condition takes one and a decision two."""
    height = highest = 0
    for op in opcodes:
        # Read forwards, each finished rule would stay on the stack, so count the operands still owed.
        arity = 3 if op == Op.IF else 1 if op == Op.NOT else 2 if Op.AND.value <= op <= Op.PAIR.value else 0
        height = max(height, 1) - 1 + arity
        highest = max(highest, height)
    return 2 * highest + 2


@kernel()
def _evaluate(opcodes: np.ndarray, start: int, stop: int, rows: np.ndarray, stack: np.ndarray) -> None:
    """Leaves the enter bits in `stack[0]` and the leave bits in `stack[1]`."""
    words, top = rows.shape[1], 0
    for index in range(stop - 1, start - 1, -1):
        op = opcodes[index]
        if op >= FIRST_TEST:
            for word in range(words):
                stack[top, word] = rows[op - FIRST_TEST, word]
            top += 1
        elif op == Op.IF:
            top -= 3
            for plane in range(top - 2, top):
                for word in range(words):
                    holds = stack[top + 2, word]
                    stack[plane, word] = holds & stack[plane + 2, word] | ~holds & stack[plane, word]
        elif op == Op.PAIR:
            for word in range(words):
                sell, buy = stack[0, word], stack[1, word]
                stack[0, word], stack[1, word] = buy & ~sell, sell & ~buy
        elif op == Op.NOT:
            for word in range(words):
                stack[top - 1, word] ^= ALL
        elif op >= Op.AND.value:
            # One loop serves all three: or is xor with the common bits put back.
            differing, common = NONE if op == Op.AND else ALL, NONE if op == Op.XOR else ALL
            top -= 1
            for word in range(words):
                one, other = stack[top, word], stack[top - 1, word]
                stack[top - 1, word] = (one ^ other) & differing | one & other & common
        else:
            for word in range(words):
                stack[top, word] = ALL if op == Op.TRUE or op == Op.LONG else NONE
                stack[top + 1, word] = ALL if op == Op.CLOSE_LONG else NONE
            top += 1 if op <= Op.TRUE.value else 2


@kernel()
def _changes(decisions: np.ndarray, window: Window, changes: np.ndarray) -> int:
    """Write the bars at whose open the position should change. An open trade ends after the last bar."""
    live, waiting, bars = window.live, window.waiting, len(window.closes)
    count, wanted, held = 0, NONE, NONE
    for word in range(len(live)):
        enter = decisions[0, word] & live[word]
        after = _carried(enter, ~(enter | decisions[1, word] & live[word]), wanted)
        wanted = after >> TOP_BIT
        if waiting[word]:
            after = _carried(after & ~waiting[word], waiting[word], held)
        held, flips = after >> TOP_BIT, after ^ (after << ONE | held)
        while flips:
            changes[count] = 64 * word + 1 + np.int64(trailing_zeros(flips))  # type: ignore[call-arg]
            flips &= flips - ONE
            count += 1
    changes[count] = bars
    return count + count % 2


@kernel(inline="always")
def _carried(enter: int, keep: int, before: int) -> int:
    """An addition's carry starts at an enter bit and runs through keep bits, just as a position does."""
    return enter | keep & (((enter | keep) + enter + before) ^ keep)


@kernel()
def _trade(
    decisions: np.ndarray,
    changes: np.ndarray,
    count: int,
    window: Window,
    account: Account,
    ledger: np.ndarray,
) -> tuple[int, int]:
    """Fill the orders. `changes` becomes the entries and exits made. Gives the trades and skipped entries."""
    opens, (cash, fee, fixed_fee, whole_shares) = window.opens, account
    trades = skipped = 0
    for wanted in range(count // 2):
        entry, exit = np.uint64(changes[2 * wanted]), np.uint64(changes[2 * wanted + 1])
        price = shares = 0.0
        while entry < exit:
            price = opens[entry] * (1 + fee)
            shares = (
                np.floor((cash - fixed_fee) / price) if whole_shares else (cash - fixed_fee) * (1 / price)
            )
            if shares > 0:
                break
            # Cash can't pay for it. Try again when the rule next says enter.
            skipped += 1
            while entry < exit and not decisions[0, entry // WORD] >> entry % WORD & ONE:
                entry += ONE
            while entry < exit and window.waiting[entry // WORD] >> entry % WORD & ONE:
                entry += ONE
            entry += ONE
        if entry >= exit:
            continue
        left = cash - fixed_fee - shares * price if whole_shares else 0.0
        ledger[trades, SHARES], ledger[trades, CASH_BEFORE], ledger[trades, CASH_DURING] = shares, cash, left
        if exit < len(opens):
            cash = left - fixed_fee + shares * (opens[exit] * (1 - fee))
        else:
            cash = left + shares * window.closes[-1]
        ledger[trades, CASH_AFTER] = cash
        changes[2 * trades], changes[2 * trades + 1] = entry, exit
        trades += 1
    return trades, skipped


@kernel()
def _value(
    changes: np.ndarray, ledger: np.ndarray, trades: int, closes: np.ndarray, cash: float, equity: np.ndarray
) -> None:
    start = np.uint32(0)
    for trade in range(trades):
        entry, exit = changes[2 * trade], changes[2 * trade + 1]
        for bar in range(start, entry):
            equity[bar] = cash
        for bar in range(entry, exit):
            equity[bar] = ledger[trade, CASH_DURING] + ledger[trade, SHARES] * closes[bar]
        start, cash = exit, ledger[trade, CASH_AFTER]
    for bar in range(start, len(equity)):
        equity[bar] = cash


@kernel(fastmath={"reassoc"})
def _moments(
    changes: np.ndarray, ledger: np.ndarray, trades: int, closes: np.ndarray, sums: np.ndarray
) -> tuple[float, float]:
    """The sum and the sum of squares of the returns that `_value` implies, without visiting every bar."""
    total = squares = 0.0
    for trade in range(trades):
        entry, last = np.uint64(changes[2 * trade]), changes[2 * trade + 1] - ONE
        shares, left = ledger[trade, SHARES], ledger[trade, CASH_DURING]
        opening = (left + shares * sums[entry, 2]) / ledger[trade, CASH_BEFORE] - 1
        closing = ledger[trade, CASH_AFTER] / (left + shares * sums[last, 2]) - 1
        total += opening + closing
        squares += opening * opening + closing * closing
        if left == 0:
            # Fully invested, the account's returns are the stock's.
            total += sums[last, 0] - sums[entry, 0]
            squares += sums[last, 1] - sums[entry, 1]
        else:
            idle = left / shares
            for bar in range(entry, last):
                change = (closes[bar + ONE] - closes[bar]) / (closes[bar] + idle)
                total += change
                squares += change * change
    return total, squares
