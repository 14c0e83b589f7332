"""Reading what a user holds: a row for each symbol, and one for the cash."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path

import pandas as pd

from gp_strategies.errors import InputError, unknown
from gp_strategies.files import MAX_TOML_BYTES, encoding_of
from gp_strategies.market.cells import (
    TWO_WAYS,
    is_number,
    is_time,
    matches,
    proven_mark,
    reads_two_ways,
    refuse,
    to_numbers,
)
from gp_strategies.market.columns import plain, role_of

CASH = "cash"
QUANTITIES = ("shares", "quantity", "qty", "position", "units")
NOT_HELD = ("", "Total", "Account Total")
ACCOUNTANTS_SPELLINGS = {
    r"(\d[.,])-+": r"\g<1>00",  # 30,- is a round sum, and no debt
    r"^(\D*)\((.+)\)(\D*)$": r"-\1\2\3",  # (30), ($30) and $(30)
    r"^(.*\d\D*)-(\D*)$": r"-\1\2",  # 30-
}
LAYOUT = "It needs the columns symbol and shares, and a row named cash."


def read_holdings(
    source: Mapping[str, float] | str | Path, symbols: Sequence[str], decimal: str | None = None
) -> tuple[dict[str, float], float]:
    """Signed shares by symbol, and the cash. Names are matched in any letter case, and repeats add up."""
    spellings = {symbol.casefold(): symbol for symbol in symbols} | {CASH: CASH}
    found: dict[str, float] = {}
    for name, number in _rows(Path(source), decimal) if isinstance(source, str | Path) else source.items():
        # The exact spelling goes first, since CASH is also a ticker.
        if (known := name if name in symbols else spellings.get(str(name).casefold())) is None:
            raise unknown(
                "symbol in the holdings", str(name), symbols, "Give its prices too, or leave it out."
            )
        if not isinstance(number, Real) or not math.isfinite(number):
            raise InputError(f"The holdings give no number for {name}.")
        found[known] = found.get(known, 0) + float(number)
    if CASH not in found:
        raise InputError(
            "The holdings need a row named cash, even if it is 0: the orders are sized by the whole equity."
        )
    return found, found.pop(CASH)


def _rows(path: Path, decimal: str | None) -> Iterator[tuple[str, float]]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_TOML_BYTES + 1)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    if len(raw) > MAX_TOML_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TOML_BYTES:,} bytes for holdings.")
    lines = raw.decode(encoding_of(raw), "replace").removeprefix("\ufeff").splitlines()
    try:
        for separator in "\t;,|":
            if (table := _below_header(lines, separator)) is not None:
                table = table[~table["symbol"].isin(NOT_HELD)]
                return zip(table["symbol"], _shares(table, separator, decimal))
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    raise InputError(f"{path} is not a table of holdings. {LAYOUT}")


def _shares(table: pd.DataFrame, separator: str, decimal: str | None) -> pd.Series:
    shares = table["shares"]
    for spelling, usual in ACCOUNTANTS_SPELLINGS.items():
        shares = shares.str.replace(spelling, usual, regex=True)
    mark = proven_mark([shares]) or _unproven_mark(table, separator, decimal)
    return to_numbers(shares, "shares", mark, "Correct the cell.")


def _unproven_mark(table: pd.DataFrame, separator: str, decimal: str | None) -> str:
    """A few rows often prove no mark, so the rest of the file has a say, and so has `data.decimal`."""
    shares = table["shares"]
    sums = shares[matches(shares, r"\p{Sc}")]
    doubtful = reads_two_ways(shares)
    # Semicolons go with decimal commas, and sums of money don't have three decimals.
    doubtful |= shares.str.contains(r"\d\.\d") & ((separator == ";") | shares.isin(sums))
    if not doubtful.any():
        return "."
    if mark := proven_mark([table["figures"].explode()]):
        return mark
    signs = {
        ".": decimal == "." or separator == "," or sums.str.contains(r"\d,\d").any(),
        ",": decimal == "," or sums.str.contains(r"\d\.\d").any(),
    }
    if signs["."] == signs[","]:
        advice = "Write thousands without a mark, as 1200, and add a 0 to three decimals, as 1.2000."
        refuse(doubtful, shares, f"{TWO_WAYS} {advice}")
    return "." if signs["."] else ","


def _below_header(lines: Sequence[str], separator: str) -> pd.DataFrame | None:
    rows = [
        [cell.strip() for cell in row]
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
    ]
    for number, header in enumerate(rows):
        names = [at for at, cell in enumerate(header) if role_of(cell) == "symbol"]
        sizes = [at for at, cell in enumerate(header) if plain(cell) in QUANTITIES]
        if names and sizes:
            if wider := [at for at, row in enumerate(rows[number:], number + 1) if any(row[len(header) :])]:
                raise InputError(
                    f"row {wider[0]} has more cells than the header. Put quotes around a number with a comma."
                )
            body = [[*row, *[""] * len(header)] for row in rows[number + 1 :]]
            figures = [[cell for cell in row if is_number(cell) and not is_time(cell)] for row in body]
            cells = {"symbol": [row[names[0]] for row in body], "shares": [row[sizes[0]] for row in body]}
            table = pd.DataFrame(cells, range(number + 2, len(rows) + 1), dtype="str")
            return table.assign(figures=pd.Series(figures, table.index, object))
    return None
