"""Cells as text and as numbers."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gp_strategies.errors import InputError

# These patterns run in Arrow, whose syntax (RE2) has Unicode classes but no look-around.
BLANK = r"(?i)^(|null|nan|nat|none|nil|n/?[ad]|n\.a\.|<na>|[-–—.?]+|#[\pL/0]+[!?]?)$"  # noqa: RUF001
CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|zł|kr\.?|Rs\.?|руб\.?|元|円|원)"  # noqa: RUF001
SPACING = r"[\pZ\s'’]"  # noqa: RUF001
MULTIPLES = {"K": 1e3, "k": 1e3, "M": 1e6, "m": 1e6, "B": 1e9, "b": 1e9, "T": 1e12, "万": 1e4, "亿": 1e8}
TWO_WAYS = "has a decimal mark or a thousands mark."

_NUMBER = re.compile(
    r"[^\w\s]{0,2}(?:[A-Z]{1,2}\$|[A-Z]{3} )? ?\d(?:[\d.,'\u2019\s]*\d)?(?:[eE][-+]?\d+)?\s?\D{0,4}"
)
_TIME = re.compile(
    r"\d{1,4} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d|\d{4}[-/]\d\d$|\d\d/\d{4}$|-?\d{5,19}(\.\d+)?($|[ T]\d)"
    r"|.{0,15}\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W.*\d\d|\d\d?\W?[^\W\d]{3,9}\W*\d\d",
    re.IGNORECASE,
)


def is_number(cell: str) -> bool:
    return len(cell) < 60 and bool(_NUMBER.fullmatch(cell))


def is_time(cell: str) -> bool:
    return len(cell) < 60 and bool(_TIME.match(cell.lstrip("'")))


def as_text(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip()


def is_blank(column: pd.Series) -> np.ndarray:
    return _matches_unless_digit(column, BLANK)


def has_no_digit(column: pd.Series) -> np.ndarray:
    return _matches_unless_digit(column, r"^\D*$")


def _matches_unless_digit(column: pd.Series, pattern: str) -> np.ndarray:
    """Patterns are slow, so only cells that don't start with a digit are tried."""
    if column.dtype.kind in "iufM":
        return column.isna().to_numpy(copy=True)
    text = column.astype("str")
    found = ~((text >= "0") & (text < ":")).to_numpy()
    if found.any():
        found[found] = matches(as_text(text[found]), pattern)
    return found


def matches(text: pd.Series, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(arrow(text), pattern).to_numpy(zero_copy_only=False)


def extract(text: pd.Series, pattern: str) -> pd.DataFrame:
    """A pattern's named groups, empty where it doesn't match. Many times faster than `str.extract`."""
    groups = pc.extract_regex(arrow(text), pattern)
    columns = {field.name: pc.struct_field(groups, field.name).fill_null("") for field in groups.type}
    return pa.table(columns).to_pandas().set_axis(text.index)


def arrow(text: pd.Series) -> pa.Array:
    return pa.array(text, pa.large_string())


def refuse(bad: pd.Series | np.ndarray, column: pd.Series, complaint: str) -> None:
    """Raise for the first cell marked in `bad`, if there is one. Cells are indexed by their row."""
    if bad.any():
        row = column.index[np.asarray(bad)].min()
        cell = column.loc[row]
        raise InputError(f"row {row}: {'' if pd.isna(cell) else str(cell)[:60]!r} {complaint}")


def _typed(column: pd.Series) -> pd.Series:
    """The cells that are text. A spreadsheet's true numbers have no decimal mark to settle."""
    if column.dtype == object:
        column = column[np.array([not _is_true_number(cell) for cell in column], bool)]
    return column.astype("str")


def _is_true_number(cell: object) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)


def _proof(mark: str, group: str) -> str:
    odd_tail = rf"[{mark}](\d\d?|\d{{4,}})$"
    odd_head = rf"(^0|\d{{4}}|[^\d{mark}]\d{{3}})[{mark}]\d+$"
    return rf"{odd_tail}|{odd_head}|[{group}]\d+[{group}]\d{{3}}$"


def decimal_mark(columns: Iterable[pd.Series]) -> str:
    """The mark that some cell proves, or else the point, unless a cell reads two ways."""
    texts = [_typed(column) for column in columns if column.dtype.kind not in "iuf"]
    if texts and (mark := proven_mark(texts)):
        return mark
    for text in map(as_text, texts):
        refuse(reads_two_ways(text), text, f"{TWO_WAYS} Set data.decimal to '.' or ','.")
    return "."


def proven_mark(texts: Sequence[pd.Series]) -> str | None:
    """As by 1,5 or 1.234,5 or 1.234.567. Only 1,234 proves nothing."""
    for rows in (200, None):
        cells = as_text(pd.concat([text.iloc[:rows] for text in texts]))
        cells = cells.str.replace(r"^\D+|\D+$|[eE].*", "", regex=True)
        votes = {mark: matches(cells, _proof(mark, group)).sum() for mark, group in (".,", ",.")}
        if any(votes.values()):
            return max(votes, key=votes.__getitem__)
    return None


def reads_two_ways(text: pd.Series) -> pd.Series:
    """For a column that proves no mark."""
    doubtful = text.str.contains(",", regex=False)
    # 1.234 is a decimal, unless it stands beside whole numbers of three digits, as in 998 then 1.002.
    if matches(text, r"^\d{3}$").any():
        doubtful |= matches(text, r"^\d\.\d{3}$")
    return doubtful


def to_numbers(
    column: pd.Series,
    role: str,
    mark: str,
    advice: str = "Correct the cell, or set data.decimal or data.columns.",
) -> pd.Series:
    """A column as float64, NaN where blank."""
    if column.dtype.kind in "iuf":
        numbers = column.astype(float)
    else:
        numbers = _parse(text := _typed(column), mark)
        if len(text) < len(column):
            numbers = numbers.combine_first(column.drop(text.index).astype(float))
    if (is_read := np.isfinite(numbers.to_numpy())).all():
        return numbers
    unread = column[~is_read]
    refuse(
        ~is_blank(unread),
        unread,
        f"in the {role} column is not a number with {mark!r} as its decimal mark. {advice}",
    )
    return numbers


def _parse(text: pd.Series, mark: str) -> pd.Series:
    group = "," if mark == "." else "."
    if mark == "." or not text.str.contains(".", regex=False).any():
        with suppress(pa.ArrowInvalid):
            return cast_numbers(text if mark == "." else text.str.replace(",", "."))
    compact = pc.replace_substring_regex(arrow(text), SPACING, "").to_pandas().set_axis(text.index)
    compact = compact.str.replace("\u2212", "-")
    if compact.str.startswith(("-", "+")).any():  # -$5 is $-5
        compact = pc.replace_substring_regex(arrow(compact), rf"^([-+])({CURRENCY})", r"\2\1")
        compact = compact.to_pandas().set_axis(text.index)
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}"  # Indian groups have two digits.
    parts = extract(
        compact,
        rf"^{CURRENCY}?(?P<digits>[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?)"
        rf"(?:{CURRENCY}|(?P<multiple>[{''.join(MULTIPLES)}]))?$",
    )
    digits = parts["digits"].str.replace(group, "").str.replace(mark, ".")
    multiple = parts["multiple"].map(MULTIPLES).astype(float)
    numbers = cast_numbers(digits.mask(digits == ""))
    return numbers.mask(multiple.notna(), (numbers * multiple).round(3))


def cast_numbers(text: pd.Series) -> pd.Series:
    return pd.Series(arrow(text).cast(pa.float64()).to_numpy(zero_copy_only=False), text.index, copy=False)
