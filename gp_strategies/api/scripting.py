"""What a script of your own needs around its searches: settings and workers."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from gp_strategies import config as configuring
from gp_strategies import plugins
from gp_strategies.config import Settings
from gp_strategies.parallel import open_executor
from gp_strategies.runs.parcel import Parcel


def load_settings(
    preset: str | None = None,
    *,
    config: str | Path | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
) -> Settings:
    """The defaults, overridden by a `preset`, then a `config` file, then `settings` by key or by table.

    >>> gps.load_settings("buy-sell", settings={"search.population": 50}).search.population
    50
    """
    return configuring.load_settings(preset, config, settings)


def parallel_map(
    function: Callable[[Any], Any],
    items: Iterable[Any],
    *,
    jobs: int | None = None,
    backend: str = "local",
    hostfile: str | Path | None = None,
) -> list[Any]:
    """Call `function` on each of `items` in worker processes, and give the results in the items' order.

    `jobs` limits the workers on each machine. `backend` is local, or scoop with an optional `hostfile`.

    >>> gps.parallel_map(lambda number: number**2, range(4), jobs=2)
    [0, 1, 4, 9]
    """
    parcel = Parcel.of_those_named_in(" ".join(name for _, name in plugins.ADDED))

    def numbered(job: tuple[int, Any]) -> tuple[int, Any]:
        parcel.unpack()
        return job[0], function(job[1])

    with open_executor(backend, jobs, hostfile) as executor:
        results = dict(executor.map(numbered, enumerate(items)))
    return [results[number] for number in range(len(results))]
