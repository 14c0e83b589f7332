"""The grid points of an experiment, tested against each other."""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from gp_strategies.errors import InputError
from gp_strategies.runs import ranks
from gp_strategies.runs.summary import DECIMALS, by_point, compare, grid_keys
from gp_strategies.storage.run_folder import RunFolder
from gp_strategies.storage.tables import read_csv
from gp_strategies.validation.verdict import SIGNIFICANCE, holm

# Columns of the summary, and what they are called in a sentence.
MEASURES = {
    "sharpe_lead": "Sharpe ratio's lead over buy-and-hold",
    "sharpe": "Sharpe ratio",
    "return_pct": "return in percent",
    "max_drawdown_pct": "drawdown in percent",
    "trades": "number of trades",
    "train_sharpe": "Sharpe ratio in training",
    "tests": "rule size",
}
USUAL_MEASURE = "sharpe_lead"
UNITS = ("symbol", "seed")
MOST_POINTS_ALL_PAIRED = 30
LEAST_P = 1e-7  # `holm` would round less to 0
PAIR_FIGURES = ["difference", "a", "p_value", "p_adjusted"]
CURVES = ["best_fitness", "mean_fitness", "best_tests", "mean_tests"]


class GridComparison:
    """Runs are paired by symbol and seed, and then averaged to one value for each unit and grid point.

    Seeds on one symbol share its prices, so with several symbols the unit is the symbol.
    Grid points are numbered from 0, in the order of the summary. `folder` holds the summary's runs.
    """

    def __init__(
        self,
        summary: pd.DataFrame,
        measure: str = USUAL_MEASURE,
        unit: str | None = None,
        folder: RunFolder | None = None,
    ) -> None:
        _check(summary, measure, unit)
        self.measure, self.keys, self._folder = measure, grid_keys(summary), folder
        self._summary = summary.reset_index(drop=True)
        self._runs = self._summary[[*UNITS, measure]].assign(point=by_point(self._summary).ngroup())
        if self._runs.duplicated([*UNITS, "point"]).any():
            raise InputError("Runs can't be paired: some have the same symbol, seed and grid point.")
        self._paired = self._runs.pivot(index=list(UNITS), columns="point", values=measure).dropna()
        self.symbols, self.seeds = (self._paired.index.unique(name).tolist() for name in UNITS)
        self.unit = unit or ("symbol" if len(self.symbols) > 1 else "seed")
        self._by_unit = self._paired.groupby(level=self.unit).mean().round(DECIMALS)
        self.units = len(self._by_unit)
        self.unpaired = len(summary) - self._paired.size

    @cached_property
    def values(self) -> list[list[str]]:
        """Each grid point's value of each of the `keys`."""
        firsts = self._summary.loc[self._runs.drop_duplicates("point").index, self.keys]
        return [list(map(str, point)) for point in firsts.astype(object).to_numpy()]

    @cached_property
    def names(self) -> list[str]:
        return [", ".join(point) or "all" for point in self.values]

    @property
    def is_testable(self) -> bool:
        return len(self.names) > 1 and self.units > 1

    @property
    def all_tied(self) -> bool:
        return bool(self._by_unit.nunique(axis="columns").eq(1).all())

    @property
    def confidence(self) -> float | None:
        """That of the medians' intervals."""
        return ranks.median_interval(self.units)[1] if self.units > 1 else None

    @cached_property
    def plain_p(self) -> float | None:
        """For any difference at all: Wilcoxon's between two grid points, and Friedman's among more."""
        if not self.is_testable:
            return None
        if len(self.names) > 2:
            return ranks.friedman(self._by_unit)
        return ranks.wilcoxon(self._by_unit[1] - self._by_unit[0])

    @cached_property
    def p_value(self) -> float | None:
        """`plain_p`, allowing for the luck that a seed brings to all symbols at once."""
        if self.plain_p is None or self.lacks_seeds:
            return None
        return self._allowing_for_seeds(self.plain_p, list(range(len(self.names))))

    @property
    def lacks_seeds(self) -> bool:
        """Whether there is no second seed, by which to tell a setting's effect from a seed's luck."""
        return len(self.seeds) < 2

    @cached_property
    def _cube(self) -> np.ndarray:
        """By symbol, seed and grid point. A symbol's mean stands in for a seed that it lacks."""
        every_run = pd.MultiIndex.from_product([self.symbols, self.seeds], names=UNITS)
        runs = self._paired.reindex(every_run)
        filled = runs.fillna(runs.groupby(level="symbol").transform("mean"))
        return filled.to_numpy().reshape(len(self.symbols), len(self.seeds), -1)

    def _allowing_for_seeds(self, p_value: float, points: list[int]) -> float:
        return p_value if self.unit == "seed" else ranks.allowing_for_seeds(p_value, self._cube[..., points])

    @property
    def differ(self) -> bool:
        return self.p_value is not None and self.p_value <= SIGNIFICANCE

    def is_higher(self, point: int, against: int) -> bool:
        """The side that Wilcoxon's test favours. With many ties, the median difference takes none."""
        differences = self._by_unit[point] - self._by_unit[against]
        untied = differences[differences != 0]
        return bool(untied.abs().rank() @ np.sign(untied) > 0)

    @cached_property
    def numbered_pairs(self) -> pd.DataFrame:
        """`pairs`, with the grid points' numbers for their names."""
        numbers = range(len(self.names) if self.is_testable else 0)
        many = len(numbers) > MOST_POINTS_ALL_PAIRED
        chosen = [(0, point) for point in numbers[1:]] if many else combinations(numbers, 2)
        rows = []
        for against, point in chosen:
            differences = self._by_unit[point] - self._by_unit[against]
            counts = (differences > 0).sum(), (differences == 0).sum(), (differences < 0).sum()
            a = ranks.vargha_delaney(self._paired[point], self._paired[against], within="symbol")
            rows.append((point, against, differences.median(), *counts, a, ranks.wilcoxon(differences)))
        columns = ["point", "against", "difference", "higher", "tied", "lower", "a", "p_value"]
        pairs = pd.DataFrame(rows, columns=columns)
        if self.lacks_seeds:
            return pairs.assign(p_adjusted=np.nan, differs=False)
        allowing = (
            self._allowing_for_seeds(p_value, [point, against]) for point, against, *_, p_value in rows
        )
        pairs["p_adjusted"] = holm([max(p_value, LEAST_P) for p_value in allowing])
        return pairs.assign(differs=(pairs["p_adjusted"] <= SIGNIFICANCE) & self.differ)

    @property
    def pairs(self) -> pd.DataFrame:
        """A row for each two grid points. In a large grid, each is only set against the first."""
        return self._named(self.numbered_pairs, "point", "against")

    @cached_property
    def points(self) -> pd.DataFrame:
        """A row for each grid point: its runs' medians, the measure over units, a test against the first."""
        used = ["sharpe", "sharpe_lead", "train_sharpe", "tests", "verdict"]
        over_runs = compare(self._summary.reindex(columns=[*self.keys, *used]))
        low = high = np.full(len(self.names), np.nan)
        if self.units > 1:
            beyond, _ = ranks.median_interval(self.units)
            low, high = np.sort(self._by_unit, axis=0)[[beyond, -1 - beyond]]
        by_symbol = self._paired.groupby(level="symbol")
        over_units = pd.DataFrame(
            {
                "median": self._by_unit.median(),
                "low": low,
                "high": high,
                "seed_spread": by_symbol.var().mean() ** 0.5,
                "symbol_spread": by_symbol.mean().std(),
                "rank": self._by_unit.rank(axis="columns", ascending=False).mean(),
            }
        )
        with_first = self.numbered_pairs.query("against == 0").set_index("point")[PAIR_FIGURES]
        widened = (
            over_units.join(with_first).astype(float).round({"median": DECIMALS, "difference": DECIMALS})
        )
        return pd.concat([over_runs, widened.set_axis(over_runs.index)], axis="columns")

    @cached_property
    def generations(self) -> pd.DataFrame:
        """A row for each grid point and generation: fitness and size, by their quartiles over the units."""
        if not self._folder:
            raise InputError("A table holds no generations. Compare a run or its folder.")
        is_paired = pd.MultiIndex.from_frame(self._runs[list(UNITS)]).isin(self._paired.index)
        tasks, runs = self._folder.manifest().tasks, self._runs[is_paired]
        curves = {
            (point, unit): pd.concat(_curves(self._folder, tasks[row].folder) for row in rows)
            .groupby("generation")
            .mean()
            for (point, unit), rows in runs.groupby(["point", self.unit]).groups.items()
        }
        over_units = pd.concat(curves, names=["point", "unit"]).groupby(["point", "generation"])
        quartiles = [over_units.quantile(q).add_suffix(end) for q, end in ((0.25, "_q1"), (0.75, "_q3"))]
        return self._named(over_units.median().join(quartiles).reset_index(), "point")

    def _named(self, table: pd.DataFrame, *columns: str) -> pd.DataFrame:
        return table.assign(**{name: [self.names[point] for point in table[name]] for name in columns})


def _curves(folder: RunFolder, task: str) -> pd.DataFrame:
    with folder.intact(f"{task}/log.csv"):
        return read_csv(folder.path / task / "log.csv")[["generation", *CURVES]]


def _check(summary: pd.DataFrame, measure: str, unit: str | None) -> None:
    if measure not in MEASURES:
        raise InputError(f"The measure is one of {', '.join(MEASURES)}, not {measure!r}.")
    if unit not in (None, *UNITS):
        raise InputError(f"The unit is symbol or seed, not {unit!r}.")
    if missing := [name for name in (*UNITS, measure) if name not in summary]:
        raise InputError(f"The summary has no column {', '.join(missing)}.")
    if summary.empty or not pd.api.types.is_numeric_dtype(summary[measure]):
        raise InputError(f"The summary needs a number under {measure} for each run.")
