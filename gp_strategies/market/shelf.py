"""Prices for many rules, each of which wants its own symbols and reads them in its own way."""

from collections.abc import Sequence
from pathlib import Path

from gp_strategies.config import Data
from gp_strategies.errors import InputError
from gp_strategies.market import yahoo
from gp_strategies.market.loading import expand, is_yahoo
from gp_strategies.market.notes import some_of
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import PriceSources, load_each

Loaded = tuple[list[Prices], list[str]]  # with the errors of the sources that failed


class Shelf:
    """`missing` has an error for each source that doesn't exist."""

    def __init__(self, sources: PriceSources) -> None:
        self._sources, self._loaded = sources, dict[tuple, Loaded]()
        self._files: list[str] = []
        self.missing: list[str] = []
        given = sources if isinstance(sources, list | tuple) else [sources]
        if all(isinstance(source, str | Path) for source in given):
            for source in given:
                try:
                    self._files += expand(str(source))
                except InputError as error:
                    self.missing.append(str(error))
            self._sources = self._files

    def everything(self, data: Data) -> Loaded:
        return self._load((), data)

    def named(self, symbols: Sequence[str], data: Data) -> list[Prices]:
        """In any letter case. Other files are read only if those named after the symbols don't hold them."""
        wanted = {symbol.casefold() for symbol in symbols}
        files = tuple(file for file in self._files if _name(file) in wanted)
        loaded, errors = self._load(files, data)
        if files and not errors and not wanted <= {one.symbol.casefold() for one in loaded}:
            loaded, errors = self.everything(data)
        found = {one.symbol.casefold(): one for one in loaded}
        if missing := [symbol for symbol in symbols if symbol.casefold() not in found]:
            alike = [one.symbol for one in loaded if one.symbol.casefold().partition(" (")[0] in wanted]
            twice = [name for name in alike if name.casefold() not in wanted]
            reasons = [f"Several files differ: {some_of(twice)}. Keep one."] if twice else errors[:1]
            raise InputError(" ".join([f"No prices for {some_of(missing)}.", *reasons]))
        return [one for name, one in found.items() if name in wanted]

    def has(self, symbol: str) -> bool:
        """Whether a file is named after it."""
        return symbol.casefold() in map(_name, self._files)

    def _load(self, files: tuple[str, ...], data: Data) -> Loaded:
        """With no `files`, all the sources."""
        if (key := (files, data.model_dump_json())) not in self._loaded:
            errors: list[str] = []
            self._loaded[key] = [one for one, _ in load_each(files or self._sources, data, errors)], errors
        return self._loaded[key]


def _name(file: str) -> str:
    """The symbol that a source's name suggests."""
    name = file[len(yahoo.PREFIX) :] if is_yahoo(file) else Path(file.removesuffix(".gz")).stem
    return name.casefold()
