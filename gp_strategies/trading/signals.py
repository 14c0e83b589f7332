"""What a rule says to do at the next open."""

from typing import Literal

import numpy as np
from pydantic import Field

from gp_strategies.config import Trading
from gp_strategies.errors import InputError
from gp_strategies.features.bits import unpack
from gp_strategies.features.predicates import LEVELS, LevelPredicate, Predicate
from gp_strategies.market.prices import bars_before
from gp_strategies.market.splits import split_like
from gp_strategies.records import Record, spoken
from gp_strategies.rules import nodes
from gp_strategies.rules.language import Expression, Node, predicates_in
from gp_strategies.trading.account import trade
from gp_strategies.trading.orders import Stint, place_orders
from gp_strategies.trading.replay import Replay

NO_RULE = "The search found no rule, so there is nothing to act on."


class Signal(Record):
    """What to do at the open after `time`. `warnings` are reasons to look at the prices first."""

    symbol: str
    time: str
    position: Literal["LONG", "FLAT"]
    action: Literal["BUY", "SELL", "HOLD"]
    why: str
    abstains: bool = False  # there is no advice, whatever the user holds
    verdict: str | None = None
    verdict_text: str | None = None
    warnings: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


def next_signal(replay: Replay, is_long: bool | None = None, found_rule: bool = True) -> Signal:
    """`is_long` is whether the user holds the stock. By default the replay's own account says."""
    prices = replay.prices
    if replay.ready > replay.last:
        raise InputError(replay.never_defined())
    if is_long is None:
        # With no costs, so that a signal never turns on whether the replay's cash could pay for a share.
        market = replay.features.market
        ledger = trade(market, place_orders(market, [replay.stint], replay.last), Trading(fee=0))
        is_long = found_rule and bool(ledger.positions[-1])
    if not found_rule:
        wanted, why = None, NO_RULE
    elif prices.suspect_last_bar:
        wanted, why = None, prices.suspect_last_bar
    else:
        wanted, why = _latest_decision(replay)
    long = is_long if wanted is None else wanted
    # The dates in use are those that a search would use.
    start = replay.settings.first_date(prices.times[-1])
    return Signal(
        symbol=prices.symbol,
        time=prices.stamp(replay.last),
        position="LONG" if long else "FLAT",
        action="HOLD" if long == is_long else "BUY" if long else "SELL",
        why=why,
        abstains=wanted is None,
        warnings=list(filter(None, [split_like(prices, replay.last)])),
        notes=replay.notes(bars_before(prices.times, start) if start else 0),
    )


def _latest_decision(replay: Replay) -> tuple[bool | None, str]:
    """Whether the rule wants to be long, or None if it has only ever said keep; and why."""
    enter, leave = unpack(replay.stint.decisions[:, 0], len(replay.prices))
    since = max(replay.first, replay.ready)
    decided = since + np.flatnonzero((enter | leave)[since:])
    reasons = "; ".join(
        _reading(replay, predicate) for predicate in dict.fromkeys(_consulted(replay, replay.rule))
    )
    lead = f"{reasons}. So the rule says" if reasons else f"The rule is {replay.rule}, which always says"
    if not len(decided):
        return None, f"{lead} keep the position as it is. It has never said enter or leave."
    long = bool(enter[decided[-1]])
    word = "enter" if long else "leave"
    if decided[-1] == replay.last:
        return long, f"{lead} {word}."
    when = spoken(replay.prices.stamp(decided[-1]))
    return long, f"{lead} keep. Its latest decision, on {when}, was to {word}."


def _consulted(replay: Replay, part: Expression) -> list[Predicate]:
    """The predicates on the way to the last bar's decision."""
    if not isinstance(part, Node) or part.op != nodes.IF:
        return predicates_in(part)
    condition, yes, no = part.args
    asking = Stint.of(Node(nodes.IF, (condition, Node(nodes.LONG), Node(nodes.HOLD))), replay.features, 0)
    is_true = unpack(asking.decisions, len(replay.prices))[0, 0, -1]
    return predicates_in(condition) + _consulted(replay, yes if is_true else no)


def _reading(replay: Replay, predicate: Predicate) -> str:
    (readings,) = replay.features.readings
    values = [f"{indicator} = {readings.values(indicator)[-1]:.6g}" for indicator in predicate.indicators]
    if isinstance(predicate, LevelPredicate):
        values.append(LEVELS[readings.level(predicate.indicator)[-1]])
    answer = "yes" if readings.truth(predicate)[-1] else "no"
    return f"{predicate}: {answer} ({', '.join(values)})" if values else f"{predicate}: {answer}"
