"""The typed result of evolving rules for one symbol, or for several together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, PlainSerializer, PlainValidator

from gp_strategies.config import Exits, Settings
from gp_strategies.records import Record, spoken
from gp_strategies.rules.language import BUY_AND_HOLD, Node, Rule, as_text
from gp_strategies.rules.origin import fingerprint
from gp_strategies.rules.parsing import from_text
from gp_strategies.rules.strategy import Strategy
from gp_strategies.trading.metrics import Contribution, Metrics
from gp_strategies.trading.signals import Signal
from gp_strategies.validation.checks import Checks, Third
from gp_strategies.validation.fills import Doubt
from gp_strategies.validation.luck import Shuffles
from gp_strategies.validation.verdict import SIGNIFICANCE, Verdict, verdict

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


def _sharpes(ours: Metrics, theirs: Metrics) -> str:
    own, other = f"{ours.sharpe:.2f}", f"{theirs.sharpe:.2f}"
    beside = "for both" if own == other else f"against {other}"
    return f"a Sharpe ratio (return for the risk taken) of {own} {beside}"


def _share(p_value: float) -> str:
    return f"{p_value:.0%}" if p_value >= 0.01 else f"{100 * p_value:.1g}%"


class Outcome(Record):
    symbol: str
    seed: int
    verdict: Verdict | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    out_of_sample: Metrics
    buy_and_hold: Metrics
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
        ours, theirs = self.out_of_sample, self.buy_and_hold
        subject = f"a portfolio of {len(self.stocks)} symbols" if self.stocks else self.symbol
        where = f"{subject} from {spoken(ours.start)} to {spoken(ours.end)}"
        figures = (
            f"On prices that they had not seen, its rules made {ours.return_pct:+,.1f}% where buy-and-hold "
            f"made {theirs.return_pct:+,.1f}%, with {_sharpes(ours, theirs)}."
        )
        if self.p_adjusted is None or self.p_value is None:
            return f"Not tested against luck: the search in {where}. {figures}"
        if self.no_rule_tested and self.p_adjusted == 1:
            return f"No evidence of an edge in {where}: the search found no rule for any test window."
        p = f"p = {self.p_adjusted:.3g}"
        if self.p_adjusted != self.p_value:
            p += " after correction"
        better = f"the search did better than luck ({p})"
        if self.verdict == "edge":
            return f"Evidence of an edge in {where}: {better}. {figures}"
        if self.verdict == "fragile" and self.doubt:
            return (
                f"A fragile lead in {where}: {better}, but that rests on fills that may not be real, because "
                f"{self.doubt.reason}. {figures} With those fills made cautiously, the ratio is "
                f"{self.doubt.sharpe:.2f}."
            )
        if self.verdict == "no better than holding":
            if ours.sharpe <= 0 and ours.sharpe > theirs.sharpe:
                return (
                    f"No better than cash in place of {where}: {better}, but an edge needs a Sharpe ratio "
                    f"above 0. {figures}"
                )
            return f"No better than buy-and-hold in {where}: {better}, but not than buy-and-hold. {figures}"
        often = f"luck alone does as well as this search in about {_share(self.p_value)} of tries"
        if self.p_value <= SIGNIFICANCE:
            often += ", which is to be expected of one among so many results"
        return f"No evidence of an edge in {where}: {often} ({p}). {figures}"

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
        return Strategy.scored(choice.rule, settings, record)
