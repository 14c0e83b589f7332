"""Every setting, with its default, its limits and its description."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from gp_strategies.errors import InputError, unknown
from gp_strategies.files import parse_toml, read_toml

PRESETS = Path(__file__).parent / "presets"
MAX_PERIOD = 10_000
MAX_INITIAL_DEPTH = 8
TABLES = ("data.splits", "data.columns")


def _iso_time(value: object) -> str:
    """A date stays a date, because as an end it covers its whole day."""
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", str(value).strip())
    try:
        if len(text) <= len("2020-01-31"):
            return date.fromisoformat(text).isoformat()
        return datetime.fromisoformat(text).replace(tzinfo=None).isoformat()
    except ValueError:
        raise ValueError("write a date as 2020-01-31, or a time as 2020-01-31T15:30") from None


def _split_key(value: object) -> str:
    """A date, or a symbol, a dot and a date."""
    found = re.fullmatch(r"(.+\.)(\d{4}-\d\d-\d\d)", str(value).strip())
    return found[1] + _iso_time(found[2]) if found else _iso_time(value)


def _length(value: object) -> int | str:
    text = str(value).lower().replace(" ", "")
    if not re.fullmatch(r"[1-9]\d{0,7}|[1-9]\d{0,2}[ymwd]", text):
        raise ValueError('give a number of bars, or calendar time such as "1y", "6m", "4w" or "30d"')
    return int(text) if text.isdigit() else text


def _share_or_time(value: object) -> float | str:
    if not isinstance(value, int | float):
        return _iso_time(value)
    if not 0 < value < 1:
        raise ValueError("give a share between 0 and 1, or a date")
    return value


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Time = Annotated[str, BeforeValidator(_iso_time)]
Length = Annotated[int | str, BeforeValidator(_length)]
Split = Annotated[float | str, BeforeValidator(_share_or_time)]
Count = Annotated[int, BeforeValidator(_not_a_switch)]
Number = Annotated[float, BeforeValidator(_not_a_switch)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
Share = Annotated[Number, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Data(Section):
    """How price files are read, and which bars are traded."""

    start: Time | None = Field(None, description="First bar traded. Earlier bars still warm the indicators.")
    end: Time | None = Field(None, description="Last bar traded. A date includes its whole day.")
    adjust: bool = Field(True, description="Adjust for splits and dividends. false takes prices as they are.")
    splits: dict[Annotated[str, BeforeValidator(_split_key)], Annotated[Number, Field(gt=0)]] = Field(
        {},
        description='Splits that the file misses, as {"MCD.1968-05-21" = 2}. '
        "A date alone is for every symbol. A ratio of 1 accepts a real move.",
    )
    gaps: Literal["stop", "skip"] = Field(
        "stop", description="At an overnight gap as large as a split's: stop, or skip that night's move."
    )
    columns: dict[str, str | int] = Field(
        {}, description='Column names or numbers (from 1) that are not recognised, as {close = "Last"}.'
    )
    date_format: str | None = Field(
        None, description='Spelling of the dates, as "%d/%m/%Y". Unset: inferred.'
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark. Unset: inferred.")
    encoding: str | None = Field(None, description='Text encoding, as "cp1251". Unset: detected.')

    def splits_of(self, symbol: str) -> dict[str, float]:
        """A symbol's ratios by date. Its own entry outranks one for every symbol."""
        entries = [(*key.rpartition(".")[::2], ratio) for key, ratio in self.splits.items()]
        return {
            day[:10]: ratio for owner, day, ratio in sorted(entries) if owner.upper() in ("", symbol.upper())
        }


class Levels(Section):
    """The five rolling levels, VeryLow to VeryHigh."""

    window: Count = Field(
        251, ge=1, le=MAX_PERIOD, description="Previous values that span an indicator's range."
    )


class Trading(Section):
    """The account and its costs."""

    cash: Number = Field(10_000.0, gt=0, le=1e15, description="Starting cash.")
    fee: Number = Field(0.0005, ge=0, lt=1, description="Fee a side, as a share of the order: 0.001 is 0.1%.")
    fixed_fee: Number = Field(0.0, ge=0, description="Fee an order, in cash.")
    shares: Literal["fractional", "whole"] = Field("fractional", description="fractional or whole shares.")
    risk_free: Number = Field(0.0, gt=-1, lt=1, description="Yearly rate in the ratios: 0.025 is 2.5%.")
    bars_per_year: Number | None = Field(None, gt=0, description="Scales the ratios. Unset: inferred.")


