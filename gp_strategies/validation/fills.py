"""Whether a lead over buy-and-hold rests on fills that the prices can't vouch for.

A bid-ask bounce, a lagging index or a stale quote puts an error in the open, and a rule can learn to foresee
it. Later prices are free of that error. A true edge of one bar is gone by then too, so only the orders whose
open is in doubt are made to wait, and to pay the spread that a bounce implies.

An error that lasts for days, such as a run of misquotes or an unadjusted payout, outlives the wait. It comes
and goes in the opening gaps, so where those undo one another the account gains nothing by timing them.
Nor does it by timing a run of locked bars: a few of those can make a result, and luck would keep half of it.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.market.prices import Prices
from gp_strategies.records import Record
from gp_strategies.trading.account import trade
from gp_strategies.trading.exits import DELISTED, RUIN, RULE
from gp_strategies.trading.following import EXIT
from gp_strategies.trading.ledger import Ledger
from gp_strategies.trading.ratios import ROUNDING, dot
from gp_strategies.validation.symptoms import AT_AN_END, REVERSING, symptoms_of

LINGERING = 2.0  # standard errors: enough to keep an order waiting once it is in doubt
FADED = 0.1  # a correlation too weak to keep an order waiting, or to measure a spread by
SLOW = 7  # bars. A correlation that lasts longer is taken for a trend, and not for a lag
LASTING = 0.08  # a mean correlation over the lags below that, which no liquid market leaves standing
MAX_BARS_WAITED = 63
LOCKED = "prices jump into and out of runs of single-price bars, as when locked at a limit"


class Doubt(Record):
    """The out-of-sample account again, with each doubtful fill made later, less what errors may have paid."""

    reason: str  # the one that covers the most fills, or LOCKED if timing locks paid more than all else
    fills_pct: float  # the share of all fills that are in doubt, for any reason
    sharpe: float


class Moves:
    """The changes of a symbol's log close, leaving out the bars on which it stood still."""

    def __init__(self, prices: Prices) -> None:
        changes = np.diff(np.log(prices.bars["Close"].to_numpy()))
        self._bars = np.flatnonzero(np.abs(changes) >= ROUNDING) + 1
        self._sizes = changes[self._bars - 1]
        self._end = len(prices)
        self._ranged = np.flatnonzero(np.log(prices.bars["High"] / prices.bars["Low"]) >= ROUNDING)
        # Of ranks, so that the swings of one wild week can't decide it. Rounding keeps equal moves tied.
        self._ranks = pd.Series(self._sizes.round(9)).rank().to_numpy() - (len(self._bars) + 1) / 2
        self.correlation = self._correlation_at(1)
        # A slow lag spreads its correlation so thinly that no single bar's is strong.
        self.lags_slowly = bool(np.mean([self._correlation_at(lag) for lag in range(1, SLOW)]) > LASTING)

    def _correlation_at(self, lag: int) -> float:
        return float(dot(self._ranks[lag:], self._ranks[:-lag]) / max(dot(self._ranks, self._ranks), 1))

    def _lingers(self, lag: int) -> bool:
        """Whether a move foretells the one `lag` later, as a slow index's does after the power has faded."""
        measured = np.sign(self.correlation) * self._correlation_at(lag) * np.sqrt(len(self._ranks))
        return bool(abs(self.correlation) ** lag > FADED or (lag < SLOW and measured > LINGERING))

    @property
    def half_spread(self) -> float:
        """Roll's estimate, where there is a bounce to estimate it from."""
        return float(self._sizes.std() * np.sqrt(-self.correlation)) if self.correlation < -FADED else 0.0

    def after_fading(self, bars: np.ndarray) -> np.ndarray:
        """For each bar, the one at whose open an error in its own has faded, or one past the last."""
        wait = SLOW if self.lags_slowly else 1
        while wait < MAX_BARS_WAITED and self._lingers(wait):
            wait += 1
        faded = np.append(self._bars, self._end).take(self._bars.searchsorted(bars) + wait, mode="clip")
        return self._unlocked(faded)

    @property
    def locked_gaps(self) -> np.ndarray:
        """For each bar but the first, whether its opening gap leads into a lock or out of one."""
        locked = np.zeros(self._end, bool)
        locked[self._bars] = self._unlocked(self._bars) > self._bars
        return locked[1:] | locked[:-1]

    def _unlocked(self, bars: np.ndarray) -> np.ndarray:
        """A run of single prices may be locked at a limit. One that goes on and on is a file of closes."""
        ranged = np.append(self._ranged, np.iinfo(int).max)[self._ranged.searchsorted(bars)]
        return np.where(ranged - bars <= MAX_BARS_WAITED, ranged, bars)


