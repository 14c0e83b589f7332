"""An experiment, and the independent tasks that it expands into."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gp_strategies.config import Settings, flatten, load_settings
from gp_strategies.config.data import with_inputs_in
from gp_strategies.errors import InputError
from gp_strategies.files import read_toml
from gp_strategies.market.loading import is_yahoo
from gp_strategies.market.prices import Prices
from gp_strategies.market.sources import PriceSources, load_each
from gp_strategies.market.splits import GapError, merged
from gp_strategies.runs.parcel import Parcel
from gp_strategies.validation.study import check_names, stop_at_gaps
from gp_strategies.version import __version__

MAX_TASKS = 100_000


@dataclass(frozen=True)
class Experiment:
    """The symbols in `prices` x `seeds` x the points of `grid`, which maps settings' keys to values to try.

    `preset` and `settings` are as for `load_settings`. With `together`, the symbols share one rule.

    >>> len(gps.Experiment("prices.csv", grid={"search.population": [50, 200]}).points())
    2
    """

    prices: PriceSources
    preset: str | None = None
    settings: Settings | Mapping[str, Any] = field(default_factory=dict)
    seeds: Sequence[int] = (0,)
    grid: Mapping[str, Any] = field(default_factory=dict)
    together: bool = False

    @classmethod
    def load(cls, path: str | Path) -> "Experiment":
        """Read an experiment file, whose paths are relative to it."""
        table = with_inputs_in(Path(path).parent, read_toml(path))
        own = {key: table.pop(key) for key in ("preset", "seeds", "grid", "together") if key in table}
        prices = [given] if isinstance(given := table.pop("prices", None), str) else given
        if not isinstance(prices, list) or not all(isinstance(source, str) for source in prices):
            raise InputError(
                f'{path} needs a list of price files above its tables, as prices = ["INTC.csv"].'
            )
        folder = Path(path).parent
        places = [
            source if is_yahoo(source) or source.startswith("~") else folder / source for source in prices
        ]
        return cls(places, settings=table, **own)

    def __post_init__(self) -> None:
        seeds = _listed(self.seeds)
        if not seeds or not all(type(seed) is int and seed >= 0 for seed in seeds):
            raise InputError("seeds is a list of whole numbers from 0 up, as [1, 2, 3].")
        if not isinstance(self.grid, Mapping) or not isinstance(self.together, bool):
            raise InputError("grid is a table of lists, and together is true or false.")
        grid = flatten(self.grid)
        for key, values in grid.items():
            if not _listed(values):
                raise InputError(f"In the grid, {key} needs a list of values to try, as [100, 200].")
        if len(set(map(str, grid.get("validation.shuffles", []))) - {"0"}) > 1:
            raise InputError("validation.shuffles only caps one series of shuffles, so a grid can't vary it.")
        _refuse_too_many(len(seeds) * math.prod(map(len, grid.values())))

    def points(self) -> list[tuple[dict[str, Any], Settings]]:
        """Each distinct grid point, with the settings in force there."""
        base = load_settings(self.preset, changes=self.settings)
        base = base.updated({"sizing.together": True}) if self.together else base
        grid, points = flatten(self.grid), {}
        for values in itertools.product(*map(_listed, grid.values())):
            settings = base.updated(point := dict(zip(grid, values)))
            check_names(settings.search)
            points[settings.model_dump_json()] = point, settings
        return list(points.values())


@dataclass(frozen=True, eq=False)
class Task:
    """One walk-forward. It carries its prices and the user's functions, so workers need only the package."""

    stocks: tuple[Prices, ...]
    files: tuple[str | None, ...]
    seed: int
    point: dict[str, Any]
    settings: Settings
    parcel: Parcel

    @property
    def symbol(self) -> str:
        return self.stocks[0].symbol if len(self.stocks) == 1 else "portfolio"

    def blame(self, error: object) -> InputError:
        point = "".join(f", {key} = {value}" for key, value in self.point.items())
        return InputError(f"{self.symbol}{point}: {error}")

    @cached_property
    def inputs(self) -> str:
        """A hash of all that decides the result but the seed. More shuffles only continue the same series."""
        # An input counts by its bars, in the digests, and not by where its file lies.
        settings = self.settings.model_dump(exclude={"data": {"inputs"}})
        settings["validation"]["shuffles"] = settings["validation"]["shuffles"] != 0
        stocks = [(stock.symbol, stock.digest, stock.bars_per_year) for stock in self.stocks]
        return hashlib.sha256(
            json.dumps([__version__, stocks, settings, self.parcel.digest]).encode()
        ).hexdigest()

    @property
    def name(self) -> str:
        """The task's folder."""
        return f"{file_safe(self.symbol)}-seed{self.seed}-{self.inputs[:12]}"


def plan_tasks(experiment: Experiment) -> tuple[list[Task], list[str]]:
    """The tasks by stock, seed and grid point, an error for each unreadable source, and one for all gaps."""
    loaded: dict[str, list[tuple[Prices, str | None]]] = {}
    tasks: dict[str, tuple[tuple[int, int, int], Task]] = {}
    errors: list[str] = []
    gap_errors: list[GapError] = []
    seeds = list(dict.fromkeys(_listed(experiment.seeds)))
    for point_number, (point, settings) in enumerate(experiment.points()):
        reading = settings.data.model_dump_json(exclude={"start", "end"})
        if reading not in loaded:
            loaded[reading] = load_each(experiment.prices, settings.data, errors)
        if errors and settings.sizing.together:
            raise InputError("\n".join(errors))
        stocks = loaded[reading]
        groups = [stocks] if settings.sizing.together and stocks else [[stock] for stock in stocks]
        _refuse_too_many(len(tasks) + len(groups) * len(seeds))
        parcel = Parcel.of_those_named_in(settings.search.model_dump_json())
        for group_number, group in enumerate(groups):
            prices, files = zip(*group)
            if gap_error := _gap_error(prices, settings):
                gap_errors.append(gap_error)
                continue
            for seed_number, seed in enumerate(seeds):
                task = Task(prices, files, seed, point, settings, parcel)
                tasks[task.name] = (group_number, seed_number, point_number), task
    errors += map(str, merged(gap_errors))
    if not tasks:
        raise InputError("\n".join(dict.fromkeys(errors)) or "No prices were given.")
    return [task for _, task in sorted(tasks.values(), key=lambda entry: entry[0])], list(
        dict.fromkeys(errors)
    )


def _gap_error(stocks: Sequence[Prices], settings: Settings) -> GapError | None:
    try:
        stop_at_gaps(stocks, settings)
    except InputError as error:  # The task reports any other fault itself.
        return error if isinstance(error, GapError) else None
    return None


def file_safe(symbol: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", symbol).strip("_")[:40] or "prices"


def _listed(values: object) -> list[Any]:
    """Plain Python values from a list, range or NumPy array, and none from anything else."""
    if isinstance(values, str) or not isinstance(values, Sequence | np.ndarray):
        return []
    _refuse_too_many(len(values))
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _refuse_too_many(tasks: int) -> None:
    if tasks > MAX_TASKS:
        raise InputError(f"The experiment has {tasks:,} tasks or more, over the limit of {MAX_TASKS:,}.")
