"""Is my rule luck?"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gp_strategies.api.replaying import as_strategy, as_table, symbols_for
from gp_strategies.api.reportable import Traded
from gp_strategies.config import Exits, Settings, flatten, load_settings
from gp_strategies.errors import InputError
from gp_strategies.market.sources import PriceSources
from gp_strategies.parallel import open_executor
from gp_strategies.rules.language import Rule, as_text
from gp_strategies.rules.parsing import RULE_KEYS
from gp_strategies.rules.strategy import Strategy
from gp_strategies.rules.variants import on_one_line, variants_in
from gp_strategies.runs.parcel import Parcel
from gp_strategies.storage.rule_file import from_table
from gp_strategies.validation.checking import Checked
from gp_strategies.validation.own_rule import Batch

MOST_CHOICES = 100


class Check(Checked, Traded):
    """What `check` gives: the best variant's `Backtest`, with its `verdict`, `p_value` and `neighbours`.

    >>> [year.year for year in gps.check("LONG", "prices.csv").years]
    [2001, ...]
    """

    def _page(self) -> str:
        from gp_strategies.output.report import check_page

        return check_page(self)

    def __str__(self) -> str:
        from gp_strategies.output import terminal

        return terminal.as_text(terminal.check(self))


def check(
    rule: Strategy | Rule | str | Path,
    prices: PriceSources,
    *,
    tried: int = 1,
    preset: str | None = None,
    config: str | Path | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
    together: bool = False,
    symbol: str | None = None,
    any_bar_size: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> Check:
    """Test a `rule` of your own against luck on `prices`. Lists in it or in its exits are variants you tried.

    `tried` counts all your ideas, this one included. `preset`, `config` and `settings` change the rule's own.
    `together`, `symbol` and `any_bar_size` are as for `backtest`, and `seed` and `jobs` as for `evolve`.

    >>> result = gps.check("LONG if RSI([2, 3]) < 20 else HOLD; bars: [3, 5]", "prices.csv")
    >>> len(result.variants), result.verdict
    (4, 'no evidence')
    """
    variants, in_force = _variants(table := _table(rule), preset, config, settings)
    in_force = in_force.updated({"sizing.together": True} if together else {})
    symbols = symbols_for(variants[0], prices, in_force, any_bar_size, in_force.sizing.together, symbol)
    parcel = Parcel.of_those_named_in(" ".join(map(str, variants)))
    with open_executor("local", jobs, None) as executor:

        def on_workers(work: Callable[[range], Batch], batches: Iterable[range]) -> Iterator[Batch]:
            def unpacked(batch: range) -> Batch:
                parcel.unpack()
                return work(batch)

            return executor.map(unpacked, batches)

        result = Check.best_of(variants, symbols, in_force, tried, seed, on_workers)
    return result.model_copy(update={"asked": on_one_line(table)})


def _table(rule: Strategy | Rule | str | Path) -> dict[str, Any]:
    if isinstance(rule, str | Path):
        return as_table(rule)
    given = as_strategy(rule)
    return {"format": 2, **as_text(given.rule), **given.scored_with, "record": given.record}


def _variants(
    table: Mapping[str, Any],
    preset: str | None,
    config: str | Path | None,
    settings: Settings | Mapping[str, Any] | None,
) -> tuple[list[Strategy], Settings]:
    stored = {key: value for key, value in table.items() if key not in RULE_KEYS}
    own_exits, own_lists = _lists_apart({"exits": stored.pop("exits", {})})
    saved = from_table(stored | {"rule": "LONG"})
    changes, lists = _lists_apart({} if isinstance(settings, Settings | None) else settings)
    base = saved.settings.updated(own_exits)
    in_force = load_settings(preset, config, settings if isinstance(settings, Settings) else changes, base)
    choices = {name: values for name, values in own_lists.items() if f"exits.{name}" not in changes} | lists
    in_force = in_force.updated({"search.exits": choices} if choices else {})
    choices = in_force.search.exits
    rules = variants_in(table, math.prod(map(len, choices.values())))
    each_exits = [
        Exits(**in_force.exits.given | dict(zip(choices, values))).given
        for values in itertools.product(*choices.values())
    ]
    variants = [Strategy(one, {"exits": exits}, saved.record) for one in rules for exits in each_exits]
    return variants, in_force.model_copy(update={"exits": Exits(**each_exits[0])})


def _lists_apart(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The settings that are not lists of exits, and those that are, by the exit's name."""
    others, lists = {}, {}
    for key, value in flatten(settings).items():
        section, _, name = key.partition(".")
        if section != "exits" or not str(value).startswith(("[", "(")):
            others[key] = value
            continue
        if isinstance(value, str):  # [2%, 3%] isn't TOML
            value = [item.strip(" '\"") for item in value[1:-1].split(",")] if value.endswith("]") else []
        if not 0 < len(value) <= MOST_CHOICES:
            raise InputError(
                f"{key}: a list of exits is written as [2%, 3%], [2 ATR(14), none] or [3, 5], "
                f"with up to {MOST_CHOICES} items."
            )
        lists[name] = [getattr(Settings().updated({key: item}).exits, name) for item in value]
    return others, lists
