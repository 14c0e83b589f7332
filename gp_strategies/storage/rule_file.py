"""Rule files: a rule, the settings that it was scored with, and where it came from."""

from pathlib import Path
from typing import Any

import tomli_w

from gp_strategies.config.data import with_inputs_in
from gp_strategies.errors import InputError, unknown
from gp_strategies.files import read_toml, write_atomically
from gp_strategies.rules.language import BUY_AND_HOLD, as_text
from gp_strategies.rules.parsing import RULE_KEYS, from_text
from gp_strategies.rules.strategy import SCORED_WITH, Strategy
from gp_strategies.storage.formats import FORMATS, oldest_format, without_unused, written_out

RULE_FILE = "rule.toml"  # in a result's folder


def read_table(path: str | Path) -> dict[str, Any]:
    return with_inputs_in(Path(path).parent, read_toml(path))


def read_rule_file(path: str | Path) -> Strategy:
    table = read_table(path)
    try:
        return from_table(table)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_rule_file(path: str | Path, strategy: Strategy) -> None:
    whole = Strategy.scored(strategy.rule, strategy.settings, {}).scored_with
    given = {
        name: {key: value for key, value in table.items() if value != {}} for name, table in whole.items()
    }
    table = {
        "format": oldest_format(given, [strategy.rule]),
        **as_text(strategy.rule),
        **without_unused(given),
    }
    write_atomically(
        Path(path), tomli_w.dumps(table | ({"record": strategy.record} if strategy.record else {}))
    )


def from_table(table: dict[str, Any]) -> Strategy:
    """A rule file's contents."""
    if table.get("format") not in FORMATS:
        found = f"has format {table['format']!r}" if "format" in table else "has no format"
        raise InputError(f"The rule file {found}, and this version reads `format = 1` and 2, unquoted.")
    tables = (*SCORED_WITH, "record")
    for key, value in table.items():
        if key not in (known := ("format", *RULE_KEYS, *tables)):
            raise unknown("key", key, known)
        if key in tables and not isinstance(value, dict):
            raise InputError(f"{key} must be a table, as in [{key}].")
    rule, record = from_text(table), table.get("record", {})
    if "trained_to" in record:
        # Before this key, a search that found no rule left no other sign than buy-and-hold.
        record.setdefault("found_rule", rule != BUY_AND_HOLD)
    strategy = Strategy(rule, written_out(table, SCORED_WITH), record)
    strategy.settings  # noqa: B018 (so that a wrong setting is blamed on this file)
    return strategy
