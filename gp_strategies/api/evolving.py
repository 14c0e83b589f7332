"""Evolving rules: one search, or an experiment of many."""

import hashlib
import operator
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from gp_strategies.api.replaying import Strategy, as_strategy
from gp_strategies.api.reportable import Traded
from gp_strategies.config import Settings, load_settings
from gp_strategies.errors import InputError
from gp_strategies.market.sources import PriceSources
from gp_strategies.output import terminal
from gp_strategies.parallel import open_executor
from gp_strategies.rules.language import Rule
from gp_strategies.runs.comparing import GridComparison
from gp_strategies.runs.experiment import Experiment, Task, file_safe, plan_tasks
from gp_strategies.runs.running import Runner
from gp_strategies.search.starting import admitting_original
from gp_strategies.storage.run_folder import RunFolder
from gp_strategies.storage.tables import read_csv
from gp_strategies.validation.outcome import Outcome


class Result(Outcome, Traded):
    """One walk-forward and its verdict, from `evolve` or a `Run`.

    `out_of_sample` and `buy_and_hold` are metrics. `equity`, `trades`, `log` and `windows` are pandas tables.

    >>> result = gps.evolve("prices.csv", "buy-sell")
    >>> list(result.equity)
    ['strategy', 'buy_and_hold', ...]
    """

    # For its page: the command that made its run, and its place in the run's grid.
    command: str | None = Field(None, exclude=True, repr=False)
    point: dict[str, Any] = Field(default_factory=dict, exclude=True, repr=False)

    @property
    def strategy(self) -> Strategy:
        """The rule to trade now, ready for `backtest`, `signal`, `save` and `export`."""
        return Strategy(**vars(self.strategy_of(self.latest)))

    @property
    def windows(self) -> pd.DataFrame:
        """A row for each fold, with its rule and its `train_`, `test_` and `buy_and_hold_` metrics."""
        metrics = [fold.model_dump(include={"train", "test", "buy_and_hold"}) for fold in self.folds]
        return pd.json_normalize(metrics, sep="_").assign(rule=list(map(str, self.folds)))

    def _page(self) -> str:
        from gp_strategies.output.report import result_page

        return result_page(self, self.command, point=self.point)

    def __str__(self) -> str:
        return terminal.as_text(terminal.outcome(self))


