"""The kinds of value that settings take."""

import keyword
import os
import re
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

MAX_PERIOD = 10_000
SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "min": 60, "m": 60, "s": 1}
AMOUNT = r"(\d{1,6}(?:\.\d{1,6})?)(min|[wdhms])"


def _iso_time(value: object) -> str:
    """A date stays a date, because as an end it covers its whole day."""
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", str(value).strip())
    try:
        if len(text) <= len("2020-01-31"):
            return date.fromisoformat(text).isoformat()
        return datetime.fromisoformat(text).replace(tzinfo=None).isoformat()
    except ValueError:
        raise ValueError("write a date as 2020-01-31, or a time as 2020-01-31T15:30") from None


def _split_key(value: object) -> str:
    """A date, or a symbol, a dot and a date."""
    found = re.fullmatch(r"(.+\.)(\d{4}-\d\d-\d\d)", str(value).strip())
    return found[1] + _iso_time(found[2]) if found else _iso_time(value)


def _length(value: object) -> int | str:
    text = str(value).lower().replace(" ", "")
    if not re.fullmatch(r"[1-9]\d{0,7}|[1-9]\d{0,2}[ymwd]", text):
        raise ValueError('give a number of bars, or calendar time such as "1y", "6m", "4w" or "30d"')
    return int(text) if text.isdigit() else text


def _share_or_time(value: object) -> float | str:
    if not isinstance(value, int | float):
        return _iso_time(value)
    if not 0 < value < 1:
        raise ValueError("give a share between 0 and 1, or a date")
    return value


def duration(text: str) -> timedelta:
    """Of a `Delay` or an `Offset`."""
    length = timedelta(seconds=sum(float(n) * SECONDS[unit] for n, unit in re.findall(AMOUNT, text)))
    return -length if text.startswith("-") else length


def _delay(value: object) -> str:
    text = str(value).lower().replace(" ", "")
    # Elsewhere "6m" is six months, and taking it for minutes would let a rule see a figure too soon.
    if (
        not re.fullmatch(rf"0|({AMOUNT}){{1,4}}", text)
        or re.search(r"m(?!in)", text)
        or duration(text).days > 3660
    ):
        raise ValueError('give a time from 0 to ten years with its unit, as "45d", "2w", "6h" or "15min"')
    return text


def _offset(value: object) -> str:
    text = str(value).lower().replace(" ", "")
    if not re.fullmatch(rf"0|[-+]?({AMOUNT}){{1,4}}", text) or abs(duration(text)) >= timedelta(days=1):
        raise ValueError('give a time of under a day with its unit, as "0h", "-5h" or "5h30min"')
    return text


def input_name(value: object) -> str:
    name = str(value)
    reserved = keyword.iskeyword(name.lower()) or name.lower() in ("true", "false")
    if reserved or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,39}", name):
        raise ValueError("name an input as a rule can write it: a letter, then letters, digits or _, as VIX")
    return name


def located(source: str, folder: Path) -> str:
    """A file's absolute path, which holds in any folder. A `yahoo:` source stays as it is."""
    if source.lower().startswith("yahoo:"):
        return source
    return str(folder.absolute() / os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser may raise)


def _source(value: object) -> str:
    if not isinstance(value, str | Path) or not str(value).strip():
        raise ValueError("give a file. A frame goes in `load_prices(..., inputs={NAME: frame})`")
    return located(str(value), Path())


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Time = Annotated[str, BeforeValidator(_iso_time)]
Length = Annotated[int | str, BeforeValidator(_length)]
Split = Annotated[float | str, BeforeValidator(_share_or_time)]
SplitKey = Annotated[str, BeforeValidator(_split_key)]
Delay = Annotated[str, BeforeValidator(_delay)]
Offset = Annotated[str, BeforeValidator(_offset)]
InputName = Annotated[str, BeforeValidator(input_name)]
Source = Annotated[str, BeforeValidator(_source)]
Count = Annotated[int, BeforeValidator(_not_a_switch)]
Number = Annotated[float, BeforeValidator(_not_a_switch)]
ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[tuple[str, ...], ONE_OR_MORE]
InputNames = Annotated[list[InputName], ONE_OR_MORE]
Share = Annotated[Number, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
