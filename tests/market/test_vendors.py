"""Habits of particular sources."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gp_strategies as gps
from gp_strategies.errors import InputError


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
        1,20200602,OLD,-40,-42,-41,0,0.012346,,2
        1,20200603,NEW,20,22,21,300,0.024390,20.5,1
        1,20200603,NEW,20,22,21,300,0.024390,20.5,1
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


@pytest.mark.parametrize("header", ["date,PRC,RET,CFACPR", "DlyCalDt,DlyPrc,DlyRet,Other"])
@pytest.mark.parametrize("step", [1, -1])
def test_crsp_prices_earn_the_total_return(read, header, step):
    """A dividend of 2, a day with no price, a split of 2, and two kinds of missing return."""
    rows = """
        20200601,100,C,2
        20200602,98,0.000000,2
        20200603,,-99,2
        20200604,-107.8,0.100000,2
        20200605,53.9,0.000000,1
        20200608,55,-66,1
        20200609,56,B,1
        20200610,57,0.017857,1"""
    prices = read("\n".join([header, *rows.split()[::step]]))
    assert prices.bars["Close"].tolist() == pytest.approx([49, 49, 53.9, 53.9, 55, 56, 57], rel=1e-12)
    assert not any("left out" in note for note in prices.notes)


def test_crsp_monthly_dividends_count_in_every_month(read):
    months = pd.date_range("2020-01-31", periods=12, freq="BME", name="MthCalDt")
    closes = read(pd.DataFrame({"MthPrc": 50.5, "MthRet": 0.01}, months).to_csv()).bars["Close"]
    assert closes.tolist() == pytest.approx([50.5 / 1.01**left for left in range(11, -1, -1)])


def test_crsp_keeps_the_move_over_rows_that_were_filtered_out(bars, read):
    stock = pd.DataFrame({"PRC": bars.Close, "RET": bars.Close.pct_change()}).drop(bars.index[20:40])
    assert read(stock.to_csv()).bars["Close"].tolist() == stock["PRC"].tolist()


def test_crsp_returns_that_do_not_fit_the_prices_are_not_used(bars, read):
    prices = read(pd.DataFrame({"PRC": bars.Close, "RET": 100 * bars.Close.pct_change()}).to_csv())
    assert prices.bars["Close"].tolist() == bars.Close.tolist()
    assert any("don't fit" in note for note in prices.notes)


def test_crsp_with_no_ticker_and_decimal_commas(read):
    prices = read("PERMNO;date;PRC\n14593;20200601;-5,5\n14593;20200602;5,75\n")
    assert (prices.symbol, prices.bars["Close"].tolist()) == ("14593", [5.5, 5.75])


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("cp850", "Datum,Eröffnung,Hoch,Tief,Schluss,Stücke"),
        ("mac_roman", "Date,Ouverture,Haut,Bas,Clôture,Volume"),
        ("cp852", "Data,Otwarcie,Najwyższy,Najniższy,Zamknięcie,Wolumen"),
    ],
)
def test_no_column_is_lost_to_a_garbled_accent(bars, tmp_path, encoding, header):
    (path := tmp_path / "old.csv").write_text(f"{header}\n{bars.to_csv(header=False)}", encoding)
    assert_frame_equal(gps.load_prices(path)[0].bars, bars)


def test_big5_is_refused_until_it_is_named(bars, tmp_path):
    (path := tmp_path / "old.csv").write_text(
        f"日期,開盤價,最高價,最低價,收盤價,成交量\n{bars.to_csv(header=False)}", "big5"
    )
    with pytest.raises(InputError, match=r"set data\.encoding"):
        gps.load_prices(path)
    assert_frame_equal(gps.load_prices(path, {"data.encoding": "big5"})[0].bars, bars)
