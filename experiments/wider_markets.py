"""Made-up markets for shorts, exits, columns, inputs and the clock: noise, and noise with a planted rule.

The noise is like that of markets.py, but each bar's high and low come from a Brownian path between its open
and close. Wicks that are drawn on their own come back for certain, and a target would find an edge in them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from families import CLOSE, average, change, strength
from markets import BARS, FEE, WARM_UP

STEPS_IN_A_BAR = 8


@dataclass(frozen=True)
class Noise:
    """An array for each. Moves are in logs."""

    times: pd.DatetimeIndex
    gaps: np.ndarray
    bodies: np.ndarray
    volatility: np.ndarray  # as known before the bar
    roughness: np.ndarray  # the volatility of the path from open to close
    volume: np.ndarray
    sentiment: np.ndarray  # a persistent column
    other: np.ndarray  # the closes of a market that moves with this one
    fear: np.ndarray  # like the VIX, it follows volatility, jumps when prices fall and fades slowly


@dataclass(frozen=True)
class Market:
    bars: pd.DataFrame  # with the column Sentiment
    inputs: pd.DataFrame  # OTHER and VIX
    side: pd.Series  # the planted rule's after each close

    def returns(self):
        """Of the planted rule, with next-open fills and the default fee."""
        bars, by_day = self.bars, self.side.shift(fill_value=0)
        by_night = by_day.shift(fill_value=0)
        growth = (
            (1 + by_night * (bars.Open / bars.Close.shift() - 1))
            * (1 + by_day * (bars.Close / bars.Open - 1))
            * (1 - FEE * (by_day - by_night).abs())
        )
        return growth.iloc[1:] - 1

    def sharpe(self, start=None, bars_per_year=252):
        returns = self.returns().loc[start:]
        return returns.mean() / returns.std() * np.sqrt(bars_per_year)


# A family draws one rule. A rule takes the bars so far and how long its trade has lasted, and gives a side.
def two_sided_trend(rng, noise):
    n = rng.integers(15, 70)
    return lambda bars, age: 1 if bars[-1, CLOSE] > average(bars, n) else -1


def short_only(rng, noise):
    n, limit = rng.integers(2, 8), rng.uniform(0.55, 0.7)
    return lambda bars, age: -1 if strength(bars, n) > limit else 0


def timed_rebound(rng, noise):
    """A sharp fall is followed by some bars of gains, whatever the prices do meanwhile."""
    fall, length = rng.uniform(1.1, 1.6) * np.median(noise.volatility), rng.integers(3, 11)
    return lambda bars, age: int(age < length if age else change(bars, 1) < -fall)


def in_a_column(rng, noise):
    limit = rng.uniform(-0.3, 0.7)
    return lambda bars, age: int(noise.sentiment[len(bars) - 1] > limit)


def in_another_market(rng, noise):
    """The other market's close is known a bar late."""
    closes = pd.Series(noise.other)
    is_rising = (closes > closes.rolling(rng.integers(4, 60)).mean()).shift(fill_value=False).to_numpy()
    return lambda bars, age: int(is_rising[len(bars) - 1])


def in_the_hour(rng, noise):
    """A stretch of 2 to 8 hours, which may run past midnight."""
    is_open = (noise.times.hour - rng.integers(24)) % 24 < rng.integers(2, 9)
    return lambda bars, age: int(is_open[len(bars) - 1])


FAMILIES = (two_sided_trend, short_only, timed_rebound, in_a_column, in_another_market, in_the_hour)


def noise_market(seed, count=BARS, hourly=False):
    rng = np.random.default_rng([100, seed])
    noise = _noise(rng, count, hourly)
    return _market(rng, noise, noise.bodies, np.zeros(count))


def planted_market(family, seed, count=BARS):
    """The tilt is adjusted until the rule's Sharpe ratio over 252 bars, after fees, is between 1.5 and 2."""
    rng = np.random.default_rng([101 + FAMILIES.index(family), seed])
    noise = _noise(rng, count, hourly=family is in_the_hour)
    rule, target, tilt, mean_side = family(rng, noise), rng.uniform(1.55, 1.95), 0.2, 0.0
    for attempt in range(40):
        market = _market(rng, noise, *_plant(noise, rule, tilt, mean_side))
        sharpe = market.sharpe()
        if attempt and (abs(sharpe - target) < 0.05 or (attempt > 5 and 1.5 <= sharpe <= 2)):
            return market
        mean_side = market.side.mean() if not attempt else (mean_side + market.side.mean()) / 2
        tilt += 0.05 * (target - sharpe) * market.side.abs().mean() ** 0.5 / market.side.var()
    raise RuntimeError(f"No tilt gives {family.__name__} with seed {seed} a Sharpe ratio of 1.5 to 2.")


