"""Judging the user's own rule: its verdict, and what stands beside it."""

from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Self

import numpy as np
import pandas as pd

from gp_strategies.config import Exits, Settings
from gp_strategies.errors import InputError
from gp_strategies.features.features import Features
from gp_strategies.features.predicates import Predicate
from gp_strategies.market.dates import in_use
from gp_strategies.market.prices import Prices, bars_before, bars_through
from gp_strategies.records import Record, finite, spoken
from gp_strategies.rules.language import predicates_in
from gp_strategies.rules.neighbours import steps_from, without_each
from gp_strategies.rules.strategy import Strategy
from gp_strategies.trading.desk import Desk
from gp_strategies.trading.metrics import Metrics, returns_by
from gp_strategies.trading.replay import Replay, Replayed, never_defined
from gp_strategies.validation.checks import Third, break_even_fee, delayed, latest_third
from gp_strategies.validation.fills import Doubt, doubt_fills
from gp_strategies.validation.lineup import Lineup
from gp_strategies.validation.luck import Shuffles, is_flipped, most_shuffles
from gp_strategies.validation.own_rule import BestOnShuffles, Mapper, best_on_flips
from gp_strategies.validation.verdict import LEAST_KEPT, Verdict, verdict
from gp_strategies.validation.wording import Finding

LEAST_BARS = 30
MOST_IDEAS = 1_000
MOST_PREDICATES = 100  # in a rule whose neighbours are tried
LEAST_PEAK = 0.1  # in Sharpe ratio, above the median neighbour


class Variant(Record):
    rule: str
    sharpe: float


class Neighbour(Variant):
    moved: str  # the predicate or exit, with the number that moved in braces
    direction: int
    to: str


class Part(Record):
    """A predicate or an exit, and the best Sharpe ratio that the rule has without it."""

    part: str
    sharpe_without: float
    adds: float


class Year(Record):
    year: int
    return_pct: float | None  # None after ruin
    buy_and_hold_return_pct: float | None


