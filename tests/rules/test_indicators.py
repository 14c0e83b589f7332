import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import ta
import talib

from gp_strategies.features.indicators import BUILTIN, compute
from gp_strategies.features.indicators.bars import Bars, plain_bars
from gp_strategies.features.indicators.computing import filled
from tests.made_up import random_bars
from tests.output.exporting import FLAT, example, halted_bars

pytestmark = pytest.mark.filterwarnings("error")
every_indicator = pytest.mark.parametrize("name", BUILTIN)
PRICES = ["Open", "High", "Low", "Close"]
BARS = random_bars(200).reset_index(drop=True)
IN_PRICE_UNITS = {"Close", "SMA", "EMA", "MACD", "MACD_SIGNAL", "ATR", "AWESOME", "VWAP", "FORCE"}
IN_PRICE_UNITS |= {"Open", "High", "Low", "HIGHEST", "LOWEST"}
IN_VOLUME_UNITS = {"Volume", "OBV", "FORCE"}
NEED_VOLUME = {
    name for name, definition in BUILTIN.items() if definition.formula.__module__.endswith("volume")
}
# With nothing trading, these divide by zero.
UNDEFINED_WHEN_HALTED = {"STOCH", "KDJ_K", "KDJ_D", "KDJ_J", "WILLIAMS_R", "STOCH_RSI", "ULTIMATE", "CCI"}
UNDEFINED_WHEN_HALTED |= {"VORTEX", "BB_PERCENT", "KELTNER_PERCENT", "RELATIVE_VOLUME", "CMF", "VWAP", "MFI"}
ZERO_WHEN_HALTED = {
    "VOLATILITY",
    "BB_WIDTH",
    "DONCHIAN_WIDTH",
    "ULCER",
    "ROC",
    "GAP",
    "BODY",
    "AWESOME",
    "AROON",
}


def times_of(bars):
    return pd.date_range("2020-01-01", periods=len(bars), freq="1450min")


def hlc(bars):
    return bars.High, bars.Low, bars.Close


def in_ticks(bars):
    """Rounded prices as multiples of 3, in which ta's sums, means and differences are exact."""
    return (bars * 10).round() * 3 if bars.equals(bars.round(1)) else bars


def slow_kdj(bars, n):
    k = d = 50
    rows = np.full((len(bars), 3), np.nan)
    for bar in range(n - 1, len(bars)):
        high, low = bars.High[bar - n + 1 : bar + 1].max(), bars.Low[bar - n + 1 : bar + 1].min()
        if high > low:
            k = 2 / 3 * k + 100 * (bars.Close[bar] - low) / (high - low) / 3
            d = 2 / 3 * d + k / 3
        rows[bar] = k, d, 3 * k - 2 * d
    return rows.T


