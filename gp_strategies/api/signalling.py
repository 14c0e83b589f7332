"""What a rule says to do at the next open: for one symbol, or as a portfolio's book."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from gp_strategies.api.replaying import Strategy, as_strategy, symbols_for
from gp_strategies.config import Settings, load_settings
from gp_strategies.errors import InputError
from gp_strategies.market.bar_size import usual_step
from gp_strategies.market.holdings import read_holdings
from gp_strategies.market.prices import Prices, bars_through
from gp_strategies.market.sources import PriceSources
from gp_strategies.rules.language import Rule, predicates_in
from gp_strategies.rules.origin import TrackRecord
from gp_strategies.trading.drift import Drift
from gp_strategies.trading.metrics import Metrics
from gp_strategies.trading.replay import Replay
from gp_strategies.trading.signals import NO_RULE, POSITIONS, Holdings, Signal, doubt_on_prices, next_signals

LONGEST_BREAK = pd.Timedelta(days=4)  # a weekend between two holidays
FURTHEST_AHEAD = pd.Timedelta(days=1)  # another time zone
Position = Literal["long", "flat", "short"]
SIDES = {name.lower(): side for side, name in POSITIONS.items()}


def signal(
    rule: Strategy | Rule | str | Path,
    prices: PriceSources,
    *,
    position: Position | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
    any_bar_size: bool = False,
) -> Signal:
    """What a rule says to do at one symbol's next open.

    `position` is yours now: by default, the rule's own. `rule`, `prices`, `settings` and `any_bar_size` are
    as for `backtest`.

    >>> gps.signal("LONG", "prices.csv", position="flat").action
    'BUY'
    """
    side, strategy = side_of(position), as_strategy(rule)
    if any(predicate.has_rank for predicate in predicates_in(strategy.rule)):
        raise InputError(
            "The rule ranks symbols against one another, and alone each would be first. "
            "Give them all with --together, or in Python to book()."
        )
    in_force = load_settings(changes=settings, base=strategy.settings)
    symbols = symbols_for(strategy, prices, in_force, any_bar_size, together=False)
    holdings = None if side is None else Holdings({symbols[0].symbol: side}, 0)
    return _signals(strategy, symbols, in_force, holdings)[0]


def book(
    rule: Strategy | Rule | str | Path,
    prices: PriceSources,
    *,
    holdings: Mapping[str, float] | str | Path | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
    any_bar_size: bool = False,
) -> list[Signal]:
    """A portfolio's signals: each symbol's `weight` to hold, and the `shares_to_trade` that get there.

    `holdings` are your shares by symbol and your "cash", or a file of them: by default, the rule's own.
    `rule`, `prices`, `settings` and `any_bar_size` are as for `backtest`.

    >>> [one.action for one in gps.book("LONG", "prices.csv", holdings={"cash": 5000})]
    ['BUY']
    """
    strategy = as_strategy(rule)
    in_force = load_settings(changes=settings, base=strategy.settings)
    symbols = symbols_for(strategy, prices, in_force, any_bar_size, together=True)
    names = [one.symbol for one in symbols]
    own = None if holdings is None else Holdings(*read_holdings(holdings, names, in_force.data.decimal))
    return _signals(strategy, symbols, in_force, own, is_book=True)


def side_of(position: Position | None) -> int | None:
    if position not in (None, *SIDES):
        raise InputError(f"position is long, short or flat, not {position!r}.")
    return SIDES[position] if position else None


def _signals(
    strategy: Strategy,
    symbols: Sequence[Prices],
    settings: Settings,
    holdings: Holdings | None,
    is_book: bool = False,
) -> list[Signal]:
    replay, origin = Replay(strategy.rule, symbols, settings), strategy.origin
    times, step = replay.market.times, usual_step(replay.market.times)
    age, no_order, warnings = pd.Timestamp.now() - times[-1], None, []
    if age < -FURTHEST_AHEAD - step:
        warnings.append(f"The last bar is dated {replay.market.stamp(-1)}, which is in the future.")
        # Far from the bar before, it is a typing error, and no order should rest on it.
        if len(times) > 1 and times[-1] - times[-2] > 10 * step + LONGEST_BREAK:
            no_order = f"{warnings[0]} Correct the date."
    if not origin.found_rule:
        no_order = NO_RULE
    if age > step + LONGEST_BREAK and times[-1] == max(prices.times[-1] for prices in symbols):
        warnings.append(f"The last bar is {age.days:,} days old, so that open has passed. Update the prices.")
    found = next_signals(replay, holdings, no_order, is_book)
    shared: dict[str, Any] = origin.verdict_for(symbols, settings)
    if origin.training and not (no_order or doubt_on_prices(replay)):
        shared |= _since(replay, origin.training[1], origin.track_record_for(symbols, settings))
    return [one.model_copy(update={"warnings": [*one.warnings, *warnings], **shared}) for one in found]


def _since(replay: Replay, trained_to: str, record: TrackRecord | None) -> dict[str, Any]:
    """With fresh cash from the last training bar's close, as in a backtest's period after training."""
    first = max(bars_through(replay.market.times, trained_to) - 1, replay.first)
    if first >= replay.last:
        return {}
    traded, buy_and_hold = replay.ledgers(first, replay.last)
    ours, theirs = Metrics.side_by_side(traded, buy_and_hold)
    return {"since": ours, "since_buy_and_hold": theirs, "drift": record and Drift.of(traded, record)}
