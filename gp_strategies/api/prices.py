"""Loading and downloading prices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gp_strategies.config import Settings, load_settings
from gp_strategies.market import loading, yahoo
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import PriceSources, load_all


def load_prices(sources: PriceSources, settings: Settings | Mapping[str, Any] | None = None) -> list[Prices]:
    """Clean, adjusted bars for each symbol in files, folders, globs, `yahoo:TICKER` or pandas frames."""
    return load_all(sources, load_settings(changes=settings).data)


def sample_prices(settings: Settings | Mapping[str, Any] | None = None) -> Prices:
    """The NASDAQ Composite from 1999 to 2018, as shipped with the arch package."""
    return loading.sample_prices(load_settings(changes=settings).data)


def fetch(ticker: str, out: str | Path = ".") -> Path:
    """Download a ticker's daily prices from Yahoo Finance to `TICKER.csv` in the folder `out`."""
    return yahoo.fetch(ticker, Path(out))[0].resolve()
