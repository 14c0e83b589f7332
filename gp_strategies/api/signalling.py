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
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import PriceSources
from gp_strategies.rules.language import Rule
from gp_strategies.trading.replay import Replay
from gp_strategies.trading.signals import NO_RULE, POSITIONS, Holdings, Signal, next_signals

LONGEST_BREAK = pd.Timedelta(days=4)  # a weekend between two holidays
FURTHEST_AHEAD = pd.Timedelta(days=1)  # another time zone
SIDES = {name.lower(): side for side, name in POSITIONS.items()}


def signal(
    rule: Strategy | Rule | str | Path,
    prices: PriceSources,
    *,
    position: Literal["long", "flat", "short"] | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
    any_bar_size: bool = False,
) -> Signal:
    """What a rule says to do at one symbol's next open.

    `position` is yours now: by default, the rule's own. `rule`, `prices`, `settings` and `any_bar_size` are
    as for `backtest`.

    >>> gps.signal("LONG", "prices.csv", position="flat").action
    'BUY'
    """
    if position not in (None, *SIDES):
        raise InputError(f"position is long, short or flat, not {position!r}.")
    strategy = as_strategy(rule)
    in_force = load_settings(changes=settings, base=strategy.settings)
    symbols = symbols_for(strategy, prices, in_force, any_bar_size, together=False)
    holdings = Holdings({symbols[0].symbol: SIDES[position]}, 0) if position else None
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
    own = None if holdings is None else Holdings(*read_holdings(holdings, [one.symbol for one in symbols]))
    return _signals(strategy, symbols, in_force, own, is_book=True)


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
    verdict = origin.verdict_for(symbols, settings)
    return [
        one.model_copy(update={"warnings": [*one.warnings, *warnings], **verdict})
        for one in next_signals(replay, holdings, no_order, is_book)
    ]
