"""The conventions of CRSP's stock files, old (SIZ) and new (CIZ)."""

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.market.cells import as_text, decimal_mark, has_no_digit, to_numbers
from gp_strategies.market.columns import OHLC, plain
from gp_strategies.market.notes import count

PRICE_NAMES = {"prc", "dlyprc", "mthprc", "dlyclose"}
FACTOR_NAMES = ("cfacpr", "dlycumfacpr", "mthcumfacpr")
RETURN_NAMES = ("ret", "dlyret", "mthret")
RETURN_PRECISION = 1e-5  # Returns have six decimals.
LONG_WEEKEND = pd.Timedelta(days=4)


def is_crsp(names: list[str]) -> bool:
    return any(plain(name) in PRICE_NAMES for name in names)


def crsp_columns(
    columns: dict[str, pd.Series], names: list[str], cells: pd.DataFrame, data: Data, notes: list[str]
) -> dict[str, pd.Series]:
    """`columns` as other files would have them. A price of 0 is none, and a negative one a quote."""
    named = {plain(name): cells.iloc[:, at] for at, name in enumerate(names)}
    returns = [named[name] for name in RETURN_NAMES if name in named][:1]
    mark = data.decimal or decimal_mark([columns["close"], *returns])
    needs_dividends = data.adjust and "adj_close" not in columns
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
    if needs_dividends and returns:
        # A missing return is a letter, or a code from -44 to -99.
        total = to_numbers(returns[0].mask(has_no_digit(returns[0])), "return", mark)
        columns["total_return"] = total.where(total > -1)
    elif needs_dividends:
        notes.append("Cash dividends are left out, since the file has no RET, DlyRet or MthRet column.")
    if "permno" in named and "symbol" not in data.columns:
        columns["symbol"] = _last_tickers(as_text(named["permno"]), as_text(columns["symbol"]))
    return columns


def with_dividends(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """One stock's rows, in time order, with an adjusted close that earns their total returns."""
    close = rows["close"]
    adjusted = close * (rows["adj_close"] / close).ffill().bfill() if "adj_close" in rows else close
    payouts = (1 + rows["total_return"]) * adjusted.shift() / adjusted
    # After rows that were filtered out, a return starts from a price that the file lacks.
    steps = rows["wall"].diff()
    payouts = payouts.where(steps <= 1.5 * steps.median() + LONG_WEEKEND)
    rows = rows.drop(columns="total_return")
    # Only a reverse split makes a return fall short of the change in price.
    if (payouts < 0.995).sum() > max(1, len(rows) / 10):
        notes.append("Cash dividends are left out, since the returns don't fit the prices from row to row.")
        return rows
    payouts = payouts.where((payouts - 1).abs() > RETURN_PRECISION, 1).to_numpy()
    later_payouts = np.cumprod(np.append(payouts[1:], 1)[::-1])[::-1]
    return rows.assign(adj_close=adjusted / later_payouts) if (payouts != 1).any() else rows


def _last_tickers(permno: pd.Series, ticker: pd.Series) -> pd.Series:
    """A PERMNO is one stock for life, while tickers change, pass to others and cover share classes."""
    permno = permno.str.removesuffix(".0")
    last = ticker.mask(ticker == "").groupby(permno).last().fillna("")
    last = last.mask(last.duplicated(keep=False), last + "-" + last.index).str.strip("-")
    return permno.map(last.mask(last == "", last.index.to_series()))
