"""Which of the built-in pools' predicates a market can use."""

from functools import cache

import numpy as np

from gp_strategies.config import Validation
from gp_strategies.errors import InputError
from gp_strategies.features.bits import pack
from gp_strategies.features.features import Features
from gp_strategies.features.predicates import Predicate
from gp_strategies.features.values import Indicator, OnInput, Rank
from gp_strategies.market.inputs import Input
from gp_strategies.market.market import Market
from gp_strategies.market.notes import some_of
from gp_strategies.market.prices import bars_before
from gp_strategies.rules.pool import Pool
from gp_strategies.validation.windows import years_in

# An optional predicate is left out if its warm-up would cost more than this share of the bars.
WARM_UP_SHARE = 0.15
LONGEST_WARM_UP = 300
CALENDAR = {Indicator(name) for name in ("WEEKDAY", "DAY", "MONTH", "HOUR")}


def defined_in_time(
    pool: Pool, features: Features, validation: Validation, start: str | None
) -> tuple[Pool, list[str]]:
    """The pool without the optional predicates that most symbols can't define soon enough, and a note."""
    market = features.market
    allowed = int(_longest_warm_up(market, validation))
    starts = [bars_before(prices.times, start) if start else 0 for prices in market.prices]

    @cache
    def deadlines(*inputs: Input) -> np.ndarray:
        """A symbol too young for any long warm-up has none. An input's warm-up starts with the input."""
        waits = [
            max((bars_before(one.times, each.known[0]) for each in inputs), default=0)
            for one in market.prices
        ]
        return market.slots_of(np.maximum(np.add(waits, allowed), starts))

    defined_from = features.bits(pool.predicates).defined_from
    kept = [
        predicate
        for predicate, slots in zip(pool.predicates, defined_from)
        if predicate not in pool.optional
        or _is_in_time(slots, deadlines(*features.inputs_of(predicate)), market)
    ]
    if not kept:
        raise InputError(f"{market.name} has too few bars to search: {len(market.times)}.")
    if len(kept) == len(pool.predicates):
        return pool, []
    return pool.only(kept), [
        f"{len(pool.predicates) - len(kept)} of the pool's {len(pool.predicates)} predicates are left out: "
        "they need volume, or more history than these prices have."
    ]


def informative(pool: Pool, features: Features, joins: np.ndarray, first_training_end: int) -> Pool:
    """Without the optional predicates of the calendar, ranks and inputs that are constant, or repeat another.

    Later prices have no say, so all but the calendar's are judged up to the end of the first training window.
    """
    doubtful = [
        predicate for predicate in pool.predicates if predicate in pool.optional and _fits_some(predicate)
    ]
    if not doubtful:
        return pool
    market = features.market
    slots = np.arange(len(market.times))
    in_use = (slots >= joins[:, None]) & (slots <= market.listed_until(len(slots) - 1)[:, None])
    masks = {True: pack(in_use), False: pack(in_use & (slots <= first_training_end))}
    seen = {is_calendar: {mask.tobytes(), (mask & 0).tobytes()} for is_calendar, mask in masks.items()}
    idle = set()
    for predicate in doubtful:
        is_calendar = predicate.values[0] in CALENDAR
        answers = (features.bits([predicate]).rows[0] & masks[is_calendar]).tobytes()
        if answers in seen[is_calendar]:
            idle.add(predicate)
        seen[is_calendar].add(answers)
    if len(idle) == len(pool.predicates):
        raise InputError(
            f"No predicate of search.pool ever changes on {market.name}. "
            "Ranks need several symbols and --together."
        )
    return pool.only([predicate for predicate in pool.predicates if predicate not in idle])


def sitting_out(market: Market, joins: np.ndarray) -> list[str]:
    """A note on the symbols on which the whole pool is never defined."""
    absent = [prices.symbol for prices, slot in zip(market.prices, joins) if slot == len(market.times)]
    if not absent:
        return []
    return [f"Left out {some_of(absent)}: the pool needs volume, or more history than that."]


def _fits_some(predicate: Predicate) -> bool:
    """Whether it is there for only some sessions, numbers of symbols or kinds of input."""
    return any(part in CALENDAR or isinstance(part, Rank | OnInput) for part in predicate.parts)


def _is_in_time(defined_from: np.ndarray, deadlines: np.ndarray, market: Market) -> bool:
    """For at least half of the symbols that have a deadline."""
    return bool(2 * (defined_from > deadlines).sum() <= (deadlines < len(market.times)).sum())


def _longest_warm_up(market: Market, validation: Validation) -> float:
    """It follows the training length where that is given, so that later bars have no say in the pool."""
    if isinstance(validation.train, str):
        bars = 1.5 * years_in(validation.train) * market.bars_per_year
    elif validation.train:
        bars = 1.5 * validation.train
    elif isinstance(validation.split, str):
        bars = 2 * WARM_UP_SHARE * bars_before(market.times, validation.split)
    else:
        bars = WARM_UP_SHARE * len(market.times)
    return min(bars, LONGEST_WARM_UP)
