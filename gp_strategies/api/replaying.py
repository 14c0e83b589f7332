"""Using a rule: backtests, signals and exports."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from gp_strategies.api.reportable import Traded
from gp_strategies.config import Settings, load_settings
from gp_strategies.errors import InputError, unknown
from gp_strategies.files import parse_toml
from gp_strategies.market.notes import some_of
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import PriceSources, load_all
from gp_strategies.rules import strategy as rules
from gp_strategies.rules.language import Rule
from gp_strategies.rules.parsing import ACTIONS, RULE_KEYS, exits_apart, from_text
from gp_strategies.storage.rule_file import from_table, read_rule_file, read_table, write_rule_file
from gp_strategies.trading.replay import Replayed

TOML_START = re.compile(rf"\s*(format|{'|'.join(RULE_KEYS)})\s*=")
RULE_TEXT = re.compile(
    rf"\bif\s|^\s*(buy|sell|short|cover)\s*:|^{TOML_START.pattern}|^\s*({'|'.join(ACTIONS)})\s*($|[;|])",
    re.IGNORECASE,
)


class Strategy(rules.Strategy):
    """A `rule`, the settings it was `scored_with`, and a `record` of its origin. A notebook draws it.

    >>> gps.Strategy.parse("LONG if RSI(14) < 30 else HOLD").save("dip.toml")
    >>> print(gps.Strategy.load("dip.toml").rule)
    LONG if RSI(14) < 30 else HOLD
    """

    @classmethod
    def parse(cls, rule: str | Sequence[str] | None = None, **pair: str | None) -> Self:
        """A rule from its text as it is printed, a committee from a list of texts, or a pair from `buy` and
        the like.
        """
        if unknown_keys := set(pair) - set(RULE_KEYS):
            raise unknown("part of a rule", unknown_keys.pop(), RULE_KEYS)
        if not isinstance(rule, str):
            return cls(from_text({"rules": rule and list(rule), **pair}))
        table = _table_in(rule)
        if "format" in table:
            return cls(**vars(from_table(table)))
        exits = Settings().updated({"exits": table["exits"]}).exits.given if table["exits"] else {}
        return cls(from_text(table | pair), {"exits": exits} if exits else {})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a rule file."""
        return cls(**vars(read_rule_file(path)))

    def save(self, path: str | Path) -> None:
        """Write a rule file."""
        write_rule_file(path, self)

    def export(self, to: str) -> str:
        """The rule as `python`, `pine`, `freqtrade`, `dot` or `svg` text."""
        from gp_strategies.output.export import export

        return export(self, to)

    def _repr_svg_(self) -> str:
        return self.export("svg")


class Backtest(Replayed, Traded):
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
    together: bool = False,
    symbol: str | None = None,
    any_bar_size: bool = False,
) -> Backtest:
    """Trade a `rule` (a Strategy, text, file or run folder) on `prices`, beside buy-and-hold.

    `start` and `end` are dates. `settings` change the rule's own. `together` trades several symbols in one
    account, as is the default for a portfolio's rule, and `symbol` chooses one. `any_bar_size` allows bars of
    another size than the rule was found on.

    >>> gps.backtest("CLOSE_LONG", "prices.csv", start="2003-01-01").strategy.return_pct
    0.0
    """
    strategy = as_strategy(rule)
    options = {"data.start": start, "data.end": end, "sizing.together": True if together else None}
    given = {key: value for key, value in options.items() if value is not None}
    in_force = load_settings(changes=settings, base=strategy.settings).updated(given)
    symbols = symbols_for(strategy, prices, in_force, any_bar_size, in_force.sizing.together, symbol)
    return Backtest.of(strategy, symbols, in_force)


def as_strategy(rule: rules.Strategy | Rule | str | Path) -> Strategy:
    if isinstance(rule, rules.Strategy):
        return Strategy(**vars(rule))
    if isinstance(rule, Rule):
        return Strategy(rule)
    if not isinstance(rule, str | Path):
        raise InputError(f"A rule is a Strategy, a rule file or rule text, not {type(rule).__name__}.")
    return Strategy.parse(str(rule)) if _is_text(rule) else Strategy.load(_rule_file(rule))


def as_table(rule: str | Path) -> dict[str, Any]:
    """A rule's text, file or run folder as the contents of a rule file, unchecked."""
    return {"format": 2} | _table_in(str(rule)) if _is_text(rule) else read_table(_rule_file(rule))


def _is_text(rule: str | Path) -> bool:
    return isinstance(rule, str) and bool(RULE_TEXT.search(rule)) and not os.path.exists(rule)  # noqa: PTH110 (never raises)


def _rule_file(path: str | Path) -> Path:
    if not Path(path).is_dir():
        return Path(path)
    from gp_strategies.storage.run_folder import RunFolder

    return RunFolder(path).only_rule_file()


def _table_in(text: str) -> dict[str, Any]:
    if TOML_START.match(text):
        try:
            return {"format": 2} | parse_toml(text, "The rule")
        except ValueError as error:
            raise InputError(f"The rule is not valid TOML: {error}") from None
    rule, exits = exits_apart(text)
    return {"rule": rule, "exits": exits}


def symbols_for(
    strategy: rules.Strategy,
    prices: PriceSources,
    settings: Settings,
    any_bar_size: bool,
    together: bool,
    symbol: str | None = None,
) -> list[Prices]:
    loaded = load_all(prices, settings.data)
    if not (symbols := [one for one in loaded if symbol is None or one.symbol.lower() == symbol.lower()]):
        raise unknown("symbol", str(symbol), (one.symbol for one in loaded))
    if len(symbols) > 1 and not together:
        raise InputError(
            f"These prices hold {len(symbols)} symbols "
            f"({some_of([one.symbol for one in symbols])}). Trade them in one "
            "account with --together, or choose one with --symbol."
        )
    if not any_bar_size:
        strategy.origin.refuse_other_bar_size(max(symbols, key=len))
    return symbols
