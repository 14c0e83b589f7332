import pytest
from pandas.testing import assert_frame_equal

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.loading import read_prices
from gp_strategies.market.splits import check_gaps

DAY = "2023-03-01"  # bar 20


def as_traded(bars, ratio):
    traded = bars.copy()
    traded.iloc[:20, :4] *= ratio
    traded.iloc[:20, 4] /= ratio
    return traded


def split_column(bars, cell):
    return bars.assign(Splits=["0"] * 20 + [cell] + ["0"] * 39)


def load(frame, first=0, last=59, **settings):
    [prices] = read_prices(frame, Data(**settings))
    return prices, check_gaps(prices, first, last, Data(**settings))


def test_the_adjusted_close_scales_all_four_prices(bars):
    traded = as_traded(bars, 4).assign(**{"Adj Close": bars["Close"]})
    assert_frame_equal(load(split_column(traded, "4"))[0].bars, bars.assign(Volume=traded["Volume"]))
    prices, notes = load(traded, adjust=False, splits={DAY: 4})
    assert_frame_equal(prices.bars, traded.drop(columns="Adj Close"))
    assert notes == []


@pytest.mark.parametrize(("cell", "ratio"), [("4", 4), ("3:2", 1.5), ("1/10", 0.1)])
def test_a_split_column_is_used_only_if_the_prices_show_it(bars, cell, ratio):
    for frame in (as_traded(bars, ratio), bars):
        assert_frame_equal(load(split_column(frame, cell))[0].bars, bars)


@pytest.mark.parametrize(("ratio", "fix"), [(2, "2"), (2.18, "2"), (1.82, "2"), (7, "7"), (0.1, "0.1")])
def test_a_split_like_gap_stops_with_a_fix_that_works(bars, ratio, fix):
    traded = as_traded(bars, ratio)
    with pytest.raises(InputError, match=f"--set data.splits.prices.{DAY}={fix}\\."):
        load(traded)
    assert_frame_equal(load(traded, splits={DAY: float(fix)})[0].bars, as_traded(bars, ratio / float(fix)))
    assert_frame_equal(load(traded, splits={DAY: 1})[0].bars, traded)


def test_only_gaps_inside_the_dates_in_use_count(bars):
    traded = as_traded(bars, 2)
    assert load(traded, first=20)[1] == load(traded, last=19)[1] == []
    with pytest.raises(InputError, match=DAY):
        load(traded, first=19, last=20)


def test_an_adjusted_close_narrows_the_tolerance(bars):
    def adjusted(ratio):
        return as_traded(bars, ratio).assign(AdjClose=lambda frame: frame["Close"])

    assert load(adjusted(2.1))[1] == load(adjusted(2.9))[1] == load(as_traded(bars, 1.75))[1] == []
    for frame in (adjusted(2.02), adjusted(3.2), as_traded(bars, 2.3)):
        with pytest.raises(InputError, match=DAY):
            load(frame)


def test_a_three_for_two_gap_is_a_note(bars):
    [note] = load(as_traded(bars, 1.5))[1]
    assert f"data.splits.prices.{DAY}=1.5" in note


def test_an_entry_leaves_other_stocks_alone(bars):
    prices, _ = load(bars, splits={DAY: 2, "1990-01-02": 3, "2030-01-02": 3})
    assert_frame_equal(prices.bars, bars)
    assert sum("no such gap" in note for note in prices.notes) == 3


def test_a_fall_within_a_day_is_no_split(read):
    daily = read("Date,Open,Close\n2024-01-02,80,80\n2024-01-03,80,40\n2024-01-04,40,40\n")
    hourly = read("Date,Close\n2024-01-02 10:00,80\n2024-01-02 11:00,40\n2024-01-02 12:00,40\n")
    assert check_gaps(daily, 0, 2, Data()) == check_gaps(hourly, 0, 2, Data()) == []
