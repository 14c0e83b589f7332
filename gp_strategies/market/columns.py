"""Which column holds what."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

import pandas as pd

from gp_strategies.config import Data
from gp_strategies.errors import InputError, unknown
from gp_strategies.market.cells import as_text, is_number, is_time

OHLC = ("open", "high", "low", "close")
PRICE_ROLES = (*OHLC, "adj_close")
HOW_TO_NAME = "Give the columns by name or number, as --set data.columns.date=1 --set data.columns.close=5"
IF_ALL_ARE_CLOSES = "If each is a symbol's closes, set data.columns.symbol=header"


def plain(name: str) -> str:
    """A header without its case, accents, punctuation, numbering ("1. open") and the word "price"."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("\u0131", "i"))
    letters = re.sub(r"^\d\. |[^\w?%]|_", "", letters)
    return letters.replace("price", "") or letters


@cache
def _spellings() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def aliases() -> dict[str, list[str]]:
    return {role: [plain(name) for name in names] for role, names in _spellings().items()}


def _garbled_meaning(name: str) -> tuple[str, int] | None:
    """A wrong code page turns an accented letter, alone or with the next, into some other character."""
    if name.isascii() or len(re.findall("[A-Za-z]", name)) < 4:
        return None
    pattern = "".join(re.escape(char) if char.isascii() else r"[^ -~].?" for char in name.strip())
    for role, known in _spellings().items():
        for rank, spelling in enumerate(known):
            if re.fullmatch(pattern, spelling, re.IGNORECASE):
                return role, rank
    return None


@lru_cache(maxsize=4096)
def _meaning(name: str) -> tuple[str, int] | None:
    """A header's role and its rank among that role's spellings. A unit in brackets is ignored."""
    for spelling in (plain(name), plain(re.sub(r"\(.*\)|\[.*\]|\b(USD|EUR|GBP|UTC)$", "", name.strip()))):
        for role, known in aliases().items():
            for rank, alias in enumerate(known):
                if spelling == alias or ("?" in alias and fnmatchcase(spelling, alias)):
                    return role, rank
    return _garbled_meaning(name)


def role_of(name: str) -> str | None:
    meaning = _meaning(name) if len(name) < 60 and not is_number(name) else None
    return meaning[0] if meaning else None


def may_be_ticker(name: str) -> bool:
    """Of a name with a role, as C, LOW and NAV. A price file may well have "open", so words need capitals."""
    return bool(re.fullmatch(r"[a-z]|[A-Z]{1,4}([-.][A-Z]{1,3})?", name)) and name not in (
        "DATE",
        "HIGH",
        "LAST",
    )


def find_columns(
    names: Sequence[str], cells: pd.DataFrame, data: Data, notes: list[str]
) -> dict[str, pd.Series]:
    """The column for each role that is present. `date` and `close` always are."""
    chosen = {role: position(role, given, names) for role, given in _settings(data).items()}
    if not any(names) and not chosen:
        chosen = _by_position(cells)
        notes.append(f"No header: the columns were read as {', '.join(chosen)}.")
        return {role: cells.iloc[:, at] for role, at in chosen.items()}
    for role in aliases():
        free = [at for at, name in enumerate(names) if role_of(name) == role and at not in chosen.values()]
        if role == "volume" and len(free) > 1:  # MetaTrader fills the tick volume, and seldom the real one.
            filled = {at: _cells_above_zero(cells.iloc[:, at]) for at in free}
            free = [at for at in free if filled[at] >= 0.95 * max(filled.values())]
        if role not in chosen and free:
            chosen[role] = _most_trusted(role, free, names, cells)
    _fill_gaps(chosen, names, cells)
    absent = [role for role in (*OHLC, "volume") if role not in chosen]
    unused = [name for at, name in enumerate(names) if name and at not in chosen.values()]
    if absent and unused:
        notes.append(f"Found no {', '.join(absent)}. If among {_listed(unused)}, name them in data.columns.")
    return {role: cells.iloc[:, at] for role, at in chosen.items()}


def _settings(data: Data) -> dict[str, str | int]:
    roles = {plain(role): role for role in aliases()}
    for key in data.columns:
        if plain(key) not in roles:
            raise unknown("role in data.columns", key, aliases())
    return {roles[plain(key)]: given for key, given in data.columns.items()}


def position(role: str, given: str | int, names: Sequence[str]) -> int:
    if isinstance(given, int):
        if not 1 <= given <= len(names):
            raise InputError(f"data.columns.{role} is {given}, but the columns are 1 to {len(names)}.")
        return given - 1
    for spell in (str.strip, plain):
        if spell(given) in (spellings := [spell(name) for name in names]):
            return spellings.index(spell(given))
    raise unknown(f"column in data.columns.{role}", given, names)


