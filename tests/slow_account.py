"""The whole account, bar by bar in plain Python, written from its description in the manual."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import ta

from gp_strategies.rules.language import members_of
from tests import slow


@dataclass
class Holding:
    bars: dict
    words: list  # for each member, by time
    atrs: dict
    volatility: pd.Series
    sides: list
    said: list
    barred: list
    shares: float = 0.0
    close: float = 0.0
    latest: object = None
    order: float | None = None
    trade: dict = field(default_factory=dict)
    ordered: int = 0
    timed_out: bool = False


def simulate(rule, stocks, settings, start=None):
    """Closing equity, and each finished trade's symbol, side, entry time, exit time, exit price
    and reason.
    """
    trading, sizing, exits, members = settings.trading, settings.sizing, settings.exits, members_of(rule)
    times = sorted({time for prices in stocks for time in prices.times})
    per_year, book = stocks[0].bars_per_year, {}
    for prices in stocks:
        bars, blank = prices.bars, [0] * len(members)
        still = (
            (bars.High == bars.Low)
            & (bars.Close == bars.Close.shift())
            & (bars.Volume == 0)
            & (bars.Volume.cummax() > 0)
        )
        next_days = [*bars.index[1:].date, None]
        rows = bars.assign(halted=still, ends_day=bars.index.date != np.array(next_days)).to_dict("index")
        words = [
            dict(zip(bars.index, slow.words(member, prices, settings.levels.window))) for member in members
        ]
        atr = (
            ta.volatility.average_true_range(bars.High, bars.Low, bars.Close, 5).replace(0, np.nan)
            if len(bars) > 5
            else None
        )
        volatility = bars.Close.pct_change().rolling(60).std(ddof=0) * per_year**0.5
        book[prices.symbol] = Holding(rows, words, atr, volatility, list(blank), list(blank), list(blank))
    resizes = len(stocks) > 1 or len(members) > 1 or sizing.volatility or sizing.band is not None
    band = 0.2 if sizing.band is None else sizing.band
    cash, equities, trades, entered, previous = trading.cash, [], [], {}, None

    def cost(price, buying):
        worse = price * (1 + trading.slippage if buying else 1 - trading.slippage)
        return abs(worse - price) + worse * trading.fee

    def rounded(shares):
        return math.trunc(shares + math.copysign(1e-11, shares)) if trading.shares == "whole" else shares

    def fill(name, shares, price, reason="rule"):
        nonlocal cash
        own = book[name]
        if not shares:
            return
        cash -= shares * price + abs(shares) * cost(price, shares > 0) + trading.fixed_fee
        if not own.shares:
            entered[name] = time
        elif own.shares == -shares:
            trades.append((name, "long" if shares < 0 else "short", entered[name], time, price, reason))
        own.shares += shares

    def end_side(own, side, bars_the_word=True):
        for member, held in enumerate(own.sides):
            if held == side:
                own.sides[member], own.barred[member] = (
                    0,
                    side if bars_the_word and own.said[member] == side else 0,
                )
        own.ordered = 0

    def exit_at(name, price, reason):
        own = book[name]
        if (own.order or 0) * own.trade["side"] > 0:
            own.order = None
        fill(name, -own.shares, price, reason)
        if reason != "bars":
            end_side(own, own.trade["side"], reason != "daily")
        own.trade, own.timed_out = {}, False

    def levels(own):
        side, found = own.trade["side"], {}
        for name, base, sign in (("stop", "price", -1), ("trailing", "best", -1), ("target", "price", 1)):
            if text := getattr(exits, name):
                away = (
                    float(text[:-1]) / 100 * own.trade[base]
                    if "%" in text
                    else float(text.split()[0]) * own.trade["atr"]
                )
                found[name] = own.trade[base] + sign * side * away
        target = found.pop("target", side * math.inf)
        name = max(found, key=lambda name: side * found[name], default="stop")
        return side, name, found.get(name, -side * math.inf), target

    for time in times:
        today = {name: own.bars[time] for name, own in book.items() if time in own.bars}
        live = {name: bar for name, bar in today.items() if not bar["halted"]}
        opens = {name: today[name]["Open"] if name in today else own.close for name, own in book.items()}
        equity = max(cash + sum(own.shares * opens[name] for name, own in book.items()), 0)
        for name, bar in live.items():
            own = book[name]
            if own.timed_out:
                exit_at(name, bar["Open"], "bars")
            elif own.trade and own.trade["side"] == own.ordered:
                side, reason, stop, target = levels(own)
                if side * bar["Open"] <= side * stop or side * bar["Open"] >= side * target:
                    exit_at(name, bar["Open"], reason if side * bar["Open"] <= side * stop else "target")
        adding = {}
        for name, bar in live.items():
            own = book[name]
            if own.order is None:
                continue
            weight, wanted, own.order = own.order, own.order * equity / bar["Open"], None
            if own.shares * weight <= 0:
                fill(name, -own.shares, bar["Open"])
            elif not resizes or abs(own.shares - wanted) <= band * abs(wanted):
                continue
            if abs(wanted) < abs(own.shares):
                fill(name, rounded(wanted) - own.shares, bar["Open"])
            elif wanted:
                adding[name] = wanted - own.shares
        if adding:
            left = (
                cash
                + sum(own.shares * opens[name] for name, own in book.items())
                - len(adding) * trading.fixed_fee
            )
            room = sizing.leverage * left - sum(abs(own.shares) * opens[name] for name, own in book.items())
            needed = sum(
                abs(n) * (opens[name] + sizing.leverage * cost(opens[name], n > 0))
                for name, n in adding.items()
            )
            for name, shares in adding.items():
                shares = rounded(shares * min(1, max(room, 0) / needed))
                fill(name, shares if abs(shares) * opens[name] > 1e-12 * equity else 0, opens[name])
        for name, bar in today.items():
            own = book[name]
            if own.trade.get("side", 0) != (side := np.sign(own.shares)):
                atr = own.atrs[own.latest] if own.atrs is not None else math.nan
                new = {"side": side, "price": bar["Open"], "best": bar["Open"], "closes": 0, "atr": atr}
                own.trade = new if side else {}
            own.close, own.latest = bar["Close"], time
            if own.trade and name in live:
                side, reason, stop, target = levels(own)
                if min(side * bar["Low"], side * bar["High"]) <= side * stop:
                    exit_at(name, stop, reason)
                elif max(side * bar["Low"], side * bar["High"]) >= side * target:
                    exit_at(name, target, "target")
            if own.trade and exits.daily and bar["ends_day"]:
                if name in live:
                    exit_at(name, bar["Close"], "daily")
                else:
                    end_side(own, own.trade["side"], False)
                    own.order = 0
            if own.trade:
                own.trade["closes"] += 1
                own.trade["best"] = max(
                    own.trade["best"], bar["Close"], key=lambda price: own.trade["side"] * price
                )
            if time == max(own.bars) < times[max(len(times) - 11, 0)]:
                fill(name, -own.shares, bar["Close"], "delisted")
        shorts = sum(-own.shares * own.close for own in book.values() if own.shares < 0)
        if any(own.shares for own in book.values()):
            cash -= (shorts + max(-cash, 0)) * trading.borrow / per_year
        if start is not None and time < start:
            continue
        equities.append(cash + sum(own.shares * own.close for own in book.values()))
        if equities[-1] <= 0:
            return np.array(equities[:-1] + [0] * (len(times) - times.index(time))), trades
        period = time if sizing.rebalance == "bar" else time.to_period(sizing.rebalance[0].upper())
        decides, previous, sides, asks = period != previous, period, {}, set()
        for name, own in book.items():
            listed = own.latest is not None and not (
                max(own.bars) < min(time, times[max(len(times) - 11, 0)])
            )
            ready = listed and all(words[own.latest] is not None for words in own.words)
            ready = ready and not (sizing.volatility and math.isnan(own.volatility[own.latest]))
            ready = ready and not ("ATR" in str(exits) and math.isnan(own.atrs[own.latest]))
            for member, words in enumerate(own.words if decides else []):
                word = words[own.latest] if ready else "FLAT"
                said = {"LONG": 1, "SHORT": -1}.get(word, 0)
                own.said[member], own.barred[member] = (
                    said,
                    own.barred[member] if said == own.barred[member] else 0,
                )
                if said and not own.barred[member]:
                    own.sides[member] = said
                    asks.add(name)
                elif word in ("FLAT", "CLOSE_LONG" if own.sides[member] > 0 else "CLOSE_SHORT"):
                    own.sides[member] = 0
            before = own.ordered
            own.ordered = int(np.sign(sum(own.sides))) if decides else own.ordered
            if (
                own.trade
                and own.trade["side"] == own.ordered
                and own.trade["closes"] >= (exits.bars or math.inf)
            ):
                end_side(own, own.ordered)
                own.timed_out, own.ordered = True, int(np.sign(sum(own.sides))) if decides else 0
            if resizes or own.ordered != before:
                asks.add(name)
            sides[name] = np.mean(own.sides) if ready else None
        if decides:
            parts = [side for side in sides.values() if side is not None]
            parts = max(sum(map(abs, parts)) if sizing.divide == "held" else len(parts), 1)
            weights = {
                name: side
                * (
                    sizing.volatility / book[name].volatility[book[name].latest]
                    if sizing.volatility
                    else sizing.size
                )
                / parts
                if side
                else 0
                for name, side in sides.items()
            }
            total = sum(map(abs, weights.values()))
            for name in asks:
                book[name].order = weights[name] * min(1, sizing.leverage / total) if total else 0
    return np.array(equities), trades