class Search(Section):
    """The genetic search."""

    system: Literal["decision-tree", "buy-sell"] = Field(
        "decision-tree", description="decision-tree (one if/else tree) or buy-sell (two and/or/xor trees)."
    )
    pool: Names = Field(
        ("broad",),
        min_length=1,
        description='What rules are built from. "RSI(5)" gives its five levels, "RSI([5, 14]) < [20, 30]" '
        'a grid of four, and "broad" the built-in pool.',
    )
    primitives: Names = Field((), description="Boolean primitives of your own to build conditions with.")
    hold_leaves: bool = Field(True, description="Whether a decision tree may answer HOLD.")
    population: Count = Field(1000, ge=2, le=100_000, description="Rules in a generation.")
    generations: Count = Field(12, ge=0, le=10_000, description="Steps after generation 0.")
    start: Literal["full", "ramped", "screened"] = Field(
        "screened",
        description="Generation 0: full random trees, ramped half-and-half, "
        "or screened (the best of all the pool's one-test rules and bands).",
    )
    initial_depth: tuple[Count, Count] | None = Field(
        None, description="Least and greatest depth of a random tree. Unset: one level for each indicator."
    )
    max_depth: Count = Field(3, ge=1, le=30, description="A deeper child gives way to its parent.")
    selection: Literal["tournament", "roulette", "nsga2"] = Field(
        "tournament", description="tournament, roulette, or nsga2 (fitness against size)."
    )
    tournament_size: Count = Field(12, ge=1, le=100, description="Rules in a tournament.")
    keep_parents: bool = Field(
        False,
        description="true: children join their parents, and crossover and mutation are probabilities. "
        "false: elite, crossover and mutation are shares of the next generation, and the rest are copies.",
    )
    elite: Share = Field(0.1, description="Share of the best that is copied unchanged.")
    crossover: Share = Field(0.35, description="Crossover rate.")
    mutation: Share = Field(0.55, description="Mutation rate.")
    crossovers: Names = Field(
        ("graft",), min_length=1, description="Drawn evenly: subtree, graft, or your own."
    )
    mutations: Names = Field(
        ("extend", "nudge", "point"),
        min_length=1,
        description="Drawn evenly: subtree, swap, extend, nudge, point, or your own.",
    )
    prune: bool = Field(True, description="Remove predicates that can't change a decision.")
    fitness: str = Field("timing", description="timing, sharpe, return, sortino, calmar, or your own.")
    size_penalty: Number | None = Field(
        None,
        ge=0,
        description="Fitness lost for each predicate after the first. Unset: 0.9 with timing, else 0.",
    )
    min_trades: Count = Field(0, ge=0, description="A rule with fewer training trades ranks last.")
    hurdle: Number | None = Field(
        None, description="The least fitness that counts as a rule. Unset: 3.5 with timing, else none."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.keep_parents and self.elite + self.crossover + self.mutation > 1 + 1e-9:
            raise ValueError("elite, crossover and mutation are shares of a generation, and add up to over 1")
        low, high = self.initial_depth or (0, 0)
        if not 0 <= low <= high <= MAX_INITIAL_DEPTH:
            raise ValueError(f"initial_depth is [least, greatest], each from 0 to {MAX_INITIAL_DEPTH}")
        return self


class Validation(Section):
    """The training and test windows, and the luck test."""

    train: Length | None = Field(
        None,
        description='Training length, in bars or as "4y", "6m", "4w", "30d". Unset: half of the bars.',
    )
    test: Length | None = Field(None, description="Test length. Unset: a fifth of what follows the training.")
    split: Split | None = Field(
        None, description="One holdout instead: the share of bars that trains, or the last training date."
    )
    window: Literal["rolling", "growing"] | None = Field(
        None, description="rolling or growing training windows. Unset: rolling if train or split is set."
    )
    max_years: Count = Field(
        20, ge=0, le=200, description="With no data.start, use at most this many latest years. 0: all."
    )
    shuffles: Count | None = Field(
        None,
        ge=0,
        le=1_000_000,
        description="Most shuffles in the luck test; 0 turns it off. Unset: 199, or 40m - 1 for m results.",
    )
    block: Count = Field(1, ge=1, le=1_000_000, description="Bars that stay together in a shuffle.")

    @model_validator(mode="after")
    def _one_scheme(self) -> Self:
        if self.split and (self.train or self.test):
            raise ValueError("set either split (a holdout) or train and test (a walk-forward)")
        return self


class Settings(Section):
    """All settings. Build them with `load_settings`, and vary them with `updated`."""

    data: Data = Field(default_factory=Data)
    levels: Levels = Field(default_factory=Levels)
    trading: Trading = Field(default_factory=Trading)
    search: Search = Field(default_factory=Search)
    validation: Validation = Field(default_factory=Validation)

    def first_date(self, last: datetime) -> str | None:
        """`data.start`, or else `validation.max_years` before the last bar."""
        if self.data.start or not self.validation.max_years:
            return self.data.start
        day = min(last.day, 28) if last.month == 2 else last.day
        return date(last.year - self.validation.max_years, last.month, day).isoformat()

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with `changes`, given as {"search.population": 50} or {"search": {"population": 50}}."""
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
    from_file = read_toml(config) if config else {}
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
