"""What the results with a page have in common."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.files import write_atomically
from gp_strategies.trading.metrics import daily_returns


class Reportable(ABC):
    def report(self, path: str | Path) -> Path:
        """Write the HTML report."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report's name ends in .html, so that it can't replace other files: {path}")
        write_atomically(Path(path), self._page())
        return Path(path).resolve()

    def _repr_html_(self) -> str:
        from gp_strategies.output.report import in_notebook

        return in_notebook(self._page())

    @abstractmethod
    def _page(self) -> str: ...


class Traded(Reportable):
    if TYPE_CHECKING:
        equity: pd.DataFrame

    @property
    def returns(self) -> pd.Series:
        """The strategy's daily returns, as quantstats takes them."""
        return daily_returns(self.equity["strategy"])