class Run:
    """The finished run in the folder `path`: a sequence of results, each read when it is asked for.

    >>> result = gps.evolve("prices.csv", "buy-sell", out="my-run")
    >>> gps.Run("my-run")[0].rule == result.rule
    True
    """

    def __init__(self, path: str | Path) -> None:
        self._folder = RunFolder(path)
        self._manifest = self._folder.manifest()
        self._temporary: TemporaryDirectory | None = None
        if not self._manifest.finished:
            raise InputError(f"The run in {self.path} is not finished. Run its command again to complete it.")

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def errors(self) -> list[str]:
        """Why some symbols have no result."""
        return self._manifest.errors

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each symbol, seed and grid point."""
        with self._folder.intact("summary.csv"):
            return read_csv(self.path / "summary.csv")

    @property
    def comparison(self) -> pd.DataFrame:
        """A row for each grid point, with medians and quartiles, as the `points` of `compare`."""
        return GridComparison(self.summary).points

    def __len__(self) -> int:
        return len(self._manifest.tasks)

    def __getitem__(self, index: int) -> Result:
        task = self._manifest.tasks[operator.index(index)]
        result = self._folder.load(task.folder, Result, with_paths=not self._temporary)
        return result.model_copy(update={"command": self._manifest.command, "point": task.point})

    def __iter__(self) -> Iterator[Result]:
        return map(self.__getitem__, range(len(self)))

    def report(self) -> Path:
        """Write `report.html` in the folder, from the folder alone."""
        from gp_strategies.output.report import write_run_report

        return write_run_report(self._folder)

    def _repr_html_(self) -> str:
        return self.comparison.to_html(float_format="{:.2f}".format)

    def __str__(self) -> str:
        return terminal.as_text(terminal.experiment(self.summary))


def evolve(
    prices: PriceSources,
    preset: str | None = None,
    *,
    settings: Settings | Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    seed: int = 0,
    together: bool = False,
    start_from: Strategy | Rule | str | Path | None = None,
    **options: Any,
) -> Result:
    """Evolve, validate and judge rules for one symbol, or one rule for many `together`.

    `prices` is whatever `load_prices` reads. `preset`, `config` and `settings` are as for `load_settings`.
    `start_from` is a rule to improve on. The same `seed` gives the same result.
    `options` are those of `run`: nothing is saved without `out`.

    >>> gps.evolve("prices.csv", settings={"trading.fee": 0.001}).verdict_text
    'No evidence of an edge in prices from ...'
    """
    in_force = starting_from(start_from, preset, config, settings)
    tasks, errors = plan_tasks(Experiment(prices, settings=in_force, seeds=[seed], together=together))
    if errors or len(tasks) > 1:
        many = f"These prices hold {len(tasks)} symbols. Use run(Experiment(prices)), or together=True."
        raise InputError("\n".join(errors) or many)
    return complete(tasks, errors, "evolve", **options)[0]


def starting_from(
    rule: Strategy | Rule | str | Path | None,
    preset: str | None,
    config: str | Path | None,
    changes: Settings | Mapping[str, Any] | None,
) -> Settings:
    """The settings in force, on top of those of the rule to start from, if there is one."""
    if rule is None:
        return load_settings(preset, config, changes)
    given = as_strategy(rule)
    settings = load_settings(preset, config, changes, given.settings)
    exits = (
        {f"exits.{name}": value for name, value in given.exits.items()}
        if isinstance(changes, Settings) and not settings.exits.given
        else {}
    )
    return admitting_original(settings.updated({"search.start_from": str(given), **exits}))


def run(
    experiment: Experiment | str | Path,
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    backend: str = "local",
    hostfile: str | Path | None = None,
    progress: bool = False,
) -> Run:
    """Run an `experiment`, or the file of one.

    The folder `out` keeps the results, and only what it lacks is run. `jobs`, `backend` and `hostfile` are as
    for `parallel_map`. `progress` shows progress bars.

    >>> len(gps.run(gps.Experiment("prices.csv", "buy-sell", seeds=[1, 2]), jobs=1))
    2
    """
    planned = plan_tasks(experiment if isinstance(experiment, Experiment) else Experiment.load(experiment))
    return complete(
        *planned, "run", out=out, jobs=jobs, backend=backend, hostfile=hostfile, progress=progress
    )


def complete(
    tasks: list[Task],
    errors: list[str],
    kind: Literal["evolve", "run"],
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    backend: str = "local",
    hostfile: str | Path | None = None,
    progress: bool = False,
    command: str | None = None,
) -> Run:
    temporary = None if out else TemporaryDirectory(prefix="gp-strategies-")
    folder = RunFolder(temporary.name if temporary else str(out))
    with terminal.progress_bars(progress) as advance, open_executor(backend, jobs, hostfile) as executor:
        runner = Runner(folder, tasks, errors, kind, command, advance)
        with folder.claimed():
            runner.complete(executor)
            finished = Run(folder.path)
            if out:
                finished.report()
    finished._temporary = temporary
    return finished


def default_folder(tasks: list[Task]) -> Path:
    """Named for its inputs, so that the same command resumes it and another never touches it."""
    label = file_safe(tasks[0].symbol) if len(tasks) == 1 else f"{len(tasks)}-stocks"
    inputs = " ".join(f"{task.name} {task.settings.validation.shuffles}" for task in tasks)
    return Path("runs", f"{label}-{hashlib.sha256(inputs.encode()).hexdigest()[:8]}")
