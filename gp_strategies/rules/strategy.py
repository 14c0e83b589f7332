"""A strategy: all that a rule file stores."""

from dataclasses import dataclass, field
from typing import Any, Self

from gp_strategies.config import Exits, Settings
from gp_strategies.rules.language import BUY_AND_HOLD, STAY_FLAT, Rule
from gp_strategies.rules.origin import Origin

# The settings that can change what a rule sees or earns. The dates belong to a command, not to a rule.
SCORED_WITH = ("data", "levels", "trading", "sizing", "exits")


@dataclass(frozen=True, repr=False)
class Strategy:
    rule: Rule
    scored_with: dict[str, Any] = field(default_factory=dict)  # tables of settings
    record: dict[str, Any] = field(default_factory=dict)  # see `Origin`

    def __str__(self) -> str:
        return "; ".join([str(self.rule), *(f"{name}: {value}" for name, value in self.exits.items())])

    def __repr__(self) -> str:
        return f"Strategy({str(self)!r})"

    @property
    def settings(self) -> Settings:
        return Settings().updated(self.scored_with)

    @property
    def exits(self) -> dict[str, Any]:
        """Those that are set."""
        return {
            name: value
            for name, value in self.scored_with.get("exits", {}).items()
            if value not in (None, False, "none")
        }

    @property
    def origin(self) -> Origin:
        return Origin(self.rule, self.record)

    @classmethod
    def scored(cls, rule: Rule, settings: Settings, record: dict[str, Any]) -> Self:
        tables = settings.model_dump(
            include=set(SCORED_WITH), exclude={"data": {"start", "end"}}, exclude_none=True
        )
        return cls(rule, tables, record)

    @classmethod
    def stand_in(cls, settings: Settings) -> Self:
        """What is traded where no rule was found."""
        rule = BUY_AND_HOLD if settings.search.sides == "long" else STAY_FLAT
        return cls.scored(rule, settings.model_copy(update={"exits": Exits()}), {})
