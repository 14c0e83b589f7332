"""From a table of raw cells to each symbol's prices."""

import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.adjusting import adjusted_by_file
from gp_strategies.market.cells import as_text, decimal_mark, has_no_digit, is_blank, refuse, to_numbers
from gp_strategies.market.cleaning import as_series, in_time_order, refuse_impossible, repaired
from gp_strategies.market.columns import check_position_guess, find_columns, role_of
from gp_strategies.market.crsp import crsp_columns, is_crsp, with_dividends
from gp_strategies.market.frequency import bars_per_year, note_holes
from gp_strategies.market.further_columns import FurtherCells
from gp_strategies.market.notes import count
from gp_strategies.market.prices import COLUMNS, Prices
from gp_strategies.market.tables import MAX_ROWS, Table
from gp_strategies.market.ticks import SPIKE, SPIKE_IF_SKIPPING, by_role, may_have_ticks, without_bad_ticks
from gp_strategies.market.times import MOMENT, to_times
from gp_strategies.market.wide_tables import IN_HEADER, closes_by_symbol

SMALLEST, LARGEST = 1e-30, 1e30


def table_prices(table: Table, data: Data, is_input: bool = False) -> list[Prices]:
    """One result for each symbol, in alphabetical order. An input is spared the checks that prices need."""
    wide = closes_by_symbol(table, data, is_input)
    header = wide or table.header
    if wide or data.columns.get("symbol") == IN_HEADER:  # The header now says it all.
        data = data.model_copy(update={"columns": {}})
    names, tickers = np.array(header.names, object), np.array(header.tickers, object)
    found: dict[str, list[Prices]] = {}
    priced = {ticker for name, ticker in zip(names, tickers) if role_of(name)} - {""}
    for ticker in sorted(priced or set(tickers) - {""}) or [""]:
        own = np.flatnonzero((tickers == ticker) | (tickers == ""))
        cells = table.cells.iloc[:, own]
        try:
            found[ticker] = _each_symbol(list(names[own]), cells, ticker or table.name, data, is_input)
        except InputError as error:
            raise InputError(f"{ticker}: {error}") if ticker else error from None
    empty = [ticker for ticker, prices in found.items() if not prices]
    if len(empty) == len(found):
        raise InputError("has no row with both a date and a close.")
    notes = [f"Left out {', '.join(empty)}: no prices."] if empty else []
    if wide:
        notes.append("Each column is read as a symbol's closes. For one symbol, set data.columns.close.")
    return [replace(prices, notes=(*prices.notes, *notes)) for each in found.values() for prices in each]


def tidy_prices(frame: pd.DataFrame, data: Data) -> Prices | None:
    """A frame that needs no interpreting, as most in programs are, skips what costs more than a backtest."""
    times = frame.index
    if (
        data.columns
        or tuple(frame.columns.tolist()) != COLUMNS
        or times.dtype.kind != "M"
        or times.tz
        or len(times) > MAX_ROWS
    ):
        return None
    values, wall = frame.to_numpy(), times.values.astype(MOMENT)
    steps = wall[1:] - wall[:-1]
    if values.dtype.kind not in "if" or not len(steps) or not (steps > np.timedelta64(0)).all():
        return None
    usable = ((values >= SMALLEST) | (values == 0)) & (values <= LARGEST)
    whole_days_or_intraday = times.is_normalized or np.median(steps) < np.timedelta64(12, "h")
    if not (usable.all() and values[:, 3].all() and whole_days_or_intraday):
        return None
    given, notes = {"wall": wall, **dict(zip(map(str.lower, COLUMNS), values.T.astype(float)))}, list[str]()
    if may_have_ticks(given, _spike(data)):
        return _finished("prices", pd.DataFrame(given), data, notes)[0]
    return _with_holes_noted("prices", repaired(given, notes), notes, read_with=data)


def _each_symbol(
    names: list[str], cells: pd.DataFrame, name: str, data: Data, is_input: bool
) -> list[Prices]:
    notes: list[str] = []
    columns = find_columns(names, cells, data, notes)
    taken = {column.name for column in columns.values()}
    spare = [at for at, label in enumerate(cells) if names[at].strip() and label not in taken]
    if is_crsp(names):
        columns = crsp_columns(columns, names, cells, data, notes)
    guessed = not any(names) and not data.columns
    is_bar = _bar_rows(columns["date"], columns["close"])
    if not is_bar.any():
        return []
    further = FurtherCells(
        [names[at] for at in spare], cells.iloc[:, spare], is_bar, columns["close"], data.decimal
    )
    symbols = _symbols(columns.pop("symbol"), is_bar) if "symbol" in columns else None
    if not is_bar.all():
        columns = {role: column[is_bar] for role, column in columns.items()}
    rows = _parsed(columns, data, notes)
    if symbols is None:
        groups, dropped = {name: rows}, {name: np.count_nonzero(~is_bar)}
    else:
        groups, dropped = dict(list(rows.groupby(symbols[is_bar]))), symbols[~is_bar].value_counts().to_dict()
    found = []
    for symbol, own_rows in groups.items():
        own_notes = list(notes)
        count(own_notes, "Dropped {} with no close or no date.", dropped[symbol], "row")
        finish = _as_input if is_input else _finished
        prices, kept = finish(symbol, _in_order(own_rows, guessed, own_notes), data, own_notes)
        found.append(replace(prices, columns=further.columns(kept, prices.times)))
    return found


