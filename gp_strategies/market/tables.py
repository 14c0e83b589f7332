"""Files and frames as tables of raw cells."""

import csv
import gzip
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.files import encoding_of
from gp_strategies.market.cells import is_number, matches, refuse
from gp_strategies.market.columns import OHLC, role_of
from gp_strategies.market.headers import HEAD_ROWS, Header, find_header, frame_header

MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000
HEAD_BYTES = 1 << 20
SEPARATORS = ("\t", ";", ",", "|", " ")
WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", *WORKBOOKS, *PARQUET)
NO_TABLE = (
    f"found no rows with a date and a price in its first {HEAD_ROWS} lines. Prices can be CSV, xlsx or "
    "Parquet. For text in an unusual encoding, set data.encoding."
)


@dataclass(frozen=True)
class Table:
    """`cells` is indexed by the row numbers that an editor shows."""

    name: str
    header: Header
    cells: pd.DataFrame


def read_tables(path: Path, data: Data) -> list[Table]:
    """A file's table, or one for each sheet of prices."""
    suffix = path.suffix.lower()
    name = Path(path.stem).stem if suffix == ".gz" else path.stem
    _limit(path.stat().st_size, MAX_BYTES, "bytes")
    if suffix in (".xls", ".ods", ".numbers", ".zip", ".json"):
        raise InputError(f"{suffix} files are not read. Save or unpack the prices as CSV, xlsx or Parquet.")
    if suffix in WORKBOOKS:
        return _read_workbook(path, name, data)
    return [_read_parquet(path, name) if suffix in PARQUET else _read_text(path, name, data)]


def frame_table(source: pd.DataFrame | pd.Series, name: str) -> Table:
    if isinstance(source, pd.Series):
        label = source.name if isinstance(source.name, str) else "Close"
        source = source.to_frame(label)
    _limit(len(source), MAX_ROWS, "rows")
    _limit(source.shape[1], MAX_COLUMNS, "columns")
    index = source.index.to_timestamp() if isinstance(source.index, pd.PeriodIndex) else source.index
    row_numbers = index.dtype.kind in "iu" and index.name is None and not (len(index) and index.min() > 1e7)
    levels = [] if row_numbers else [index.get_level_values(level) for level in range(index.nlevels)]
    columns = [*map(pd.Series, levels), *(column.reset_index(drop=True) for _, column in source.items())]
    cells = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(source)))
    header = frame_header([str(level.name or "") for level in levels], source.columns)
    return Table(name, header, cells.set_axis(cells.index + 1))


def _limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(f"is over the limit of {limit:,} {unit}. Split it, or use longer bars.")


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """A damaged file makes these libraries raise almost anything."""
    try:
        yield
    except (InputError, PermissionError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"can't be read as {kind} ({str(error)[:200]}). Save or export it again.") from None


def _read_parquet(path: Path, name: str) -> Table:
    from pyarrow.parquet import ParquetFile

    with _reading("Parquet"), ParquetFile(path) as file:
        _limit(file.metadata.num_rows, MAX_ROWS, "rows")
        _limit(file.metadata.num_rows * file.metadata.num_columns * 8, MAX_BYTES, "bytes when unpacked")
        return frame_table(file.read().to_pandas(), name)


def _read_workbook(path: Path, name: str, data: Data) -> list[Table]:
    from zipfile import ZipFile

    from openpyxl import load_workbook

    with _reading("an xlsx workbook"):
        with ZipFile(path) as archive:
            _limit(
                sum(part.file_size for part in archive.filelist), MAX_WORKBOOK_BYTES, "bytes when unpacked"
            )
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            tables = [table for sheet in book.worksheets if (table := _read_sheet(sheet, data))]
    # Notes and summaries on other sheets can hold a date and a number too.
    tables = [table for table in tables if table.header.known > 1] or tables[:1]
    if not tables:
        raise InputError(NO_TABLE)
    return tables if len(tables) > 1 else [replace(tables[0], name=name)]


def _read_sheet(sheet: Any, data: Data) -> Table | None:
    sheet.reset_dimensions()  # Many programs record them wrongly.
    rows = sheet.iter_rows(values_only=True)
    head = list(islice(rows, HEAD_ROWS))
    header = find_header([["" if cell is None else str(cell).strip() for cell in row] for row in head], data)
    if header is None:
        return None
    width = len(header.names)
    _limit(width, MAX_COLUMNS, "columns")
    body = [(*row[:width], *[None] * (width - len(row))) for row in chain(head[header.rows :], rows)]
    cells = pd.DataFrame(body, dtype=object)
    return Table(sheet.title, header, cells.set_axis(cells.index + header.rows + 1))


