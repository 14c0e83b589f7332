"""Using a rule: backtests, signals and exports."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd

from gp_strategies.api.reportable import Reportable
from gp_strategies.config import Settings, load_settings
from gp_strategies.errors import InputError
from gp_strategies.market.bar_size import usual_step
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import PriceSources, load_all
from gp_strategies.rules import strategy as rules
from gp_strategies.rules.language import Rule
from gp_strategies.rules.parsing import from_text
from gp_strategies.storage.rule_file import read_rule_file, write_rule_file
from gp_strategies.trading.replay import Replay, Replayed
from gp_strategies.trading.signals import Signal, next_signal

LONGEST_BREAK = pd.Timedelta(days=4)  # a weekend between two holidays
RULE_TEXT = re.compile(r"\bif\s|^buy:|^\s*(long|close_long|hold)\s*$", re.IGNORECASE)


class Strategy(rules.Strategy):
    """A `rule`, the settings it was `scored_with`, and a `record` of its origin. A notebook draws it.

    >>> gps.Strategy.parse("LONG if RSI(14) < 30 else HOLD").save("dip.toml")
    >>> print(gps.Strategy.load("dip.toml").rule)
    LONG if RSI(14) < 30 else HOLD
    """

    @classmethod
    def parse(cls, rule: str | None = None, *, buy: str | None = None, sell: str | None = None) -> Self:
        """A rule from its text, or from the texts of a buy tree and a sell tree."""
        return cls(from_text({"rule": rule, "buy": buy, "sell": sell}))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a rule file."""
        return cls(**vars(read_rule_file(path)))

    def save(self, path: str | Path) -> None:
        """Write a rule file."""
        write_rule_file(path, self)

    def export(self, to: str) -> str:
        """The rule as `python`, `pine`, `dot` or `svg` text."""
        from gp_strategies.output.export import export

        return export(self, to)

    def _repr_svg_(self) -> str:
        return self.export("svg")


class Backtest(Replayed, Reportable):
    """What `backtest` gives. `strategy` and `buy_and_hold` are metrics, `trades` and `equity` pandas tables.

    >>> len(gps.backtest("LONG", "prices.csv").trades)
    1
    """

    def _page(self) -> str:
        from gp_strategies.output.report import backtest_page

        return backtest_page(self)

    def __str__(self) -> str:
        from gp_strategies.output import terminal

        return terminal.as_text(terminal.backtest(self))


def backtest(
    rule: Strategy | Rule | str | Path,
    prices: PriceSources,
    *,
    start: object = None,
    end: object = None,
    settings: Settings | Mapping[str, Any] | None = None,
    any_bar_size: bool = False,
) -> Backtest:
    """Trade a `rule` (a Strategy, text, file or run folder) on one symbol's `prices`, beside buy-and-hold.

    `start` and `end` are dates. `settings` change the rule's own. `any_bar_size` allows bars of another size
    than the rule was found on.

    >>> gps.backtest("CLOSE_LONG", "prices.csv", start="2003-01-01").strategy.return_pct
    0.0
    """
    strategy = as_strategy(rule)
    bounds = {key: value for key, value in (("data.start", start), ("data.end", end)) if value is not None}
    in_force = load_settings(changes=settings, base=strategy.settings).updated(bounds)
    stock = only_symbol(prices, in_force)
    if not any_bar_size:
        strategy.origin.refuse_other_bar_size(stock)
    return Backtest.of(strategy, stock, in_force)


def signal(
    rule: Strategy | Rule | str | Path,
    prices: PriceSources,
    *,
    position: Literal["long", "flat"] | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
    any_bar_size: bool = False,
) -> Signal:
    """What a rule says to do at one symbol's next open.

    `position` is yours now: by default, the rule's own. `rule`, `prices`, `settings` and `any_bar_size` are
    as for `backtest`.

    >>> gps.signal("LONG", "prices.csv", position="flat").action
    'BUY'
    """
    if position not in (None, "long", "flat"):
        raise InputError(f"position is long or flat, not {position!r}.")
    strategy = as_strategy(rule)
    in_force = load_settings(changes=settings, base=strategy.settings)
    stock, origin = only_symbol(prices, in_force), strategy.origin
    if not any_bar_size:
        origin.refuse_other_bar_size(stock)
    replay = Replay(strategy.rule, stock, in_force)
    found = next_signal(replay, None if position is None else position == "long", origin.found_rule)
    age = pd.Timestamp.now() - replay.prices.times[-1]
    warnings = list(found.warnings)
    if age > usual_step(stock.times) + LONGEST_BREAK and replay.last == len(stock) - 1:
        warnings.append(f"The last bar is {age.days:,} days old, so that open has passed. Update the prices.")
    return found.model_copy(update={"warnings": warnings, **origin.verdict_for(stock)})


def as_strategy(rule: Strategy | Rule | str | Path) -> Strategy:
    if isinstance(rule, rules.Strategy):
        return Strategy(**vars(rule))
    if isinstance(rule, Rule):
        return Strategy(rule)
    if not isinstance(rule, str | Path):
        raise InputError(f"A rule is a Strategy, a rule file or rule text, not {type(rule).__name__}.")
    if isinstance(rule, str) and RULE_TEXT.search(rule) and not os.path.exists(rule):  # noqa: PTH110 (never raises)
        return Strategy.parse(rule)
    if Path(rule).is_dir():
        from gp_strategies.storage.run_folder import RunFolder

        rule = RunFolder(rule).only_rule_file()
    return Strategy.load(rule)


def only_symbol(prices: PriceSources, settings: Settings) -> Prices:
    stocks = load_all(prices, settings.data)
    if len(stocks) > 1:
        symbols = ", ".join(stock.symbol for stock in stocks[:10])
        raise InputError(
            f"These prices hold {len(stocks)} symbols ({symbols}), and one is needed. "
            "Choose it with --symbol, or in Python from load_prices()."
        )
    return stocks[0]
