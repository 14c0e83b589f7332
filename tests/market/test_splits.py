import pickle
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gp_strategies.config import Data, load_settings, parse_assignment
from gp_strategies.errors import InputError
from gp_strategies.market.loading import read_prices
from gp_strategies.market.sources import load_all
from gp_strategies.market.splits import GapError, check_gaps, merged, split_like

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


def stop(frame, **settings):
    with pytest.raises(GapError) as caught:
        load(frame, last=len(frame) - 1, **settings)
    return caught.value


def test_no_ratio_is_guessed_for_a_gap_near_no_split(bars):
    message = str(stop(as_traded(bars, 3.5)))
    assert re.findall(r"data\.splits\S*=(\w+)", message) == ["RATIO", "1"]
    assert DAY in message and "data.adjust" not in message


@pytest.mark.parametrize(
    ("rows", "columns"), [([20], [0, 1]), ([20], [1, 3]), ([20], [0, 1, 2, 3]), ([20, 21], [0, 1, 2, 3])]
)
def test_no_split_is_offered_for_a_spike_and_skipping_leaves_no_trace_of_it(bars, rows, columns):
    spiked = bars.copy()
    spiked.iloc[rows, columns] *= 2
    assert set(re.findall(r"data\.splits\S*=(\w+)", str(stop(spiked)))) == {"1"}
    skipped = load(spiked, gaps="skip")[0].bars
    assert np.allclose(skipped["Close"], bars["Close"][skipped.index], rtol=0.01)


def test_no_ratio_is_guessed_across_a_hole(bars):
    assert "no bars since 2023-02-14" in str(stop(as_traded(bars, 2).drop(bars.index[10:20])))


@pytest.mark.parametrize("ratio", [4, 100])
def test_a_leap_within_a_day_stops(bars, ratio):
    assert "within a day" in str(
        stop(as_traded(bars, ratio).set_axis(pd.date_range("2023", periods=60, freq="min")))
    )


def test_skipping_takes_the_night_s_move_out(bars):
    prices, notes = load(as_traded(bars, 3.5), gaps="skip")
    assert prices.bars["Open"].iloc[20] == pytest.approx(prices.bars["Close"].iloc[19])
    assert_frame_equal(prices.bars[20:], bars[20:])
    assert notes == [] and DAY in prices.notes[-1]


@pytest.mark.parametrize("symbol", ["BRK.B", "EURUSD=X", "^GSPC", "7203.T", "my stock (2)"])
def test_the_offered_fixes_apply_to_one_symbol(bars, symbol):
    frames = {symbol: as_traded(bars, 2), "OTHER": as_traded(bars, 2)}
    with pytest.raises(GapError) as caught:
        check_gaps(load_all(frames, Data())[0], 0, 59, Data())
    offered = re.findall(r"--set ('[^']*'|\S+)\.", caught.value.gaps[0].advice)
    for option, expected in zip(offered, (bars, frames[symbol]), strict=True):
        data = load_settings(changes=dict([parse_assignment(shlex.split(option)[0])])).data
        fixed, other = load_all(frames, data)
        assert_frame_equal(fixed.bars, expected)
        assert check_gaps(fixed, 0, 59, data) == []
        with pytest.raises(GapError, match="OTHER"):
            check_gaps(other, 0, 59, data)


def test_errors_about_gaps_merge_into_one(bars):
    first, second, other = stop(as_traded(bars, 2)), stop(as_traded(bars, 5)), InputError("other")
    kept, joined = merged([first, other, pickle.loads(pickle.dumps(second)), first])
    assert kept is other and joined.gaps == first.gaps + second.gaps


@pytest.mark.parametrize(
    ("ratio", "like"), [(1.5, "a 3:2 split"), (2.15, "a 2:1 split"), (0.1, "a 1:10 split"), (3.5, "a split")]
)
def test_a_split_like_night_is_named_however_prices_were_adjusted(bars, ratio, like):
    traded = as_traded(bars, ratio)[:21]
    for frame, adjust in ((traded, False), (traded.assign(AdjClose=traded["Close"]), True)):
        [prices] = read_prices(frame, Data(adjust=adjust))
        assert split_like(prices, -1).endswith(f"on {DAY} looks like {like}.")
        assert split_like(prices, 19) is split_like(prices, 0) is None
    assert split_like(read_prices(traded, Data(splits={DAY: 1}))[0], 20) is None


@pytest.mark.parametrize("key", ["data.splits", "data.columns"])
def test_an_empty_table_clears_an_inherited_one(key):
    base = load_settings(changes={key: {DAY: 2}, "search.population": 9})
    cleared = base.updated(dict([parse_assignment(key + "={}")]) | {"search": {}})
    assert cleared == load_settings(changes={"search.population": 9})
