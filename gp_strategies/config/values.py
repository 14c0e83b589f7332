"""The kinds of value that settings take."""

import re
from datetime import date, datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

MAX_PERIOD = 10_000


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


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Time = Annotated[str, BeforeValidator(_iso_time)]
Length = Annotated[int | str, BeforeValidator(_length)]
Split = Annotated[float | str, BeforeValidator(_share_or_time)]
SplitKey = Annotated[str, BeforeValidator(_split_key)]
Count = Annotated[int, BeforeValidator(_not_a_switch)]
Number = Annotated[float, BeforeValidator(_not_a_switch)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
Share = Annotated[Number, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
