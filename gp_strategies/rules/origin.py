"""Where a saved rule came from, and what that means for other prices."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import Field, FiniteFloat, NaiveDatetime, ValidationError

from gp_strategies.config import Data, Settings
from gp_strategies.errors import InputError
from gp_strategies.market.bar_size import bar_size
from gp_strategies.market.prices import Prices, bars_before, bars_through
from gp_strategies.records import Record
from gp_strategies.rules.language import BUY_AND_HOLD, STAY_FLAT, Rule


class TrackRecord(Record):
    """`[record.out_of_sample]`: how the search that found the rule did in its test windows."""

    start: NaiveDatetime
    end: NaiveDatetime
    sharpe: FiniteFloat
    bars_per_year: FiniteFloat = Field(gt=0)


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
    def symbols(self) -> list[str]:
        """Those that it was trained on, if they are known."""
        named = self.record.get("symbols") or self.record.get("symbol") or []
        return list(map(str, named if isinstance(named, list) else [named]))

    def track_record_for(self, symbols: Sequence[Prices], settings: Settings) -> TrackRecord | None:
        """Like the verdict, it speaks only for what was tested."""
        if "out_of_sample" in self.record and not self._difference(symbols, settings):
            with suppress(ValidationError):
                return TrackRecord.model_validate(self.record["out_of_sample"])
        return None

    @property
    def found_rule(self) -> bool:
        """A search that finds no rule saves its stand-in. Once the user has edited that, it is a rule."""
        return self.rule not in (BUY_AND_HOLD, STAY_FLAT) or self.record.get("found_rule") is not False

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

    def verdict_for(self, symbols: Sequence[Prices], settings: Settings) -> dict[str, str]:
        """A signal's `verdict` and `verdict_text`. A verdict speaks only for what was tested."""
        known: dict[str, str] = {
            key: str(self.record[key]) for key in ("verdict", "verdict_text") if key in self.record
        }
        if known and (difference := self._difference(symbols, settings)):
            return {"verdict_text": f"This rule was tested against luck {difference}."}
        return known

    def _difference(self, symbols: Sequence[Prices], settings: Settings) -> str | None:
        symbol, members, prices = str(self.record.get("symbol", "")), self.record.get("symbols"), symbols[0]
        tested = {name.casefold() for name in self.symbols}
        given = {one.symbol.casefold() for one in symbols}
        # A portfolio's members come and go, but most of them must be those that were tested.
        if 2 * len(given & tested) <= max(len(given), len(tested)):
            here = prices.symbol if len(symbols) == 1 else "these symbols"
            return f"on {'another portfolio' if members else symbol or 'other prices'}, not on {here}"
        if trained := self.other_bar_size(prices):
            return f"on {trained} bars, not on these"
        if "bar_size" not in self.record and not all(
            bars_through(prices.times, time) > bars_before(prices.times, time) for time in self.training or ()
        ):
            return "on bars that these prices lack"
        if self.record.get("fingerprint") not in (None, fingerprint(self.rule, settings)):
            return "before its text, levels, exits or sizing were changed"
        return None


def fingerprint(rule: Rule, settings: Settings) -> str:
    """Of all that decides a rule's orders."""
    changed = [
        section.model_dump(exclude_none=True, exclude={"together"})
        for section in (settings.levels, settings.exits, settings.sizing)
    ]
    return hashlib.sha256(f"{rule}{changed}".encode()).hexdigest()[:12]
