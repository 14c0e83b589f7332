"""The typed result of evolving rules for one symbol, or for several together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, PlainSerializer, PlainValidator

from gp_strategies.config import Exits, Settings
from gp_strategies.records import Record
from gp_strategies.rules.language import BUY_AND_HOLD, Node, Rule, as_text
from gp_strategies.rules.origin import TrackRecord, fingerprint
from gp_strategies.rules.parsing import from_text
from gp_strategies.rules.strategy import Strategy
from gp_strategies.trading.metrics import Contribution, Metrics
from gp_strategies.trading.signals import Signal
from gp_strategies.validation.checks import Checks, Third
from gp_strategies.validation.fills import Doubt
from gp_strategies.validation.luck import Shuffles
from gp_strategies.validation.verdict import Verdict, verdict
from gp_strategies.validation.wording import Finding

RuleAsText = Annotated[
    Rule,
    PlainValidator(lambda given: given if isinstance(given, Node) else from_text(given, runnable=False)),
    PlainSerializer(as_text),
]


class WithExits(Record):
    rule: RuleAsText
    exits: dict[str, Any] = Field(default_factory=dict)

    def __str__(self) -> str:
        return str(Strategy(self.rule, {"exits": self.exits}))


class Candidate(WithExits):
    fitness: float | None  # None ranks last
    tests: int  # its size


class Choice(WithExits):
    """A search's result. If `best` missed the hurdle, no rule was found: `holds` is true, with a stand-in."""

    rule_file: Path | None = None
    holds: bool
    best: Candidate
    train: Metrics


class Fold(Choice):
    test: Metrics
    buy_and_hold: Metrics  # over the test window


class Original(WithExits):
    """The rule that the search started from."""

    out_of_sample: Metrics


class Stock(Record):
    """One symbol's own account under the rules that it shares with others."""

    symbol: str
    out_of_sample: Metrics
    buy_and_hold: Metrics


class Source(Record):
    symbol: str
    file: str | None  # as it was given
    bars: int
    sha256: str


def _table() -> Any:
    return Field(default_factory=pd.DataFrame, exclude=True, repr=False)


class Outcome(Record):
    symbol: str
    seed: int
    verdict: Verdict | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    out_of_sample: Metrics
    buy_and_hold: Metrics
    original: Original | None = None
    latest_third: Third
    checks: Checks | None  # None without a luck test, or without a rule to test
    rule_file: Path | None = None
    latest: Choice  # the rule to trade now
    hurdle: float | None
    front: list[Candidate]  # the latest search's best rule of each size
    signals: list[Signal]
    folds: list[Fold]
    stocks: list[Stock]  # empty unless several were evolved together
    contributions: list[Contribution] = Field(default_factory=list)
    is_flipped: bool = False  # whether the luck test flips the signs of the lead, as a portfolio's does
    lead_sharpe: float | None = None  # what the flips are set against
    shuffled_sharpes: list[float] = Field(default_factory=list)
    notes: list[str]
    settings: Settings
    bar_size: str | None = None
    adjusted: bool | None = None  # whether the prices were scaled by an adjusted close
    prices: list[Source] = Field(default_factory=list)
    versions: dict[str, str] = Field(default_factory=dict)

    equity: pd.DataFrame = _table()  # as `metrics.equity_table`, out of sample
    trades: pd.DataFrame = _table()  # out of sample, with a symbol column
    # A row for each search and generation. The last `fold` is the latest search, which has no test window.
    # The test_ columns are hindsight: they never take part in choosing a rule.
    log: pd.DataFrame = _table()

    @property
    def rule(self) -> Rule:
        """The rule to trade now."""
        return self.latest.rule

    @property
    def no_rule_tested(self) -> bool:
        """Whether no rule was found for any test window."""
        return all(fold.holds or (fold.rule == BUY_AND_HOLD and not fold.exits) for fold in self.folds)

    @property
    def doubt(self) -> Doubt | None:
        """The fills that the prices can't vouch for, if there are any."""
        return self.checks.doubt if self.checks else None

    @property
    def verdict_text(self) -> str:
        """The verdict in a few sentences, for a reader who is new to this."""
        finding = Finding(
            "the search",
            "On prices that they had not seen, its rules",
            f"a portfolio of {len(self.stocks)} symbols" if self.stocks else self.symbol,
            self.out_of_sample,
            self.buy_and_hold,
        )
        if self.no_rule_tested and self.p_adjusted == 1:
            text = f"No evidence of an edge in {finding.where}: the search found no rule for any test window."
        else:
            text = finding.text(self.verdict, self.p_value, self.p_adjusted, "after correction", self.doubt)
        if self.original:
            text += (
                " The rule that it started from had a Sharpe ratio of "
                f"{self.original.out_of_sample.sharpe:.2f}, and only a gain over that counts against luck."
            )
        return text

    def shuffles(self, most: int, sharpes: Sequence[float]) -> Shuffles:
        """For a portfolio, the whole test, which needs `equity`."""
        ours, risk_free = self.out_of_sample, self.settings.trading.risk_free
        if self.is_flipped:
            return Shuffles.flipped(
                self.equity, ours.bars_per_year, risk_free, self.no_rule_tested, most, self.seed
            )
        return Shuffles(ours.sharpe, self.no_rule_tested, most, sharpes)

    @property
    def against_luck(self) -> float:
        """The Sharpe ratio that `shuffled_sharpes` are set against."""
        return self.out_of_sample.sharpe if self.lead_sharpe is None else self.lead_sharpe

    def judged(self, shuffles: Shuffles, p_adjusted: float) -> dict[str, Any]:
        """The fields that a settled luck test decides."""
        return {
            "p_value": shuffles.p_value,
            "p_adjusted": p_adjusted,
            "verdict": verdict(p_adjusted, self.out_of_sample.sharpe, self.buy_and_hold.sharpe, self.doubt),
            "lead_sharpe": shuffles.real if self.is_flipped else None,
            "shuffled_sharpes": shuffles.sharpes,
        }

    def strategy_of(self, choice: Choice) -> Strategy:
        record: dict[str, Any] = {
            "symbol": self.symbol,
            "seed": self.seed,
            "trained_from": choice.train.start,
            "trained_to": choice.train.end,
            "found_rule": not choice.holds,
            **self.model_dump(include={"bar_size", "adjusted"}, exclude_none=True),
        }
        if self.stocks:
            record["symbols"] = [stock.symbol for stock in self.stocks]
        settings = self.settings.model_copy(update={"exits": Exits(**choice.exits)})
        if self.verdict and not isinstance(choice, Fold):
            record |= {
                "fingerprint": fingerprint(choice.rule, settings),
                "verdict": self.verdict,
                "p_adjusted": self.p_adjusted,
                "verdict_text": self.verdict_text,
            }
        if not self.no_rule_tested and not isinstance(choice, Fold):
            record["fingerprint"] = fingerprint(choice.rule, settings)
            record["out_of_sample"] = self.out_of_sample.model_dump(include=set(TrackRecord.model_fields))
        return Strategy.scored(choice.rule, settings, record)
