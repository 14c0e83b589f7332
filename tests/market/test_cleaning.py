"""Dirty rows are repaired and counted, or refused by their row."""

import gzip
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market import tables
from gp_strategies.market.loading import read_prices
from gp_strategies.market.splits import check_gaps

START = "Date,Open,High,Low,Close,Volume\n2024-01-02,10.5,12.5,9.5,11.5,100\n"
END = "\n2024-01-09,10.5,12.5,9.5,11.5,100\n"


def test_each_repair_and_its_count(read):
    prices = read(
        START + "2024-01-02,10.5,12.5,9.5,11.5,100\n"
        "2024-01-03,null,null,null,null,null\n"
        "2024-01-04,0,13,9,12,100\n"
        "2024-01-05,10,0,,12,-\n"
        "2024-01-08,10,11,10.5,12,100\n"
    )
    assert prices.bars.to_numpy().tolist() == [
        [10.5, 12.5, 9.5, 11.5, 100],
        [12, 13, 9, 12, 100],
        [10, 12, 10, 12, 0],
        [10, 12, 10, 12, 100],
    ]
    assert prices.notes == (
        "Dropped 1 row with no close or no date.",
        "Dropped 1 exact duplicate.",
        "Took the close as the open of 1 bar with none.",
        "Took a missing high or low from the open and close of 1 bar.",
        "Widened 1 bar to hold the open and close.",
        "Volume is taken as 0 in 1 bar with none.",
    )


def test_a_negative_volume_is_unknown(read):
    assert read(START + "2024-01-03,10,12,9,11,-1").bars["Volume"].tolist() == [100, 0]


def test_columns_that_may_be_missed_are_named(read):
    assert "If among Anfang, name them in data.columns" in read("Date,Anfang,Close\n2024-01-02,1,2").notes[0]


@pytest.mark.parametrize("cell", [True, pd.Timestamp("2024-05-12")])
def test_a_price_that_a_spreadsheet_turned_into_something_else(cell):
    with pytest.raises(InputError, match=r"row 2: .* in the close column"):
        read_prices(pd.DataFrame({"Date": ["2024-01-02", "2024-01-03"], "Close": [12.5, cell]}), Data())


def test_years_of_stale_opens_are_named():
    close = pd.Series(np.arange(1.0, 49), pd.date_range("2001-01-01", periods=48, freq="MS"))
    opens = close.shift().where(close.index.year != 2003, close)
    [prices] = read_prices(pd.DataFrame({"Open": opens, "Close": close}), Data())
    assert any("repeat the last close in 2001-2002, 2004," in note for note in prices.notes)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-01-02,10,12,9,11.25,100", "rows 3 and 5 are different bars for the same time, 2024-01-02"),
        ("2024-01-03,10,12,9,0,100", "row 5: '0.0' is a close at or below 0"),
        ("2024-01-03,-1,12,9,11,100", "row 5: '-1.0' is a negative open"),
        ("2024-01-03,10,12,9,about 11,100", "row 5: 'about 11' in the close column"),
        ("2024-01-03,10,inf,9,11,100", "row 5: 'inf' in the high column"),
        ('2024-01-03,10,12,9,"11,5",100', "row 5: '11,5' in the close column"),
        ("2024-02-30,10,12,9,11,100", "row 5: '2024-02-30' is not a date"),
        ("2024-01-03 25:00,10,12,9,11,100", "row 5: '25:00' is not a time"),
        (",10,12,9,11,100", "row 5: '' is not a date"),
        ("2024-01-03,10,12,11,100", "row 5 has 5 cells where 6 are expected"),
        ("2024-01-03,10,12,9,11,1,000", "row 5 has 7 cells where 6 are expected"),
    ],
)
def test_a_bad_row_is_named_as_an_editor_numbers_it(read, row, message):
    with pytest.raises(InputError, match=f"ABC.csv: {message}"):
        read(f"Title\n{START}\n{row}{END}")


@pytest.mark.parametrize("top", ["Date,Close,Note", '"Date","Close","Note"', '"Title\nDate,Close,Note'])
def test_quotes_above_the_bars_change_nothing(read, top):
    rows = "\n2024-01-02,10.5,a\n2024-01-03,11.5,b\n2024-01-04,12.5,c\n"
    assert read(top + rows).bars.Close.tolist() == [10.5, 11.5, 12.5]
    with pytest.raises(InputError, match="quote"):
        read(top + rows.replace(",a", ',"a'))


