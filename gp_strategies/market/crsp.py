"""The conventions of CRSP's stock files, old (SIZ) and new (CIZ)."""

import pandas as pd

from gp_strategies.config import Data
from gp_strategies.market.cells import as_text, decimal_mark, to_numbers
from gp_strategies.market.columns import OHLC, plain
from gp_strategies.market.notes import count

PRICE_NAMES = {"prc", "dlyprc", "mthprc", "dlyclose"}
FACTOR_NAMES = ("cfacpr", "dlycumfacpr", "mthcumfacpr")


def is_crsp(names: list[str]) -> bool:
    return any(plain(name) in PRICE_NAMES for name in names)


def crsp_columns(
    columns: dict[str, pd.Series], names: list[str], cells: pd.DataFrame, data: Data, notes: list[str]
) -> dict[str, pd.Series]:
    """`columns` as other files would have them. A price of 0 is none, and a negative one a quote."""
    named = {plain(name): cells.iloc[:, at] for at, name in enumerate(names)}
    mark = data.decimal or decimal_mark([columns["close"]])
    prices = {role: to_numbers(columns[role], role, mark) for role in OHLC if role in columns}
    count(
        notes,
        "Read {} in the file as the midpoint of bid and ask.",
        (prices["close"] < 0).sum(),
        "negative price",
    )
    columns = columns | {role: price.abs().mask(price == 0) for role, price in prices.items()}
    if factor_name := next(filter(named.__contains__, FACTOR_NAMES), None):
        factor = to_numbers(named[factor_name], factor_name, mark)
        columns.setdefault("adj_close", columns["close"] / factor.where(factor > 0))
        if data.adjust:
            notes.append("CRSP's price factor adjusts for splits and spin-offs, but not for cash dividends.")
    if "permno" in named and "symbol" not in data.columns:
        columns["symbol"] = _last_tickers(as_text(named["permno"]), as_text(columns["symbol"]))
    return columns


def _last_tickers(permno: pd.Series, ticker: pd.Series) -> pd.Series:
    """A PERMNO is one stock for life, while tickers change, pass to others and cover share classes."""
    permno = permno.str.removesuffix(".0")
    last = ticker.mask(ticker == "").groupby(permno).last().fillna("")
    last = last.mask(last.duplicated(keep=False), last + "-" + last.index).str.strip("-")
    return permno.map(last.mask(last == "", last.index.to_series()))
