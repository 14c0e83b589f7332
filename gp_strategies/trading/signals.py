"""What a rule says to do at the next open."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field

from gp_strategies.config import Trading
from gp_strategies.errors import InputError
from gp_strategies.market.prices import bars_before
from gp_strategies.market.splits import overnight_gaps, split_like
from gp_strategies.records import Record, finite, spoken
from gp_strategies.trading.account import DUST, Book, fill_orders, trade
from gp_strategies.trading.costs import Costs, tradable_shares
from gp_strategies.trading.drift import Drift
from gp_strategies.trading.exits import levels
from gp_strategies.trading.explaining import Explainer
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.metrics import Metrics
from gp_strategies.trading.orders import Orders
from gp_strategies.trading.replay import Replay

NO_RULE = "The search found no rule, so there is nothing to act on."
DELISTED = "Its prices have ended, so the rule no longer holds it."
SKIPPED = {
    "no room": "But there is no room for the entry within sizing.leverage. It waits for the next decision.",
    "too small": "But its weight is too small for a share, so it has no position.",
}
# The replay pays no costs, so that a signal never turns on whether its cash could pay for a share.
COSTLESS = Trading(fee=0)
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
    shares_held: float | None = None  # These two are for a book, and sized at the last close.
    shares_to_trade: float | None = None
    skipped: Literal["no room", "too small"] | None = None  # why it is flat though the rule is not
    why: str
    abstains: bool = False  # there is no advice, whatever the user holds
    verdict: str | None = None
    verdict_text: str | None = None
    since: Metrics | None = (
        None  # after the rule's last training bar. In a book, these three are the whole's.
    )
    since_buy_and_hold: Metrics | None = None
    drift: Drift | None = None
    rule: str | None = None  # its name, if it is one of many
    rule_file: str | None = None
    warnings: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Holdings:
    """What the user has: signed shares by symbol, and cash."""

    shares: Mapping[str, float]
    cash: float


def next_signals(
    replay: Replay, holdings: Holdings | None = None, no_order: str | None = None, is_book: bool = False
) -> list[Signal]:
    """One for each symbol that is still listed, or held. Without `holdings` the replay's own account holds.

    `no_order` is a reason to give none. A book counts shares, and several symbols always make one.
    """
    market, last, settings = replay.market, replay.last, replay.settings
    if replay.ready > last:
        raise InputError(replay.never_defined())
    # The dates in use are those that a search would use.
    start = settings.first_date(market.times[-1])
    notes = replay.notes(bars_before(market.times, start) if start else 0)
    ledger, trades = replay.desk.account([replay.stint], last, COSTLESS)
    orders = ledger.orders
    explainer, listed = Explainer(replay, orders, trades), replay.desk.listed_until(last) == last
    is_book = is_book or len(market.prices) > 1
    if holdings:
        shares = np.array([holdings.shares.get(prices.symbol, 0.0) for prices in market.prices], float)
        equity = holdings.cash + shares @ market.quotes.closes[last]
    elif no_order == NO_RULE:
        shares, equity = np.zeros(len(listed)), settings.trading.cash
    else:
        shares, equity = _replayed_book(replay, ledger, is_book)
    no_order = no_order or doubt_on_prices(replay)
    held = np.sign(shares).astype(int)
    abstains = np.array(
        [bool(no_order) or (listed[at] and explainer.is_silent(at, side)) for at, side in enumerate(held)]
    )
    sides = np.where(abstains, held, trades["ordered"] * listed)
    weights = np.where(abstains, np.nan, np.where(sides, _latest(orders.weights), 0))
    if is_book:
        joins_late = bool(holdings or ledger.totals["ruined_at"])
        changes = _shares_to_trade(replay, orders, weights, shares, equity, joins_late)
    is_flat = shares + changes == 0 if is_book else weights == 0
    signals: list[Signal] = []
    for symbol in np.flatnonzero(listed | (held != 0)).tolist():
        prices, side, weight = market.prices[symbol], int(sides[symbol]), weights[symbol]
        why = no_order or (explainer.why(symbol) if listed[symbol] else DELISTED)
        advice: dict[str, Any] = {}
        if side and is_flat[symbol]:
            advice["skipped"] = skipped = _why_skipped(replay, symbol, weight * equity)
            side, weight, why = 0, 0.0, f"{why} {SKIPPED[skipped]}"
        if not abstains[symbol]:
            advice |= {"weight": weight, **_levels(replay, symbol, side, trades)}
        if is_book:
            advice |= {"shares_held": shares[symbol], "shares_to_trade": changes[symbol]}
        signals.append(
            Signal(
                symbol=prices.symbol,
                time=prices.stamp(-1),
                position=POSITIONS[side],
                action=_action(held[symbol], side),
                why=why,
                abstains=bool(abstains[symbol]),
                warnings=_warnings(replay, symbol, listed[symbol]),
                notes=[] if signals else notes,
                **advice,
            )
        )
    return signals


def doubt_on_prices(replay: Replay) -> str | None:
    """A listed symbol's last bar that can't be trusted. It moves the ranks and weights of all the others."""
    for prices, until in zip(replay.market.prices, replay.desk.listed_until(replay.last)):
        if until == replay.last and (doubt := prices.suspect_last_bar):
            return f"{prices.symbol}: {doubt}"
    return None


def _latest(weights: np.ndarray) -> np.ndarray:
    """Each symbol's last order, or NaN."""
    rows = len(weights) - 1 - np.isnan(weights[::-1]).argmin(axis=0)
    return weights[rows, np.arange(weights.shape[1])]