def _noise(rng, count, hourly):
    times = pd.date_range("2005-01-03", periods=count, freq="h" if hourly else "B", name="Date")
    usual = rng.uniform(0.009, 0.018) / (3 if hourly else 1)
    # A normal shock whose variance is drawn like this is Student's t with five degrees of freedom.
    widths = np.sqrt(3 / rng.chisquare(5, (2, count)) * [[0.15], [0.85]])
    gaps, bodies = rng.normal(0, widths)
    shocks, variances = gaps + bodies, np.ones(count + 1)
    for bar, shock in enumerate(shocks.tolist()):
        variances[bar + 1] = 0.02 + variances[bar] * (0.9 + 0.08 * shock * shock)
    busy = 1 + 0.4 * np.sin(times.hour.to_numpy() * np.pi / 12)
    volatility = usual * np.sqrt(variances[:-1]) * busy
    own = rng.normal(size=(3, count))
    return Noise(
        times,
        gaps * volatility,
        bodies * volatility + rng.uniform(0, 2.5) * usual**2,
        volatility,
        widths[1] * volatility,
        np.round(1e6 * variances[:-1] ** 0.4 * np.exp(0.15 * np.abs(bodies) + rng.normal(0, 0.25, count))),
        _persistent(own[0], rng.uniform(0.8, 0.97)),
        100 * np.exp(np.cumsum(0.012 * (0.5 * shocks + 0.87 * own[1]))),
        18 * variances[1:] ** 0.25 * np.exp(0.28 * _persistent(0.6 * own[2] - 0.8 * shocks, 0.98)),
    )


def _persistent(shocks, memory):
    """A first-order autoregression with the variance of its shocks."""
    averaged = pd.Series(np.append(0, shocks)).ewm(alpha=1 - memory, adjust=False).mean().to_numpy()[1:]
    return averaged * np.sqrt((1 + memory) / (1 - memory))


def _plant(noise, rule, tilt, mean_side):
    """Each bar's body and the side after it. Tilting by the side less its mean keeps the market's drift."""
    bars, bodies, sides = np.zeros((len(noise.times), 5)), noise.bodies.copy(), np.zeros(len(noise.times))
    close, side, age = 100.0, 0, 0
    for bar, (gap, volatility) in enumerate(zip(noise.gaps.tolist(), noise.volatility.tolist())):
        if bar > WARM_UP:
            bodies[bar] += tilt * volatility * (side - mean_side)
        bars[bar, CLOSE] = close = close * np.exp(gap + bodies[bar])
        age = age + 1 if side else 0
        sides[bar] = side = rule(bars[: bar + 1], age) if bar >= WARM_UP else 0
    return bodies, sides


def _market(rng, noise, bodies, sides):
    closes = 100 * np.exp(np.cumsum(noise.gaps + bodies))
    opens = closes / np.exp(bodies)
    highs, lows = opens * np.exp(_extremes(rng, bodies, noise.roughness))
    bars = {"Open": opens, "High": highs, "Low": lows, "Close": closes, "Volume": noise.volume}
    return Market(
        pd.DataFrame(bars | {"Sentiment": noise.sentiment}, noise.times),
        pd.DataFrame({"OTHER": noise.other, "VIX": noise.fear}, noise.times),
        pd.Series(sides, noise.times),
    )


def _extremes(rng, bodies, roughness):
    """The top and bottom of a Brownian bridge over each body.

    Each step's own are drawn from their exact law. The steps' ends alone would let a stop fill at a price
    that the path had jumped over.
    """
    deviation = roughness / np.sqrt(STEPS_IN_A_BAR)
    steps = rng.normal(0, deviation, (STEPS_IN_A_BAR, len(bodies)))
    steps += bodies / STEPS_IN_A_BAR - steps.mean(0)
    middles = steps.cumsum(0) - steps / 2
    above, below = np.sqrt(steps**2 + 2 * deviation**2 * rng.exponential(size=(2, *steps.shape))) / 2
    return (middles + above).max(0), (middles - below).min(0)