def test_a_quote_left_open_does_not_swallow_later_bars(read):
    with pytest.raises(InputError, match="row 2: .*quote"):
        read('Date,Close,Note\n2024-01-02,10,"a\n2024-01-03,11,b\n2024-01-04,12,c\n')


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no rows with a date and a price"),
        ("Date,Close\n", {}, "no rows with a date and a price"),
        ("Date,Close\n2024-01-02,null\n", {}, "no row with both"),
        ("Date,Open\n2024-01-02,1\n", {}, "no close column"),
        ("Date,Close (EUR),Close (USD)\n2024-01-02,1,2\n", {}, "data.columns.close=2"),
        (START, {"encoding": "klingon"}, "data.encoding"),
        (START, {"date_format": "%Q"}, "data.date_format"),
        (START, {"columns": {"clos": 2}}, "Did you mean close"),
        (START, {"columns": {"close": 9}}, "columns are 1 to 6"),
        (START, {"columns": {"close": "Clos"}}, "Did you mean Close"),
        (START, {"name": "a.xlsx"}, "can't be read as an xlsx"),
        (START, {"name": "a.parquet"}, "can't be read as Parquet"),
        (START, {"name": "a.xls"}, "as CSV, xlsx or Parquet"),
    ],
)
def test_unusable_files(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_the_row_limit(bars, read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 59)
    assert len(read(bars[:59].to_csv())) == 59
    for name, content in {
        "a.csv": bars.to_csv(),
        "b.csv": bars.to_csv().rstrip(),
        "a.csv.gz": gzip.compress(bars.to_csv().encode()),
        "a.parquet": bars.to_parquet(),
    }.items():
        with pytest.raises(InputError, match="limit of 59 rows"):
            read(content, name=name)


CELLS = st.sampled_from(
    [
        *("", "0", "-1", "1e308", "1e-320", "nan", "inf", "1,5", "1.234", "2K", "$", "2:1", "1/0", '"', "\n"),
        *("Date", "Time", "Close", "Ticker", "Price", "Adj Close", "Split", "Close_A", "Open_A", "930", "\0"),
        *("2024-01-03", "01/02/03", "9999-12-31", "0001-01-01", "1700000000", "9" * 19, "12:00", "45000.5"),
        *("2024-01-03 01:00+99:99", "20240103", "Jan 2024", "٣", "²"),
    ]
) | st.text(max_size=6)
TABLES = st.sampled_from(
    [
        "Date,Open,High,Low,Close,Adj Close,Volume\n2024-01-02,2,3,1,2,1,5\n2024-01-04,2,3,1,2,1,5",
        "Symbol,Date,Time,Close,Split\nA,20240102,100000,4,1\nA,20240103,110000,2,2\nB,20240103,110000,2,0",
        "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n2024-01-02 00:00:00-05:00,1,2,1,2",
        "1704153600,2,3,1,2,50\n1704157200,2,3,1,2,70",
        "Date,Close\n13/01/2024 10:00,1",
    ]
)
EDITS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 6), CELLS), max_size=4)


def assert_clean_or_refused(source):
    with suppress(InputError):
        for prices in read_prices(source, Data()):
            bars = prices.bars
            assert len(bars) and prices.bars_per_year > 0
            assert prices.times.is_monotonic_increasing and prices.times.is_unique
            assert (bars.dtypes == "float64").all() and np.isfinite(bars).all(axis=None)
            assert bars["High"].equals(bars.iloc[:, :4].max(axis=1))
            assert bars["Low"].equals(bars.iloc[:, :4].min(axis=1))
            assert (bars["Low"] > 0).all() and (bars["Volume"] >= 0).all()
            check_gaps(prices, 0, len(prices) - 1, Data())


def edited(table, edits):
    rows = [line.split(",") for line in table.splitlines()]
    for row, column, cell in edits:
        rows[row % len(rows)][column % len(rows[0])] = cell
    return rows


@settings(max_examples=150)
@given(table=TABLES, edits=EDITS, separator=st.sampled_from(",;\t "), noise=st.just(b"") | st.binary())
def test_any_file_gives_clean_bars_or_an_input_error(tmp_path, table, edits, separator, noise):
    text = "\n".join(separator.join(row) for row in edited(table, edits))
    (tmp_path / "any.csv").write_bytes(text.encode() + noise)
    assert_clean_or_refused(tmp_path / "any.csv")


ODD_CELLS = CELLS | st.none() | st.floats() | st.integers() | st.booleans() | st.datetimes() | st.times()


@settings(max_examples=100)
@given(table=TABLES, edits=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 6), ODD_CELLS), max_size=4))
def test_any_frame_gives_clean_bars_or_an_input_error(table, edits):
    names, *rows = edited(table, edits)
    assert_clean_or_refused(pd.DataFrame(rows, columns=names))