def _shares_to_trade(
    replay: Replay, orders: Orders, weights: np.ndarray, shares: np.ndarray, equity: float, joins_late: bool
) -> np.ndarray:
    """What the account would trade if each open were its last close. A weight of NaN is no order.

    Only an account that `joins_late` enters between decisions. The replay's had its open, and found no room.
    """
    if equity <= 0:
        raise InputError(f"The holdings are worth {equity:,.2f} in all, so no order can be sized.")
    quotes, last = replay.market.quotes, replay.last
    closes = quotes.closes[last]
    # A decision's resizing waits for the symbol's next open, and is not made up for later.
    is_due = ~quotes.tradable[orders.deciding[-1] + 1 :].any(axis=0)
    is_ordered = is_due | ((weights * shares <= 0) & ((shares != 0) | joins_late))
    book = Book.of(orders._replace(first=last, weights=weights[None]), equity - shares @ closes)
    book.shares[:], book.orders[is_ordered] = shares, weights[is_ordered]
    still = quotes._replace(opens=quotes.closes, tradable=np.ones_like(quotes.tradable))
    fill_orders(still, last, float(equity), orders, _costs(replay), book)
    changes = book.shares - shares
    return np.where(np.abs(changes) * closes > DUST * equity, changes, 0.0)


def _why_skipped(replay: Replay, symbol: int, wanted_value: float) -> str:
    wanted = wanted_value / replay.market.quotes.closes[replay.last, symbol]
    return "no room" if tradable_shares(wanted, _costs(replay)) else "too small"


def _costs(replay: Replay) -> Costs:
    return Costs.of(replay.settings.trading, replay.market.bars_per_year)


def _replayed_book(replay: Replay, ledger: Ledger, is_book: bool) -> tuple[np.ndarray, float]:
    """The replay's shares, scaled to an equity of `trading.cash`, and that equity.

    If it loses all its money it starts afresh, since the user's account is another.
    """
    orders, cash = ledger.orders, replay.settings.trading.cash
    while slot := ledger.totals["ruined_at"]:
        later = orders.deciding > slot
        latest = _latest(orders.weights[~later]) * _not_ended(orders, orders.deciding[~later][-1], slot)
        orders = orders._replace(
            first=int(slot),
            deciding=np.append(slot, orders.deciding[later]),
            weights=np.vstack([latest, orders.weights[later]]),
            exits=orders.exits[orders.exits["slot"] > slot],
        )
        ledger = trade(replay.market, orders, COSTLESS)
    shares = ledger.holdings * cash / ledger.equity[-1]
    is_in_whole_shares = is_book and replay.settings.trading.shares == "whole"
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
    is_new = own["held"] != side or own["timed_out"]
    entered = (replay.last + 1, close, close) if is_new else (int(own["entry"]), own["price"], own["best"])
    at = dict(zip(("stop", "trailing", "target"), levels(plan, replay.desk.ranges, symbol, side, *entered)))
    found = {}
    for field, name in (("stop", max("stop", "trailing", key=at.__getitem__)), ("target", "target")):
        found[field] = getattr(exits, name) if is_new else finite(side * at[name])
        found[f"{field}_distance"] = finite(abs(side * at[name] - close))
    return found


def _warnings(replay: Replay, symbol: int, is_listed: bool) -> list[str]:
    prices = replay.market.prices[symbol]
    recent = max(len(prices) - RECENT_BARS, 0)
    large = recent + np.flatnonzero(np.abs(np.log(overnight_gaps(prices.ohlcv.iloc[recent:]))) > 0.25)
    warnings = list(filter(None, (split_like(prices, bar) for bar in large.tolist())))
    if replay.market.slots[symbol][-1] < replay.last:
        taken = "as on holiday, and decides from that bar" if is_listed else "as delisted"
        warnings.append(f"{prices.symbol} has no bar since {spoken(prices.stamp(-1))}. It is taken {taken}.")
    return warnings
