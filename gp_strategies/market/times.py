"""Dates and times in any spelling, settled from the whole column."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from gp_strategies.errors import InputError
from gp_strategies.market.cells import arrow, as_text, cast_numbers, extract, matches, refuse

MOMENT = "datetime64[us]"
CLOCK = (
    r"(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\pZ?[AaPp][Mm])?|\d\d?[- ][AP]M|\d{6})"
    r" ?(?:Z|[A-Z]{3,4}|ET)?(?P<offset>[-+]\d\d?(?::?\d\d)?)?(?: [A-Za-z_/]+)?"
)
COMPACT = r"^(?P<day>(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d) ?(?P<clock>[0-2]\d[0-5]\d(?:[0-5]\d)?)(?:000)?$"
SPELLINGS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%Y %m", "%m %Y", "%b %Y"),
)
DIGIT_SPELLINGS = {8: ("%Y%m%d", "%d%m%Y", "%m%d%Y"), 6: ("%y%m%d", "%d%m%y", "%m%d%y", "%Y%m")}
NOT_A_DATE = "is not a date like the others. Correct the cell, or set data.date_format or data.columns.date."


def to_times(date: pd.Series, time: pd.Series | None, spelling: str | None, notes: list[str]) -> pd.DataFrame:
    """Each row's `wall` time as written, and its `instant`, which differs by the offset if there is one."""
    if time is not None and not matches(as_text(time.head(50)), rf"^({CLOCK}|\d{{0,6}}(\.0)?)$").any():
        # A second full timestamp, of use only if it is finer than the first.
        date, time = (time if time.nunique() > date.nunique() else date), None
    wall, offset = _moments(date, spelling, notes)
    if time is not None:
        clock, offset = _time_column(time)
        wall = wall.dt.normalize() + clock
    refuse(~_is_plausible(wall), date, NOT_A_DATE)
    return pd.DataFrame({"wall": wall, "instant": wall - offset}, copy=False)


def _is_plausible(times: pd.Series) -> pd.Series:
    return times.between(pd.Timestamp("1700"), pd.Timestamp("2250"))


def _moments(column: pd.Series, spelling: str | None, notes: list[str]) -> tuple[pd.Series, pd.Series]:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        wall = column.dt.tz_localize(None).astype(MOMENT)
        return wall, wall - column.dt.tz_convert(None).astype(MOMENT)
    if column.dtype.kind == "M":
        return column.astype(MOMENT), _no_offset(column)
    if not spelling or spelling.startswith("%Y-%m-%d"):
        with suppress(pa.ArrowInvalid):
            return _iso(column.astype("str"))
    text = as_text(column).str.lstrip("'")
    compact = matches(text.head(50), COMPACT).all()
    if not compact and not spelling and not text.iloc[0].startswith("0"):
        with suppress(pa.ArrowInvalid):
            numbers = cast_numbers(text.str.replace(",", ".")).to_numpy()
            if (counted := _counted(numbers, notes)) is not None:
                return pd.Series(counted, text.index), _no_offset(column)
    if spelling and re.search("%[HI]", spelling) and not re.search(r"[ T]%[HI]:%M", spelling):
        return _strptime(text, spelling), _no_offset(column)
    codes, distinct = text.factorize()
    parts = extract(pd.Series(distinct), COMPACT if compact else rf"^(?P<day>.*?)(?:[\pZT,;_]+{CLOCK})?$")
    parts = parts.take(codes).set_axis(text.index)
    days = _days(parts["day"], spelling and re.sub(r"[ T]%[HI].*", "", spelling), notes)
    return days + _clocks(parts["clock"]), _offsets(parts["offset"]) if "offset" in parts else _no_offset(
        column
    )


