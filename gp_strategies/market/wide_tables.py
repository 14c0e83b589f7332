"""Tables of closes with a column for each symbol."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.cells import as_text, decimal_mark, is_blank, is_time, to_numbers
from gp_strategies.market.columns import OHLC, plain, role_of
from gp_strategies.market.headers import Header
from gp_strategies.market.prices import MAX_SYMBOL_BARS
from gp_strategies.market.tables import Table

SAMPLED_ROWS = 200
WIDEST_BAR = 1.1


def closes_by_symbol(table: Table, data: Data) -> Header | None:
    """The header with each name made a ticker, if the table is dates beside several symbols' closes."""
    names, cells = list(table.header.names), table.cells
    if any(table.header.tickers) or set(data.columns) - {"date"} or len(names) < 3 or not len(cells):
        return None
    dated = next((at for at, name in enumerate(names) if plain(name) == "date"), 0)
    symbols = [at for at, name in enumerate(names) if at != dated and name]
    if len(symbols) < 2 or not _are_tickers([names[at] for at in symbols]):
        return None
    if not any(map(is_time, as_text(cells.iloc[:5, dated]))):
        return None
    like_a_bar = [at for at in symbols if role_of(names[at]) in OHLC]
    probed = like_a_bar if len(like_a_bar) >= 3 else symbols[:4]
    sample = [cells.iloc[:: max(1, len(cells) // SAMPLED_ROWS), at] for at in probed]
    try:
        mark = data.decimal or decimal_mark(sample)
        numbers = pd.concat([to_numbers(column, "close", mark) for column in sample], axis=1)
    except InputError:
        if all(_is_mostly_numbers(column) for column in sample):
            raise
        return None
    if _are_one_symbols_prices(numbers.dropna().to_numpy()):
        return None
    if len(symbols) * len(cells) > MAX_SYMBOL_BARS:
        raise InputError(f"is over the limit of {MAX_SYMBOL_BARS:,} for symbols times bars. Split it.")
    fields, tickers = ["Close" if name else "" for name in names], list(names)
    fields[dated], tickers[dated] = names[dated] if data.columns else "Date", ""
    return replace(table.header, names=fields, tickers=tickers)


def _are_tickers(names: list[str]) -> bool:
    """C, V, LOW and OPEN are tickers too, but only among as many names that no price file has."""
    # A price file may well have a column "open", so longer names count as tickers only in capitals.
    fields = [name.upper() if len(name) == 1 else name for name in names if role_of(name)]
    return 2 * len(fields) <= len(names) and all(
        re.fullmatch(r"[A-Z]{1,4}", name) and name != "HIGH" and (name == "C" or role_of(name) != "close")
        for name in fields
    )


def _is_mostly_numbers(column: pd.Series) -> bool:
    return bool((as_text(column).str.contains(r"^\W*\d[\d.,]*$") | is_blank(column)).mean() > 0.9)


def _are_one_symbols_prices(rows: np.ndarray) -> bool:
    """As a bid and an ask are, or bars under unknown names: close together, and in one order."""
    if not len(rows) or rows.min() <= 0:
        return False
    top, bottom = rows.max(axis=1, keepdims=True), rows.min(axis=1, keepdims=True)
    is_ordered = min((rows == top).mean(axis=0).max(), (rows == bottom).mean(axis=0).max()) > 0.98
    # Symbols that were all scaled to start at 1 or 100 may keep their order for a while.
    is_rebased = top[0] == bottom[0] and np.log10(top[0]) % 1 == 0
    return bool(is_ordered and np.median(top / bottom) < WIDEST_BAR and not is_rebased)
