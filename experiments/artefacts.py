"""Made-up markets whose true price is a random walk, but whose recorded prices hold a pattern.

A kind takes a random generator and the true log price at several moments of each bar, and gives the bars
that a vendor would record. Nobody could trade any of these patterns at a profit.
"""

import numpy as np
import pandas as pd
from markets import noise_market
from scipy.signal import lfilter

BARS = 10 * 252
MOMENTS = 27


def bounce(rng, true):
    """Every trade is at the bid or the ask, and an open is often on the side of the last close."""
    return _bars(true + _half_spread(rng, true) * _sides(rng, true, rng.uniform(0.6, 1)))


def bounce_with_drawn_range(rng, true):
    """The high and low lie at random beyond the open and close, so they say nothing of the spread."""
    quoted = true + _half_spread(rng, true) * _sides(rng, true, rng.uniform(0.6, 1))
    return _with_drawn_range(rng, quoted[:, 0], quoted[:, -1])


def bounce_with_repeated_opens(rng, true):
    return _with_repeated_opens(bounce(rng, true))


def bounce_in_closes(rng, true):
    sides = _sides(rng, true, 0)[:, -1]
    # Tomorrow's close is the fill, so the side has to last for the pattern to pay.
    for bar in np.flatnonzero(rng.random(len(sides)) < rng.uniform(0.4, 0.6)):
        sides[bar] = sides[bar - 1]
    return _bars((true[:, -1] + 2 * _half_spread(rng, true) * sides)[:, None])


def lagging_index(rng, true):
    """Some members' prices are hours or days old, at the open as at any other moment."""
    late, memory = rng.uniform(0.4, 0.8), rng.uniform(0.3, 0.6) ** (1 / MOMENTS)
    return _bars((1 - late) * true + late * _smoothed(true.ravel(), memory).reshape(true.shape))


def lagging_index_with_repeated_opens(rng, true):
    closes = _smoothed(true[:, -1], rng.uniform(0.15, 0.5))
    return _with_drawn_range(rng, np.append(closes[0], closes[:-1]), closes)


def thin_trading(rng, true):
    """Many bars have no trade and repeat the last price, and a trade closes only part of the distance."""
    traded = np.append(True, rng.random(len(true) - 1) < rng.uniform(0.3, 0.7))
    closes = _smoothed(true[traded, -1], rng.uniform(0.3, 0.6))
    bars = _with_drawn_range(rng, np.append(closes[0], closes[:-1]), closes)
    return _carried(bars.set_axis(np.flatnonzero(traded)), len(true))


def appraised_fund(rng, true):
    return _bars(_smoothed(true[:, -1], rng.uniform(0.4, 0.9))[:, None]).assign(Volume=0.0)


def penny_stock(rng, true):
    """Buyers pay the tick above the true price, and sellers get the one below."""
    ticks = true / (tick := rng.uniform(1, 3) * _deviation(true))
    return _bars(tick * np.where(_sides(rng, true, 0.8) > 0, np.ceil(ticks), np.floor(ticks)))


def rounded_prices(rng, true):
    tick = rng.uniform(2, 4) * _deviation(true)
    return _bars(tick * np.round(true / tick))


def averaged_prices(rng, true):
    """Each price is the mean of the last few days' at that moment."""
    return _bars(pd.DataFrame(true).rolling(rng.integers(2, 6), min_periods=1).mean().to_numpy())


def interpolated_prices(rng, true):
    """Straight lines join one true close in every week or fortnight."""
    bars = np.arange(len(true))
    known = bars[:: rng.choice([5, 10])]
    return _bars(np.interp(bars, known, true[known, -1])[:, None])


def limit_days(rng, true):
    """No price may pass a limit around the last close, and no order is filled while it is locked there."""
    return _within_limit(true, rng.uniform(0.6, 1) * _deviation(true))


def lagging_index_with_noisy_opens(rng, true):
    closes = _smoothed(true[:, -1], rng.uniform(0.15, 0.5))
    opens = np.append(closes[0], closes[:-1]) + rng.normal(0, 0.2 * _deviation(true), len(true))
    return _with_drawn_range(rng, opens, closes)


def thin_trading_without_volume(rng, true):
    return thin_trading(rng, true).assign(Volume=0.0)


def filled_holidays(rng, true):
    """A bouncing price, with a copy of the last close on each day that the market was shut."""
    bars = bounce(rng, true)
    return _carried(bars[np.append(True, rng.random(len(true) - 1) > 0.1)], len(true))


def poor_early_history(rng, true):
    """A lagging index with repeated opens, until the vendor's prices become true ones."""
    early = int(rng.uniform(0.6, 0.8) * len(true))
    return pd.concat([lagging_index_with_repeated_opens(rng, true)[:early], _bars(true)[early:]])


def hourly_bounce(rng, true):
    """A bar's first trade follows the last one's at once, and is usually on the same side."""
    path = (true - true[:, :1]).cumsum(axis=0)[:, -1:]
    joined = true - true[:, -1:] + path + true[0, 0]
    return bounce(rng, joined).set_axis(pd.date_range("2020-01-06", periods=len(true), freq="h"))


def slowly_lagging_index(rng, true):
    """Some members' prices are a week old, so the correlation between moves is modest but lasts."""
    late, memory = rng.uniform(0.5, 0.75), 0.5 ** (1 / (rng.uniform(2, 6) * MOMENTS))
    return _bars((1 - late) * true + late * _smoothed(true.ravel(), memory).reshape(true.shape))


