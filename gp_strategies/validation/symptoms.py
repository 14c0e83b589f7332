"""The signs in a symbol's bars that an open may be off the true price."""

import numpy as np

from gp_strategies.market.prices import Prices
from gp_strategies.trading.ratios import ROUNDING, dot

CLEAR = 3.0  # standard errors
STRONG = 0.18  # a correlation between one move and the next that no liquid market leaves standing
SPANS = (5, 21, 63)  # in bars, over which gaps may undo one another
UNDONE = 0.5  # the variance of a span's summed gaps, as a share of what independent ones would give
REVERSING = "opening gaps are undone by later ones, as with misquotes, unadjusted payouts or muddled dates"
AT_AN_END = "the opens are their bars' highs or lows"
BOUNCING = "prices swing back and forth, as between a bid and an ask"
LAGGING = "prices catch up late, as a lagging index or an average does"


def symptoms_of(prices: Prices, correlation: float, lags_slowly: bool) -> dict[str, np.ndarray]:
    """For each reason to doubt an open, the bars that show it. The plainest come first, and win ties.

    `correlation` is that of each move of the close with the next.
    """
    opens, highs, lows, closes = np.log(prices.bars[["Open", "High", "Low", "Close"]].to_numpy().T)
    volume = prices.bars["Volume"].to_numpy()
    gaps, bodies = opens - np.append(np.nan, closes[:-1]), closes - opens
    middles = (highs + lows) / 2
    of_bars = {
        "the bars have a single price": highs - lows < ROUNDING,
        "the opens only repeat the close before": np.abs(gaps) < ROUNDING,
        "the bars have no volume": (volume == 0) & volume.any(),
        AT_AN_END: np.minimum(highs - opens, opens - lows) < ROUNDING,
    }
    around_gaps = _t_statistic(gaps[1:], bodies[:-1] + bodies[1:])
    # A true move, whatever its drift, strays as far above its two ends as below them.
    lopsided = _t_statistic((closes - middles)[:-1], (middles - (opens + closes) / 2)[1:])
    patterned = abs(correlation) > STRONG or lags_slowly or max(abs(around_gaps), abs(lopsided)) > CLEAR
    pattern = LAGGING if correlation > 0 or lags_slowly else BOUNCING
    of_period = {REVERSING: _reverse(gaps[1:]), pattern: patterned}
    return of_bars | {reason: np.full(len(prices), shown) for reason, shown in of_period.items()}


def _reverse(gaps: np.ndarray) -> bool:
    """By the variance ratio of the gaps alone, since true mean reversion lowers that of whole moves."""
    if len(gaps) < 2 or gaps.std() < ROUNDING:
        return False
    for span in SPANS:
        # The spans overhang both ends, or one large gap near an end would seem to be undone.
        sums = np.convolve(gaps - gaps.mean(), np.ones(span))
        ratio = dot(sums, sums) / (span * len(gaps) * gaps.var())
        error = np.sqrt(4 * span / (3 * len(gaps)))  # of its logarithm, if the gaps are independent
        if ratio < min(UNDONE, np.exp(-CLEAR * error)):
            return True
    return False


def _t_statistic(first: np.ndarray, second: np.ndarray) -> float:
    """Of their covariance, allowing for volatility that changes."""
    products = (first - first.mean()) * (second - second.mean())
    return float(products.sum() / max(np.sqrt(dot(products, products)), ROUNDING))
