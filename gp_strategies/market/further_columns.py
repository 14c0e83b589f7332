"""The columns of a price table beyond its bars. They are parsed only if something asks for them."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gp_strategies.errors import InputError, unknown
from gp_strategies.market.cells import as_text, decimal_mark, has_no_digit, is_blank, refuse, to_numbers

FIRST_ROWS = 50
WORDS = {
    "True": "1",
    "TRUE": "1",
    "true": "1",
    "False": "0",
    "FALSE": "0",
    "false": "0",
    "inf": "",
    "-inf": "",
}


class Parsed(NamedTuple):
    numbers: pd.DataFrame
    faults: dict[str, str]  # why each of the other columns is not numbers


class Columns:
    """One symbol's further columns, by time. An empty cell repeats the last value."""

    def __init__(self, parse: Callable[[], Parsed]) -> None:
        self._parse = parse

    @cached_property
    def parsed(self) -> Parsed:
        return self._parse()

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers get the numbers, and not the whole file's cells."""
        return Columns, (partial(Parsed, *self.parsed),)

    def name_of(self, wanted: str, symbol: str) -> str:
        """A numeric column's own spelling. Letter case counts only where it tells two columns apart."""
        numbers, faults = self.parsed
        names = [*numbers, *faults]
        name = wanted if wanted in names else next((n for n in names if n.lower() == wanted.lower()), None)
        if name in faults:
            raise InputError(f"The column {name!r} of {symbol} is not numeric: {faults[name]}")
        if name is None and numbers.columns.empty:
            raise InputError(f"Unknown column {wanted!r}: {symbol} has no numeric column beside its bars.")
        if name is None:
            raise unknown(f"column of {symbol}", wanted, numbers)
        return name


NO_COLUMNS = Columns(partial(Parsed, pd.DataFrame(), {}))


class FurtherCells:
    """The cells that no role took, which all the symbols of a table share."""

    def __init__(
        self,
        names: Sequence[str],
        cells: pd.DataFrame,
        is_bar: np.ndarray,
        close: pd.Series,
        mark: str | None,
    ) -> None:
        self._names, self._cells, self._is_bar, self._close, self._mark = names, cells, is_bar, close, mark

    def columns(self, rows: pd.Index, times: pd.DatetimeIndex) -> Columns:
        """Those of the symbol whose bars came from these rows."""
        return Columns(partial(self._of_rows, rows, times)) if self._names else NO_COLUMNS

    def _of_rows(self, rows: pd.Index, times: pd.DatetimeIndex) -> Parsed:
        numbers, faults = self._parsed
        return Parsed(numbers.loc[rows].set_axis(times).ffill(), faults)

    @cached_property
    def _parsed(self) -> Parsed:
        cells = self._cells[self._is_bar]
        numbers: dict[str, pd.Series] = {}
        faults: dict[str, str] = {}
        for header, (_, column) in zip(self._names, cells.items()):
            if (name := " ".join(header.split())) not in numbers and name not in faults:
                try:
                    numbers[name] = self._numbers(column, name)
                except InputError as error:
                    faults[name] = str(error)
        return Parsed(pd.DataFrame(numbers, cells.index), faults)

    def _numbers(self, column: pd.Series, name: str) -> pd.Series:
        if column.dtype.kind in "biuf":
            return (numbers := column.astype(float)).where(np.isfinite(numbers))
        # Text shows in the first rows, which spares reading the rest of it.
        first = _with_words_as_numbers(as_text(column.iloc[:FIRST_ROWS]))
        refuse(has_no_digit(first) & ~is_blank(first), first, "is not a number.")
        if first.str.endswith("%").any():
            column = as_text(column).str.removesuffix("%")
        mark = self._mark or decimal_mark([self._close, column])
        return to_numbers(_with_words_as_numbers(column), name, mark)


def _with_words_as_numbers(column: pd.Series) -> pd.Series:
    """Replacing takes a pass for each word, and few columns have any."""
    return column.replace(WORDS) if column.isin(WORDS.keys()).any() else column
