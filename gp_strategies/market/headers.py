"""Finding the header among title rows, and the tickers in a header of several rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from gp_strategies.config import Data
from gp_strategies.market.cells import is_number, is_time
from gp_strategies.market.columns import OHLC, PRICE_ROLES, may_be_ticker, plain, role_of

HEAD_ROWS = 100
FIELD_FIRST = r"\W*(?P<field>(?:adj\w*\W*)?[a-z]+)\W*[_ .]'?(?P<ticker>[\w^.=-]+)\W*"
TICKER_FIRST = r"(?P<ticker>.+?)[_ .](?P<field>(?:adj\w*\W*)?[a-z]+)"

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: Row  # all empty if there is no header
    tickers: Row  # for each column, and empty for those that all symbols share
    rows: int = 0  # lines above the first bar
    width: int = 0  # cells in a bar's line
    known: int = 0  # roles that the names fill


def find_header(rows: Sequence[Row], data: Data) -> Header | None:
    """The header among a table's first rows, or None if they hold no bar."""
    given = {plain(name) for name in data.columns.values() if isinstance(name, str)}
    bars = (at for at, row in enumerate(rows) if _is_bar(row))
    first_bar, second_bar = next(bars, len(rows)), next(bars, len(rows))
    coded = None
    if second_bar < len(rows) and _lists_codes(rows[first_bar], rows[second_bar]):
        coded, first_bar = first_bar, second_bar
    # A line of the title may look like a bar, so the search goes on for a little.
    scores = [
        0 if at != coded and _is_bar(row) else _known(row, given)
        for at, row in enumerate(rows[: first_bar + 10])
    ]
    if first_bar < len(rows) and (pair := _fields_and_tickers(rows[:first_bar], rows[first_bar])):
        fields, symbols = pair
        # Among many tickers, C, LOW, O, T and V fill more roles than the fields beside them do.
        scores[symbols] = 0
        if max(scores) < 2:  # Closes alone fill one role.
            scores[fields] = 2
    known = max(scores, default=0)
    at = scores.index(known) if known > 1 else None
    if at is not None and sum(map(_is_bar, rows[:at])) > 3:
        at, known = None, 0
    if at is None:
        if first_bar == len(rows):
            return None
        at = _unknown_header(rows, first_bar, coded)
    if at is None:
        width = max((len(_trimmed(row)) for row in rows[first_bar : first_bar + 2]), default=0)
        return Header([""] * width, [""] * width, first_bar, len(rows[first_bar]))
    start = next((below for below in range(at + 1, len(rows)) if _has_values(rows[below])), None)
    if start is None:
        return None
    widths = [len(row) for row in rows[start:] if _is_bar(row)] or [len(rows[start])]
    width = max(widths, key=widths.count)
    names = rows[at][: max(width, len(_trimmed(rows[at])))]
    names, tickers = _join_rows(names, [*rows[at + 1 : start], *rows[max(at - 1, 0) : at]], width)
    return Header(names, tickers, start, width, known)


def frame_header(index_names: Row, columns: pd.Index) -> Header:
    levels = [[str(name) for name in columns.get_level_values(level)] for level in range(columns.nlevels)]
    if len(levels) == 1 and role_of(str(columns.name)) == "symbol":  # as yfinance.download(...)["Close"]
        levels.insert(0, ["Close"] * len(columns))
    top, *others = sorted(
        levels, key=lambda level: (-_spelled_prices(level), -sum(role_of(name) in OHLC for name in level))
    )
    names, tickers = (top, others[-1]) if others else _split_names(top)
    return Header([*index_names, *names], [*[""] * len(index_names), *tickers])


def _is_bar(row: Row) -> bool:
    time = next((at for at, cell in enumerate(row) if is_time(cell)), None)
    return time is not None and any(is_number(cell) for at, cell in enumerate(row) if at != time)


def _lists_codes(row: Row, bar: Row) -> bool:
    """In "Date,10107,14593" a code looks like a day's number, but the bars have their dates elsewhere."""
    dated = next(at for at, cell in enumerate(bar) if is_time(cell))
    if dated >= len(row) or re.search(r"\d", row[dated]):
        return False
    return not any(re.search(r"\d[-/.,:]\d", cell) for cell in row)


