"""The real yfinance, with a stand-in for its HTTP layer."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest
import yfinance
from curl_cffi.requests import Session
from yfinance.data import YfData
from yfinance.exceptions import YFRateLimitError

from gp_strategies.cli import setup
from gp_strategies.config import Data
from gp_strategies.errors import InputError, RunError
from gp_strategies.market import yahoo
from gp_strategies.market.loading import read_prices

ZONE = "America/New_York"


def seconds(time):
    return int(pd.Timestamp(time, tz=ZONE).timestamp())


def chart(days=(8, 9, 10)):
    def period(start, end):
        times = {"start": seconds(f"2024-01-10 {start}"), "end": seconds(f"2024-01-10 {end}")}
        return {**times, "timezone": "EST", "gmtoffset": -18000}

    periods = {"pre": period("04:00", "09:30"), "regular": period("09:30", "16:00")}
    meta = {
        "currency": "USD",
        "instrumentType": "EQUITY",
        "exchangeTimezoneName": ZONE,
        "priceHint": 2,
        "validRanges": ["1d", "max"],
        "currentTradingPeriod": {**periods, "post": period("16:00", "20:00")},
    }
    values = {"open": 20.0, "high": 24.0, "low": 18.0, "close": 22.0, "volume": 100}
    quote = {name: [value] * len(days) for name, value in values.items()} if days else {}
    result = {
        "meta": meta,
        "timestamp": [seconds(f"2024-01-{day:02} 09:30") for day in days],
        "indicators": {"quote": [quote], "adjclose": [{"adjclose": [11.0] * len(days)}]},
    }
    return {"chart": {"result": [result], "error": None}}


@pytest.fixture
def service(monkeypatch):
    state = SimpleNamespace(reply=chart(), now="2024-01-10 17:00", cached_zone=None)

    def get(self, url, **_):
        if isinstance(state.reply, Exception):
            raise state.reply
        text = state.reply if isinstance(state.reply, str) else json.dumps(state.reply)
        return SimpleNamespace(text=text, json=lambda: json.loads(text), raise_for_status=lambda: None)

    monkeypatch.setattr(Session, "request", lambda *_, **__: pytest.fail("the network was called"))
    monkeypatch.setattr(YfData, "get", get)
    monkeypatch.setattr(YfData, "cache_get", get)
    cache = SimpleNamespace(lookup=lambda _: state.cached_zone, store=lambda *_: None)
    monkeypatch.setattr(yfinance.cache, "get_tz_cache", lambda: cache)
    monkeypatch.setattr(yahoo, "_now", lambda: pd.Timestamp(state.now, tz=ZONE))
    return state


def test_a_fetched_file_reads_as_the_ticker_does(service, tmp_path):
    path, _ = yahoo.fetch("brk-b", tmp_path / "new")
    assert path == tmp_path / "new" / "BRK-B.csv"
    [saved], [current] = read_prices(path, Data()), read_prices("yahoo:brk-b", Data())
    assert (saved.symbol, saved.digest) == (current.symbol, current.digest)
    assert current.bars.iloc[0].tolist() == [10, 12, 9, 11, 100]


@pytest.mark.parametrize(
    ("now", "last"),
    [("2024-01-10 16:29", "2024-01-09"), ("2024-01-10 16:30", "2024-01-10"), ("2024-01-11", "2024-01-10")],
)
def test_a_bar_counts_once_it_is_final(service, now, last):
    service.now = now
    [prices] = read_prices("yahoo:ABC", Data())
    assert prices.stamp(-1) == last
    assert ("Left out the bar of 2024-01-10" in prices.notes[0]) == (last == "2024-01-09")


def test_the_next_session_s_hours_do_not_make_a_bar_final(service):
    service.reply, service.now = chart(days=(5, 8, 9)), "2024-01-09 16:10"
    assert read_prices("yahoo:ABC", Data())[0].stamp(-1) == "2024-01-08"


def test_fetch_mentions_a_dropped_bar(service, tmp_path, capsys):
    service.now = "2024-01-10 12:00"
    setup.fetch(["abc"], tmp_path)
    assert "ABC: Left out the bar of 2024-01-10" in capsys.readouterr().err


@pytest.mark.parametrize("field", ["open", "low", "close", "adjclose"])
@pytest.mark.parametrize("value", [-3.0, float("inf"), 1e40])
def test_one_bad_old_row_does_not_block_a_ticker(service, tmp_path, field, value):
    columns = service.reply["chart"]["result"][0]["indicators"]
    columns["adjclose" if field == "adjclose" else "quote"][0][field][0] = value
    [prices], [saved] = read_prices("yahoo:ABC", Data()), read_prices(yahoo.fetch("ABC", tmp_path)[0], Data())
    assert prices.bars["Close"].tolist() == [11] * (2 if field == "close" else 3)
    assert "2024-01-08" in prices.notes[0]
    assert saved.digest == prices.digest


def test_a_last_bar_with_no_close_is_mentioned(service):
    service.reply["chart"]["result"][0]["indicators"]["quote"][0]["close"][-1] = None
    assert read_prices("yahoo:ABC", Data())[0].notes[0] == "Left out 1 bar with no close: 2024-01-10."


@pytest.mark.parametrize("cached_zone", [None, ZONE])
@pytest.mark.parametrize(
    ("reply", "error"),
    [
        ({"chart": {"result": None, "error": {"description": "Internal Server Error"}}}, RunError),
        ({"finance": {"result": None, "error": {"description": "Service unavailable"}}}, RunError),
        ({"status_code": 503}, RunError),
        (
            {"chart": {"result": None, "error": {"description": "No data found, symbol may be delisted"}}},
            InputError,
        ),
    ],
)
def test_an_outage_is_no_typo(service, monkeypatch, cached_zone, reply, error):
    service.reply, service.cached_zone = reply, cached_zone
    monkeypatch.setattr(yfinance.base, "_tz_info_fetch_ctr", 0)
    with pytest.raises(error):
        read_prices("yahoo:ABC", Data())


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (YFRateLimitError(), RunError, "too many requests"),
        (ConnectionError("no route"), RunError, "no route"),
        ("<html>Will be right back</html>", RunError, "Couldn't download"),
        (chart(days=()), InputError, "no prices for ABC"),
        ({"chart": {"result": None, "error": {"description": "No data"}}}, InputError, "no prices for ABC"),
    ],
)
def test_a_failed_fetch_keeps_the_old_file(service, tmp_path, reply, error, message):
    service.reply = reply
    (tmp_path / "ABC.csv").write_text("old")
    with pytest.raises(error, match=message):
        yahoo.fetch("ABC", tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    assert yfinance.config.debug.hide_exceptions


@pytest.mark.parametrize("ticker", ["", "..", "../ABC", "/ABC", "A\\B", "C:ABC", "A B", "A?x=1"])
def test_a_ticker_is_never_a_path(service, tmp_path, ticker):
    with pytest.raises(InputError, match="not a Yahoo ticker"):
        yahoo.fetch(ticker, tmp_path)