def _iso(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The fast path, for a column that is all in ISO 8601."""

    def cast(cells: pd.Series, zone: str | None) -> pd.Series:
        times = arrow(cells).cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
        return pd.Series(times, text.index, copy=False)

    zone = re.search(r":\d\d(?:\.\d+)?(Z|[-+]\d\d:\d\d)$", str(text.iloc[0]))
    if zone is None:
        return cast(text, None), _no_offset(text)
    wall = cast(text.str[: -len(zone[1])], None)
    return wall, wall - cast(text, "UTC")


def _no_offset(column: pd.Series) -> pd.Series:
    return pd.Series(np.broadcast_to(np.timedelta64(0, "us"), len(column)), column.index, copy=False)


def _counted(numbers: np.ndarray, notes: list[str]) -> np.ndarray | None:
    """Times counted from an origin: Unix times in any unit, or a spreadsheet's days. None for 20200131."""
    size = np.abs(numbers)
    if not size.max() < 1e19:
        return None
    if size.max() >= 1e8:
        each = 1000.0 ** np.digitize(size, [1e11, 1e14, 1e17])
        # Some exchanges changed their unit midway. Near 1970, though, only the largest value shows it.
        per_second = each if (size / each).min() > 6e8 and (size / each).max() < 4e9 else each.max()
        return (numbers * (1e6 / per_second)).round().astype("int64").astype(MOMENT)
    if numbers.min() > 10_000 and numbers.max() < 60_000:
        as_digits = _strptime(pd.Series(np.unique(numbers)).map("{:06.0f}".format), "%y%m%d")
        if len(as_digits) < 32 or as_digits.isna().any():
            notes.append("The dates are day numbers, read as a spreadsheet's (1900 system).")
            return np.datetime64("1899-12-30", "us") + (numbers * 86400).round().astype("timedelta64[s]")
    return None


def _strptime(text: pd.Series, spelling: str) -> pd.Series:
    try:
        times = pd.to_datetime(text, format=spelling, errors="coerce").dt.tz_localize(None).astype(MOMENT)
    except (ValueError, re.error) as error:
        raise InputError(f"can't read dates with data.date_format = {spelling!r}: {error}") from None
    if "%y" in spelling:  # Python reads 62 as 2062.
        times = times.mask(times.dt.year > 2050, times - pd.DateOffset(years=100))
    return times


def _days(text: pd.Series, spelling: str | None, notes: list[str]) -> pd.Series:
    codes, distinct = text.factorize()
    first_rows = text.index[np.unique(codes, return_index=True)[1]]
    dates = pd.Series(distinct, first_rows)
    days = _strptime(dates, spelling) if spelling else _infer_days(dates, notes)
    return days.take(codes).set_axis(text.index)


def _infer_days(dates: pd.Series, notes: list[str]) -> pd.Series:
    words = dates.str.lower().str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\.0$", "", regex=True)
    words = words.str.replace(r"(\d)(?:st|nd|rd|th)\b", r"\1", regex=True)
    words = words.str.replace(r"([a-z]{3})[a-z]*", r" \1 ", regex=True)
    words = words.str.replace(r"[^0-9a-z]+", " ", regex=True).str.strip()
    spellings: tuple[str, ...] = SPELLINGS
    if words.str.isdigit().mean() > 0.5:
        width = 8 if words.str.len().median() > 6 else 6
        # A spreadsheet drops leading zeros, but a row number is no date.
        words = words.where(words.str.len().between(3 if width == 6 else 7, width), "").str.zfill(width)
        spellings = DIGIT_SPELLINGS[width]
    probe = words.iloc[:: max(1, len(words) // 20)]
    readings = {each: _strptime(words, each) for each in spellings if _strptime(probe, each).notna().any()}
    readings = {each: days.where(_is_plausible(days)) for each, days in readings.items()}
    whole = {each: days for each, days in readings.items() if days.notna().all()}
    if not whole:
        return max(readings.values(), key=pd.Series.count, default=_strptime(words, spellings[0]))
    first, *others = whole.values()
    if "%Y%m%d" in whole or all(first.equals(other) for other in others):
        return first
    return _settle(whole, dates, notes)


def _settle(readings: dict[str, pd.Series], dates: pd.Series, notes: list[str]) -> pd.Series:
    """Choose among spellings that all fit, as 01/02/2024 does, only if one alone gives regular bars."""
    example = dates.iloc[0]
    separator = next((mark for mark in "./-" if mark in example), " ")
    likely = [each for each, days in readings.items() if _is_regular(days)]
    if separator == ".":  # Nobody writes the month first with dots.
        likely = [each for each in likely or readings if not each.startswith("%m")]
    # A year of dd/mm/yy also makes regular months of 31 years, but not in the order of the rows.
    likely = [each for each in likely if _is_sorted(readings[each])] or likely
    if len(likely) != 1:
        options = " or ".join(f"'{each.replace(' ', separator)}'" for each in likely or readings)
        raise InputError(
            f"row {dates.index[0]}: dates such as {example!r} can be read in more than one way. "
            f"Set data.date_format to {options}."
        )
    notes.append(f"Dates such as {example} were read as {likely[0].replace(' ', separator)}.")
    return readings[likely[0]]


def _is_sorted(days: pd.Series) -> bool:
    return bool(days.is_monotonic_increasing or days.is_monotonic_decreasing)


def _is_regular(days: pd.Series) -> bool:
    steps = days.drop_duplicates().sort_values().diff().dt.days.dropna()
    usual = steps.median()
    if not usual < 100:
        return False
    if len(steps) < 12:  # Too few to tell the days of a month from the months of a year.
        return True
    # Daily bars either skip a day of the week or skip nothing.
    if usual == 1 and days.dt.day_of_week.nunique() == 7 and (steps > 1).mean() > 0.01:
        return False
    return bool(steps.clip(upper=max(5, 1.5 * usual)).sum() > 0.8 * steps.sum())


def _time_column(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    text = as_text(column)
    codes, distinct = text.factorize()
    clocks = pd.Series(distinct).str.removesuffix(".0")
    if clocks.str.isdigit().all():  # 930 is 09:30, but among six-digit times it is 00:09:30.
        width = int(clocks.str.len().max())
        clocks = clocks.str.zfill(width + width % 2).str.ljust(6, "0")
    parts = extract(clocks, f"^{CLOCK}$").take(codes).set_axis(text.index)
    refuse((parts["clock"] == "") & (text != ""), text, "is not a time of day. Write it as 15:30.")
    return _clocks(parts["clock"]), _offsets(parts["offset"])


def _clocks(text: pd.Series) -> pd.Series:
    codes, distinct = text.factorize()
    parts = extract(
        pd.Series(distinct).str.upper().str.replace(",", "."),
        r"^(?P<hour>\d\d?):?(?P<minute>\d\d)?:?(?P<second>\d\d(?:\.\d+)?)?[^AP]?(?P<half>[AP]?)",
    )
    hour, minute, second = (parts[name].replace("", "0").astype(float) for name in parts.columns[:3])
    hour = hour.where(parts["half"] == "", hour % 12 + 12 * (parts["half"] == "P"))
    seconds = hour * 3600 + minute * 60 + second
    wrong = (seconds > 86400) | (minute > 59) | (second >= 60)
    refuse(wrong.take(codes).set_axis(text.index), text, "is not a time of day. Write it as 15:30.")
    return _durations(seconds, codes, text.index)


def _offsets(text: pd.Series) -> pd.Series:
    codes, distinct = text.factorize()
    parts = extract(pd.Series(distinct), r"^(?P<sign>[-+])(?P<hour>\d\d?):?(?P<minute>\d\d)?$")
    hour, minute = (parts[name].replace("", "0").astype(float) for name in ("hour", "minute"))
    return _durations((hour * 3600 + minute * 60) * np.where(parts["sign"] == "-", -1, 1), codes, text.index)


def _durations(seconds: pd.Series, codes: np.ndarray, rows: pd.Index) -> pd.Series:
    return pd.Series((seconds.to_numpy() * 1e6).round().astype("timedelta64[us]")[codes], rows)
