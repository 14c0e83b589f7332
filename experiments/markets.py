"""Made-up daily markets: pure noise, and noise with a planted rule.

Noise has Student-t shocks, GARCH volatility, a drift, opening gaps and volume that rises with volatility.
A planted rule tilts each bar's move from open to close: up if the rule was long at the close before, and
down if not. The rules are written here in plain NumPy, with periods and thresholds drawn for each market,
so they owe nothing to the search's own indicators or grids.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

BARS = 16 * 252
WARM_UP = 160
FEE = 0.0005
OPEN, HIGH, LOW, CLOSE, VOLUME = range(5)


def strength(bars, n):
    """An RSI-like share of upward movement, from 0 to 1."""
    moves = np.diff(bars[-4 * n - 1 :, CLOSE]) * (1 - 1 / n) ** np.arange(4 * n)[::-1]
    return moves.clip(0).sum() / np.abs(moves).sum()


def change(bars, n):
    return bars[-1, CLOSE] / bars[-1 - n, CLOSE] - 1


def average(bars, n, column=CLOSE):
    return bars[-n:, column].sum() / n


def deviation(bars, n):
    moves = bars[-n:, CLOSE] / bars[-n - 1 : -1, CLOSE] - 1
    return np.sqrt(moves @ moves / n)


def place(bars, n):
    """Where the close lies in the last n bars' range, from 0 to 1."""
    low = bars[-n:, LOW].min()
    return (bars[-1, CLOSE] - low) / (bars[-n:, HIGH].max() - low)


# A family draws one rule. A rule takes the bars so far and whether it is long, and says whether to be long.
def mean_reversion(rng):
    n, limit = rng.integers(2, 6), rng.uniform(0.3, 0.45)
    return lambda bars, long: strength(bars, n) < limit


def trend(rng):
    n = rng.integers(15, 70)
    return lambda bars, long: bars[-1, CLOSE] > average(bars, n)


def dip_in_uptrend(rng):
    slow, fast = rng.integers(40, 120), rng.integers(2, 6)
    return lambda bars, long: bars[-1, CLOSE] > average(bars, slow) and change(bars, fast) < 0


def swing_with_memory(rng):
    n, margin = rng.integers(4, 9), rng.uniform(0.25, 0.35)
    return lambda bars, long: strength(bars, n) < (1 - margin if long else margin)


def calm_and_rising(rng):
    fast, slow, n = rng.integers(7, 15), rng.integers(50, 100), rng.integers(5, 25)
    return lambda bars, long: deviation(bars, fast) < deviation(bars, slow) and change(bars, n) > 0


def breakout_with_memory(rng):
    up, down = rng.integers(12, 30), rng.integers(6, 15)
    return lambda bars, long: (
        bars[-1, CLOSE] > bars[-down:, CLOSE].min() if long else bars[-1, CLOSE] >= bars[-up:, CLOSE].max()
    )


def heavy_selling(rng):
    n, times = rng.integers(10, 40), rng.uniform(0.85, 1.05)
    return lambda bars, long: change(bars, 1) < 0 and bars[-1, VOLUME] > times * average(bars, n, VOLUME)


def weak_close(rng):
    n, limit = rng.integers(1, 3), rng.uniform(0.25, 0.45)
    return lambda bars, long: place(bars, n) < limit


def crossing_averages(rng):
    fast, slow = rng.integers(4, 13), rng.integers(22, 60)
    return lambda bars, long: average(bars, fast) > average(bars, slow)


def either_extreme(rng):
    n, slow, rise = rng.integers(5, 12), rng.integers(15, 35), rng.uniform(0.04, 0.06)
    return lambda bars, long: place(bars, n) < 0.2 or change(bars, slow) > rise


def rise_on_quiet_volume(rng):
    n, usual = rng.integers(3, 15), rng.integers(20, 60)
    return lambda bars, long: change(bars, n) > 0 and average(bars, 3, VOLUME) < average(bars, usual, VOLUME)


def trend_with_margin(rng):
    n, margin = rng.integers(10, 50), rng.uniform(0.01, 0.025)
    return lambda bars, long: bars[-1, CLOSE] > average(bars, n) * (1 - margin if long else 1 + margin)


def stormy_or_oversold(rng):
    fast, slow, n = rng.integers(5, 12), rng.integers(40, 100), rng.integers(3, 9)
    return lambda bars, long: deviation(bars, fast) > 1.2 * deviation(bars, slow) or strength(bars, n) < 0.3


def sharp_fall(rng):
    n, times = rng.integers(2, 12), rng.uniform(0.3, 0.8)
    return lambda bars, long: change(bars, n) < -times * deviation(bars, 60) * np.sqrt(n)


def oversold_until_a_rise(rng):
    n, rise = rng.integers(3, 8), rng.integers(3, 10)
    return lambda bars, long: change(bars, rise) < 0.02 if long else strength(bars, n) < 0.25


def three_conditions(rng):
    slow, n, usual = rng.integers(60, 150), rng.integers(3, 8), rng.integers(20, 50)
    return lambda bars, long: (
        bars[-1, CLOSE] > 0.97 * average(bars, slow)
        and strength(bars, n) < 0.6
        and bars[-1, VOLUME] < 1.2 * average(bars, usual, VOLUME)
    )


