"""What a rule says to do at the next open."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from gp_strategies.config import Trading
from gp_strategies.errors import InputError
from gp_strategies.market.prices import Prices, bars_before
from gp_strategies.market.splits import overnight_gaps, split_like
from gp_strategies.records import Record, finite, spoken
from gp_strategies.trading.account import trade
from gp_strategies.trading.exits import levels
from gp_strategies.trading.explaining import Explainer
from gp_strategies.trading.orders import Orders
from gp_strategies.trading.replay import Replay

NO_RULE = "The search found no rule, so there is nothing to act on."
POSITIONS = {1: "LONG", 0: "FLAT", -1: "SHORT"}
RECENT_BARS = 60  # in which a missed split would still bend most indicators


class Signal(Record):
    """What to do at the open after `time`. `warnings` are reasons to look at the prices first."""

    symbol: str
    time: str
    position: Literal["LONG", "FLAT", "SHORT"]
    action: Literal["BUY", "SELL", "SHORT", "COVER", "HOLD"]
    weight: float | None = None  # a signed share of the equity
    # Prices, or for a new entry distances from its open. `stop` is the nearer of the stop and the trailing
    # stop.
    stop: float | str | None = None
    target: float | str | None = None
    stop_distance: float | None = None  # in price, from the last close or the new entry
    target_distance: float | None = None
    shares_held: float | None = None  # These two are for a portfolio, and sized at the last close.
    shares_to_trade: float | None = None
    why: str
    abstains: bool = False  # there is no advice, whatever the user holds
    verdict: str | None = None
    verdict_text: str | None = None
    warnings: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Holdings:
    """What the user has: signed shares by symbol, and cash."""

    shares: Mapping[str, float]
    cash: float


def next_signals(
    replay: Replay, holdings: Holdings | None = None, no_order: str | None = None
) -> list[Signal]:
    """One for each symbol that is still listed, or held. Without `holdings` the replay's own account holds.

    `no_order` is a reason to give none.
    """
    market, last, settings = replay.market, replay.last, replay.settings
    if replay.ready > last:
        raise InputError(replay.never_defined())
    # The dates in use are those that a search would use.
    start = settings.first_date(market.times[-1])
    notes = replay.notes(bars_before(market.times, start) if start else 0)
    orders, trades = replay.desk.orders([replay.stint], last)
    explainer, closes, is_portfolio = (
        Explainer(replay, orders, trades),
        market.quotes.closes[last],
        len(market.prices) > 1,
    )
    if holdings:
        shares = np.array([holdings.shares.get(prices.symbol, 0.0) for prices in market.prices])
        equity = holdings.cash + shares @ closes
    elif no_order == NO_RULE:
        shares, equity = np.zeros(len(closes)), settings.trading.cash
    else:
        shares, equity = _replayed_book(replay, orders)
    # A price that can't be trusted moves the ranks and weights of every symbol.
    no_order = no_order or next(filter(None, map(_doubt, market.prices)), None)
    signals: list[Signal] = []
    for symbol, prices in enumerate(market.prices):
        held, is_listed = int(np.sign(shares[symbol])), replay.desk.listed_until(last)[symbol] == last
        if not is_listed and not held:
            continue
        abstains = bool(no_order) or (is_listed and explainer.is_silent(symbol, held))
        side = held if abstains else int(trades["ordered"][symbol]) if is_listed else 0
        advice: dict[str, Any] = {}
        if not abstains:
            given = orders.weights[:, symbol]
            advice = {
                "weight": float(given[~np.isnan(given)][-1]) if side else 0.0,
                **_levels(replay, symbol, side, trades),
            }
        if is_portfolio:
            wanted = advice.get("weight", 0) * equity / closes[symbol]
            wanted = np.trunc(wanted) if settings.trading.shares == "whole" else wanted
            resizes = orders.deciding[-1] == last and abs(wanted - shares[symbol]) > orders.band * abs(wanted)
            change = wanted - shares[symbol] if not abstains and (side != held or resizes) else 0.0
            advice |= {"shares_held": shares[symbol], "shares_to_trade": change}
        signals.append(
            Signal(
                symbol=prices.symbol,
                time=prices.stamp(-1),
                position=POSITIONS[side],
                action=_action(held, side),
                why=no_order or explainer.why(symbol),
                abstains=abstains,
                warnings=_warnings(replay, symbol, is_listed),
                notes=[] if signals else notes,
                **advice,
            )
        )
    return signals


def _replayed_book(replay: Replay, orders: Orders) -> tuple[np.ndarray, float]:
    """The replay's shares, scaled to an equity of `trading.cash`, and that equity.

    It pays no costs, so that a signal never turns on whether its cash could pay for a share. If it loses all
    its money it starts afresh, since the user's account is another.
    """
    trading, cash = Trading(fee=0), replay.settings.trading.cash
    while slot := (ledger := trade(replay.market, orders, trading)).totals["ruined_at"]:
        weights, later = pd.DataFrame(orders.weights).ffill().to_numpy(), orders.deciding > slot
        latest = weights[~later][-1:] * _not_ended(orders, orders.deciding[~later][-1], slot)
        orders = orders._replace(
            first=int(slot),
            deciding=np.append(slot, orders.deciding[later]),
            weights=np.vstack([latest, orders.weights[later]]),
            exits=orders.exits[orders.exits["slot"] > slot],
        )
    shares = ledger.holdings * cash / ledger.equity[-1]
    is_in_whole_shares = len(shares) > 1 and replay.settings.trading.shares == "whole"
    return np.trunc(shares) if is_in_whole_shares else shares, cash


def _not_ended(orders: Orders, after: int, until: int) -> np.ndarray:
    exits = orders.exits[(orders.exits["slot"] > after) & (orders.exits["slot"] <= until)]
    return ~np.isin(np.arange(orders.weights.shape[1]), exits["symbol"])


def _action(held: int, side: int) -> str:
    if side == held:
        return "HOLD"
    return {1: "BUY", -1: "SHORT"}[side] if side else {1: "SELL", -1: "COVER"}[held]


def _levels(replay: Replay, symbol: int, side: int, trades: np.ndarray) -> dict[str, Any]:
    exits, own = replay.settings.exits, trades[symbol]
    if not side or not exits.given:
        return {}
    close, plan = replay.market.quotes.closes[replay.last, symbol], replay.desk.plan(exits)
    is_new = own["held"] != side
    entered = (replay.last + 1, close, close) if is_new else (int(own["entry"]), own["price"], own["best"])
    at = dict(zip(("stop", "trailing", "target"), levels(plan, replay.desk.ranges, symbol, side, *entered)))
    found = {}
    for field, name in (("stop", max("stop", "trailing", key=at.__getitem__)), ("target", "target")):
        found[field] = getattr(exits, name) if is_new else finite(side * at[name])
        found[f"{field}_distance"] = finite(abs(side * at[name] - close))
    return found


def _doubt(prices: Prices) -> str | None:
    return prices.suspect_last_bar and f"{prices.symbol}: {prices.suspect_last_bar}"


def _warnings(replay: Replay, symbol: int, is_listed: bool) -> list[str]:
    prices = replay.market.prices[symbol]
    recent = max(len(prices) - RECENT_BARS, 0)
    large = recent + np.flatnonzero(np.abs(np.log(overnight_gaps(prices.bars.iloc[recent:]))) > 0.25)
    warnings = list(filter(None, (split_like(prices, bar) for bar in large.tolist())))
    if replay.market.slots[symbol][-1] < replay.last:
        taken = "as on holiday, and decides from that bar" if is_listed else "as delisted"
        warnings.append(f"{prices.symbol} has no bar since {spoken(prices.stamp(-1))}. It is taken {taken}.")
    return warnings
