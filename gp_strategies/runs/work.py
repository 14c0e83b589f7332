"""What a worker does: one task's searches, or one shuffle of its luck test."""

import platform
from collections.abc import Callable
from functools import cache
from importlib.metadata import version

from gp_strategies.errors import InputError
from gp_strategies.runs.experiment import Task
from gp_strategies.search.loop import evolved
from gp_strategies.validation.assessing import assess
from gp_strategies.validation.luck import shuffled_sharpe
from gp_strategies.validation.outcome import Outcome, Source
from gp_strategies.validation.study import Study
from gp_strategies.version import __version__

LIBRARIES = ("deap", "numba", "numpy", "pandas", "ta")

Progress = Callable[[str, int, int], None]  # a stage, and how much of how much is done
Failures = dict[str, InputError]  # by the task's name

# Neighbouring tasks and all of a task's shuffles share their indicators and windows.
_latest_study: dict[str, Study] = {}


def search(
    task: Task, on_search: Callable[[int, int], None] = lambda done, of: None
) -> tuple[str, Outcome | InputError]:
    """The task's name, with its outcome or its error, which must not stop the other tasks."""
    try:
        outcome = assess(_study(task), task.seed, on_search)
    except InputError as error:
        return task.name, task.blame(error)
    sources = [
        Source(symbol=stock.symbol, file=file, bars=len(stock), sha256=stock.digest)
        for stock, file in zip(task.stocks, task.files)
    ]
    return task.name, outcome.model_copy(update={"prices": sources, "versions": _versions()})


def shuffle(job: tuple[Task, int]) -> tuple[str, int, float | InputError]:
    task, number = job
    try:
        return task.name, number, shuffled_sharpe(_study(task), evolved, task.seed, number)
    except InputError as error:
        return task.name, number, task.blame(f"In the luck test: {error}")


def estimated_seconds(task: Task) -> float:
    """Rough, and used only to decide whether starting workers pays."""
    bars, search = sum(map(len, task.stocks)), task.settings.search
    return 0.1 + 7 * search.population * (search.generations + 1) * (4e-6 + 3e-10 * bars)


def forget_studies() -> None:
    _latest_study.clear()


def _study(task: Task) -> Study:
    if task.inputs not in _latest_study:
        forget_studies()
        task.parcel.unpack()
        _latest_study[task.inputs] = Study.prepare(task.stocks, task.settings)
    return _latest_study[task.inputs]


@cache
def _versions() -> dict[str, str]:
    ours = {"gp-strategies": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in LIBRARIES}