def _fields_and_tickers(rows: Sequence[Row], bar: Row) -> tuple[int, int] | None:
    """The numbers of two neighbouring rows that head the bars together, as yfinance's do."""
    for above, below in reversed(list(pairwise(range(len(rows))))):
        if max(len(_trimmed(rows[above])), len(_trimmed(rows[below]))) >= len(_trimmed(bar)):
            for fields, symbols in ((above, below), (below, above)):
                if _lists_tickers(rows[symbols]) and _spelled_prices(rows[fields][1:]):
                    return fields, symbols
    return None


def _lists_tickers(row: Row) -> bool:
    if not any(row[1:]) or (row[0] and role_of(row[0]) != "symbol"):
        return False
    named = [cell for cell in row[1:] if role_of(cell)]
    return all(cell.isupper() and cell != "DATE" for cell in named) and not _spelled_prices(named)


def _spelled_prices(row: Row) -> int:
    """Names of prices that can't be tickers."""
    return sum(role_of(cell) in PRICE_ROLES and not may_be_ticker(cell) for cell in row)


def _has_values(row: Row) -> bool:
    return any(is_number(cell) or is_time(cell) for cell in row) and not _labels_tickers(row)


def _labels_tickers(row: Row) -> bool:
    """As in "Ticker,7203,7203". A bar of the stock PAIR has a date or a fraction."""
    return "symbol" in map(role_of, row) and not any(re.search(r"\d[-/.,:]\d|\d{7}", cell) for cell in row)


def _known(row: Row, given: set[str]) -> int:
    roles = {plain(cell) if given and plain(cell) in given else role_of(cell) for cell in row}
    return len(roles - {None})


def _unknown_header(rows: Sequence[Row], first_bar: int, coded: int | None) -> int | None:
    """The last row of words above the bars, if it is as wide as they are. Otherwise it is a title."""
    for at in reversed(range(first_bar)):
        filled = sum(map(bool, rows[at]))
        wide = filled >= sum(map(bool, rows[first_bar])) - 1 and len(_trimmed(rows[at])) > 1
        if wide and (at == coded or not any(map(is_time, rows[at]))):
            return at
    return None


def _trimmed(row: Row) -> Row:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)]


def _join_rows(top: Row, others: Sequence[Row], width: int) -> tuple[Row, Row]:
    """yfinance writes the fields, the tickers and the word Date on three rows. Other rows hold units."""
    names, *neighbours = ([*row, *[""] * width][: max(width, len(top))] for row in (top, *others))
    label = 0  # the column that holds those rows' labels, and below them the dates
    for row in neighbours:
        for at, cell in enumerate(row):
            is_label = role_of(cell) == "date" and not (at and may_be_ticker(cell))  # DAY is a ticker too.
            if is_label and plain(names[at]) in ("", "price", "attributes"):
                label, names[at] = at, cell
    repeated = sum(role_of(name) == "close" for name in names) > 1
    for row in neighbours:
        labelled = role_of(row[label]) == "symbol" and role_of(names[label]) in ("date", "time")
        if labelled or (repeated and not row[label] and any(row)):
            row[label] = ""
            tickers = _unmerged(row)
            tickers[label] = ""
            # A separator at the end of each line leaves a column that neither row names.
            fields = [name if names[at] or row[at] else "" for at, name in enumerate(_unmerged(names))]
            return fields, tickers
    return _split_names(names[: len(top)])


def _unmerged(row: Row) -> list[str]:
    """A spreadsheet merges equal neighbours, which leaves all but the first empty."""
    filled = list(row)
    for at in range(1, len(filled)):
        filled[at] = filled[at] or filled[at - 1]
    return filled


def _fitting(pattern: str, names: Row) -> list[re.Match[str] | None]:
    found = [re.fullmatch(pattern, name[:60], re.IGNORECASE) for name in names]
    return [m if m and role_of(m["field"]) and not role_of(m.string) else None for m in found]


def _split_names(names: Row) -> tuple[Row, Row]:
    """Names that hold their ticker, as AAPL.Close and Close_AAPL do."""
    if not any(role_of(name) in OHLC for name in names):
        # C.Open fits both patterns, so the one that fits more names goes first.
        readings = [_fitting(pattern, names) for pattern in (FIELD_FIRST, TICKER_FIRST)]
        for found in sorted(readings, key=lambda found: found.count(None)):
            if {"open", "close"} <= {role_of(match["field"]) for match in found if match}:
                fields = [match["field"] if match else name for match, name in zip(found, names)]
                return fields, [match["ticker"] if match else "" for match in found]
    return names, [""] * len(names)
