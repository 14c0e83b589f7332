"""The slow, obvious versions that the compiled path must equal."""

import math

import numpy as np

from gp_strategies.rules.bits import Readings
from gp_strategies.rules.language import Node, Op, walk

ENTER, KEEP, LEAVE = 1, 0, -1


def decide(part, answers):
    """One bar's decision, given each test's answer."""
    if not isinstance(part, Node):
        return answers[part]
    args = [decide(arg, answers) for arg in part.args]
    return {
        Op.TRUE: lambda: True,
        Op.FALSE: lambda: False,
        Op.LONG: lambda: ENTER,
        Op.HOLD: lambda: KEEP,
        Op.CLOSE_LONG: lambda: LEAVE,
        Op.NOT: lambda: not args[0],
        Op.AND: lambda: all(args),
        Op.OR: lambda: any(args),
        Op.XOR: lambda: args[0] != args[1],
        Op.PAIR: lambda: int(args[0]) - int(args[1]),
        Op.IF: lambda: args[1] if args[0] else args[2],
    }[part.op]()


def decisions(rule, prices, level_window=251):
    readings = Readings(prices, level_window)
    truths = {part: readings.truth(part) for part in walk(rule) if not isinstance(part, Node)}
    return [
        decide(rule, {test: bool(holds[bar]) for test, (holds, _) in truths.items()})
        if all(defined[bar] for _, defined in truths.values())
        else KEEP
        for bar in range(len(prices))
    ]


def simulate(decided, prices, trading, first=0):
    """Closing equity, the (entry, exit, shares) of each trade, and the number of skipped entries."""
    cash, shares, trades, skipped = trading.cash, 0.0, [], 0
    equity = [cash]
    opens, closes = prices.bars.Open.tolist(), prices.bars.Close.tolist()
    highs, lows, volumes = (prices.bars[name].tolist() for name in ("High", "Low", "Volume"))
    waiting = KEEP
    for bar in range(first + 1, len(prices)):
        order, waiting = decided[bar - 1] or waiting, KEEP
        still = highs[bar] == lows[bar] == closes[bar - 1]
        if still and not volumes[bar] and any(volumes[:bar]):
            waiting = order
        elif order == ENTER and not shares:
            wanted = (cash - trading.fixed_fee) / (opens[bar] * (1 + trading.fee))
            wanted = math.floor(wanted) if trading.shares == "whole" else wanted
            if wanted > 0:
                shares = wanted
                cash -= trading.fixed_fee + shares * opens[bar] * (1 + trading.fee)
                trades.append([bar, None, shares])
            else:
                skipped += 1
        elif order == LEAVE and shares:
            cash += shares * opens[bar] * (1 - trading.fee) - trading.fixed_fee
            shares, trades[-1][1] = 0.0, bar
        equity.append(cash + shares * closes[bar])
    return np.array(equity), trades, skipped