class Checked(Replayed):
    """The backtest of the best variant, with its verdict."""

    verdict: Verdict | None
    p_value: float | None  # allowing for the variants, and for the ideas `tried`
    p_alone: float | None  # for this idea alone
    tried: int
    seed: int
    asked: str = ""  # the rule's text with its lists
    is_flipped: bool
    against_luck: float  # the Sharpe ratio that `shuffled_sharpes` are set against
    shuffled_sharpes: list[float]
    variants: list[Variant]  # the best first
    neighbours: list[Neighbour]
    parts: list[Part]
    years: list[Year]
    latest_third: Third
    break_even_fee: float | None
    delayed: Metrics
    doubt: Doubt | None

    @property
    def verdict_text(self) -> str:
        finding = Finding(
            f"the best of {len(self.variants):,} variants" if len(self.variants) > 1 else "the rule",
            "It",
            f"a portfolio of {len(self.prices)} symbols" if self.is_flipped else self.symbol,
            self.strategy,
            self.buy_and_hold,
        )
        allowing = f"allowing for {self.tried:,} ideas"
        return finding.text(self.verdict, self.p_alone, self.p_value, allowing, self.doubt)

    @property
    def is_peak(self) -> bool:
        """Whether the median neighbour keeps under half of the lead, or with no lead, of the Sharpe ratio."""
        sharpe, theirs = self.strategy.sharpe, self.buy_and_hold.sharpe
        lead = sharpe - max(theirs, 0) if sharpe > theirs else sharpe
        fall = sharpe - median(one.sharpe for one in self.neighbours) if self.neighbours else 0
        return lead > 0 and fall > max((1 - LEAST_KEPT) * lead, LEAST_PEAK)

    @property
    def neighbours_text(self) -> str:
        if not self.neighbours:
            return "No neighbours were tried."
        sharpes = sorted(one.sharpe for one in self.neighbours)
        figures = (
            f"a step away, the Sharpe ratio is {sharpes[0]:.2f} to {sharpes[-1]:.2f}, with a median of "
            f"{median(sharpes):.2f}, against the rule's {self.strategy.sharpe:.2f}."
        )
        if self.is_peak:
            return (
                "The rule is a peak among poor neighbours, which suggests numbers fitted to the "
                f"past: {figures}"
            )
        return f"The rule is no lone peak: {figures}"

    @classmethod
    def best_of(
        cls,
        variants: Sequence[Strategy],
        symbols: Sequence[Prices],
        settings: Settings,
        tried: int,
        seed: int,
        mapper: Mapper,
    ) -> Self:
        if not 1 <= tried <= MOST_IDEAS:
            raise InputError(f"--tried counts all your ideas, this one included: from 1 to {MOST_IDEAS:,}.")
        if seed < 0:
            raise InputError(f"A seed is a whole number from 0 up, not {seed}.")
        most = most_shuffles(settings.validation, tried, flips=True)
        symbols = [prices.confirmed() for prices in symbols]
        features = Features(in_use(symbols, settings.data)[0], settings.levels.window)
        predicates = list(dict.fromkeys(one for variant in variants for one in predicates_in(variant.rule)))
        features.refuse_look_ahead(predicates)
        start, notes = _first_judged(variants, predicates, features, settings)
        settings = settings.updated({"data.start": features.market.stamp(start)})
        window = start, len(features.market.times) - 1

        def scored(strategies: Sequence[Strategy]) -> list[float]:
            return Lineup(strategies, features, settings, window).sharpes(features).tolist()

        lineup = Lineup(variants, features, settings, window)
        ranked = sorted(zip(lineup.sharpes(features).tolist(), variants), key=lambda pair: -pair[0])
        best = ranked[0][1]
        replay = Replay(best.rule, symbols, settings.model_copy(update={"exits": Exits(**best.exits)}))
        backtest = Replayed.of(Strategy(best.rule), symbols, replay.settings)
        traded, benchmark = replay.ledgers(*window)
        says_nothing = not backtest.strategy.trades or np.array_equal(traded.returns, benchmark.returns)
        if says_nothing or not most:
            shuffles = Shuffles(traded.sharpe, True, 0)
        elif is_flipped(replay.market):
            shuffles = best_on_flips(lineup.each_returns(features), traded, benchmark, most, seed)
        else:
            again = BestOnShuffles(
                lineup, replay.market, settings, features.reads_the_clock(predicates), seed
            )
            shuffles = again.test(Shuffles(traded.sharpe, False, most), mapper)
        p_value, doubt = min(tried * shuffles.p_value, 1), doubt_fills(traded)

        is_short = len(set(predicates_in(best.rule))) <= MOST_PREDICATES
        steps = list(steps_from(best, partial(features.sample, last=window[1]))) if is_short else []
        parts = [(name, max(scored(ways))) for name, ways in without_each(best)] if is_short else []
        return cls(
            **dict(backtest) | {"notes": notes + backtest.notes},
            verdict=verdict(round(p_value, 12), traded.sharpe, benchmark.sharpe, doubt) if most else None,
            p_value=p_value if most else None,
            p_alone=shuffles.p_value if most else None,
            tried=tried,
            seed=seed,
            is_flipped=is_flipped(replay.market),
            against_luck=shuffles.real,
            shuffled_sharpes=shuffles.sharpes,
            variants=[Variant(rule=str(variant), sharpe=sharpe) for sharpe, variant in ranked],
            neighbours=[
                Neighbour(
                    rule=str(one.strategy), sharpe=sharpe, moved=one.moved, direction=one.direction, to=one.to
                )
                for one, sharpe in zip(steps, scored([step.strategy for step in steps]))
            ],
            parts=[Part(part=name, sharpe_without=left, adds=traded.sharpe - left) for name, left in parts],
            years=_years(backtest.equity),
            latest_third=latest_third(traded, benchmark),
            break_even_fee=break_even_fee(traded, benchmark),
            delayed=delayed(replay.desk, [replay.stint], benchmark),
            doubt=doubt,
        )


def _first_judged(
    variants: Sequence[Strategy], predicates: list[Predicate], features: Features, settings: Settings
) -> tuple[int, list[str]]:
    """The first slot that may count, and why if that is not the user's.

    Sitting out a crash while warming up is no timing, so all the variants must be ready.
    """
    times, desk = features.market.times, Desk(features, settings)
    each_exits = {Exits(**variant.exits) for variant in variants}
    ready = int(np.max([features.bits(predicates).ready, *map(desk.ready, each_exits)], axis=0).min())
    if features.bits(predicates).ready.min() >= len(times):
        raise InputError(never_defined(features, predicates))
    limits = [(bars_before(times, settings.data.start) if settings.data.start else 0, "")]
    limits.append((ready, "The bars on which the rule is still warming up don't count."))
    if not settings.data.start and (start := settings.first_date(times[-1])):
        limits.append((bars_before(times, start), settings.why_first_date(start)))
    if training := variants[0].origin.training:
        why = f"The rule was evolved on prices up to {spoken(training[1])}, so only later bars can judge it."
        limits.append((bars_through(times, training[1]) - 1, why))
    first, why = max(limits, key=lambda limit: limit[0])
    if (left := max(len(times) - 1 - first, 0)) < LEAST_BARS:
        raise InputError(f"{why} There are {left} bars to judge, and a verdict needs {LEAST_BARS}.".strip())
    return first, [why] if why else []


def _years(equity: pd.DataFrame) -> list[Year]:
    return [
        Year(year=end.year, return_pct=finite(ours), buy_and_hold_return_pct=finite(theirs))
        for end, ours, theirs in returns_by(equity, "Y").itertuples()
    ]
