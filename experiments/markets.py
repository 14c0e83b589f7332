"""Made-up daily markets: pure noise, and noise with a planted rule.

Noise has Student-t shocks, GARCH volatility, a drift, opening gaps and volume that rises with volatility.
A planted rule tilts each bar's move from open to close: up if the rule was long at the close before, and
down if not.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from families import CLOSE, HARD_FAMILIES, USUAL_FAMILIES
from unseen_families import UNSEEN_FAMILIES

BARS = 16 * 252
WARM_UP = 160
FEE = 0.0005
FAMILIES = USUAL_FAMILIES + HARD_FAMILIES + UNSEEN_FAMILIES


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
    rng = np.random.default_rng([1 + FAMILIES.index(family), seed])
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
