"""Tables of closes with a column for each symbol."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.cells import (
    as_text,
    decimal_mark,
    has_no_digit,
    is_blank,
    is_time,
    proven_mark,
    to_numbers,
)
from gp_strategies.market.columns import OHLC, PRICE_ROLES, may_be_ticker, plain, position, role_of
from gp_strategies.market.headers import Header
from gp_strategies.market.notes import some_of
from gp_strategies.market.prices import MAX_SYMBOL_BARS
from gp_strategies.market.tables import Table

SAMPLED_ROWS = 200
WIDEST_BAR = 1.1
IN_HEADER = "header"  # as data.columns.symbol, it says that each column is a symbol's closes
TICKER = r"\^?[A-Z]{1,5}([-.=][A-Z]{1,4})?|\d{4,6}(\.[A-Z]{1,2})?"
# These look like tickers and move like prices, but stand beside one symbol's closes.
OWN_FIGURES = (
    r"AUM|TNA|MCAP|INAV|BID|ASK|OFFER|MID|[TV]WAP|[SEW]?MA|RSI|ATR|OI|[HI]V|P[BE]|EPS|YIELD|YTM|INDEX"
)
PROBED_NAMES = 20
FEWEST_SHORT_WORDS = 4  # Without capitals, it takes this many to look like tickers.
LARGEST_USUAL_STEP = 0.1  # A month moves a price by less, and a day moves a volume by more.


def closes_by_symbol(table: Table, data: Data, is_input: bool) -> Header | None:
    """The header with each name made a ticker, if the table is dates beside several symbols' closes."""
    names, cells = list(table.header.names), table.cells
    is_told = data.columns.get("symbol") == IN_HEADER
    if any(table.header.tickers) or not len(cells):
        return None
    if not is_told and (set(data.columns) - {"date"} or len(names) < 3):
        return None
    dated = next((at for at, name in enumerate(names) if plain(name) == "date"), 0)
    if "date" in data.columns:
        dated = position("date", data.columns["date"], names)
    symbols = [at for at, name in enumerate(names) if at != dated and name]
    if not symbols or not (is_told or _holds_closes(table, dated, symbols, data, is_input)):
        return None
    if len(symbols) * len(cells) > MAX_SYMBOL_BARS:
        raise InputError(f"is over the limit of {MAX_SYMBOL_BARS:,} for symbols times bars. Split it.")
    fields, tickers = ["Close" if name else "" for name in names], list(names)
    fields[dated], tickers[dated] = "Date", ""
    return replace(table.header, names=fields, tickers=tickers)


def _holds_closes(table: Table, dated: int, symbols: list[int], data: Data, is_input: bool) -> bool:
    names, cells = table.header.names, table.cells
    if len(symbols) < 2 or not all(may_be_ticker(names[at].upper()) for at in symbols if role_of(names[at])):
        return False
    if not any(map(is_time, as_text(cells.iloc[:5, dated]))):
        return False
    if not _are_tickers([names[at] for at in symbols], cells.iloc[:, symbols], data, is_input):
        return False
    like_a_bar = [at for at in symbols if role_of(names[at]) in OHLC]
    probed = like_a_bar if len(like_a_bar) >= 3 else symbols[:4]
    sample = [cells.iloc[:: max(1, len(cells) // SAMPLED_ROWS), at] for at in probed]
    try:
        mark = data.decimal or decimal_mark(sample)
        numbers = pd.concat([to_numbers(column, "close", mark) for column in sample], axis=1)
    except InputError:
        if all(_is_mostly_numbers(column) for column in sample):
            raise
        return _other_symbols([(names[at], cells.iloc[:, at]) for at in symbols], data) > 1
    return not _are_one_symbols_prices(numbers.dropna().to_numpy())


def _are_tickers(names: list[str], cells: pd.DataFrame, data: Data, is_input: bool) -> bool:
    """C, V, LOW and OPEN are tickers among as many names that no price file has. Else the values tell."""
    fields = [name for name in names if role_of(name)]
    closes = [name for name in fields if role_of(name) == "close"]
    has_close_word, has_capitals = any(len(name) > 1 for name in closes), all(map(may_be_ticker, fields))
    if has_capitals and not has_close_word and 2 * len(fields) <= len(names):
        return True
    if not has_capitals and len(names) <= FEWEST_SHORT_WORDS:
        return False
    spelled = names if any(map(str.isupper, names)) else [name.upper() for name in names]
    others = _other_symbols([(name, column) for name, (_, column) in zip(spelled, cells.items())], data)
    if others < (1 if has_capitals else FEWEST_SHORT_WORDS):
        return False
    # A fund's NAV often stands beside a benchmark or two.
    is_plain = has_capitals and others >= (3 if has_close_word else 2)
    if is_plain or not closes or is_input:  # No setting applies to an input, which holds one series.
        return True
    raise InputError(
        f"{some_of(names)} could be several symbols, or one whose close is {closes[0]}. Add "
        f"--set data.columns.symbol={IN_HEADER} for several, or --set data.columns.close={closes[0]} for one."
    )


def _other_symbols(columns: list[tuple[str, pd.Series]], data: Data) -> int:
    """How many columns plainly hold another symbol's closes, or 0 if most of them don't."""
    bar = [(name, column) for name, column in columns if role_of(name) in PRICE_ROLES]
    rest = [(name, column) for name, column in columns if role_of(name) not in PRICE_ROLES][:PROBED_NAMES]
    apart = 0
    if len({role_of(name) for name, _ in bar}) > 1:
        prices = pd.concat([_first_prices(column, data) for _, column in bar], axis=1, sort=True)
        logs = prices[prices.count(axis=1) > 1].apply(np.log)
        # A bar is a few of its steps wide.
        width, step = (logs.max(axis=1) - logs.min(axis=1)).median(), logs.diff().abs().median().max()
        if width < np.fmax(np.log(WIDEST_BAR), 5 * step):
            return 0
        apart = 1 if len(logs) else 0
    found = [name for name, column in rest if _is_a_symbols_closes(name, column, data)]
    # Prices under T or V rule out a time or a volume, whatever the other columns hold.
    is_clear = any(map(role_of, found)) or 2 * len(found) + apart > len(rest)
    return len(found) + apart if is_clear else 0


def _is_a_symbols_closes(name: str, column: pd.Series, data: Data) -> bool:
    if not role_of(name) and (not re.fullmatch(TICKER, name) or re.fullmatch(OWN_FIGURES, name)):
        return False
    prices = _first_prices(column, data).to_numpy()
    steps = np.abs(np.diff(np.log(prices)))
    is_count = role_of(name) and not (prices % 1).any()  # as a volume or a time is
    return bool(not is_count and steps.any() and np.median(steps) < LARGEST_USUAL_STEP)


def _first_prices(column: pd.Series, data: Data) -> pd.Series:
    """Empty for a column of text or of changes."""
    first = column[~is_blank(column)].iloc[:SAMPLED_ROWS]
    first = first[~has_no_digit(first)]
    with suppress(InputError):
        numbers = to_numbers(first, "close", data.decimal or proven_mark([as_text(first)]) or ".")
        if not (numbers < 0).any():
            return numbers[numbers > 0]
    return pd.Series(dtype=float)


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
