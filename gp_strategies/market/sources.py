"""Many sources of prices at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market.adjusting import adjusted_by_settings
from gp_strategies.market.inputs import InputFrames, read_inputs, with_inputs
from gp_strategies.market.loading import expand, read_source
from gp_strategies.market.prices import Prices

PriceSource: TypeAlias = str | Path | pd.DataFrame | pd.Series | Prices
PriceSources: TypeAlias = PriceSource | Sequence[PriceSource] | Mapping[str, pd.DataFrame]


class _Found(NamedTuple):
    prices: Prices
    file: str | None
    loaded_before: bool = False


def load_each(
    sources: PriceSources, data: Data, errors: list[str], frames: InputFrames | None = None
) -> list[tuple[Prices, str | None]]:
    """Every symbol, under a name of its own, with its file. A source that fails only adds to `errors`."""
    inputs = read_inputs(data, frames or {})
    return [
        (with_inputs(prices if loaded_before else adjusted_by_settings(prices, data), inputs, data), file)
        for prices, file, loaded_before in _told_apart(list(_read_each(sources, data, errors)))
    ]


def _read_each(sources: PriceSources, data: Data, errors: list[str]) -> Iterator[_Found]:
    if isinstance(sources, Mapping):
        for symbol, frame in sources.items():
            yield from (_renamed(found, str(symbol)) for found in _read_each(frame, data, errors))
        return
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        try:
            if isinstance(source, Prices):
                yield _Found(_as_loaded(source, data), None, loaded_before=True)
            elif not isinstance(source, str | Path):
                yield from (_Found(stock, None) for stock in read_source(source, data))
            elif len(files := expand(source)) > 1:
                yield from _read_each(files, data, errors)
            else:
                yield from (_Found(stock, files[0]) for stock in read_source(files[0], data))
        except InputError as error:
            errors.append(str(error))


def _told_apart(stocks: list[_Found]) -> list[_Found]:
    """Equal prices of one symbol count once. Different ones are named by their file, folder or number."""
    places = defaultdict(list)
    for at, found in enumerate(stocks):
        places[found.prices.symbol].append(at)
    kept = {}
    for symbol, own in places.items():
        if len(own) > 1:
            own = sorted({stocks[at].prices.digest: at for at in reversed(own)}.values())
        if len(own) == 1:
            kept[own[0]] = stocks[own[0]]
        else:
            labels = _labels([stocks[at].file for at in own])
            kept |= {at: _renamed(stocks[at], f"{symbol} ({label})") for at, label in zip(own, labels)}
    return [kept[at] for at in sorted(kept)]


def _labels(files: list[str | None]) -> list[str]:
    paths = [Path(file).absolute() for file in files if file]
    for labels in ([path.name for path in paths], [f"{path.parent.name}/{path.name}" for path in paths]):
        if len(set(labels)) == len(files):
            return labels
    return [str(number + 1) for number in range(len(files))]


def _renamed(found: _Found, symbol: str) -> _Found:
    return found._replace(prices=replace(found.prices, symbol=symbol))


def _as_loaded(prices: Prices, data: Data) -> Prices:
    """Loaded prices can't be adjusted again, so the settings in force must not ask for that."""
    was = prices.read_with
    if was and (
        was.adjust != data.adjust
        or data.gaps not in ("stop", was.gaps)
        or not data.splits_of(prices.symbol).items() <= was.splits_of(prices.symbol).items()
    ):
        raise InputError(
            f"{prices.symbol} was loaded with other data.adjust, data.gaps or data.splits than are in force. "
            "Give its file or frame instead, or pass the same settings to load_prices."
        )
    return prices


def load_all(sources: PriceSources, data: Data, frames: InputFrames | None = None) -> list[Prices]:
    errors: list[str] = []
    stocks = [stock for stock, _ in load_each(sources, data, errors, frames)]
    if errors or not stocks:
        raise InputError("\n".join(errors) or "No prices were given.")
    return stocks
