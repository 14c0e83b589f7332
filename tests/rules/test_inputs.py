"""What rules see of columns, inputs and other symbols, and when."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gp_strategies as gps
from gp_strategies.config import Data
from gp_strategies.features.bits import unpack
from gp_strategies.features.features import Features
from gp_strategies.market.market import Market
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import load_all
from gp_strategies.rules.pool import read_pool
from gp_strategies.storage.formats import oldest_format
from tests.made_up import random_bars, random_prices


def features_of(bars, inputs=None, **data):
    return Features(Market(tuple(load_all(bars, Data(**data), inputs))), 5)


def values(features, text, symbol=0):
    (predicate,) = read_pool([f"{text} > 0"]).predicates
    features.refuse_look_ahead([predicate])
    features.bits([predicate])
    return pd.Series(features.readings[symbol].values(predicate.left), features.market.prices[symbol].times)


def truths(features, entries):
    return unpack(features.bits(read_pool(entries).predicates).rows, len(features.market.times))


@pytest.mark.parametrize(
    ("own", "other", "data", "stamp", "first_used"),
    [
        ("B", "B", {}, "2001-03-05", "2001-03-06"),
        ("B", "B", {}, "2001-03-02", "2001-03-05"),
        ("B", "B", {"same_close": ["x"]}, "2001-03-05", "2001-03-05"),
        ("B", "W-MON", {}, "2001-03-05", "2001-03-12"),
        ("D", "MS", {}, "2001-03-01", "2001-04-01"),
        ("D", "MS", {}, "2001-02-01", "2001-03-01"),
        ("D", "QS", {}, "2001-04-01", "2001-07-01"),
        ("D", "MS", {"delay": {"X": "45d"}}, "2001-03-01", "2001-05-16"),
        ("h", "D", {}, "2001-01-03", "2001-01-04 00:00"),
        ("h", "h", {"offset": {"X": "-5h"}}, "2001-01-03 15:00", "2001-01-03 11:00"),
        ("h", "h", {"offset": {"X": "2h30m"}, "same_close": ["X"]}, "2001-01-03 15:00", "2001-01-03 18:00"),
    ],
)
def test_when_an_inputs_bar_is_first_used(own, other, data, stamp, first_used):
    series = pd.Series(np.arange(220.0), pd.date_range("2001-01-01", periods=220, freq=other))
    seen = values(features_of(random_bars(200, freq=own), {"X": series}, **data), "X.Close")
    assert seen.index[seen >= series[stamp]][0] == pd.Timestamp(first_used)


def test_an_indicator_runs_on_the_inputs_own_bars_and_a_lag_on_the_symbols():
    series = pd.Series([-2.0, 4, 6, 20], pd.date_range("2001-01-01", periods=4, freq="MS"))
    features = features_of(random_bars(100, freq="D"), {"X": series})
    assert values(features, "x.SMA(2)")["2001-03-31":"2001-04-01"].tolist() == [1, 5]
    assert values(features, "X.Close[1]")["2001-04-01":"2001-04-02"].tolist() == [4, 6]


def test_an_input_that_is_unknown_elsewhere_or_over_is_refused():
    bars = random_bars(100, freq="D")
    inputs = {"LATE": bars[90:], "FRESH": bars[:89], "STALE": bars[:88], "APART": bars.shift(500, "D")}
    features = features_of(bars, inputs)
    assert (values(features, "LATE.Close").count(), values(features, "FRESH.Close").count()) == (9, 99)
    for text, cause in [
        ("STALE.Close", "ends on 2001-03-29, over 10 of its steps .*data.end=2001-04-09"),
        ("APART.Close", "doesn't overlap the prices"),
        ("LAT.Close", "Unknown input 'LAT'. Did you mean LATE"),
        ('COLUMN("x")', "no numeric column"),
    ]:
        with pytest.raises(gps.InputError, match=cause):
            values(features, text)


EVERY_KIND = [
    "[Open, High, Low, HIGHEST(3)[1], LOWEST(3)[1], SMA(3) + ATR(2) / 2] >= Close[1]",
    "Volume > Volume[2]",
    "[WEEKDAY, DAY, MONTH, HOUR] == 2",
    'CROSSES_ABOVE([COLUMN("C"), X.ROC(1), X.COLUMN("C")], 0)',
    "X.Close > X.SMA(2)",
    "X.RSI(2) - RSI(2)",
    "RANK(ROC(2)) <= 1",
    "PERCENTILE(Close / X.Close) + RANK(ROC(1))[1] > 51.5",
    "CROSSES_BELOW(RANK(RANK(ROC(1)) - RANK(ROC(3))), 2)",
]


@pytest.mark.parametrize(
    ("own", "other", "data"),
    [
        ("B", "D", {}),
        ("D", "B", {"same_close": ["X"]}),
        ("B", "W", {"delay": {"X": "2d"}}),
        ("W", "B", {}),
        ("W", "MS", {}),
        ("4h", "D", {}),
        ("h", "h", {"offset": {"X": "-5h"}}),
        ("h", "30min", {"offset": {"X": "5h30min"}}),
        ("D", "4h", {"offset": {"X": 0}}),
    ],
)
def test_no_later_bar_changes_an_earlier_answer(own, other, data):
    def made(count, seed, freq):
        bars = random_bars(count, seed, freq=freq).assign(C=np.random.default_rng(seed).normal(size=count))
        return bars.drop(bars.index[seed % 10 + 3 :: 11])  # holidays of its own

    def answers(frames):
        *stocks, series = frames
        return truths(features_of(dict(zip("ABC", stocks)), {"X": series}, **data), EVERY_KIND)

    sizes = [(120, own)] * 3 + [(800, other)]
    real, fake = ([made(n, base + at, freq) for at, (n, freq) in enumerate(sizes)] for base in (0, 10))
    whole, times = answers(real), Market(tuple(load_all(real[:3], Data()))).times
    assert whole.any(axis=(1, 2)).mean() > 0.8
    for cut in (59, 60, 83):
        time = times[cut]
        on_its_clock = time - pd.Timedelta(data.get("offset", {}).get("X", 0))
        # The input's bar stamped at the deciding bar's time is unknown too, unless they close together.
        known = [frame.index <= time for frame in real[:3]]
        known.append(real[3].index <= on_its_clock if "same_close" in data else real[3].index < on_its_clock)
        replaced = [pd.concat([a[k], b[~k]]) for a, b, k in zip(real, fake, known)]
        for changed in (replaced, [frame[k] for frame, k in zip(real, known)]):
            np.testing.assert_array_equal(answers(changed)[..., : cut + 1], whole[..., : cut + 1])


BARS = random_bars(600)
AHEAD = BARS.Close.shift(-1) / BARS.Close - 1


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (-100 * AHEAD, "1.00 with the return over the next bar"),
        (AHEAD > 0, "over the next bar"),
        (BARS.Close.shift(-14) - BARS.Close, "over the next 1[25] bars"),
        (BARS.Close.shift(-5) > BARS.Close, "over the next 5 bars"),
        (BARS.Close.shift(-1), "its changes have .* next bar"),
        (AHEAD.shift(-2), "the bar 3 ahead"),
        (BARS.Open.shift(-1) / BARS.Close, "opening gap"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_that_holds_the_future_is_refused(column, reason):
    with pytest.raises(gps.InputError, match=f"'Target' of prices holds the future: .*{reason}"):
        gps.backtest('LONG if COLUMN("target")[1] > 0 else CLOSE_LONG', BARS.assign(Target=column))


def test_honest_columns_pass():
    noise = np.random.default_rng(5).normal(0, 0.02, 600)
    columns = {
        "a": AHEAD.shift(),
        "b": BARS.Close,
        "c": AHEAD + noise,
        "d": 1,
        "e": noise > 0.05,
        "f": range(600),
    }
    steady = BARS.assign(**dict.fromkeys(["Open", "High", "Low", "Close"], 100.0 + np.arange(600)))
    for bars, names in ((BARS, columns), (steady, "f"), (BARS[:30], columns)):
        features = features_of(bars.join(pd.DataFrame(columns)))
        assert all(values(features, f'COLUMN("{name}")').count() for name in names)


def test_a_users_indicator_gets_columns_and_inputs_but_no_future():
    @gps.indicator
    def mixed(bars):
        return bars["Mood"] + bars["Vix.Close"]

    @gps.indicator
    def cheat(bars):
        return bars["Target"]

    features = features_of(BARS.assign(Mood=2.0, Target=AHEAD), {"Vix": BARS.High})
    np.testing.assert_allclose(values(features, "mixed"), 2 + BARS.High.shift())
    with pytest.raises(gps.InputError, match="holds the future"):
        values(features, "cheat")


def test_inputs_need_format_2():
    assert oldest_format({"data": Data().model_dump()}) == 1
    assert oldest_format({"data": Data(inputs={"X": "x.csv"}).model_dump()}) == 2


def standing(symbol, close, bars=slice(None), without=()):
    frame = random_bars(30).assign(**dict.fromkeys(["Open", "High", "Low", "Close"], close))
    return Prices(symbol, frame.drop(frame.index[list(without)])[bars], 252)


def test_ranks_are_among_the_listed_and_ties_go_by_name():
    stocks = (
        standing("B", 0.1 + 0.2),
        standing("A", 0.3, without=[29]),
        standing("GONE", 9.0, slice(10)),
        standing("NEW", 5.0, slice(20, None)),
    )
    features = Features(Market(stocks), 5)
    assert values(features, "RANK(Close)").tolist() == [3] * 10 + [2] * 10 + [3] * 10
    assert values(features, "RANK(SMA(3))").iloc[[2, 21, 22]].tolist() == [3, 2, 3]
    assert values(features, "PERCENTILE(Close)", 1).iloc[[0, 10]].tolist() == [50, 75]
    (second,) = read_pool(["RANK(Close) == 2"]).predicates
    assert features.explain(second, 1) == "RANK(Close) == 2: yes (RANK(Close) = 2)"


def test_ranks_are_those_of_pandas_on_every_slot_whatever_the_order():
    stocks = [random_prices(600, seed, f"S{seed}") for seed in range(7)]
    stocks = [
        replace(one, bars=one.bars.drop(one.times[n + 9 :: 7])[40 * n :]) for n, one in enumerate(stocks)
    ]
    table = pd.concat({one.symbol: one.bars.Close.pct_change(3) for one in stocks}, axis=1, sort=True).ffill()
    expected = (table.rank(axis=1, ascending=False) <= 2).to_numpy().T
    for order in (slice(None), slice(None, None, -1)):
        found = truths(Features(Market(tuple(stocks[order])), 5), ["RANK(ROC(3)) <= 2"])
        np.testing.assert_array_equal(found[0], expected[order])