def _bar_rows(date: pd.Series, close: pd.Series) -> np.ndarray:
    """Leaves out rows with no close, headers repeated between joined files, and totals at the end."""
    is_bar, undated = ~is_blank(close), has_no_digit(date)
    if undated.any() and (is_bar & ~undated).any():
        is_bar[np.flatnonzero(is_bar & ~undated)[-1] + 1 :] = False
        is_bar &= ~(undated & has_no_digit(close))
    return is_bar


def _symbols(column: pd.Series, is_bar: np.ndarray) -> pd.Series | None:
    """Each row's symbol. Spellings that differ in case or a last full stop take the most common one."""
    codes, written = as_text(column).factorize()
    names = [
        unicodedata.normalize("NFKC", name).lstrip("'").removesuffix(".0").rstrip(".") for name in written
    ]
    uses = np.bincount(codes[is_bar], minlength=len(names))
    usual = {names[at].upper(): names[at] for at in np.argsort(uses, kind="stable") if uses[at] and names[at]}
    if not usual:
        return None
    only = next(iter(usual.values())) if len(usual) == 1 else None
    symbols = pd.Categorical([usual.get(name.upper(), only) for name in names]).take(codes)
    refuse(is_bar & symbols.isna(), column, "is not a symbol. Fill in the cell.")
    return pd.Series(symbols, column.index)


def _parsed(columns: dict[str, pd.Series], data: Data, notes: list[str]) -> pd.DataFrame:
    rows = to_times(columns.pop("date"), columns.pop("time", None), data.date_format, notes)
    split = columns.pop("split", None)
    if not data.adjust:
        columns.pop("adj_close", None)
    mark = data.decimal or decimal_mark(columns.values())
    for role, column in columns.items():
        rows[role] = numbers = to_numbers(column, role, mark)
        absurd = (numbers > LARGEST) | ((numbers > 0) & (numbers < SMALLEST))
        refuse(absurd, column, f"in the {role} column is outside {SMALLEST:g} to {LARGEST:g}.")
    if data.adjust and split is not None:
        rows["split"] = _split_ratios(split, mark)
    return rows


def _split_ratios(column: pd.Series, mark: str) -> pd.Series:
    """A ratio is written as 1.5, 3:2 or 3/2."""
    text = as_text(column)
    pairs = text[text.str.contains(r"\d\s*[:/]\s*\d")].str.extract(r"(.*)[:/](.*)")
    new, old = (to_numbers(pairs[side], "split", mark) for side in pairs)
    ratios = to_numbers(column.drop(pairs.index), "split", mark).combine_first(new / old)
    return ratios.where(ratios.between(1e-6, 1e6))


def _in_order(rows: pd.DataFrame, guessed: bool, notes: list[str]) -> pd.DataFrame:
    if "adj_close" in rows and rows["adj_close"].isna().all():
        rows = rows.drop(columns="adj_close")
    rows = in_time_order(rows, notes)
    if guessed:
        check_position_guess(rows)
    return with_dividends(rows, notes) if "total_return" in rows else rows


def _as_input(name: str, rows: pd.DataFrame, data: Data, notes: list[str]) -> tuple[Prices, pd.Index]:
    bars = as_series(rows)
    if data.adjust and (bars["Low"] > 0).all():
        bars = adjusted_by_file(bars, rows, notes)
    return _with_holes_noted(name, bars, notes), rows.index


def _finished(symbol: str, rows: pd.DataFrame, data: Data, notes: list[str]) -> tuple[Prices, pd.Index]:
    """The prices, and the rows that they came from."""
    rows = without_bad_ticks(rows, data.splits_of(symbol), _spike(data), notes)
    refuse_impossible(rows)
    bars = repaired(by_role(rows), notes)
    if data.adjust:
        bars = adjusted_by_file(bars, rows, notes)
    return _with_holes_noted(symbol, bars, notes, "adj_close" in rows, data), rows.index


def _with_holes_noted(
    symbol: str,
    bars: pd.DataFrame,
    notes: list[str],
    had_adjusted_close: bool = False,
    read_with: Data | None = None,
) -> Prices:
    note_holes(bars.index, notes)
    return Prices(symbol, bars, bars_per_year(bars.index), tuple(notes), had_adjusted_close, read_with)


def _spike(data: Data) -> float:
    return SPIKE_IF_SKIPPING if data.gaps == "skip" else SPIKE
