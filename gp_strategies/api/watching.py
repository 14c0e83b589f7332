"""The signals of many rules at once, each on its own symbols."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from gp_strategies.api.replaying import Strategy, as_strategy
from gp_strategies.api.reportable import Reportable
from gp_strategies.api.signalling import Position, book, side_of, signal
from gp_strategies.config import Settings, load_settings
from gp_strategies.errors import InputError, RunError
from gp_strategies.market.shelf import Shelf
from gp_strategies.market.sources import PriceSources
from gp_strategies.market.splits import GapError, merged
from gp_strategies.rules.language import Rule
from gp_strategies.storage.rule_folder import holds_many_rules, rule_files
from gp_strategies.trading.signals import Signal

OneRule = Strategy | Rule | str | Path
Changes = Settings | Mapping[str, Any] | Callable[[Settings], Settings] | None


@dataclass(frozen=True)
class Signals(Reportable):
    """What `signals` gives: a sequence of signals, and the `errors` of the rules and files that gave none."""

    signals: list[Signal]
    errors: list[str]

    def __len__(self) -> int:
        return len(self.signals)

    def __getitem__(self, index: int) -> Signal:
        return self.signals[index]

    def __iter__(self) -> Iterator[Signal]:
        return iter(self.signals)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each signal, with columns such as `since_return_pct` and `drift_flagged`."""
        return pd.json_normalize([one.model_dump(exclude_none=True) for one in self], sep="_")

    def _page(self) -> str:
        from gp_strategies.output.report.signals import signals_page

        return signals_page(self.signals, self.errors)

    def __str__(self) -> str:
        from gp_strategies.output import signal_table, terminal

        errors = [f"Error: {error}" for error in self.errors]
        return "\n".join([terminal.as_text(signal_table.view(self.signals)), *errors])


def signals(
    rules: OneRule | Mapping[str, OneRule],
    prices: PriceSources,
    *,
    position: Position | None = None,
    holdings: Mapping[str, float] | str | Path | None = None,
    together: bool = False,
    settings: Changes = None,
    any_bar_size: bool = False,
) -> Signals:
    """What many rules say to do at the next open. A bad rule or price file stops no other.

    `rules` is a folder of rule files, a run with many results, or rules by name: each meets its own symbols
    in `prices`. One rule alone meets every symbol, in one account if `together`. `position` is as for
    `signal`, `holdings` as for `book`, and `any_bar_size` as for `backtest`. `settings` change each rule's
    own, and may be a function of those.

    >>> [(one.rule, one.action) for one in gps.signals({"up": "LONG", "down": "SHORT"}, "prices.csv")]
    [('up', 'HOLD'), ('down', 'HOLD')]
    """
    side_of(position)
    errors: list[str] = []
    named = _by_name(rules, errors)
    if holdings is not None and named and len(named) > 1:
        raise InputError(f"Holdings are one account's, and there are {len(named)} rules. Give one rule.")
    watch = _Watch(Shelf(prices), position, holdings, together, settings, any_bar_size, errors, [])
    if isinstance(rules, Mapping) or named is not None:
        found = [one for name, rule in (named or {}).items() for one in watch.one_of_many(str(name), rule)]
    else:
        found = watch.on(as_strategy(rules), [])
    errors = list(dict.fromkeys([*watch.shelf.missing, *errors, *map(str, merged(watch.gaps))]))
    if not found:
        raise InputError("\n".join(errors) or "No rules or no prices were given.")
    return Signals(found, errors)


def _by_name(rules: OneRule | Mapping[str, OneRule], errors: list[str]) -> Mapping[str, OneRule] | None:
    """None for one rule alone."""
    if isinstance(rules, Mapping):
        return rules
    is_folder = isinstance(rules, str | Path) and os.path.isdir(rules)  # noqa: PTH112 (never raises)
    return rule_files(Path(str(rules)), errors) if is_folder and holds_many_rules(Path(str(rules))) else None


@dataclass(frozen=True)
class _Watch:
    shelf: Shelf
    position: Position | None
    holdings: Mapping[str, float] | str | Path | None
    together: bool
    changes: Changes
    any_bar_size: bool
    errors: list[str]
    gaps: list[GapError]  # These are told as one error.

    def one_of_many(self, name: str, rule: OneRule) -> list[Signal]:
        try:
            strategy = as_strategy(rule)
        except InputError as error:
            self._fail(error, "" if isinstance(rule, Path) else name)
            return []
        stem = Path(name).stem if isinstance(rule, Path) else name
        try:
            found = self.on(
                strategy, strategy.origin.symbols or ([stem] if self.shelf.has(stem) else []), name
            )
        except (InputError, RunError) as error:
            self._fail(error, name)
            return []
        file = str(rule.resolve()) if isinstance(rule, Path) else None
        return [one.model_copy(update={"rule": name, "rule_file": file}) for one in found]

    def on(self, strategy: Strategy, symbols: Sequence[str], name: str = "") -> list[Signal]:
        """With no `symbols`, on all that there are."""
        changes, base = self.changes, strategy.settings
        settings = changes(base) if callable(changes) else load_settings(changes=changes, base=base)
        is_book = settings.sizing.together or self.holdings is not None or len(symbols) > 1
        is_book = is_book or (self.together and not symbols)
        if is_book and self.position:
            raise InputError(
                "--position is for one symbol. Give a portfolio's positions with --holdings FILE."
            )
        if symbols:
            loaded = self.shelf.named(symbols, settings.data)
        else:
            loaded, unread = self.shelf.everything(settings.data)
            # Without one of its symbols, a portfolio's ranks and weights would be another's.
            if is_book and (unread := [*self.shelf.missing, *unread]):
                raise InputError("\n".join(unread))
            self.errors.extend(unread)
        options: dict[str, Any] = {"settings": settings, "any_bar_size": self.any_bar_size}
        if is_book:
            return book(strategy, loaded, holdings=self.holdings, **options)
        found = []
        for prices in loaded:
            try:
                found.append(signal(strategy, prices, position=self.position, **options))
            except InputError as error:
                self._fail(error, name)
        return found

    def _fail(self, error: Exception, name: str) -> None:
        if isinstance(error, GapError):
            self.gaps.append(error)
        else:
            self.errors.append(f"{name}: {error}" if name else str(error))