TUNING_FAMILIES = (mean_reversion, trend, dip_in_uptrend, swing_with_memory, calm_and_rising)
OTHER_FAMILIES = (breakout_with_memory, heavy_selling, weak_close, crossing_averages, either_extreme)
# Most of these ask for what the pool has only roughly, or for more than two predicates can say.
HARD_FAMILIES = (
    rise_on_quiet_volume,
    trend_with_margin,
    stormy_or_oversold,
    sharp_fall,
    oversold_until_a_rise,
    three_conditions,
)


@dataclass(frozen=True)
class Planted:
    bars: pd.DataFrame
    long: pd.Series  # the planted rule's position after each close

    def sharpe(self, start=None):
        return sharpe_of(self.bars.loc[start:], self.long.loc[start:])


def sharpe_of(bars, long):
    """Of following `long` with next-open fills and the default fee."""
    by_day = long.shift(fill_value=False)
    by_night = by_day.shift(fill_value=False)
    growth = (
        (bars.Open / bars.Close.shift()).where(by_night, 1)
        * (bars.Close / bars.Open).where(by_day, 1)
        * (1 - FEE * (by_day != by_night))
    ).iloc[1:]
    return (growth.mean() - 1) / growth.std() * np.sqrt(252) if growth.std() > 0 else 0.0


def noise_market(seed, count=BARS, freq="B", daily_volatility=None):
    shapes, _ = _noise(np.random.default_rng([0, seed]), count, daily_volatility)
    shapes[:, :4] *= 100 * np.append(1, shapes[:-1, CLOSE].cumprod())[:, None]
    return _frame(shapes, freq)


def planted_market(family, seed, count=BARS):
    """The tilt is adjusted until the rule's Sharpe ratio, after fees, is between 1.5 and 2."""
    rng = np.random.default_rng([1 + (TUNING_FAMILIES + OTHER_FAMILIES + HARD_FAMILIES).index(family), seed])
    (shapes, volatility), rule = _noise(rng, count), family(rng)
    target, tilt, exposure = rng.uniform(1.55, 1.95), 0.15, 0.45
    for attempt in range(40):
        # Tilting flat bars down in proportion keeps the market's own drift about where it was.
        market = _plant(shapes, rule, tilt * volatility, -tilt * volatility * exposure / (1 - exposure))
        sharpe = market.sharpe()
        if abs(sharpe - target) < 0.05 or (attempt > 5 and 1.5 <= sharpe <= 2):
            return market
        exposure = (exposure + market.long.mean().clip(0.1, 0.7)) / 2
        tilt += 0.06 * (target - sharpe)
    raise RuntimeError(f"No tilt gives {family.__name__} with seed {seed} a Sharpe ratio of 1.5 to 2.")


def _noise(rng, count, daily_volatility=None):
    """Each bar's prices as multiples of the close before, with its volume; and its volatility."""
    usual = daily_volatility or rng.uniform(0.009, 0.018)
    gaps, bodies = rng.standard_t(5, (2, count)) * np.sqrt(3 / 5) * np.sqrt([[0.15], [0.85]])
    variance, variances = 1.0, np.empty(count)
    for bar, shock in enumerate((gaps + bodies).tolist()):
        variances[bar] = variance
        variance = 0.02 + variance * (0.9 + 0.08 * shock * shock)
    volatility = usual * np.sqrt(variances)
    opens = np.exp(gaps * volatility)
    closes = opens * np.exp(bodies * volatility + rng.uniform(0, 2.5) * usual**2)
    above, below = np.exp(np.abs(rng.normal(0, 0.45, (2, count))) * volatility)
    volume = np.round(1e6 * variances**0.4 * np.exp(0.15 * np.abs(bodies) + rng.normal(0, 0.25, count)))
    highs, lows = np.maximum(opens, closes) * above, np.minimum(opens, closes) / below
    return np.column_stack([opens, highs, lows, closes, volume]), volatility


def _plant(shapes, rule, long_tilts, flat_tilts):
    bars, positions = np.empty_like(shapes), np.zeros(len(shapes), bool)
    previous, long = 100.0, False
    for bar, (opening, high, low, close, volume) in enumerate(shapes.tolist()):
        above, below = high / max(opening, close), low / min(opening, close)
        close *= 1 if bar <= WARM_UP else np.exp(long_tilts[bar] if long else flat_tilts[bar])
        opening, previous = opening * previous, close * previous
        bars[bar] = opening, max(opening, previous) * above, min(opening, previous) * below, previous, volume
        positions[bar] = long = bar >= WARM_UP and bool(rule(bars[: bar + 1], long))
    frame = _frame(bars, "B")
    return Planted(frame, pd.Series(positions, frame.index))


def _frame(bars, freq):
    times = pd.date_range("2005-01-03", periods=len(bars), freq=freq, name="Date")
    return pd.DataFrame(bars, times, ["Open", "High", "Low", "Close", "Volume"])
