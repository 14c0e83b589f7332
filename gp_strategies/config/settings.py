"""All the settings together, and their layers: a preset, a file and single changes."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from gp_strategies.config.account import Exits, Sizing, Trading
from gp_strategies.config.data import Data, Levels, with_inputs_in
from gp_strategies.config.search import Search, Validation
from gp_strategies.config.values import Section
from gp_strategies.errors import InputError, unknown
from gp_strategies.files import parse_toml, read_toml

PRESETS = Path(__file__).parents[1] / "presets"
TABLES = ("data.splits", "data.columns", "data.inputs", "data.delay", "data.offset", "search.exits")


class Settings(Section):
    """All settings. Build them with `load_settings`, and vary them with `updated`."""

    data: Data = Field(default_factory=Data)
    levels: Levels = Field(default_factory=Levels)
    trading: Trading = Field(default_factory=Trading)
    sizing: Sizing = Field(default_factory=Sizing)
    exits: Exits = Field(default_factory=Exits)
    search: Search = Field(default_factory=Search)
    validation: Validation = Field(default_factory=Validation)

    def first_date(self, last: datetime) -> str | None:
        """`data.start`, or else `validation.max_years` before the last bar."""
        if self.data.start or not self.validation.max_years:
            return self.data.start
        day = min(last.day, 28) if last.month == 2 else last.day
        return date(last.year - self.validation.max_years, last.month, day).isoformat()

    def why_first_date(self, start: str) -> str:
        return (
            f"Only the latest {self.validation.max_years} years are used, from {start}, so that an "
            "edge that died long ago can't decide the verdict. Set data.start to go further back."
        )

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """These with `changes`, given as {"search.population": 50} or {"search": {"population": 50}}."""
        if not changes:
            return self
        values, flat = self.model_dump(), flatten(changes)
        # A holdout and a walk-forward exclude each other, so the later choice replaces the earlier.
        if flat.get("validation.split"):
            values["validation"].update(train=None, test=None)
        if flat.get("validation.train") or flat.get("validation.test"):
            values["validation"].update(split=None)
        for key, value in flat.items():
            section, _, rest = key.partition(".")
            name, _, entry = rest.partition(".")
            known = values.get(section, {})
            if key in ("prices", "seeds", "seed") or name in ("prices", "seeds", "preset"):
                raise InputError(
                    f"{key} is not a setting. In an experiment file, which is for `gp-strategies run`, "
                    "the keys preset, prices and seeds go above the first table."
                )
            if name not in known or (entry and not isinstance(known[name], dict)):
                raise unknown(
                    "setting", key, (f"{part}.{field}" for part in values for field in values[part])
                )
            known[name] = {**known[name], entry: value} if entry else value
        try:
            return Settings.model_validate(values)
        except ValidationError as error:
            raise InputError(explain(error)) from None


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys. A setting's own empty table stays, since it clears the setting."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and (value or f"{prefix}{key}" not in TABLES):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def explain(error: ValidationError) -> str:
    """Pydantic's first complaint as one line."""
    problem = error.errors()[0]
    given = "" if isinstance(problem["input"], dict) else f" = {str(problem['input'])[:80]}"
    return f"{'.'.join(map(str, problem['loc'][:2]))}{given}: {problem['msg'].removeprefix('Value error, ')}."


def parse_assignment(text: str) -> tuple[str, Any]:
    """`section.key=value` from the command line. A value that isn't TOML is a word."""
    # A split's key may hold a symbol such as EURUSD=X.
    by_symbol = re.fullmatch(r"(data\.splits\..+-\d\d\s*)(=)([^=]*)", text)
    key, equals, value = (part.strip() for part in (by_symbol.groups() if by_symbol else text.partition("=")))
    if not equals:
        raise InputError(f"--set takes section.key=value, not {text!r}.")
    try:
        return key, parse_toml(f"value = {value}", "--set")["value"]
    except InputError:
        raise
    except ValueError:
        return key, value


def load_settings(
    preset: str | None = None,
    config: str | Path | None = None,
    changes: Settings | Mapping[str, Any] | None = None,
    base: Settings | None = None,
) -> Settings:
    """`base` or the defaults, overridden by a preset, then a config file, then single changes.

    Whole Settings as `changes` replace everything.
    """
    if isinstance(changes, Settings):
        return changes
    from_file = with_inputs_in(Path(config).parent, read_toml(config)) if config else {}
    named_in_file = from_file.pop("preset", None)
    layers = _preset_table(preset or named_in_file), from_file, changes
    return reduce(Settings.updated, filter(None, layers), base or Settings())


def _preset_table(name: object) -> dict[str, Any]:
    if name in (None, "default"):
        return {}
    names = ["default", *sorted(path.stem for path in PRESETS.glob("*.toml"))]
    if name not in names:
        raise unknown("preset", str(name), names)
    return read_toml(PRESETS / f"{name}.toml")
