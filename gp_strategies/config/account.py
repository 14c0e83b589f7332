"""The settings of the account: its costs, its sizing and its exits."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field

from gp_strategies.config.values import (
    MAX_PERIOD,
    Count,
    Number,
    Section,
)


class Distance(NamedTuple):
    """A share of the price if `atr` is 0, and otherwise a multiple of the ATR with that period."""

    multiple: float
    atr: int

    @classmethod
    def parse(cls, text: object) -> Self:
        found = re.fullmatch(
            r"(\d+\.?\d*|\.\d+)(?:%|[*x]?atr\((\d{1,5})\))", str(text).lower().replace(" ", "")
        )
        if not found or not 0 < float(found[1]) < 1e6 or not 0 < int(found[2] or 1) <= MAX_PERIOD:
            raise ValueError('a distance is above 0 and has a unit, as in "2%" or "3 ATR(14)"')
        return cls(float(found[1]), int(found[2])) if found[2] else cls(float(found[1]) / 100, 0)

    def __str__(self) -> str:
        return f"{self.multiple:.12g} ATR({self.atr})" if self.atr else f"{100 * self.multiple:.12g}%"


def _unless_none(value: object) -> object:
    return None if str(value).lower() == "none" else value


def _distance(value: object) -> str | None:
    return None if _unless_none(value) is None else str(Distance.parse(value))


DistanceText = Annotated[str | None, BeforeValidator(_distance)]
Bars = Annotated[Annotated[Count, Field(ge=1, le=10_000_000)] | None, BeforeValidator(_unless_none)]


class Trading(Section):
    """The account and its costs."""

    cash: Number = Field(10_000.0, gt=0, le=1e15, description="Starting cash.")
    fee: Number = Field(0.0005, ge=0, lt=1, description="Fee a side, as a share of the order: 0.001 is 0.1%.")
    fixed_fee: Number = Field(0.0, ge=0, description="Fee an order, in cash.")
    slippage: Number = Field(0.0, ge=0, lt=1, description="Every fill is worse than its price by this share.")
    borrow: Number = Field(0.0, ge=0, le=10, description="Yearly rate on shorts and on negative cash.")
    shares: Literal["fractional", "whole"] = Field("fractional", description="fractional or whole shares.")
    risk_free: Number = Field(0.0, gt=-1, lt=1, description="Yearly rate in the ratios: 0.025 is 2.5%.")
    bars_per_year: Number | None = Field(None, gt=0, description="Scales the ratios. Unset: inferred.")


class Sizing(Section):
    """How large each position is, and when that is decided."""

    together: bool = Field(False, description="Trade all the symbols in one account, as --together does.")
    size: Number = Field(1.0, gt=0, le=100, description="Share of the equity to trade with: 0.5 is half.")
    volatility: Number | None = Field(
        None,
        gt=0,
        le=10,
        description="Yearly volatility to aim each symbol at, in place of size: 0.15 is 15%.",
    )
    divide: Literal["all", "held"] = Field(
        "all", description="Share the equity among all the symbols that are ready, or only those held."
    )
    leverage: Number = Field(1.0, gt=0, le=100, description="Cap on the positions' total size, in equities.")
    band: Number | None = Field(
        None,
        ge=0,
        description="A position within this share of its wanted size is left alone. "
        "Unset: 0.2, but one rule on one symbol with no volatility is never resized.",
    )
    rebalance: Literal["bar", "week", "month"] = Field(
        "bar", description="Which closes decide: each bar's, or the first of each week or month."
    )


class Exits(Section):
    """What ends a trade besides its rule. A distance is "2%" or "3 ATR(14)"."""

    stop: DistanceText = Field(None, description="Distance against the trade, from its entry bar's open.")
    target: DistanceText = Field(None, description="Distance in its favour.")
    trailing: DistanceText = Field(
        None, description="Distance from the best of the entry's open and the closes since."
    )
    bars: Bars = Field(None, description="Leave at the open after this many closes in the trade.")
    daily: bool = Field(False, description="Leave at each date's last close. For intraday bars.")

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}


class ExitChoices(Section):
    """For each exit that a search evolves, what it may be."""

    stop: tuple[DistanceText, ...] = Field((), max_length=100)
    target: tuple[DistanceText, ...] = Field((), max_length=100)
    trailing: tuple[DistanceText, ...] = Field((), max_length=100)
    bars: tuple[Bars, ...] = Field((), max_length=100)
    daily: tuple[bool, ...] = Field((), max_length=2)


def _exit_choices(table: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Checked, and in one spelling. TOML has no None."""
    if not isinstance(table, Mapping) or not set(table) <= set(Exits.model_fields):
        raise ValueError(f'give lists for any of {", ".join(Exits.model_fields)}, as {{bars = ["none", 5]}}')
    lists = {name: values if isinstance(values, list | tuple) else [values] for name, values in table.items()}
    return {
        name: ["none" if value is None else value for value in dict.fromkeys(values)]
        for name, values in ExitChoices(**lists)
        if values
    }


ExitGenes = Annotated[dict[str, list[Any]], BeforeValidator(_exit_choices)]
