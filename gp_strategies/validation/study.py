"""Everything about a walk-forward that is settled before any search: the bars, the pool and the windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gp_strategies.config import Data, Search, Settings, Validation
from gp_strategies.errors import InputError
from gp_strategies.market.panel import Panel
from gp_strategies.market.prices import Prices, bars_before
from gp_strategies.market.splits import GapError, check_gaps, large_gaps, merged
from gp_strategies.rules.bits import Bits, Readings
from gp_strategies.rules.pool import Pool, read_pool
from gp_strategies.rules.systems import System
from gp_strategies.search.operators import CROSSOVERS, MUTATIONS
from gp_strategies.search.toolbox import make_system
from gp_strategies.trading.fitness import FITNESSES
from gp_strategies.trading.replay import never_defined
from gp_strategies.validation.windows import Plan, lay_windows, thin_windows, years_in

# A test of the broad pool is left out if its warm-up would cost more than this share of the bars.
WARM_UP_SHARE = 0.15
LONGEST_WARM_UP = 300


@dataclass(frozen=True, eq=False)
class Study:
    panel: Panel
    settings: Settings
    system: System
    bits: list[Bits]  # for each stock
    plan: Plan
    notes: list[str]
    as_given: dict[str, Prices]  # with any suspect last bar, from which a signal must abstain

    @classmethod
    def prepare(cls, stocks: Sequence[Prices], settings: Settings) -> "Study":
        panel, absent = _in_use(stocks, settings.data)
        start = settings.first_date(panel.times[-1])
        pool, bits, notes = _tabulate(panel, settings, start)
        ready = min(
            int(slots[table.ready]) for slots, table in zip(panel.slots, bits) if table.ready < len(slots)
        )
        if start and not settings.data.start and pd.Timestamp(start) > panel.times[ready]:
            notes.append(
                f"Only the latest {settings.validation.max_years} years are used, from {start}, so that an "
                "edge that died long ago can't decide the verdict. Set data.start to go further back."
            )
        plan = lay_windows(panel.times, ready, start, settings.validation)
        if settings.validation.shuffles != 0 and 2 * settings.validation.block > np.ptp(plan.out_of_sample):
            raise InputError(
                "validation.block is over half of the test period, which leaves nothing to shuffle."
            )
        notes += absent + thin_windows(panel.times, plan)
        notes += _price_notes(panel, plan, settings.data, by_symbol=len(stocks) > 1)
        return cls(
            panel,
            settings,
            make_system(pool, settings.search),
            bits,
            plan,
            notes,
            {stock.symbol: stock for stock in stocks},
        )

    @property
    def pool(self) -> Pool:
        return self.system.pool

    @property
    def joins(self) -> list[int]:
        """Each stock's first bar with the whole pool defined."""
        return [table.ready for table in self.bits]

    def on(self, panel: Panel) -> "Study":
        """The same study of other prices at the same times."""
        bits = [
            replace(
                Readings(stock, self.settings.levels.window).bits(self.pool.tests),
                defined_from=old.defined_from,
            )
            for stock, old in zip(panel.stocks, self.bits)
        ]
        return replace(self, panel=panel, bits=bits)


def check_names(search: Search) -> None:
    """Fail before any work if the settings name something that doesn't exist."""
    read_pool(search.pool)
    FITNESSES.find(search.fitness)
    for registry, names in ((CROSSOVERS, search.crossovers), (MUTATIONS, search.mutations)):
        for name in names:
            registry.find(name)


def stop_at_gaps(stocks: Sequence[Prices], settings: Settings) -> None:
    """Raises the GapError that `Study.prepare` would, at little cost where there is no large gap."""
    panel, _ = _in_use(stocks, settings.data)
    start = settings.first_date(panel.times[-1])
    if settings.data.adjust and any(
        large_gaps(stock, settings.data)[bars_before(stock.times, start) if start else 0 :].any()
        for stock in panel.stocks
    ):
        Study.prepare(stocks, settings)  # Only the windows tell whether the gap is in the dates in use.


def _price_notes(panel: Panel, plan: Plan, data: Data, by_symbol: bool) -> list[str]:
    """Every stock's notes, or one error with the large gaps of all."""
    notes, errors = [], []
    for number, stock in enumerate(panel.stocks):
        first, last = panel.bars(number, plan.folds[0][0][0], plan.latest[1])
        try:
            found = [*stock.notes, *check_gaps(stock, first, last, data)]
            notes += [f"{stock.symbol}: {note}" for note in found] if by_symbol else found
        except GapError as error:
            errors.append(error)
    if errors:
        raise merged(errors)[0]
    return notes


def _in_use(stocks: Sequence[Prices], data: Data) -> tuple[Panel, list[str]]:
    """The stocks up to `data.end`, and a note for each that has no bar inside the dates."""
    present, absent = [], []
    for stock in map(Prices.confirmed, stocks):
        try:
            present.append(stock.between(0, stock.span(data.start, data.end)[1]))
        except InputError as error:
            absent.append(str(error))
    if not present:
        raise InputError(" ".join(absent))
    return Panel(tuple(present)), absent


def _longest_warm_up(panel: Panel, validation: Validation) -> float:
    """It follows the training length where that is given, so that later bars have no say in the pool."""
    if isinstance(validation.train, str):
        bars = 1.5 * years_in(validation.train) * panel.bars_per_year
    elif validation.train:
        bars = 1.5 * validation.train
    elif isinstance(validation.split, str):
        bars = 2 * WARM_UP_SHARE * bars_before(panel.times, validation.split)
    else:
        bars = WARM_UP_SHARE * len(panel.times)
    return min(bars, LONGEST_WARM_UP)


def _tabulate(panel: Panel, settings: Settings, start: str | None) -> tuple[Pool, list[Bits], list[str]]:
    """The pool that the prices can define, each stock's bit table, and notes."""
    pool, bits = read_pool(settings.search.pool), []
    for stock in panel.stocks:
        readings = Readings(stock, settings.levels.window)
        readings.refuse_look_ahead(pool.tests)
        bits.append(readings.bits(pool.tests))
    allowed = _longest_warm_up(panel, settings.validation)
    kept = np.array([test not in pool.optional for test in pool.tests]) | np.all(
        [
            # A stock that is too young for any long warm-up joins later, and doesn't narrow the pool.
            table.defined_from <= max(allowed, bars_before(stock.times, start) if start else 0)
            for stock, table in zip(panel.stocks, bits)
        ],
        axis=0,
    )
    notes = []
    if not kept.all():
        notes.append(
            f"{np.count_nonzero(~kept)} of the pool's {len(kept)} tests are left out: "
            "they need volume, or more history than these prices have."
        )
        pool = pool.only([test for test, keep in zip(pool.tests, kept) if keep])
        bits = [Bits(table.rows[kept], table.defined_from[kept]) for table in bits]
    if not kept.any():
        raise InputError(f"{panel.symbol} has too few bars to search: {len(panel.times)}.")
    if all(table.ready >= len(stock) for stock, table in zip(panel.stocks, bits)):
        slowest = pool.tests[int(bits[0].defined_from.argmax())]
        raise InputError(
            f"{never_defined(panel.stocks[0], slowest)} Give more history, or change search.pool."
        )
    return pool, bits, notes
