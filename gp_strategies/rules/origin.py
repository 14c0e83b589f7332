"""Where a saved rule came from, and what that means for other prices."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.bar_size import bar_size
from gp_strategies.market.prices import Prices
from gp_strategies.rules.language import BUY_AND_HOLD, Rule


@dataclass(frozen=True)
class Origin:
    """A rule file's `[record]`. Users may edit that table, so any part of it can be missing."""

    rule: Rule
    record: dict[str, Any]

    @property
    def training(self) -> tuple[str, str] | None:
        """The first and last training time."""
        with suppress(KeyError, ValueError):
            dates = Data(start=self.record["trained_from"], end=self.record["trained_to"])
            return str(dates.start), str(dates.end)
        return None

    @property
    def found_rule(self) -> bool:
        """A search that finds no rule saves buy-and-hold. Once the user has edited that, it is a rule."""
        return self.rule != BUY_AND_HOLD or self.record.get("found_rule") is not False

    def other_bar_size(self, prices: Prices) -> str | None:
        """The size of the training bars, if it is known to differ from that of `prices`."""
        if "bar_size" in self.record:
            trained = str(self.record["bar_size"])
            return trained if trained != bar_size(prices.times) else None
        if self.training and ("T" in self.training[1]) != prices.intraday:
            return "daily or longer" if prices.intraday else "intraday"
        return None

    def refuse_other_bar_size(self, prices: Prices) -> None:
        if trained := self.other_bar_size(prices):
            raise InputError(
                f"The rule was trained on {trained} bars, and {prices.symbol} has "
                f"{bar_size(prices.times)} bars, on which its periods mean something else. To use it anyway, "
                "pass --any-bar-size (in Python, any_bar_size=True)."
            )

    def verdict_for(self, prices: Prices) -> dict[str, str]:
        """A signal's `verdict` and `verdict_text`. A verdict speaks only for its own symbols and bar size."""
        known: dict[str, str] = {
            key: str(self.record[key]) for key in ("verdict", "verdict_text") if key in self.record
        }
        symbol, members = str(self.record.get("symbol", "")), self.record.get("symbols")
        symbols = members if isinstance(members, list) else [symbol]
        if known and prices.symbol.casefold() not in (str(name).casefold() for name in symbols):
            elsewhere = symbol or "other prices"
            return {
                "verdict_text": f"This rule was tested against luck on {elsewhere}, not on {prices.symbol}."
            }
        if known and (trained := self.other_bar_size(prices)):
            return {"verdict_text": f"This rule was tested against luck on {trained} bars, not on these."}
        return known
