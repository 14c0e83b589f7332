"""Loading and downloading prices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gp_strategies.config import Settings, load_settings
from gp_strategies.market import loading, yahoo
from gp_strategies.market.inputs import InputFrames
from gp_strategies.market.made_up import made_up_prices
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import PriceSources, load_all


def load_prices(
    sources: PriceSources,
    settings: Settings | Mapping[str, Any] | None = None,
    *,
    inputs: InputFrames | None = None,
) -> list[Prices]:
    """Clean, adjusted bars for each symbol, read as the `data` table of `settings` says.

    `sources` are files, folders, globs, `yahoo:TICKER` or pandas frames. `inputs` are frames or series
    by name, beside the files of `data.inputs`.

    >>> [prices.symbol for prices in gps.load_prices("prices.csv")]
    ['prices']
    """
    return load_all(sources, load_settings(changes=settings).data, inputs)


def sample_prices(settings: Settings | Mapping[str, Any] | None = None) -> Prices | list[Prices]:
    """The NASDAQ Composite from 1999 to 2018, from the arch package. `settings` are as for `load_prices`.

    If they set `sizing.together`, the sample is a list of made-up symbols, with trends planted in them.

    >>> len(gps.sample_prices())
    5031
    >>> gps.sample_prices(gps.load_settings("rotation"))[0].symbol
    'MADE-UP-01'
    """
    in_force = load_settings(changes=settings)
    return made_up_prices(in_force.data) if in_force.sizing.together else loading.sample_prices(in_force.data)


def fetch(ticker: str, out: str | Path = ".") -> Path:
    """Download the daily prices of `ticker` from Yahoo Finance to `TICKER.csv` in the folder `out`.

    >>> gps.fetch("AAPL").name
    'AAPL.csv'
    """
    return yahoo.fetch(ticker, Path(out))[0].resolve()
