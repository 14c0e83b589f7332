"""Bad ticks are treated as missing and named, and real moves stay."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gp_strategies.config import Data
from gp_strategies.market.loading import read_prices
from gp_strategies.market.splits import GapError, check_gaps

PRICES = ["Open", "High", "Low", "Close"]
DAY = "2023-03-01"  # bar 20


def scaled(bars, rows, columns, factor):
    bars = bars.copy()
    bars.loc[bars.index[rows], columns] *= factor
    return bars


def load(frame, **settings):
    [prices] = read_prices(frame, Data(**settings))
    return prices


def named(prices):
    return " ".join(note for note in prices.notes if "bad tick" in note)


@pytest.mark.parametrize("factor", [3.2, 100, 0.3, 1e-5])
@pytest.mark.parametrize("columns", [["Close"], PRICES])
@pytest.mark.parametrize("bar", [0, 1, 20, 58])
@pytest.mark.parametrize("layout", ["tidy", "adjusted", "closes", "intraday"])
def test_a_bar_with_a_bad_close_is_dropped(bars, factor, columns, bar, layout):
    if layout == "intraday":
        bars.index = pd.date_range("2023-02-01 10:00", periods=60, freq="5min", name="Date", unit="us")

    def laid_out(frame):
        if layout == "adjusted":
            return frame.assign(AdjClose=frame["Close"] / 2)
        return frame[["Close"]] if layout == "closes" else frame

    prices = load(laid_out(scaled(bars, [bar], columns, factor)))
    assert_frame_equal(prices.bars, load(laid_out(bars.drop(bars.index[bar]))).bars, check_freq=False)
    assert str(bars.index[bar].date()) in named(prices)


@pytest.mark.parametrize("bar", [0, 20, 59])
@pytest.mark.parametrize(
    ("columns", "factor"), [(["Open"], 1e-4), (["Open", "Low"], 0.3), (["Open", "High"], 4)]
)
def test_a_bad_open_becomes_the_close(bars, bar, columns, factor):
    prices = load(scaled(bars, [bar], columns, factor))
    assert prices.bars.iloc[bar][PRICES].tolist() == pytest.approx([bars["Close"].iloc[bar]] * 4, rel=0.03)
    assert str(bars.index[bar].date()) in named(prices)


@pytest.mark.parametrize("factor", [0.4, 0.7, 1.4])
@pytest.mark.parametrize("bar", [0, 20, 59])
def test_a_price_far_outside_its_own_bar_is_a_bad_tick(bars, bar, factor):
    bad_open, bad_close = (load(scaled(bars, [bar], [name], factor)) for name in ("Open", "Close"))
    assert bad_open.bars.iloc[bar].tolist() == bars.assign(Open=bars["Close"]).iloc[bar].tolist()
    assert_frame_equal(bad_close.bars, bars.drop(bars.index[bar]), check_freq=False)
    assert all(str(bars.index[bar].date()) in named(prices) for prices in (bad_open, bad_close))


def test_an_open_that_repeats_the_last_close_hides_no_split(bars):
    bars = scaled(bars, slice(20, None), PRICES, 0.1)
    bars.loc[DAY, "Open"] = bars["Close"].iloc[19]
    with pytest.raises(GapError, match=f"{DAY}, like a 10:1 split"):
        check_gaps(load(bars), 0, 59, Data())


def test_closes_that_agree_with_each_other_are_no_ticks(bars):
    prices = load(scaled(bars, slice(None), ["Close"], 0.7))
    assert (len(prices), named(prices)) == (60, "")


@pytest.mark.parametrize(("column", "factor"), [("High", 60), ("High", 0.01), ("Low", 0.015), ("Low", 100)])
def test_a_wild_high_or_low_is_ignored(bars, column, factor):
    prices = load(scaled(bars, [20], [column], factor))
    assert prices.bars.loc[DAY, column] == pytest.approx(bars.loc[DAY, column], abs=3.01)
    assert DAY in named(prices)


@pytest.mark.parametrize("rows", [[20, 21], [*range(20, 35)], [20, 21, 23, 24], [20, 22], [20, 21, 30]])
@pytest.mark.parametrize("factor", [100, 0.01])
def test_short_runs_in_pence_are_dropped(bars, rows, factor):
    assert_frame_equal(load(scaled(bars, rows, PRICES, factor)).bars, bars.drop(bars.index[rows]))


def test_a_good_close_between_two_bad_ones_stays(bars):
    assert_frame_equal(load(scaled(bars, [20, 22], PRICES, 5)).bars, bars.drop(bars.index[[20, 22]]))


@pytest.mark.parametrize("rows", [[0], [20], [20, 21, 22], [59]])
def test_a_bad_adjusted_close_takes_its_neighbour_s_adjustment(bars, rows):
    frame = bars.assign(AdjClose=bars["Close"] / 2)
    prices = load(scaled(frame, rows, ["AdjClose"], 100))
    assert_frame_equal(prices.bars, load(frame).bars)
    assert "adjusted close" in named(prices)


def test_real_moves_stay(bars):
    wick = scaled(bars, [20], ["Low"], 1 / 40)
    crash = scaled(scaled(bars, [20], ["Low", "Close"], 0.2), slice(21, None), PRICES, 0.2)
    squeeze = scaled(scaled(bars, [20], ["High", "Close"], 4), [21], ["Open", "High"], 4)
    for frame in (wick, crash, squeeze):
        assert_frame_equal(load(frame).bars, frame)


@pytest.mark.parametrize("bar", [1, 20, 59])
def test_a_split_that_the_file_or_the_user_knows_is_no_tick(bars, bar):
    traded = scaled(bars, slice(0, bar), PRICES, 4)
    column = np.where(np.arange(60) == bar, 4, 0)
    for prices in (
        load(traded.assign(AdjClose=bars["Close"])),
        load(traded.assign(Splits=column)),
        load(traded, splits={str(bars.index[bar].date()): 4}),
    ):
        assert_frame_equal(prices.bars[PRICES], bars[PRICES])


def test_a_split_column_of_zeros_shields_no_tick(bars):
    assert DAY in named(load(scaled(bars, [20], PRICES, 5).assign(Splits=0)))


def test_an_accepted_move_is_no_tick(bars):
    frame = scaled(bars, [20], PRICES, 4)
    assert_frame_equal(load(frame, splits={f"prices.{DAY}": 1}).bars, frame)


@pytest.mark.parametrize(("columns", "factor"), [(["Close"], 0.001), (PRICES, 3.5), (PRICES, 100)])
def test_a_suspect_last_bar_is_named_and_left_out_of_results(bars, columns, factor):
    prices = load(scaled(bars, [59], columns, factor))
    assert prices.stamp(-1) in prices.suspect_last_bar
    assert prices.between(0, 58).suspect_last_bar is None
    confirmed = prices.confirmed()
    assert_frame_equal(confirmed.bars, bars[:59])
    assert prices.suspect_last_bar in confirmed.notes[-1]
    assert check_gaps(confirmed, 0, 58, Data()) == []
    assert load(scaled(bars, [59], columns, factor), splits={prices.stamp(-1): 1}).suspect_last_bar is None


def test_a_bar_is_suspect_until_a_later_one_confirms_it(bars):
    prices = load(scaled(bars, slice(20, None), PRICES, 0.2))
    assert prices.between(0, 20).suspect_last_bar
    assert prices.between(0, 21).suspect_last_bar is None


@pytest.mark.parametrize("rows", [[20, 21], [20, 21, 22], [58, 59]])
def test_a_run_of_bad_closes_between_good_opens_is_dropped(bars, rows):
    prices = load(scaled(bars, rows, ["Close"], 5)).confirmed()
    assert_frame_equal(prices.bars, bars.drop(bars.index[rows]))


def test_a_run_of_bad_opens_costs_no_close(bars):
    prices = load(scaled(bars, [20, 21, 22], ["Open"], 5))
    assert prices.bars["Close"].equals(bars["Close"])
    assert prices.bars["High"].max() == bars["High"].max()


def test_skipping_gaps_does_not_clear_a_suspect_last_bar(bars):
    assert load(scaled(bars, [59], PRICES, 100), gaps="skip").suspect_last_bar
