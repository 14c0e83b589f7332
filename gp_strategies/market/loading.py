"""From a file, folder, glob, ticker or frame to clean prices."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market import yahoo
from gp_strategies.market.adjusting import adjusted_by_settings
from gp_strategies.market.bars import table_prices, tidy_prices
from gp_strategies.market.columns import role_of
from gp_strategies.market.notes import some_of
from gp_strategies.market.prices import Prices
from gp_strategies.market.tables import SUFFIXES, frame_table, read_tables


def expand(source: str | Path) -> list[str]:
    """A folder's or glob's price files, sorted. A file or a `yahoo:` source gives itself."""
    if is_yahoo(str(source)):
        return [str(source)]
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises for Excel's ~$ files)
    with _naming(str(source)):
        if path.is_file():
            return [str(path)]
        files = sorted(str(file) for file in _candidates(path) if _is_price_file(file, path.suffix))
        if not files and (path.is_dir() or glob.has_magic(str(path))):
            raise InputError(f"has no price files ({', '.join(SUFFIXES)}).")
        if not files:
            ticker = path.stem.upper()
            raise InputError(
                f"no such file. To download prices, run `gp-strategies fetch {ticker}`, "
                f"or give yahoo:{ticker} in place of a file."
            )
    return files


def read_prices(source: str | Path | pd.DataFrame | pd.Series, data: Data) -> list[Prices]:
    """Each symbol in `source`, cleaned and adjusted, over all its dates."""
    return [adjusted_by_settings(prices, data) for prices in read_source(source, data)]


def read_source(
    source: str | Path | pd.DataFrame | pd.Series, data: Data, is_input: bool = False
) -> list[Prices]:
    """As `read_prices`, but still without `data.splits` and `data.gaps`, for symbols that may be renamed."""
    if isinstance(source, pd.DataFrame) and not is_input and (tidy := tidy_prices(source, data)):
        return [tidy]
    if isinstance(source, pd.DataFrame | pd.Series):
        with _naming("The price frame"):
            named = (
                isinstance(source, pd.Series) and isinstance(source.name, str) and not role_of(source.name)
            )
            return table_prices(frame_table(source, str(source.name) if named else "prices"), data, is_input)
    if not isinstance(source, str | Path):
        raise InputError(f"Prices are a path, yahoo:TICKER or a pandas frame, not {type(source).__name__}.")
    return [prices for each in expand(source) for prices in _read_one(each, data, is_input)]


def read_series(source: str | pd.DataFrame | pd.Series, data: Data) -> Prices:
    """An input's bars. The settings that describe the price files are tried only if it needs some."""
    if isinstance(source, pd.Series):
        source = source.rename("Close")
    plain = Data(adjust=data.adjust)
    try:
        found = read_source(source, plain, is_input=True)
    except InputError:
        spelling = data.model_dump(include={"date_format", "decimal", "encoding"}, exclude_none=True)
        if not spelling:
            raise
        found = read_source(source, plain.model_copy(update=spelling), is_input=True)
    if len(found) > 1:
        raise InputError(
            f"holds several series ({some_of([one.symbol for one in found])}). Give it just one."
        )
    return found[0]


def sample_prices(data: Data) -> Prices:
    """The NASDAQ Composite of 1999-2018 that arch ships, found without arch's slow import."""
    arch = find_spec("arch")
    assert arch and arch.origin
    path = Path(arch.origin).parent / "data" / "nasdaq" / "nasdaq.csv.gz"
    [prices] = read_prices(path, for_known_layout(data))
    return replace(prices, symbol="NASDAQ")


def is_yahoo(source: str) -> bool:
    return source.lower().startswith(yahoo.PREFIX)


def _candidates(path: Path) -> list[Path]:
    if path.is_dir():
        return list(path.iterdir())
    # Brackets in the name of a real folder are not a pattern.
    root = next((parent for parent in path.parents if parent.is_dir()), Path())
    names = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in names]


def _is_price_file(file: Path, asked_suffix: str) -> bool:
    name = file.name.lower()
    wanted = name.endswith(SUFFIXES) or (asked_suffix != "" and file.suffix == asked_suffix)
    return wanted and not name.startswith((".", "~$", "readme.", "license.")) and file.is_file()


def for_known_layout(data: Data) -> Data:
    """Settings that describe the user's own files don't apply to ours."""
    return Data(adjust=data.adjust, splits=data.splits, gaps=data.gaps)


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except (InputError, UnicodeError) as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"Can't read {source}: {error.strerror}.") from None


def _read_one(source: str, data: Data, is_input: bool) -> list[Prices]:
    if is_yahoo(source):
        ticker = yahoo.checked_ticker(source)
        notes: list[str] = []
        bars = yahoo.download(ticker, notes)
        with _naming(source):
            [prices] = table_prices(frame_table(bars, ticker), for_known_layout(data), is_input)
        return [replace(prices, notes=(*notes, *prices.notes))]
    with _naming(source):
        tables = read_tables(Path(source), data)
    found = []
    for table in tables:
        with _naming(source if len(tables) == 1 else f"{source}, sheet {table.name}"):
            found += table_prices(table, data, is_input)
    return found