def _cells_above_zero(column: pd.Series) -> int:
    return int((column > 0 if column.dtype.kind in "iuf" else as_text(column).str.contains("[1-9]")).sum())


def _most_trusted(role: str, candidates: list[int], names: Sequence[str], cells: pd.DataFrame) -> int:
    best, *others = sorted(candidates, key=lambda at: _meaning(names[at]) or ())
    for other in others:
        tied = _meaning(names[other]) == _meaning(names[best])
        if tied and role != "volume" and not cells.iloc[:, other].equals(cells.iloc[:, best]):
            raise InputError(
                f"columns {best + 1} ({names[best]}) and {other + 1} ({names[other]}) could both be the "
                f"{role}. Choose one, as --set data.columns.{role}={best + 1}."
            )
    return best


def _fill_gaps(chosen: dict[str, int], names: Sequence[str], cells: pd.DataFrame) -> None:
    """Find a date and a close that no header names, where only one reading is possible."""
    unnamed = [
        at for at, name in enumerate(names) if at not in chosen.values() and (name or _first(cells, at))
    ]
    if "date" not in chosen:
        dated = [at for at in unnamed[:2] if is_time(_first(cells, at))]
        if "time" in chosen and not (dated and _is_clock(_first(cells, chosen["time"]))):
            chosen["date"] = chosen.pop("time")
        elif dated:
            chosen["date"] = dated[0]
            unnamed.remove(dated[0])
    if not chosen.keys() & set(OHLC):
        if "adj_close" in chosen:
            adjusted = {role_of(re.sub(r"^adj(usted)?", "", plain(names[at]))): at for at in unnamed}
            chosen |= {role: adjusted[role] for role in (*OHLC, "volume") if role in adjusted}
            chosen["close"] = chosen["adj_close"]
        elif len(unnamed) == 1:
            chosen["close"] = unnamed[0]
    for role, advice in (("date", HOW_TO_NAME), ("close", f"{HOW_TO_NAME}. {IF_ALL_ARE_CLOSES}")):
        if role not in chosen:
            raise InputError(
                f"found no {role} column among: {_listed(names)}. {advice}. If the names look garbled, "
                "set data.encoding."
            )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name[:30] or "(no name)" for name in names[:15])


def _first(cells: pd.DataFrame, at: int) -> str:
    return next((cell for cell in as_text(cells.iloc[:100, at]) if cell), "")


def _is_clock(cell: str) -> bool:
    return bool(re.match(r"\d\d?:\d\d", cell))


def _by_position(cells: pd.DataFrame) -> dict[str, int]:
    """With no header: [symbol] date [time], then a close alone or open, high, low, close [volume]."""
    firsts = [_first(cells, at) for at in range(cells.shape[1])]
    date = next((at for at, cell in enumerate(firsts) if is_time(cell)), 0)
    chosen = {"date": date}
    if date and firsts[0] and not is_number(firsts[0]):
        chosen["symbol"] = 0
    rest = [at for at in range(date + 1, len(firsts)) if firsts[at]]
    if len(rest) > 1:
        repeats = cells.iloc[:100, list(chosen.values())].duplicated().mean() > 0.3
        digits = firsts[rest[0]].isdigit() and (repeats or not firsts[rest[0]].strip("0"))
        if digits or _is_clock(firsts[rest[0]]):
            chosen["time"] = rest.pop(0)
    if len(rest) in (0, 2, 3):
        raise InputError(f"has no header, and its columns are not a known layout. {HOW_TO_NAME}.")
    return chosen | dict(zip(("close",) if len(rest) == 1 else (*OHLC, "volume"), rest))


def check_position_guess(bars: pd.DataFrame) -> None:
    """Refuse headerless bars, in time order, that don't behave as open, high, low, close and volume."""
    if "open" not in bars:
        return
    opens, high, low, close = (bars[role].where(bars[role] > 0) for role in OHLC)
    outside = (high < opens) | (high < close) | (low > opens) | (low > close)
    overnight, backwards = (opens - close.shift()).abs().mean(), (close - opens.shift()).abs().mean()
    volume_to_price = bars["volume"] / close if "volume" in bars else pd.Series(dtype=float)
    follows_price = len(bars) > 2 and (volume_to_price / volume_to_price.shift() - 1).abs().median() < 0.002
    is_price = follows_price and bars["volume"].nunique() > 1 and volume_to_price.median() < 1.1
    if outside.mean() > 0.2 or (len(bars) > 20 and overnight > 1.5 * backwards) or is_price:
        raise InputError(
            f"has no header, and its columns don't behave as open, high, low, close, volume. {HOW_TO_NAME}."
        )