def _read_text(path: Path, name: str, data: Data) -> Table:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with _reading("a table"), opener(path, "rb") as file:
        head = file.read(HEAD_BYTES)
        encoding = data.encoding or encoding_of(head)
        lines = re.split(r"\r\n?|\n", _decode(head, encoding), maxsplit=HEAD_ROWS)[:HEAD_ROWS]
        separator, header = _find_layout(lines, data)
        _limit(len(header.names), MAX_COLUMNS, "columns")
        # Counted in pieces before anything is kept, so that a huge file is refused in little memory.
        rows, line_end = -header.rows, ord("\n" if b"\n" in head else "\r")
        # Many programs quote only the headers.
        quotes = -sum(line.count('"') for line in lines[: header.rows])
        for piece in chain([head], iter(lambda: file.read(HEAD_BYTES), b"")):
            quotes += piece.count(b'"') if b'"' in piece else 0
            rows += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == line_end))
            _limit(rows + (piece[-1] != line_end), MAX_ROWS, "rows")
            _limit(file.tell(), MAX_BYTES, "bytes when unpacked")
        if encoding == "utf-8" and separator != " " and not quotes:
            types = _evident_types([_split(line, separator) for line in lines[header.rows :]], header, data)
            if types:
                # Arrow reads ahead, so it gets its own handle. If a later row is untidy, all is read as text.
                with suppress(pa.ArrowInvalid):
                    return Table(name, header, _read_csv(pa.input_stream(path), separator, header, types))
        file.seek(0)
        content = _decode(file.read(), encoding).encode(errors="replace")
        if separator == " ":
            content = re.sub(rb"(?m)^ +| +(?= |\r|$)", b"", content)
        return Table(name, header, _read_rows(content, separator, header))


def _decode(raw: bytes, encoding: str) -> str:
    try:
        return raw.decode(encoding, errors="replace").removeprefix("\ufeff").removesuffix("\x1a")
    except LookupError:
        raise InputError(
            f"data.encoding = {encoding!r} is not an encoding, as utf-8 or cp1251 are."
        ) from None


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _find_layout(lines: Sequence[str], data: Data) -> tuple[str, Header]:
    """The separator under which most headers are known. Spaces also part dates from times, so come last."""
    for separators in (SEPARATORS[:-1], SEPARATORS[-1:]):
        headers = {
            mark: header
            for mark in separators
            if (header := find_header([_split(line, mark) if mark in line else [] for line in lines], data))
        }
        if headers:
            return max(headers.items(), key=lambda item: (item[1].known, -item[1].rows))
    raise InputError(NO_TABLE)


def _evident_types(rows: list[list[str]], header: Header, data: Data) -> dict[int, pa.DataType]:
    """The fast path: columns that Arrow can convert as it reads, if the first rows prove a decimal point."""
    if data.columns or data.date_format or data.decimal == "," or header.width != len(header.names):
        return {}
    roles = [role_of(name) for name in header.names]
    numbers = [at for at, role in enumerate(roles) if role in (*OHLC, "adj_close", "volume")]
    rows = [row for row in rows if len(row) == header.width]
    if not any(re.fullmatch(r"\d+\.(\d\d?|\d{4,})", row[at]) for row in rows for at in numbers):
        return {}
    iso = r"\d{4}-\d\d-\d\d([ T][\d:]+)?"
    dates = [
        at for at, role in enumerate(roles) if role in ("date", "time") and re.fullmatch(iso, rows[0][at])
    ]
    return dict.fromkeys(numbers, pa.float64()) | dict.fromkeys(dates, pa.timestamp("us"))


def _read_csv(
    file: pa.NativeFile, separator: str, header: Header, types: dict[int, pa.DataType], on_uneven: Any = None
) -> pd.DataFrame:
    from pyarrow import csv as arrow_csv

    columns = {str(at): types.get(at, pa.large_string()) for at in range(header.width)}
    cells = arrow_csv.read_csv(
        file,
        read_options=arrow_csv.ReadOptions(
            use_threads=False, skip_rows=header.rows, column_names=list(columns)
        ),
        parse_options=arrow_csv.ParseOptions(
            delimiter=separator, ignore_empty_lines=False, invalid_row_handler=on_uneven
        ),
        convert_options=arrow_csv.ConvertOptions(column_types=columns),
    ).to_pandas(split_blocks=True, self_destruct=True)
    return cells.set_axis(cells.index + header.rows + 1)


def _read_rows(content: bytes, separator: str, header: Header) -> pd.DataFrame:
    """Every cell as text: only a whole column shows what 1.234 or 010203 means."""
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number] = row.text
        return "skip"

    cells = _read_csv(pa.BufferReader(content), separator, header, {}, set_aside)
    if uneven:
        cells.index = (pd.RangeIndex(len(cells) + len(uneven)) + header.rows + 1).difference(list(uneven))
    if b'"' in content:
        for text in (pd.Series(uneven, dtype="str"), *(cells[name] for name in cells)):
            runs_on = matches(text, rf"[\r\n].*\d.*[{separator}].*\d")
            refuse(runs_on, text, "runs over later rows. Close or delete its opening quote.")
    width = len(header.names)
    mended = {row: _mend(row, _split(text, separator), width) for row, text in uneven.items()}
    for row in cells.index[(cells.iloc[:, width:] != "").any(axis=1)] if header.width > width else ():
        _mend(row, [cell.strip() for cell in cells.loc[row]], width)
    if header.width < width:
        _mend(cells.index[0], list(cells.iloc[0]), width)
    cells = cells.reindex(columns=[str(at) for at in range(width)], fill_value="")
    if mended:
        extra = pd.DataFrame(list(mended.values()), list(mended), cells.columns, dtype="str")
        cells = pd.concat([cells, extra]).sort_index()
    return cells


def _mend(row: int, cells: list[str], width: int) -> list[str]:
    """A remark is an empty row. A bar with cells missing or left over may have slipped a column."""
    if len(cells) >= width and not any(cells[width:]):
        return cells[:width]
    if sum(map(is_number, cells[1:])) < min(2, width - 1) or cells[0].startswith("#"):
        return [""] * width
    raise InputError(
        f"row {row} has {len(cells)} cells where {width} are expected. Complete or delete the row, and put "
        "quotes around any number or date that holds the separator."
    )
