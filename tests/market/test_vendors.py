"""Habits of particular sources."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal


@pytest.mark.parametrize("clock", ["09:45:12", "20:41:00", "23:59:00"])
def test_a_live_last_row_updates_its_day(bars, read, clock):
    last = bars.iloc[-1]
    live = f"{last.name.date()} {clock},0,{last.High + 5},{last.Low + 1},{last.Close + 1},5\n"
    prices = read(bars.to_csv(date_format="%Y-%m-%d %H:%M:%S") + live)
    bars.iloc[-1] += [0, 5, 0, 1, 0]
    assert_frame_equal(prices.bars, bars)
    assert "live quote" in prices.notes[0]


@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d.%m.%y", "%d%m%y"])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("freq", ["B", "D"])
def test_one_year_with_two_digits(read, spelling, step, freq):
    days = pd.date_range("2023-01-01", "2023-12-31", freq=freq, name="Date")
    assert (
        read(pd.DataFrame({"Close": 5.5}, days[::step]).to_csv(date_format=spelling)).times.tolist()
        == days.tolist()
    )


def test_a_nearly_empty_real_volume_loses_to_the_tick_volume(bars, read):
    ticks = bars.rename(columns={"Volume": "<TICKVOL>"})
    assert_frame_equal(read(ticks.assign(**{"<VOL>": [0] * 40 + [7] * 20}).to_csv()).bars, bars)
    assert_frame_equal(read(ticks.assign(**{"<VOL>": 7}).to_csv()).bars, bars.assign(Volume=7.0))


@pytest.mark.parametrize(
    "header",
    [
        "PERMNO,date,TICKER,BIDLO,ASKHI,PRC,VOL,RET,OPENPRC,CFACPR",
        "PERMNO,DlyCalDt,Ticker,DlyLow,DlyHigh,DlyPrc,DlyVol,DlyRet,DlyOpen,DlyCumFacPr",
    ],
)
def test_crsp_follows_the_permno(read_all, header):
    rows = """
        1,20200601,OLD,38,42,40.5,100,C,39,2
        1,20200602,OLD,-40,-42,-41,0,0.01,,2
        1,20200603,NEW,20,22,21,300,0.02,20.5,1
        1,20200603,NEW,20,22,21,300,0.02,20.5,1
        1,20200604,,,,0,-99,B,,0
        2,20200603,OLD,7,9,8,100,C,8,1
        3,20200603,TWO,7,9,8,100,C,8,1
        4,20200603,TWO,7,9,8.5,100,C,8,1
        5,20200603,,7,9,8,100,C,8,1"""
    found = {prices.symbol: prices for prices in read_all("\n".join([header, *rows.split()]))}
    assert list(found) == ["5", "NEW", "OLD", "TWO-3", "TWO-4"]
    assert found["NEW"].bars.to_numpy().tolist() == [
        [19.5, 21, 19, 20.25, 100],
        [20.5, 21, 20, 20.5, 0],
        [20.5, 22, 20, 21, 300],
    ]


def test_crsp_with_no_ticker_and_decimal_commas(read):
    prices = read("PERMNO;date;PRC\n14593;20200601;-5,5\n14593;20200602;5,75\n")
    assert (prices.symbol, prices.bars["Close"].tolist()) == ("14593", [5.5, 5.75])
