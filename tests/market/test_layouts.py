"""The same bars, saved in many ways, read the same."""

import gzip

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.loading import read_prices

NAMES = ["Open", "High", "Low", "Close", "Volume"]


def named(bars, date, *names):
    return bars.rename_axis(date).set_axis(names, axis=1)


def spelled(bars, spell):
    return bars.map(lambda number: spell(f"{number:,.2f}"))


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def with_line(text, at, line):
    lines = text.splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


def downloaded(**frames):
    """What yfinance.download returns."""
    return (
        pd.concat(frames, axis=1, names=["Ticker", "Price"], sort=True).swaplevel(axis=1).sort_index(axis=1)
    )


LAYOUTS = {
    "semicolons and decimal commas": lambda b: b.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "tabs in UTF-16": lambda b: b.to_csv(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "pipes": lambda b: b.to_csv(sep="|"),
    "aligned with spaces": lambda b: b.reset_index().to_string(index=False),
    "spaces after commas": lambda b: b.to_csv().replace(",", ", "),
    "byte-order mark": lambda b: b.to_csv().encode("utf-8-sig"),
    "old Mac line ends": lambda b: b.to_csv(lineterminator="\r"),
    "title rows": lambda b: 'sep=,\n"Prices; daily\nExported,2024-01-05,60\n\n' + b.to_csv(),
    "units row": lambda b: with_line(b.to_csv(), 1, ",USD,USD,USD,USD,shares"),
    "empty rows": lambda b: with_line(with_line(b.to_csv(), 5, ""), 9, ",,,,,") + "\n\n  \n",
    "footers": lambda b: b.to_csv() + "Total,,,,90000,123\nDownloaded on 2024-01-05\n",
    "dividend row": lambda b: with_line(b.to_csv(), 5, "2023-02-06,0.23 Dividend"),
    "joined files": lambda b: b[:40].to_csv() + b[30:].to_csv(),
    "trailing separators": lambda b: b.to_csv().replace("0\n", "0,\n"),
    "one trailing separator": lambda b: b.to_csv().replace("0\n", "0,\n", 1),
    "newest first": lambda b: b[::-1].to_csv(),
    "shuffled": lambda b: b.sample(frac=1, random_state=0).reset_index().iloc[:, ::-1].to_csv(),
    "no header": lambda b: b.to_csv(header=False, date_format="%Y.%m.%d"),
    "no header under a title": lambda b: "ABC daily\n" + b.to_csv(header=False, sep=";", decimal=","),
    "no name for the date": lambda b: b.rename_axis(None).to_csv(),
    "angle brackets": lambda b: named(b, "<DATE>", "<OPEN>", "<HIGH>", "<LOW>", "<CLOSE>", "<VOL>").to_csv(),
    "numbered names": lambda b: named(b, "date", *(f"{n}. {x}" for n, x in enumerate(NAMES, 1))).to_csv(),
    "units in names": lambda b: named(b, "Date (UTC)", *(f"{name} Price ($)" for name in NAMES)).to_csv(),
    "look-alike columns": lambda b: b.assign(**{"Prev Close": 1, "Last": 2, "52W High": 3}).to_csv(),
    "empty real volume": lambda b: b.assign(VOL=0).rename(columns={"Volume": "TICKVOL"}).to_csv(),
    "adjusted only": lambda b: b.add_prefix("Adj. ").to_csv(),
    "ticker in the names": lambda b: b.add_prefix("ABC.").to_csv(),
    "ticker after the names": lambda b: b.add_suffix("_ABC").to_csv(),
    "yfinance": lambda b: downloaded(ABC=b).to_csv(),
    "yfinance in capitals": lambda b: downloaded(ABC=b).to_csv().upper(),
    "yfinance with remarks": lambda b: downloaded(ABC=b).to_csv().replace("\n", ",checked\n"),
    "yfinance by ticker": lambda b: downloaded(ABC=b).swaplevel(axis=1).to_csv(),
    "yfinance without index": lambda b: downloaded(ABC=b).reset_index().to_csv(index=False),
    "Chinese in GBK": lambda b: (
        named(b, "日期", "开盘价", "最高价", "最低价", "收盘价", "成交量").to_csv().encode("gbk")
    ),
    "Russian in cp1251": lambda b: (
        named(b, "Дата", "Откр.", "Макс.", "Мин.", "Цена", "Объём").to_csv().encode("cp1251")
    ),
    "German in cp1252": lambda b: (
        named(b, "Datum", "Eröffnung", "Hoch", "Tief", "Schluss", "Stücke").to_csv().encode("cp1252")
    ),
    "dollars and thousands": lambda b: spelled(b, "${}".format).to_csv(),
    "euros and thousands": lambda b: spelled(b, lambda text: f"{european(text)} €").to_csv(sep=";"),
    "spaced thousands": lambda b: spelled(b, lambda text: european(text).replace(".", "\xa0")).to_csv(),
    "Swiss thousands": lambda b: spelled(b, lambda text: text.replace(",", "'")).to_csv(),
    "millions": lambda b: b.assign(Volume=(b["Volume"] / 1e6).map("{}M".format)).to_csv(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(bars, read, layout):
    prices = read(LAYOUTS[layout](bars))
    assert_frame_equal(prices.bars, bars, check_exact=True)
    assert (prices.symbol, prices.bars_per_year) == ("ABC", 252)


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("gbk", "日期,开盘,最高,最低,收盘,成交量"),
        ("cp932", "日付,始値,高値,安値,終値,出来高"),
        ("cp949", "날짜,시가,고가,저가,종가,거래량"),
        ("cp1250", "Data,Otwarcie,Najwyższy,Najniższy,Zamknięcie,Wolumen"),
        ("cp1251", "Дата,Откр.,Макс.,Мин.,Цена,Объём"),
        ("cp1252", "Data,Abertura,Máxima,Mínima,Último,Volume"),
        ("cp1252", "Datum,Eröffnung,Hoch,Tief,Schluss,Stücke"),
        ("cp1254", "Tarih,Açılış,Yüksek,Düşük,Kapanış,Hacim"),
    ],
)
@pytest.mark.parametrize("titles", [0, 2])
def test_a_header_in_a_code_page(bars, read, encoding, header, titles):
    title = "Daily prices, exported from the terminal at the close\n\n" * titles
    text = f"{title}{header}\n{bars.to_csv(header=False)}"
    assert_frame_equal(read(text.encode(encoding)).bars, bars)


@pytest.mark.parametrize("place", [*range(60, 65), *range(252, 257)])
def test_utf_8_whose_first_accent_is_cut_by_the_detector(bars, read, place):
    text = f"{'x' * place}€\n日期,开盘,最高,最低,收盘,成交量\n{bars.to_csv(header=False)}"
    assert_frame_equal(read(text.encode()).bars, bars)


def test_an_untidy_row_far_below_a_tidy_start(read):
    close = pd.Series(
        10.5, pd.date_range("2023-01-01", periods=60_000, freq="min", name="Date"), name="Close"
    )
    prices = read(with_line(close.to_csv(), 50_000, "2022-12-31 23:59:00,$11"))
    assert prices.bars["Close"].tolist() == [11, *close]


def test_gzip(bars, read):
    prices = read(gzip.compress(bars.to_csv().encode()), name="BRK.B.csv.gz")
    assert prices.symbol == "BRK.B"
    assert_frame_equal(prices.bars, bars)


@pytest.mark.parametrize(
    "make",
    [
        lambda b: b,
        lambda b: b.reset_index().rename(columns=str.lower),
        lambda b: b.rename_axis(None).tz_localize("Asia/Tokyo"),
        lambda b: b.to_period("D"),
        lambda b: b.astype("Float64").set_axis(b.index.date),
        lambda b: b.astype(str).set_axis(b.index.as_unit("ms").asi8),
    ],
)
def test_frames_and_parquet(bars, tmp_path, make):
    frame = make(bars)
    frame.to_parquet(tmp_path / "prices.parquet")
    for source in (frame, tmp_path / "prices.parquet"):
        [prices] = read_prices(source, Data())
        assert prices.symbol == "prices"
        assert_frame_equal(prices.bars, bars)


def test_changing_a_frame_leaves_its_prices_alone(bars):
    [prices] = read_prices(bars, Data(adjust=False))
    before = prices.bars.copy()
    bars.iloc[0] = 1.0
    assert_frame_equal(prices.bars, before)


def test_workbook_with_notes_a_title_and_numbers_typed_as_text(bars, tmp_path):
    typed = bars.astype(object)
    typed.iloc[3, 0] = european(f"{bars.iloc[3, 0]:,.2f}")
    with pd.ExcelWriter(tmp_path / "ABC.xlsx") as book:
        pd.DataFrame([["Exported", "2024-01-05", 60]]).to_excel(book, sheet_name="Notes")
        typed.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    [prices] = read_prices(tmp_path / "ABC.xlsx", Data())
    assert prices.symbol == "ABC"
    assert_frame_equal(prices.bars, bars)


@pytest.mark.parametrize("form", ["frame", "csv", "by ticker", "xlsx", "sheets", "long", "stacked"])
def test_several_symbols(bars, tmp_path, form):
    frames = {"7203": bars[10:] * 2, "ABC": bars}
    source = wide = downloaded(**frames)
    if form == "stacked":
        source = wide.stack()
    elif form in ("xlsx", "sheets"):
        with pd.ExcelWriter(source := tmp_path / "all.xlsx") as book:
            for name, frame in (frames if form == "sheets" else {"All": wide}).items():
                frame.to_excel(book, sheet_name=name)
    elif form != "frame":
        table = {"csv": wide, "by ticker": wide.swaplevel(axis=1), "long": wide.stack().dropna()}[form]
        table.to_csv(source := tmp_path / "all.csv")
    found = read_prices(source, Data())
    assert [prices.symbol for prices in found] == list(frames)
    for prices in found:
        assert_frame_equal(prices.bars, frames[prices.symbol])


@pytest.mark.parametrize("form", ["frame", "csv", "xlsx", "joined"])
@pytest.mark.parametrize("tickers_first", [False, True])
@pytest.mark.parametrize("fields", [["Open", "High", "Low", "Close", "Volume"], ["Open", "Close"]], ids=len)
def test_tickers_that_spell_roles_are_still_tickers(bars, tmp_path, form, tickers_first, fields):
    tickers = ["AAPL", "C", "DAY", "H", "LOW", "NAV", "O", "T", "V"]
    frames = {ticker: bars[fields] + at for at, ticker in enumerate(tickers)}
    source = table = pd.concat(frames, axis=1, names=["Ticker", "Price"])
    if not tickers_first:
        source = table = table.swaplevel(axis=1).sort_index(axis=1)
    if form == "joined":
        table.columns = table.columns.map("_".join)
    if form == "xlsx":
        table.to_excel(source := tmp_path / "all.xlsx")
    elif form != "frame":
        table.to_csv(source := tmp_path / "all.csv")
    found = read_prices(source, Data())
    assert [prices.symbol for prices in found] == tickers
    for prices in found:
        assert_frame_equal(prices.bars[fields], frames[prices.symbol])


@pytest.mark.parametrize("field", ["Close", "Adj Close"])
@pytest.mark.parametrize("tickers", [["C"], ["C", "O"], ["000001", "600519"]], ids=str)
def test_a_download_of_one_field(bars, read_all, field, tickers):
    closes = {(field, ticker): bars.Close + at for at, ticker in enumerate(tickers)}
    table = pd.concat(closes, axis=1, names=["Price", "Ticker"])
    for frame in (table, table.swaplevel(axis=1)):
        for found in (read_prices(frame, Data()), read_all(frame.to_csv())):
            assert [prices.symbol for prices in found] == tickers
            assert found[-1].bars["Close"].tolist() == pytest.approx(table.iloc[:, -1].tolist())


def test_a_download_with_a_separator_after_each_line(bars, read):
    assert_frame_equal(read(downloaded(ABC=bars).to_csv(lineterminator=",\n")).bars, bars)


def test_a_title_that_names_a_ticker_and_a_field_is_no_header(bars, read):
    assert_frame_equal(read("Ticker,ABC\nField,Close\n" + bars.to_csv(header=False)).bars, bars)


def test_a_ticker_that_failed_to_download_is_left_out(bars):
    [prices] = read_prices(downloaded(ABC=bars, GONE=bars * float("nan")), Data())
    assert prices.notes == ("Left out GONE: no prices.",)


def test_spellings_of_one_symbol_stay_together(bars, read):
    prices = read(bars.assign(Symbol=["xyz", " XYZ.", "", *["XYZ"] * 57]).to_csv())
    assert (prices.symbol, len(prices)) == ("XYZ", 60)


def test_closes_only(bars, read):
    close = bars["Close"].rename("ABC")
    found = [
        read(close.to_csv()),
        read(close.to_csv(header=False)),
        *read_prices(close, Data()),
        *read_prices(downloaded(ABC=bars)["Close"], Data()),
    ]
    for prices in found:
        assert prices.symbol == "ABC"
        assert prices.bars.iloc[:, :4].eq(close, axis=0).all(axis=None)
        assert any("open = high = low = close" in note for note in prices.notes)


def test_named_columns_settle_unknown_headers(bars, read):
    text = named(bars, "Nap", "Nyitó", "Felső", "Alsó", "Záró", "Forgalom").to_csv()
    with pytest.raises(InputError, match=r"no close column among: Nap, Nyitó.*data\.columns"):
        read(text)
    columns = {"open": "nyitó", "high": 3, "low": 4, "Close": "Záró", "volume": 6}
    assert_frame_equal(read(text, columns=columns).bars, bars)


@pytest.mark.parametrize(
    "order",
    [
        ["Low", "High", "Open", "Close", "Volume"],
        ["Close", "High", "Low", "Open", "Volume"],
        ["Open", "High", "Low", "Close", "Close", "Volume"],
        ["Open", "Close"],
    ],
)
def test_no_header_and_an_unusual_order_is_refused(bars, read, order):
    with pytest.raises(InputError, match=r"no header.*data\.columns"):
        read(bars[order].to_csv(header=False))