# Each indicator's first defined bar with the periods 5, 8 and 3, and ta's values or a plain definition.
REFERENCE = {
    "Close": (0, lambda b: b.Close),
    "Open": (0, lambda b: b.Open),
    "High": (0, lambda b: b.High),
    "Low": (0, lambda b: b.Low),
    "Volume": (0, lambda b: b.Volume),
    "HIGHEST": (4, lambda b, n: talib.MAX(b.High, n)),
    "LOWEST": (4, lambda b, n: talib.MIN(b.Low, n)),
    "WEEKDAY": (0, lambda b: [time.isoweekday() for time in times_of(b)]),
    "DAY": (0, lambda b: [time.day for time in times_of(b)]),
    "MONTH": (0, lambda b: [time.month for time in times_of(b)]),
    "HOUR": (0, lambda b: [(time - time.normalize()).total_seconds() / 3600 for time in times_of(b)]),
    "SMA": (4, lambda b, n: ta.trend.SMAIndicator(b.Close, window=n).sma_indicator()),
    "EMA": (4, lambda b, n: ta.trend.EMAIndicator(b.Close, window=n).ema_indicator()),
    "MACD": (7, lambda b, f, s: ta.trend.macd(b.Close, window_fast=f, window_slow=s)),
    "MACD_SIGNAL": (
        9,
        lambda b, f, s, m: ta.trend.macd_signal(b.Close, window_fast=f, window_slow=s, window_sign=m),
    ),
    "TRIX": (13, lambda b, n: ta.trend.trix(b.Close, window=n)),
    "CCI": (4, lambda b, n: ta.trend.cci(*hlc(b), window=n)),
    "AROON": (5, lambda b, n: ta.trend.AroonIndicator(b.High, b.Low, window=n).aroon_indicator()),
    "ADX": (9, lambda b, n: ta.trend.adx(*hlc(in_ticks(b)), window=n)),
    "VORTEX": (5, lambda b, n: ta.trend.VortexIndicator(*hlc(b), window=n).vortex_indicator_diff()),
    "RSI": (4, lambda b, n: ta.momentum.RSIIndicator(b.Close, window=n).rsi()),
    "STOCH": (11, lambda b, n, m: ta.momentum.stoch(*hlc(b), window=n).rolling(m).mean()),
    "KDJ_K": (4, lambda b, n: slow_kdj(b, n)[0]),
    "KDJ_D": (4, lambda b, n: slow_kdj(b, n)[1]),
    "KDJ_J": (4, lambda b, n: slow_kdj(b, n)[2]),
    "WILLIAMS_R": (4, lambda b, n: ta.momentum.williams_r(*hlc(b), lbp=n)),
    "STOCH_RSI": (8, lambda b, n: ta.momentum.stochrsi(b.Close, window=n)),
    "ROC": (5, lambda b, n: 100 * b.Close.pct_change(n)),
    "GAP": (1, lambda b: (100 * (b.Open - b.Close.shift()) / b.Close.shift()).round(4)),
    "BODY": (0, lambda b: 100 * (b.Close - b.Open) / b.Open),
    "TSI": (12, lambda b, s, f: ta.momentum.tsi(b.Close, window_slow=s, window_fast=f)),
    "PPO": (7, lambda b, f, s: ta.momentum.ppo(b.Close, window_fast=f, window_slow=s)),
    "AWESOME": (7, lambda b, f, s: ta.momentum.awesome_oscillator(b.High, b.Low, window1=f, window2=s)),
    "ULTIMATE": (20, lambda b, n: ta.momentum.ultimate_oscillator(*hlc(b), n, 2 * n, 4 * n)),
    "ATR": (4, lambda b, n: ta.volatility.average_true_range(*hlc(b), window=n)),
    "NATR": (4, lambda b, n: 100 * ta.volatility.average_true_range(*hlc(b), window=n) / b.Close),
    "VOLATILITY": (5, lambda b, n: 100 * b.Close.pct_change().rolling(n).apply(np.std, raw=True)),
    "BB_PERCENT": (4, lambda b, n: ta.volatility.bollinger_pband(b.Close, window=n)),
    "BB_WIDTH": (4, lambda b, n: ta.volatility.bollinger_wband(b.Close, window=n)),
    "KELTNER_PERCENT": (4, lambda b, n: ta.volatility.keltner_channel_pband(*hlc(b), window=n)),
    "DONCHIAN_WIDTH": (4, lambda b, n: ta.volatility.donchian_channel_wband(*hlc(b), window=n)),
    "MASS": (15, lambda b, f, s: ta.trend.mass_index(b.High, b.Low, window_fast=f, window_slow=s)),
    "ULCER": (4, lambda b, n: ta.volatility.ulcer_index(b.Close, window=n)),
    "RELATIVE_VOLUME": (4, lambda b, n: b.Volume / b.Volume.rolling(n).apply(np.mean, raw=True)),
    "PVO": (7, lambda b, f, s: ta.momentum.pvo(b.Volume, window_fast=f, window_slow=s)),
    "OBV": (0, lambda b: talib.OBV(b.Close, b.Volume)),
    "FORCE": (5, lambda b, n: ta.volume.force_index(b.Close, b.Volume, window=n)),
    "CMF": (4, lambda b, n: ta.volume.chaikin_money_flow(*hlc(b), b.Volume, window=n)),
    "VWAP": (4, lambda b, n: ta.volume.volume_weighted_average_price(*hlc(b), b.Volume, window=n)),
    "MFI": (4, lambda b, n: ta.volume.money_flow_index(*hlc(in_ticks(b)), b.Volume, window=n)),
}


def values(name, bars, *periods):
    return compute(example(name, *periods), plain_bars(bars.set_axis(times_of(bars))))


@every_indicator
@pytest.mark.parametrize("periods", [(5, 8, 3), (14, 26, 9)], ids=str)
@pytest.mark.parametrize("bars", [BARS, BARS.round(1)], ids=["smooth", "with ties"])
def test_it_equals_its_reference(name, periods, bars):
    ours = values(name, bars, periods)
    theirs = filled(np.asarray(REFERENCE[name][1](bars, *example(name, periods).parameters), float))
    warm = ~np.isnan(ours)
    assert warm.sum() > 100
    np.testing.assert_allclose(ours[warm], theirs[warm], rtol=1e-8, atol=1e-8)


@every_indicator
def test_it_is_undefined_for_exactly_its_warm_up(name):
    np.testing.assert_array_equal(np.isnan(values(name, BARS)), np.arange(len(BARS)) < REFERENCE[name][0])


