"""The slow, obvious versions that the compiled path must equal."""

import math

import numpy as np

from gp_strategies.features.bits import unpack
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.rules import nodes
from gp_strategies.rules.language import Node, predicates_in

ENTER, KEEP, LEAVE = 1, 0, -1


def decide(part, answers):
    """One bar's word, given each predicate's answer."""
    if not isinstance(part, Node):
        return answers[part]
    args = [decide(arg, answers) for arg in part.args]
    if part.op.labels:
        true = {label for label, is_true in zip(part.op.labels, args) if is_true}
        true -= {label for pair in ({"buy", "sell"}, {"short", "cover"}) if pair <= true for label in pair}
        entries = true & {"buy", "short"}
        words = {
            "buy": "LONG",
            "short": "SHORT",
            "sell": "CLOSE_LONG",
            "cover": "CLOSE_SHORT",
            "cover sell": "FLAT",
        }
        return words.get(" ".join(sorted(entries or true)), "HOLD")
    return {
        nodes.TRUE: lambda: True,
        nodes.FALSE: lambda: False,
        nodes.NOT: lambda: not args[0],
        nodes.AND: lambda: all(args),
        nodes.OR: lambda: any(args),
        nodes.XOR: lambda: args[0] != args[1],
        nodes.IF: lambda: args[1] if args[0] else args[2],
    }.get(part.op, lambda: str(part))()


def words(rule, prices, level_window=251):
    """None until all is defined."""
    features, predicates = Features(Market((prices,)), level_window), predicates_in(rule)
    bits = features.bits(predicates)
    truths = unpack(bits.rows[:, 0], len(prices)).T.tolist()
    return [
        decide(rule, dict(zip(predicates, answers))) if bar >= bits.ready[0] else None
        for bar, answers in enumerate(truths)
    ]


def decisions(rule, prices, level_window=251):
    return [
        {"LONG": ENTER, "CLOSE_LONG": LEAVE}.get(word, KEEP) for word in words(rule, prices, level_window)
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
        equity.append(max(cash + shares * closes[bar], 0))
        if not equity[-1]:
            equity += [0] * (len(prices) - 1 - bar)
            break
    return np.array(equity), trades, skipped


def timing(prices, first, trades, trading):
    """The timing fitness of one symbol's trades, as each bar's edge and the sum of the costs."""
    opens, closes = prices.bars.Open.tolist(), prices.bars.Close.tolist()
    bars = range(first + 1, len(prices))
    squares = [(closes[bar] / closes[bar - 1] - 1) ** 2 for bar in bars]

    def variance(count):
        weights = [(29 / 31) ** (count - 1 - age) for age in range(count)]
        return max(np.dot(weights, squares[:count]) / sum(weights), sum(squares[:count]) / count / 16)

    scales = {bar: variance(max(bar - first - 1, 16)) ** -0.5 for bar in bars}
    next_opens = [*opens[1:], closes[-1]]
    gains = np.array([np.clip((next_opens[bar] / opens[bar] - 1) * scales[bar], -2, 2) for bar in bars])
    long, costs = np.zeros(len(bars)), 0
    for entry, exit, shares in trades:
        long[entry - first - 1 : (exit or len(prices)) - first - 1] = 1
        for bar in filter(None, (entry, exit)):
            costs += (trading.fee + trading.fixed_fee / (shares * opens[bar])) * scales[bar]
    return (long - long.mean()) * (gains - gains.mean()), costs
