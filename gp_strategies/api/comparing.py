"""Which of an experiment's settings is better."""

from pathlib import Path

import pandas as pd

from gp_strategies.api.evolving import Run
from gp_strategies.errors import InputError
from gp_strategies.output import terminal
from gp_strategies.output.comparison import findings, formats, screen
from gp_strategies.runs.comparing import USUAL_MEASURE, GridComparison
from gp_strategies.storage.run_folder import RunFolder


class Compared(GridComparison):
    """What `compare` found. `points`, `pairs` and `generations` are pandas tables."""

    run: Run | None = None

    @property
    def finding(self) -> str:
        return findings.finding(self)

    @property
    def notes(self) -> list[str]:
        """The unit, and what limits the finding."""
        return findings.notes(self)

    def export(self, to: str, table: str | None = None) -> str:
        """As markdown, latex or csv. `table` picks points or pairs. CSV holds one, by default the points."""
        return formats.export(self, to, table)

    def _repr_markdown_(self) -> str:
        return self.export("markdown")

    def __str__(self) -> str:
        return terminal.as_text(screen.view(self))


def compare(
    run: Run | str | Path | pd.DataFrame, *, measure: str = USUAL_MEASURE, unit: str | None = None
) -> Compared:
    """Test the grid points of a `run` against each other, paired by symbol and seed.

    `run` is a `Run`, its folder, or a table like its summary. `measure` is a column of that: sharpe_lead,
    sharpe, return_pct, max_drawdown_pct, trades, train_sharpe or tests (the rule's size). `unit` is what
    counts as one observation: "symbol" if there are several, or else "seed".

    >>> grid = {"search.generations": [0, 10]}
    >>> done = gps.run(gps.Experiment("prices.csv", "buy-sell", seeds=range(8), grid=grid), jobs=1)
    >>> compared = gps.compare(done, measure="train_sharpe")
    >>> compared.unit, compared.units, compared.differ
    ('seed', 8, True)
    """
    if isinstance(run, pd.DataFrame):
        compared = Compared(run, measure, unit)
    else:
        done = run if isinstance(run, Run) else Run(run)
        compared = Compared(done.summary, measure, unit, RunFolder(done.path))
        compared.run = done  # a temporary folder lasts only as long as its Run
    if not compared.units:
        raise InputError(compared.finding)
    return compared
