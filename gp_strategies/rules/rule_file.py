"""Rule files: a rule, the settings that it was scored with, and where it came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import tomli_w

from gp_strategies.config import Settings
from gp_strategies.errors import InputError, unknown
from gp_strategies.files import read_toml, write_atomically
from gp_strategies.rules.language import Op, Rule
from gp_strategies.rules.origin import Origin
from gp_strategies.rules.parsing import parse_pair, parse_rule

FORMAT = 1
SETTINGS_TABLES = ("levels", "trading", "data")


@dataclass(frozen=True, repr=False)
class SavedRule:
    rule: Rule
    scored_with: dict[str, Any] = field(default_factory=dict)  # the tables of SETTINGS_TABLES
    record: dict[str, Any] = field(default_factory=dict)  # see `Origin`

    def __str__(self) -> str:
        return str(self.rule)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    @property
    def settings(self) -> Settings:
        return Settings().updated(self.scored_with)

    @property
    def origin(self) -> Origin:
        return Origin(self.rule, self.record)

    @classmethod
    def scored(cls, rule: Rule, settings: Settings, record: dict[str, Any]) -> Self:
        """With every setting that changes the numbers that the rule sees."""
        reading = settings.data.model_dump(exclude={"start", "end"}, exclude_defaults=True)
        kept: Any = {"levels": True, "trading": True, "data": {"adjust", *reading}}
        return cls(rule, settings.model_dump(include=kept, exclude_none=True), record)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a rule file."""
        table = read_toml(path)
        try:
            return cls.from_table(table)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> Self:
        if table.get("format") != FORMAT:
            found = f"has format {table['format']!r}" if "format" in table else "has no format"
            raise InputError(f"The rule file {found}, and this version reads `format = {FORMAT}`, unquoted.")
        tables = (*SETTINGS_TABLES, "record")
        for key, value in table.items():
            if key not in (known := ("format", "rule", "buy", "sell", *tables)):
                raise unknown("key", key, known)
            if key in tables and not isinstance(value, dict):
                raise InputError(f"{key} must be a table, as in [{key}].")
        scored_with = {name: table[name] for name in SETTINGS_TABLES if name in table}
        Settings().updated(scored_with)
        return cls(from_text(table), scored_with, table.get("record", {}))

    def save(self, path: str | Path) -> None:
        """Write a rule file."""
        table = {"format": FORMAT, **as_text(self.rule), **self.scored_with}
        write_atomically(Path(path), tomli_w.dumps(table | ({"record": self.record} if self.record else {})))


def as_text(rule: Rule) -> dict[str, str]:
    """A rule under the keys that a rule file uses."""
    return dict(zip(("buy", "sell"), map(str, rule.args))) if rule.op == Op.PAIR else {"rule": str(rule)}


def from_text(table: dict[str, Any], runnable: bool = True) -> Rule:
    match table.get("rule"), table.get("buy"), table.get("sell"):
        case str(text), None, None:
            return parse_rule(text, runnable)
        case None, str(buy), str(sell):
            return parse_pair(buy, sell, runnable)
    raise InputError("A rule file holds either `rule`, or both `buy` and `sell`, as quoted text.")
