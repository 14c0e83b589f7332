"""Daily prices from Yahoo Finance, through yfinance."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from gp_strategies.errors import InputError, RunError
from gp_strategies.files import write_atomically
from gp_strategies.market.bars import LARGEST, SMALLEST
from gp_strategies.market.notes import count, some_of

PREFIX = "yahoo:"
SETTLING = pd.Timedelta(minutes=30)


def checked_ticker(text: str) -> str:
    """A ticker goes into an address and a file name, so it may hold only what Yahoo's do."""
    ticker = text.strip().upper().removeprefix(PREFIX.upper()).strip()
    if not re.fullmatch(r"[A-Z0-9^][A-Z0-9.=&_-]{0,31}", ticker):
        raise InputError(f"{text[:60]!r} is not a Yahoo ticker, as AAPL, BRK-B, ^GSPC or EURUSD=X are.")
    return ticker


def download(ticker: str, notes: list[str]) -> pd.DataFrame:
    """All of a checked ticker's final daily bars, with the adjusted close beside them."""
    import yfinance
    from yfinance.exceptions import YFRateLimitError, YFTzMissingError

    no_prices = InputError(f"Yahoo has no prices for {ticker}. Check its spelling on finance.yahoo.com.")
    # By default yfinance logs a network failure and returns what it does for an unknown ticker.
    hidden, yfinance.config.debug.hide_exceptions = yfinance.config.debug.hide_exceptions, False
    source = yfinance.Ticker(ticker)
    try:
        try:
            bars = source.history(period="max", interval="1d", auto_adjust=False)
        except YFTzMissingError:
            # That error hides Yahoo's reason. A short period needs no time zone, so its error has it.
            source.history(period="5d", interval="1d", auto_adjust=False)
            raise
        periods = {} if bars.empty else source.get_history_metadata().get("currentTradingPeriod", {})
    except YFRateLimitError:
        raise RunError(f"Yahoo refused {ticker}: too many requests. Try again in a few minutes.") from None
    except Exception as error:  # yfinance passes on whatever its HTTP client and JSON parser raise.
        if _says_no_prices(error, source):
            raise no_prices from None
        reason = getattr(error, "yahoo_reason", None) or str(error).replace("possibly delisted; ", "")
        raise RunError(f"Couldn't download {ticker} from Yahoo, so try again later: {reason}") from None
    finally:
        yfinance.config.debug.hide_exceptions = hidden
    if not bars.empty:
        bars = _usable(_final(bars, periods.get("regular", {}).get("end"), notes), notes)
    if bars.empty:
        raise no_prices
    return bars


def _says_no_prices(error: Exception, source: Any) -> bool:
    """Whether Yahoo answered that it has none. yfinance raises the same error when Yahoo is down."""
    from yfinance.exceptions import YFPricesMissingError

    if not isinstance(error, YFPricesMissingError):
        return getattr(getattr(error, "response", None), "status_code", None) == 404
    if error.yahoo_reason is None:  # A listed ticker with no bars still comes with its exchange.
        return "exchangeTimezoneName" in source.get_history_metadata()
    return bool(re.search(r"no data|delisted|not found|doesn't exist", error.yahoo_reason, re.IGNORECASE))


def _now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC")


def _final(bars: pd.DataFrame, session_end: pd.Timestamp | None, notes: list[str]) -> pd.DataFrame:
    """Today's bar stays only if the exchange's hours show that it can no longer change."""
    now = (_now() - SETTLING).tz_convert(bars.index.tz or "UTC")
    today, over = now.date(), False
    if isinstance(session_end, pd.Timestamp):
        session_day = (session_end - pd.Timedelta(seconds=1)).date()  # Some sessions end at midnight.
        # After the close, Yahoo may already give the next session's hours.
        over = session_day >= today and now >= session_end - (session_day - today)
    days = bars.index.date
    final = days <= today if over else days < today
    if not final.all():
        notes.append(f"Left out the bar of {days[-1]}, which can change until 30 minutes after the close.")
    return bars[final].tz_localize(None).rename_axis("Date")


def _usable(bars: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Blanks what a file would be refused for, since nobody can correct Yahoo's rows."""
    bars = bars[~bars.index.normalize().duplicated(keep="last")]
    prices = bars.filter(["Open", "High", "Low", "Close", "Adj Close"])
    possible = (prices >= SMALLEST) & (prices <= LARGEST)
    no_close = ~possible["Close"]
    blanked = (~possible & (prices.fillna(0) != 0)).any(axis=1) & ~no_close
    for rows, sentence in (
        (no_close, "Left out {} with no close"),
        (blanked, "Ignored an impossible price in {}"),
    ):
        latest_first = [str(day) for day in bars.index[rows].date[::-1]]
        count(notes, f"{sentence}: {some_of(latest_first)}.", len(latest_first))
    return bars.assign(**prices.where(possible))[~no_close]


def fetch(ticker: str, folder: Path) -> tuple[Path, list[str]]:
    """Save TICKER.csv in `folder`, and give its path and notes. A failure leaves an old file as it was."""
    ticker = checked_ticker(ticker)
    path = folder / f"{ticker}.csv"
    notes: list[str] = []
    text = download(ticker, notes).to_csv(lineterminator="\n")
    try:
        write_atomically(path, text)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}.") from None
    return path, notes