def doubt_fills(traded: Ledger) -> Doubt | None:
    """None if the prices vouch for every fill, and timing locks paid nothing."""
    market, orders, reasons = traded.market, traded.orders, Counter[str]()
    weights, doubted, spreads = np.full((len(traded.closes), len(market.prices)), np.nan), 0, 0.0
    # Delistings and ruin are nobody's orders, and can't wait. A delisting ends even a position that was kept
    # late.
    examined = traded.fills[~np.isin(traded.fills["reason"], (DELISTED, RUIN))]
    locks, untimed, exits = {}, {}, orders.exits[orders.exits["reason"] == DELISTED].tolist()
    for symbol in np.unique(examined["symbol"]):
        first, last = market.bars(symbol, orders.first, orders.last)
        prices, slots = market.prices[symbol].between(first, last), market.slots[symbol][first : last + 1]
        fills, moves = examined[examined["symbol"] == symbol], Moves(prices)
        bars = slots.searchsorted(fills["slot"])
        everywhere = symptoms_of(prices, moves.correlation, moves.lags_slowly)
        symptoms = {reason: shown[bars] for reason, shown in everywhere.items()}
        # An open at one end of its bar says nothing against a stop or target that filled later in it.
        symptoms[AT_AN_END] &= fills["price"] == market.quotes.opens[fills["slot"], symbol]
        reasons.update({reason: int(shown.sum()) for reason, shown in symptoms.items()})
        if (gaps := moves.locked_gaps).any():
            locks[symbol] = gaps
        if (gaps := gaps | symptoms[REVERSING].any()).any():
            untimed[symbol] = gaps
        doubtful = np.any(list(symptoms.values()), axis=0)
        doubted, spreads = doubted + int(doubtful.sum()), spreads + moves.half_spread * doubtful.sum()
        # No order overtakes an earlier one.
        later = np.maximum.accumulate(np.where(doubtful, moves.after_fading(bars), bars))
        # An exit that has to wait becomes an order at an open.
        stands = (later == bars) & (fills["reason"] != RULE)
        exits += [
            (
                one["slot"],
                one["price"] != market.quotes.opens[one["slot"], symbol] or is_new,
                symbol,
                -np.sign(one["shares"]),
                one["reason"],
                one["price"],
            )
            for one, is_new in zip(fills[stands], np.diff(bars, prepend=-1)[stands] == 0)
        ]
        ordered = ~stands & (later < len(slots))
        weights[slots[later[ordered]] - 1 - orders.first, symbol] = fills["weight"][ordered]
    if not doubted:
        sharpe = _without_timing_gaps(traded, locks).sharpe
        return Doubt(reason=LOCKED, fills_pct=0, sharpe=sharpe) if sharpe < traded.sharpe else None
    # An account has one fee, so all its fills share the spreads that the doubtful ones pay.
    trading = traded.trading.model_copy(update={"fee": traded.trading.fee + spreads / len(examined)})
    closes = np.arange(orders.first, orders.last + 1)
    cautious = trade(
        market,
        orders._replace(deciding=closes, weights=weights, exits=np.sort(np.array(exits, EXIT))),
        trading,
    )
    sharpe = _without_timing_gaps(cautious, untimed).sharpe
    by_locks = cautious.sharpe - _without_timing_gaps(cautious, locks).sharpe
    by_the_rest = traded.sharpe - sharpe - by_locks
    return Doubt(
        reason=LOCKED if by_locks > max(by_the_rest, 0) else reasons.most_common(1)[0][0],
        fills_pct=100 * doubted / len(examined),
        sharpe=sharpe,
    )


def _without_timing_gaps(traded: Ledger, gaps: dict[int, np.ndarray]) -> Ledger:
    """As if the account had met these opening gaps of each symbol with its average position in it."""
    market, first, growth = traded.market, traded.orders.first, 1 + traded.returns
    for symbol, chosen in gaps.items():
        start, end = market.bars(symbol, first, traded.orders.last)
        bars, slots = market.prices[symbol].bars.iloc[start : end + 1], market.slots[symbol][start : end + 1]
        opens, closes = bars["Open"].to_numpy()[1:], bars["Close"].to_numpy()[:-1]
        fills, nights = traded.fills[traded.fills["symbol"] == symbol], slots[1:] - 1 - first
        shares = np.append(0, fills["held"])[fills["slot"].searchsorted(slots[1:])]
        weights = shares * closes / np.where(traded.equity[nights] > 0, traded.equity[nights], np.inf)
        growth[nights] -= (weights - weights.mean()) * (opens / closes - 1) * chosen
    adjusted = traded.closes.copy()
    adjusted["equity"][1:] = traded.equity[0] * growth.cumprod()
    return replace(traded, closes=adjusted) if gaps else traded
