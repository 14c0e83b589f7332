"""Whether a lead over buy-and-hold rests on fills that the prices can't vouch for.

A bid-ask bounce, a lagging index or a stale quote puts an error in the open, and a rule can learn to foresee
it. Later prices are free of that error. A true edge of one bar is gone by then too, so only the orders whose
open is in doubt are made to wait, and to pay the spread that a bounce implies.
"""

from collections import Counter

import numpy as np
import pandas as pd

from gp_strategies.market.prices import Prices
from gp_strategies.records import Record
from gp_strategies.trading.account import Ledger, trade
from gp_strategies.trading.ratios import ROUNDING

CLEAR = 3.0  # standard errors
STRONG = 0.18  # a correlation between one move and the next that no liquid market leaves standing
FADED = 0.1  # a correlation too weak to keep an order waiting, or to measure a spread by
LONGEST_WAIT = 63
BOUNCING = "prices swing back and forth, as between a bid and an ask"
LAGGING = "prices catch up late, as a lagging index or an average does"


class Doubt(Record):
    """The out-of-sample account again, with each doubtful fill made later, and paying any spread."""

    reason: str  # the one that covers the most fills
    fills_pct: float  # the share of all fills that are in doubt, for any reason
    sharpe: float


class Moves:
    """The changes of a stock's log close, leaving out the bars on which it stood still."""

    def __init__(self, prices: Prices) -> None:
        changes = np.diff(np.log(prices.bars["Close"].to_numpy()))
        self._bars = np.flatnonzero(np.abs(changes) >= ROUNDING) + 1
        self._sizes = changes[self._bars - 1]
        self._end = len(prices)
        # Of ranks, so that the swings of one wild week can't decide it. Rounding keeps equal moves tied.
        ranks = pd.Series(self._sizes.round(9)).rank().to_numpy() - (len(self._bars) + 1) / 2
        self.correlation = float(ranks[1:] @ ranks[:-1] / max(ranks @ ranks, 1))  # of each with the next

    @property
    def half_spread(self) -> float:
        """Roll's estimate, where there is a bounce to estimate it from."""
        return float(self._sizes.std() * np.sqrt(-self.correlation)) if self.correlation < -FADED else 0.0

    def after_fading(self, bars: np.ndarray) -> np.ndarray:
        """For each bar, the one at whose open an error in its own has faded, or one past the last."""
        wait = 1
        while wait < LONGEST_WAIT and abs(self.correlation) ** wait > FADED:
            wait += 1
        return np.append(self._bars, self._end).take(self._bars.searchsorted(bars) + wait, mode="clip")


def doubt_fills(traded: Ledger) -> Doubt | None:
    """None if the prices vouch for every fill."""
    market, orders, reasons = traded.market, traded.orders, Counter[str]()
    weights, doubted, spreads = np.full_like(orders.weights, np.nan), 0, 0.0
    for symbol in np.unique(traded.fills["symbol"]):
        first, last = market.bars(symbol, orders.first, orders.last)
        prices, slots = market.prices[symbol].between(first, last), market.slots[symbol][first : last + 1]
        fills, moves = traded.fills[traded.fills["symbol"] == symbol], Moves(prices)
        bars = slots.searchsorted(fills["slot"])
        symptoms = {reason: shown[bars] for reason, shown in _symptoms(prices, moves).items()}
        reasons.update({reason: int(shown.sum()) for reason, shown in symptoms.items()})
        doubtful = np.any(list(symptoms.values()), axis=0)
        doubted, spreads = doubted + int(doubtful.sum()), spreads + moves.half_spread * doubtful.sum()
        # No order overtakes an earlier one.
        bars = np.maximum.accumulate(np.where(doubtful, moves.after_fading(bars), bars))
        in_time = bars < len(slots)
        weights[slots[bars[in_time]] - 1 - orders.first, symbol] = fills["weight"][in_time]
    if not doubted:
        return None
    # An account has one fee, so all its fills share the spreads that the doubtful ones pay.
    trading = traded.trading.model_copy(update={"fee": traded.trading.fee + spreads / len(traded.fills)})
    return Doubt(
        reason=reasons.most_common(1)[0][0],
        fills_pct=100 * doubted / len(traded.fills),
        sharpe=trade(market, orders._replace(weights=weights), trading).sharpe,
    )


def _symptoms(prices: Prices, moves: Moves) -> dict[str, np.ndarray]:
    """For each reason to doubt an open, the bars that show it. The plainest come first, and win ties."""
    opens, highs, lows, closes = np.log(prices.bars[["Open", "High", "Low", "Close"]].to_numpy().T)
    volume = prices.bars["Volume"].to_numpy()
    gaps, bodies = opens - np.append(np.nan, closes[:-1]), closes - opens
    middles = (highs + lows) / 2
    of_bars = {
        "the bars have a single price": highs - lows < ROUNDING,
        "the opens only repeat the close before": np.abs(gaps) < ROUNDING,
        "the bars have no volume": (volume == 0) & volume.any(),
        "the opens are their bars' highs or lows": np.minimum(highs - opens, opens - lows) < ROUNDING,
    }
    around_gaps = _t_statistic(gaps[1:], bodies[:-1] + bodies[1:])
    # A true move, whatever its drift, strays as far above its two ends as below them.
    lopsided = _t_statistic((closes - middles)[:-1], (middles - (opens + closes) / 2)[1:])
    patterned = abs(moves.correlation) > STRONG or max(abs(around_gaps), abs(lopsided)) > CLEAR
    return of_bars | {LAGGING if moves.correlation > 0 else BOUNCING: np.full(len(prices), patterned)}


def _t_statistic(first: np.ndarray, second: np.ndarray) -> float:
    """Of their covariance, allowing for volatility that changes."""
    products = (first - first.mean()) * (second - second.mean())
    return float(products.sum() / max(np.sqrt(products @ products), ROUNDING))