@every_indicator
@pytest.mark.parametrize("periods", [(5, 8, 3), (1, 1, 1), (3, 2, 1)], ids=str)
def test_later_bars_change_nothing(name, periods):
    """Also on one bar, and on fewer bars than the period."""
    bars, other = halted_bars(), random_bars(240, seed=1) * 3
    whole = values(name, bars, periods)
    for cut in (1, 2, 4, 6, 9, 21, 130, 161, 239):
        for changed in (bars[:cut], pd.concat([bars[:cut], other[cut:]])):
            np.testing.assert_array_equal(values(name, changed, periods)[:cut], whole[:cut])


@every_indicator
@pytest.mark.parametrize("period", [1, 2, 300])
def test_once_defined_it_stays_finite(name, period):
    for bars in (halted_bars(), BARS.assign(Volume=0.0), BARS * 0 + 7.3):
        found = values(name, bars, (period,) * 3)
        assert len(found) == len(bars)
        np.testing.assert_array_equal(np.isfinite(found), np.logical_or.accumulate(~np.isnan(found)))


@pytest.mark.parametrize("period", [1, 2, 14])
def test_rsi_is_tas_through_a_halt(period):
    bars = halted_bars()
    np.testing.assert_allclose(values("RSI", bars, (period,)), ta.momentum.rsi(bars.Close, period), atol=1e-9)


@every_indicator
@pytest.mark.parametrize("period", [2, 5, 9])
def test_a_halt_leaves_no_rounding_noise(name, period):
    for seed in range(6):
        found = values(name, halted_bars(seed=seed), (period, period + 3, 3))
        settled = found[FLAT.start + 4 * period - 1 : FLAT.stop]
        assert np.isfinite(settled).all()
        if name in UNDEFINED_WHEN_HALTED:
            raw = BUILTIN[name](plain_bars(halted_bars(seed=seed)), *example(name, (period, 3)).parameters)
            assert not np.isfinite(raw[FLAT.start + 4 * period - 1 : FLAT.stop]).any()
            assert (settled == settled[0]).all()
        elif name in ZERO_WHEN_HALTED:
            assert (settled == 0).all()
        elif name == "RSI":
            assert (settled == found[FLAT.start - 1]).all()


@pytest.mark.parametrize("line", range(3))
def test_kdj_waits_through_a_halt(line):
    bars = halted_bars().reset_index(drop=True)
    np.testing.assert_allclose(values(f"KDJ_{'KDJ'[line]}", bars), slow_kdj(bars, 5)[line])


@every_indicator
def test_without_volume_it_is_undefined_or_unchanged(name):
    expected = np.nan if name in NEED_VOLUME else values(name, BARS)
    np.testing.assert_array_equal(values(name, BARS.assign(Volume=0.0)), expected)


@every_indicator
@pytest.mark.parametrize(
    ("columns", "in_that_unit"),
    [(PRICES, IN_PRICE_UNITS), (["Volume"], IN_VOLUME_UNITS)],
    ids=["price", "volume"],
)
def test_scaling_changes_only_the_unit(name, columns, in_that_unit):
    bars = halted_bars()
    scaled = bars.assign(**{column: bars[column] * 1024 for column in columns})
    np.testing.assert_array_equal(values(name, scaled), values(name, bars) * 1024 ** (name in in_that_unit))


@every_indicator
def test_a_period_beyond_the_bars_is_undefined_without_being_computed(name):
    only_closes = Bars(None, None, None, None, [None] * len(BARS), None)
    for place in range(len(BUILTIN[name].periods)):
        periods = [2] * len(BUILTIN[name].periods)
        periods[place] = len(BARS) + 1
        assert np.isnan(BUILTIN[name](plain_bars(BARS), *periods)).all()
        assert np.isnan(compute(example(name, tuple(periods)), only_closes)).all()


def test_an_undefined_value_repeats_the_last_defined_one():
    raw = np.array([np.nan, np.inf, 1, np.nan, -np.inf, 2])
    np.testing.assert_array_equal(filled(raw), [np.nan, np.nan, 1, 1, 1, 2])


def test_the_manual_lists_every_indicator_with_its_periods():
    manual = (Path(__file__).parents[2] / "docs" / "indicators.md").read_text(encoding="utf-8")
    expected = [f"{name}({', '.join(found.periods)})".removesuffix("()") for name, found in BUILTIN.items()]
    assert sorted(re.findall(r"^\| `([A-Z].+?)` \|", manual, re.MULTILINE)) == sorted(expected)