def locked_runs(rng, true):
    """Rare news moves the true price by several days' limits."""
    limit = rng.uniform(2, 3) * _deviation(true)
    news = rng.normal(0, 5 * limit, len(true)) * (rng.random(len(true)) < 0.02)
    return _within_limit(true + news.cumsum()[:, None], limit)


def misquoted_runs(rng, true):
    """Every month or few, some bars in a row are too low or too high, by less than loading would reject."""
    wrong = np.convolve(rng.random(len(true)) < rng.uniform(0.01, 0.03), np.ones(rng.integers(2, 6)), "same")
    return _bars(true + rng.choice([-1, 1]) * rng.uniform(0.1, 0.3) * (wrong > 0)[:, None])


def unadjusted_payouts(rng, true):
    """A quiet bond fund's price gathers interest, and drops by it on the day that it is paid out."""
    period = rng.choice([21, 63])
    accrued = rng.uniform(0.04, 0.1) / 252 * (np.arange(len(true)) % period)
    return _bars(true * rng.uniform(0.0004, 0.001) / _deviation(true) + accrued[:, None])


def swapped_dates(rng, true):
    """A spreadsheet has read the day as the month wherever it could."""
    days = pd.bdate_range("2005-01-03", periods=len(true))
    read = [day.replace(month=day.day, day=day.month) if day.day <= 12 else day for day in days]
    return _bars(true).set_axis(pd.DatetimeIndex(read)).sort_index()


def slow_bounce(rng, true):
    """A whole bar is quoted at the bid or at the ask, and the side lasts for about a week."""
    sides = np.where(rng.random(len(true)) < rng.uniform(0.1, 0.3), -1, 1).cumprod()
    return _bars(true + 2 * _half_spread(rng, true) * sides[:, None])


TUNING_KINDS = (
    bounce,
    bounce_with_drawn_range,
    bounce_with_repeated_opens,
    bounce_in_closes,
    lagging_index,
    lagging_index_with_repeated_opens,
    thin_trading,
    appraised_fund,
    penny_stock,
    rounded_prices,
)
OTHER_KINDS = (
    averaged_prices,
    interpolated_prices,
    limit_days,
    lagging_index_with_noisy_opens,
    thin_trading_without_volume,
    filled_holidays,
    poor_early_history,
    hourly_bounce,
    slowly_lagging_index,
    locked_runs,
    misquoted_runs,
    unadjusted_payouts,
    swapped_dates,
    slow_bounce,
)


def artefact_market(kind, seed, count=BARS):
    rng = np.random.default_rng([100 + (TUNING_KINDS + OTHER_KINDS).index(kind), seed])
    noise = noise_market(rng.integers(2**32), count)
    opens, closes = (np.log(noise[[name]].to_numpy()) for name in ("Open", "Close"))
    # A Brownian bridge from each open to its close.
    elapsed = np.linspace(0, 1, MOMENTS)
    walk = rng.normal(0, np.std(closes - opens) / np.sqrt(MOMENTS), (count, MOMENTS)).cumsum(axis=1)
    walk -= walk[:, :1]
    bars = kind(rng, opens + walk + elapsed * (closes - opens - walk[:, -1:]))
    bars["Volume"] *= noise.Volume.to_numpy()
    return bars if isinstance(bars.index, pd.DatetimeIndex) else bars.set_axis(noise.index)


def _deviation(true):
    return np.diff(true[:, -1]).std()


def _half_spread(rng, true):
    return rng.uniform(0.4, 1) * _deviation(true)


def _sides(rng, true, carried):
    """1 at the ask and -1 at the bid. A share `carried` of the opens take the side of the close before."""
    sides = rng.choice([-1, 1], true.shape)
    sides[:, 0] = np.where(rng.random(len(true)) < carried, np.roll(sides[:, -1], 1), sides[:, 0])
    return sides


def _smoothed(prices, memory):
    return prices[0] + lfilter([1 - memory], [1, -memory], prices - prices[0])


def _within_limit(true, limit):
    quoted = true.copy()
    for bar in range(1, len(true)):
        quoted[bar] = true[bar].clip(quoted[bar - 1, -1] - limit, quoted[bar - 1, -1] + limit)
    return _bars(quoted)


def _bars(quoted):
    """From the log prices of each bar's trades. Volume is 1, to be scaled."""
    prices = {"Open": quoted[:, 0], "High": quoted.max(1), "Low": quoted.min(1), "Close": quoted[:, -1]}
    return np.exp(pd.DataFrame(prices)).assign(Volume=1.0)


def _with_drawn_range(rng, opens, closes):
    above, below = np.abs(rng.normal(0, 0.4 * np.diff(closes).std(), (2, len(closes))))
    highs, lows = np.maximum(opens, closes) + above, np.minimum(opens, closes) - below
    return _bars(np.column_stack([opens, highs, lows, closes]))


def _with_repeated_opens(bars):
    opens = bars.Close.shift().fillna(bars.Open)
    return bars.assign(Open=opens, High=np.maximum(bars.High, opens), Low=np.minimum(bars.Low, opens))


def _carried(bars, count):
    """Missing bars repeat the last close, with no volume."""
    bars = bars.reindex(range(count))
    last = bars.Close.ffill()
    return bars.fillna({"Open": last, "High": last, "Low": last, "Close": last, "Volume": 0.0})
